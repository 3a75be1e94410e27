import { isIP } from "node:net";
import type { FastifyRequest } from "fastify";
import { isRecord } from "../../model/values.ts";
import type { Sender } from "../../sources/calls/client.ts";
import { isBrowser, isPhoneApp } from "../../sources/calls/crawlers.ts";
import type { Fields } from "../../sources/calls/fields.ts";
import { isFromPhoneSdk, isFromServerSdk, libraryOf } from "../../sources/calls/libraries.ts";
import type { DecodedRequest, Vendor } from "./vendors.ts";

/** The country that a request came from. */
export type Locate = (request: FastifyRequest) => string | undefined;

/** Segment's SDKs for Kotlin and Swift also run on servers. */
const SDK_FOR_BOTH = /^analytics-(kotlin|swift)$/;

/** Gives what a request tells of the person behind each of its calls: nothing, unless their own device sent it. */
export function sendersIn(
  sent: DecodedRequest,
  vendor: Vendor,
  locate: () => string | undefined,
): (call: unknown) => Sender | undefined {
  const { "user-agent": header = "" } = sent.headers;
  const userAgent = isBrowser(header) ? header : undefined;
  if (!userAgent && !isPhoneApp(header)) return () => undefined;
  const located = { userAgent, country: locate() };
  return (call) => {
    // A call with `receivedAt` has been through Segment's servers.
    if (!isRecord(call) || call.receivedAt !== undefined) return undefined;
    if (userAgent ? isFromServerSdk(call) : !isFromPhone(call)) return undefined;
    return vendor.declinesLocation(call, sent) || namesAddress(call) ? { userAgent } : located;
  };
}

/** A device has no need to. So a server has sent the call, perhaps with its visitor's headers. */
function namesAddress({ context, properties, ip }: Fields): boolean {
  const named = [ip, isRecord(context) && context.ip, ...(isRecord(properties) ? [properties.$ip, properties.ip] : [])];
  return named.some((address) => typeof address === "string" && isIP(address) !== 0);
}

function isFromPhone(call: Fields): boolean {
  if (!SDK_FOR_BOTH.test(libraryOf(call))) return isFromPhoneSdk(call);
  const os = isRecord(call.context) && isRecord(call.context.os) && call.context.os.name;
  return typeof os === "string" && /^(android|ios|ipados|iphone os)$/i.test(os);
}
