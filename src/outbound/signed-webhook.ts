import { createHmac, randomBytes } from "node:crypto";
import { SECOND_MS } from "../model/duration.ts";
import type { Content, Outgoing } from "./outgoing.ts";

// The symmetric scheme of Standard Webhooks 1.0.0: https://www.standardwebhooks.com

const SECRET_PREFIX = "whsec_";

export const newSigningSecret = (): string => SECRET_PREFIX + randomBytes(32).toString("base64");

/** The body is the same on every try. The headers have the time of this one, so that a receiver can refuse a replay. */
export function signedRequest(
  { messageId, message, project, queuedAt, now }: Outgoing,
  content: Content,
  secret: string,
): { body: string; headers: Record<string, string> } {
  const { type, data } = message;
  const body = JSON.stringify({ type, timestamp: new Date(queuedAt).toISOString(), project, data, message: content });
  const timestamp = String(Math.floor(now / SECOND_MS));
  const signature = signatureOf(secret, messageId, timestamp, body);
  return { body, headers: { "webhook-id": messageId, "webhook-timestamp": timestamp, "webhook-signature": signature } };
}

export function signatureOf(secret: string, id: string, timestamp: string, body: string): string {
  const key = Buffer.from(secret.slice(SECRET_PREFIX.length), "base64");
  return `v1,${createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64")}`;
}
