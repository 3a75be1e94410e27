import type { Fact } from "../../model/facts.ts";
import { isRecord } from "../../model/values.ts";
import { isSetOnce } from "../../model/writes.ts";
import type { Sender } from "../calls/client.ts";
import type { Fields } from "../calls/fields.ts";
import type { CallOptions } from "../calls/time.ts";
import { isNeverSet } from "../calls/unset-clocks.ts";
import { factsOfMixpanel } from "./mixpanel.ts";

export type Adapter = (call: unknown, options: CallOptions) => Fact[];

const MIXPANEL_PHONE_SDKS: readonly unknown[] = ["android", "iphone", "swift", "flutter", "react-native", "unity"];
const POSTHOG_DEVICE_SDK = /^(web|posthog-(ios|android|flutter|react-native|js-lite))$/;
/** These write `sentAt` into a batch's file when they close it, and may send that file days later. */
const EARLY_STAMPING_SDKS: readonly unknown[] = ["analytics-swift", "analytics-kotlin", "Analytics-CSharp"];

/**
 * The facts in a call from the network. If its time is corrected, they also keep the time as sent: a retry is corrected
 * by another amount, or arrives at another time, and the repeat check must still recognize it.
 */
export function factsOfLiveCall(adapt: Adapter, call: unknown, options: CallOptions, sender?: Sender): Fact[] {
  if (!isRecord(call)) return adapt(call, options);
  const skewMs = skewFor(call, options);
  let sentTime: number | null | undefined;
  const facts = adapt(call, {
    defaultTime: options.defaultTime,
    timezone: options.timezone,
    now: options.now,
    isHistory: options.isHistory,
    sender,
    skewMs,
    countsMs: countsMs(call),
    onMoved: (given) => {
      sentTime = given ?? null;
    },
    // Mixpanel itself moves any sender's future times back, since none of its SDKs says when it sent a request.
    mayRunFast: () => adapt === factsOfMixpanel || isFromDevice(call),
  });
  if (skewMs === 0 && sentTime === undefined) return facts;
  return facts.map((fact) => {
    if (!("time" in fact)) return fact;
    return {
      ...fact,
      ...(skewMs !== 0 && { uncorrectedTime: isSetOnce(fact) ? fact.time + skewMs : fact.time - skewMs }),
      ...(sentTime !== undefined && "properties" in fact && { sentTime }),
    };
  });
}

/** With `EARLY_STAMPING_SDKS`, a `sentAt` in the past means a slow clock only if that clock was never set. */
function skewFor({ context }: Fields, { skewMs = 0, now = 0 }: CallOptions): number {
  if (skewMs <= 0 || !isRecord(context) || !isRecord(context.library)) return skewMs;
  return EARLY_STAMPING_SDKS.includes(context.library.name) && !isNeverSet(now - skewMs) ? 0 : skewMs;
}

/** Amplitude's SDKs count in milliseconds, and so do Mixpanel's for phones. */
function countsMs(call: Fields): boolean {
  return "event_type" in call || (isRecord(call.properties) && MIXPANEL_PHONE_SDKS.includes(call.properties.mp_lib));
}

/** Whether the call describes a phone or a browser, in Amplitude's, Segment's or PostHog's way. */
function isFromDevice({ platform, context, properties }: Fields): boolean {
  if (typeof platform === "string") return /^(ios|android|web|(mac|tv|watch|vision|ipad)os)$/i.test(platform);
  if (isRecord(context)) return isRecord(context.device) || isRecord(context.page);
  return isRecord(properties) && typeof properties.$lib === "string" && POSTHOG_DEVICE_SDK.test(properties.$lib);
}
