import { randomBytes } from "node:crypto";
import sql from "sql-template-tag";
import { FootfallError } from "../../model/errors.ts";
import type { Message } from "../../model/message.ts";
import { quoted } from "../../model/text.ts";
import type { Commit } from "../../store/catalog/catalog.ts";
import type { Connection } from "../../store/duckdb/database.ts";
import { DESTINATIONS, QUEUE } from "./documents.ts";

/** Throws unless each id is a destination's. `path` is the field that they came in. */
export async function checkDestinations(
  db: Connection,
  ids: readonly string[],
  path = "destinationIds",
): Promise<void> {
  const known = new Set((await DESTINATIONS.list(db)).map(({ id }) => id));
  const unknown = ids.find((id) => !known.has(id));
  if (unknown === undefined) return;
  const message = `There is no destination ${quoted(unknown)}. It may have been deleted.`;
  throw new FootfallError("not_found", message, { kind: "missing", path });
}

/**
 * Queues the message in the caller's commit, so it is sent if and only if that is stored. A destination that is gone is
 * skipped. Resolves to how many it was queued for.
 */
export async function queueMessage(
  { db }: Commit,
  destinationIds: readonly string[],
  message: Message,
  now = Date.now(),
): Promise<number> {
  const destinations = (await DESTINATIONS.list(db)).filter(({ id }) => destinationIds.includes(id));
  const [last] = await db.column<string | null>(sql`select max(id) from documents where kind = ${QUEUE.kind}`);
  for (const [i, { id: destinationId }] of destinations.entries()) {
    const id = String(Number(last ?? 0) + 1 + i).padStart(12, "0");
    const messageId = `msg_${randomBytes(16).toString("hex")}`;
    await QUEUE.put(db, { id, messageId, destinationId, message, queuedAt: now, tries: 0, nextTryAt: now });
  }
  return destinations.length;
}
