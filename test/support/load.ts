import { callApi } from "./server.ts";

export const KEYS = { FOOTFALL_WRITE_KEY: "write-key-for-tests", FOOTFALL_SECRET_KEY: "secret-key-for-tests" };

/** Calls that all carry the batch's number, so that a question can tell how often each batch is stored. */
export function numberedBatch(number, size, { withIds = false, padding = "" } = {}) {
  return Array.from({ length: size }, (_, i) => ({
    type: "track",
    event: "tick",
    userId: `u${(number * 7 + i) % 500}`,
    anonymousId: `d${(number * 7 + i) % 500}`,
    timestamp: "2024-01-01T12:00:00.000Z",
    messageId: withIds ? `${number}-${i}` : undefined,
    properties: { batch: number, padding },
  }));
}

/** The reply, or `undefined` if none came. */
export async function sendBatch(url, batch, writeKey = KEYS.FOOTFALL_WRITE_KEY) {
  try {
    const reply = await fetch(`${url}/v1/batch`, { method: "POST", body: JSON.stringify({ writeKey, batch }) });
    await reply.arrayBuffer();
    return reply;
  } catch {
    return undefined;
  }
}

/** How many events of each batch are stored. */
export async function storedBatches(url) {
  const question = { kind: "trend", metrics: ["tick"], breakdown: ["batch"], limit: 10_000 };
  const { status, body } = await callApi(`${url}/api/query`, KEYS.FOOTFALL_SECRET_KEY, question);
  if (status !== 200) throw new Error(body.error.message);
  return new Map(body.groups.map(({ key, metrics }) => [Number(key[0]), metrics[0].total]));
}
