import { readInstant } from "../../model/calendar.ts";
import { DAY_MS, MINUTE_MS } from "../../model/duration.ts";
import { FootfallError } from "../../model/errors.ts";
import { LIMITS } from "../../model/limits.ts";
import { numberIn } from "../../model/values.ts";
import type { Sender } from "./client.ts";
import { rawText } from "./rejects.ts";
import { isNeverSet, ZERO_TIMES } from "./unset-clocks.ts";

export interface CallOptions {
  /** The time of a call that has none. Without it, such a call is an error. */
  readonly defaultTime?: number;
  /** The zone of a timestamp without an offset. */
  readonly timezone?: string;
  /** What to add to the sender's clock to get the server's. */
  readonly skewMs?: number;
  /** The server's clock, for traffic from the network: a time that was never set is then none, and one out of bounds an error. */
  readonly now?: number;
  /** The sender says that its calls are old ones. */
  readonly isHistory?: boolean;
  /** The sender counts in milliseconds, so a small count is taken for seconds only if that gives a likely time. */
  readonly countsMs?: boolean;
  /** Set if the call came straight from a browser or a phone. */
  readonly sender?: Sender;
  /** Called for a time too far ahead. If true, the call gets its time of arrival instead of being rejected. */
  mayRunFast?(): boolean;
  /** Called with the time that the call gave, if another is stored. */
  onMoved?(given: number | undefined): void;
}

/** A smaller skew is only network delay, and correcting for it would reorder the events of an accurate clock. */
const LEAST_SKEW_MS = MINUTE_MS;
/** As seconds this is the year 5138, and as milliseconds 1973. */
const LEAST_MILLISECONDS = 1e11;
/** The years 0 to 9999, which ISO 8601 can write. */
const [EARLIEST, LATEST] = [Date.parse("0000-01-01"), Date.parse("9999-12-31T23:59:59.999Z")];
/** A clock that is out by more has been reset: it does not merely run fast or slow. */
const RESET_MS = 365 * DAY_MS;
/** Seconds that are further ahead are milliseconds on a clock that was never set. */
const MOST_AHEAD_MS = 30 * DAY_MS;
/** The vendors that count in milliseconds were founded after this. */
const FIRST_LIKELY_TIME = Date.parse("2010-01-01");

/** The skew of a sender who says that it sent the request at `sentAt`. One who says nothing readable has none. */
export function skewOf(sentAt: unknown, receivedAt: number): number {
  const text = typeof sentAt === "string" || typeof sentAt === "number" ? String(sentAt) : "";
  const isCount = /^\d{1,13}$/.test(text);
  const sent = isCount ? Number(text) : readInstant(text);
  // A zero is a field that was left empty, and a short count is milliseconds only on a clock that was never set.
  const isReading = isNeverSet(sent) ? !ZERO_TIMES.includes(sent) : sent > (isCount ? 1e12 : 0);
  return isReading && Math.abs(receivedAt - sent) >= LEAST_SKEW_MS ? receivedAt - sent : 0;
}

/** The time to store for a call that gives this one, or none. `isExact` turns skew correction off. */
export function resolveTime(
  given: number | undefined,
  options: CallOptions,
  { isExact = false }: { readonly isExact?: boolean } = {},
): number {
  const { defaultTime, now } = options;
  const skewMs = isExact ? 0 : (options.skewMs ?? 0);
  const time = given === undefined ? defaultTime : given + skewMs;
  if (time === undefined) throw badTime("The call has no timestamp.");
  if (now === undefined) {
    if (time < EARLIEST || time > LATEST) throw badTime("The call's time is not in the years 0 to 9999.");
    return time;
  }
  let repaired = repairUnsetClock(given ?? time, time, now, options);
  if (repaired > now + LIMITS.aheadMs) {
    if (options.isHistory || !options.mayRunFast?.()) throw badTime("The call's time is more than a day ahead.");
    repaired = Math.min(arrivalOf(options, now), now);
  }
  if (repaired < 0) throw badTime("The call's time is before 1970.");
  if (repaired !== given) options.onMoved?.(given);
  return repaired;
}

/** The corrected time, unless the sender's clock was unset when it stamped the call or the request. */
function repairUnsetClock(given: number, corrected: number, now: number, options: CallOptions): number {
  if (!isNeverSet(given, options.isHistory)) {
    const wasReset = corrected - given > RESET_MS && corrected > now + RESET_MS;
    return wasReset || isNeverSet(corrected, true) ? given : corrected;
  }
  // If the clock was still unset when it stamped the request, the call's age is right. But 0 may be an empty field.
  const ageMs = now - corrected;
  if (ageMs > -LEAST_SKEW_MS && ageMs < (ZERO_TIMES.includes(given) ? DAY_MS : RESET_MS)) return corrected;
  return arrivalOf(options, now);
}

/** Kafka's default is the message's time, which the producer's clock gave. */
function arrivalOf({ defaultTime }: CallOptions, now: number): number {
  return defaultTime === undefined || isNeverSet(defaultTime) ? now : defaultTime;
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
  if (typeof number === "number" && number < 0 && options.now !== undefined) {
    const unset = [number, number * 1e3].find((time) => isNeverSet(time));
    if (unset !== undefined) return Math.round(unset);
  }
  if (typeof number === "number" && number >= 0) {
    if (number < 1e3 * LEAST_MILLISECONDS) return Math.round(isSeconds(number, options) ? number * 1e3 : number);
    return Math.floor(number / (number < 1e6 * LEAST_MILLISECONDS ? 1e3 : 1e6));
  }
  throw badTime(`The time ${rawText(value).slice(0, 100)} is not seconds or milliseconds since 1970.`);
}

/** A clock that started at 1970 a few days ago counts about as many milliseconds as a right one does seconds. */
function isSeconds(count: number, { now, skewMs = 0, countsMs }: CallOptions): boolean {
  if (count >= LEAST_MILLISECONDS) return false;
  if (now === undefined || !isNeverSet(count)) return true;
  if (skewMs > RESET_MS && isNeverSet(now - skewMs, true)) return false;
  return count * 1e3 <= now + MOST_AHEAD_MS && !(countsMs && count * 1e3 < FIRST_LIKELY_TIME);
}

function badTime(message: string): FootfallError {
  return new FootfallError("bad_time", message, { path: "timestamp" });
}
