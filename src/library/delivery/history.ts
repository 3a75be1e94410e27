import sql from "sql-template-tag";
import type { Connection } from "../../store/duckdb/database.ts";
import { type Delivery, HISTORY, type QueuedMessage, type StoredDestination } from "./documents.ts";
import { DELIVERY_LIMITS } from "./inputs.ts";

type Tried = Pick<QueuedMessage, "messageId" | "message" | "queuedAt" | "tries" | "problem">;

export const instant = (time: number): string => new Date(time).toISOString();

/** Such numbers sort as their texts do. */
export const sortable = (number: number): string => String(number).padStart(12, "0");

export function deliveryOf(tried: Tried, { id, name }: StoredDestination, status: Delivery["status"]): Delivery {
  const { messageId, message, queuedAt, tries, problem } = tried;
  const { type, title } = message;
  return {
    messageId,
    destinationId: id,
    destinationName: name,
    type,
    title,
    status,
    tries,
    queuedAt: instant(queuedAt),
    problem,
  };
}

/** Adds a message that has ended, and drops the oldest one beyond the limit. */
export async function addToHistory(db: Connection, delivery: Delivery, now: number): Promise<Delivery> {
  const [last] = await db.column<string | null>(sql`select max(id) from documents where kind = ${HISTORY.kind}`);
  const place = Number(last ?? 0) + 1;
  const ended = { ...delivery, endedAt: instant(now) };
  await HISTORY.put(db, { ...ended, id: sortable(place) });
  if (place > DELIVERY_LIMITS.history) await HISTORY.remove(db, sortable(place - DELIVERY_LIMITS.history));
  return ended;
}

/** Newest first. */
export async function readHistory(db: Connection): Promise<Delivery[]> {
  return (await HISTORY.list(db)).map(({ id: _, version: __, ...delivery }) => delivery).reverse();
}
