import { sendMail } from "./mail.ts";
import { contentOf, type Outcome, type Outgoing } from "./outgoing.ts";
import { post } from "./post.ts";
import type { DeliverySettings } from "./settings.ts";
import { signedRequest } from "./signed-webhook.ts";
import { slackBody } from "./slack.ts";

/** Where a destination's messages go. A webhook's address and secret are never shown. */
export type Target =
  | { readonly kind: "email"; readonly to: readonly string[] }
  | { readonly kind: "slack"; readonly url: string }
  | { readonly kind: "webhook"; readonly url: string; readonly secret: string };

/** Makes one try. It rejects only if `stop` aborts it. */
export async function send(
  target: Target,
  outgoing: Outgoing,
  settings: DeliverySettings,
  stop?: AbortSignal,
): Promise<Outcome> {
  stop?.throwIfAborted();
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const timer = setTimeout(abort, settings.timeoutMs);
  stop?.addEventListener("abort", abort);
  try {
    const outcome = await sendTo(target, outgoing, settings, controller.signal);
    if (outcome.status === "failed") stop?.throwIfAborted();
    return outcome;
  } finally {
    clearTimeout(timer);
    stop?.removeEventListener("abort", abort);
  }
}

function sendTo(target: Target, outgoing: Outgoing, settings: DeliverySettings, signal: AbortSignal): Promise<Outcome> {
  const [content, { now }] = [contentOf(outgoing, settings.url), outgoing];
  switch (target.kind) {
    case "email":
      return sendMail(target.to, outgoing, content, settings.smtp, signal);
    case "slack":
      return post({ url: target.url, body: slackBody(content), now }, settings, signal);
    case "webhook":
      return post({ url: target.url, ...signedRequest(outgoing, content, target.secret), now }, settings, signal);
  }
}
