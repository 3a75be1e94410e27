import { readInstant } from "../../model/calendar.ts";
import { MINUTE_MS } from "../../model/duration.ts";
import { FootfallError } from "../../model/errors.ts";
import type { Fact } from "../../model/facts.ts";
import { LIMITS } from "../../model/limits.ts";
import { numberIn } from "../../model/values.ts";
import { rawText } from "./rejects.ts";

export interface CallOptions {
  /** The time of a call that has none. Without it, such a call is an error. */
  readonly defaultTime?: number;
  /** The zone of a timestamp without an offset. */
  readonly timezone?: string;
  /** What to add to the sender's clock to get the server's. */
  readonly skewMs?: number;
  /** The server's clock, for traffic from the network: a zero time is then none, and one out of bounds an error. */
  readonly now?: number;
}

/** Less is the request's time on its way, and adding that would shuffle the events of a clock that is right. */
const LEAST_SKEW_MS = MINUTE_MS;
/** As seconds this is the year 5138, and as milliseconds 1973. */
const LEAST_MILLISECONDS = 1e11;
/** The years 0 to 9999, which ISO 8601 can write. */
const [EARLIEST, LATEST] = [Date.parse("0000-01-01"), Date.parse("9999-12-31T23:59:59.999Z")];
/** What a program writes when its time was never set: Unix's zero, and that of Go and .NET. */
const ZERO_TIMES = [0, Date.parse("0001-01-01")];

/** The skew of a sender who says that it sent the request at `sentAt`. One who says nothing readable has none. */
export function skewOf(sentAt: unknown, receivedAt: number): number {
  const text = typeof sentAt === "string" || typeof sentAt === "number" ? String(sentAt) : "";
  const sent = /^\d{13}$/.test(text) ? Number(text) : readInstant(text);
  return sent > 0 && Math.abs(receivedAt - sent) >= LEAST_SKEW_MS ? receivedAt - sent : 0;
}

/** The time to store for a call that gives this one, or none. `isExact` turns skew correction off. */
export function settleTime(
  given: number | undefined,
  { defaultTime, skewMs = 0, now }: CallOptions,
  { isExact = false }: { readonly isExact?: boolean } = {},
): number {
  const isUnset = given === undefined || (now !== undefined && ZERO_TIMES.includes(given));
  const time = isUnset ? defaultTime : given + (isExact ? 0 : skewMs);
  if (time === undefined) throw badTime("The call has no timestamp.");
  if (now !== undefined && time > now + LIMITS.aheadMs) throw badTime("The call's time is more than a day ahead.");
  if (now !== undefined && time < 0) throw badTime("The call's time is before 1970.");
  if (time < EARLIEST || time > LATEST) throw badTime("The call's time is not in the years 0 to 9999.");
  return time;
}

/** A request sent again with its first send time looks like a slow clock, so the repeat check gets both times. */
export function withUncorrectedTimes(facts: Fact[], skewMs: number): Fact[] {
  if (skewMs === 0) return facts;
  return facts.map((fact) =>
    fact.type === "event" || fact.type === "profile" ? { ...fact, uncorrectedTime: fact.time - skewMs } : fact,
  );
}

export function isoTime(value: unknown, { timezone }: CallOptions): number | undefined {
  if (value === undefined || value === null) return undefined;
  const time = typeof value === "string" ? readInstant(value, timezone) : value instanceof Date ? +value : Number.NaN;
  if (!Number.isNaN(time)) return time;
  throw badTime(`The timestamp ${rawText(value).slice(0, 100)} is not an ISO 8601 time.`);
}

/** Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by size. Text may also be ISO 8601. */
export function epochTime(value: unknown, options: CallOptions): number | undefined {
  if (value === undefined || value === null) return undefined;
  const number = typeof value === "string" ? numberIn(value) : value;
  if (Number.isNaN(number)) return isoTime(value, options);
  if (typeof number === "number" && number >= 0) {
    if (number < 1e3 * LEAST_MILLISECONDS) return Math.round(number < LEAST_MILLISECONDS ? number * 1e3 : number);
    return Math.floor(number / (number < 1e6 * LEAST_MILLISECONDS ? 1e3 : 1e6));
  }
  throw badTime(`The time ${rawText(value).slice(0, 100)} is not seconds or milliseconds since 1970.`);
}

function badTime(message: string): FootfallError {
  return new FootfallError("bad_time", message, { path: "timestamp" });
}
