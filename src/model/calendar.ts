import { DateTime, IANAZone } from "luxon";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "./duration.ts";

export type Unit = "hour" | "day" | "week" | "month" | "quarter" | "year";

export const WEEK_START_NAMES = ["monday", "saturday", "sunday"] as const;
export type WeekStart = (typeof WEEK_START_NAMES)[number];

/** The number that `Date` gives that day. */
const WEEK_STARTS: Record<WeekStart, number> = { monday: 1, saturday: 6, sunday: 0 };

const MONTHS_IN = { month: 1, quarter: 3, year: 12 };

/** A zone's offsets from UTC over some time: the first holds before the first change, and each other from a change on. */
export interface ZoneOffsets {
  readonly changes: readonly number[];
  readonly offsetsMs: readonly number[];
}

/** No zone changes its clocks and changes them back within this. */
const OFFSET_LASTS_MS = 5 * DAY_MS;
const STRETCH_MS = 64 * OFFSET_LASTS_MS;
/** By a zone and the start of a stretch. Looking an offset up is slow. */
const knownChanges = new Map<string, number[]>();

/** Consecutive spans of time. Span `i` runs from `edges[i]` up to, but not including, `edges[i + 1]`. */
export interface Periods {
  readonly labels: readonly string[];
  readonly edges: readonly number[];
}

/** From `start` up to, but not including, `end`. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

export const ALL_TIME: Range = { start: Number.MIN_SAFE_INTEGER, end: Number.MAX_SAFE_INTEGER };

export function isTimeZone(name: string): boolean {
  return IANAZone.isValidZone(name);
}

/** One name for `utc`, `UTC` and `Etc/UTC`. */
export function canonicalZone(name: string): string {
  return new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone;
}

/** Dates are `YYYY-MM-DD`. Their arithmetic needs no zone. */
export function addDays(date: string, days: number): string {
  return dateText(Date.parse(date) + days * DAY_MS);
}

export function daysBetween(from: string, to: string): number {
  return (Date.parse(to) - Date.parse(from)) / DAY_MS;
}

function dateText(utcMs: number): string {
  return new Date(utcMs).toISOString().split("T")[0];
}

/** One time zone's days, weeks and months, as instants. */
export class Calendar {
  readonly #zone: IANAZone;
  readonly #weekStart: WeekStart;

  constructor(zone: string, weekStart: WeekStart = "monday") {
    this.#zone = IANAZone.create(zone);
    this.#weekStart = weekStart;
  }

  dateOf(time: number): string {
    return dateText(this.wallTimeOf(time));
  }

  /** What the clock shows, as if that were in UTC. */
  wallTimeOf(time: number): number {
    return time + this.#offsetMs(time);
  }

  startOf(date: string): number {
    return this.instantOf(Date.parse(date));
  }

  /** When the clock shows this: the first of two such times, or the end of the gap where there is none. */
  instantOf(wall: number): number {
    const [before, after] = [this.#offsetMs(wall - DAY_MS), this.#offsetMs(wall + DAY_MS)];
    if (before === after) return wall - before;
    const change = this.#changeBetween(wall - DAY_MS, wall + DAY_MS);
    return wall - before < change ? wall - before : Math.max(change, wall - after);
  }

  /** Every whole period that touches the dates `from` to `to`, then `extra` more. */
  periods(unit: Unit, from: string, to: string, extra = 0): Periods {
    if (unit === "hour") return this.#hours(this.startOf(from), this.startOf(addDays(to, 1)));
    const step = (date: string): string => this.#periodStart(unit, date, 1);
    const dates = [this.#periodStart(unit, from, 0)];
    while (daysBetween(dates[dates.length - 1], to) >= 0) dates.push(step(dates[dates.length - 1]));
    for (let i = 0; i < extra; i++) dates.push(step(dates[dates.length - 1]));
    return { labels: dates.slice(0, -1), edges: dates.map((date) => this.startOf(date)) };
  }

  /** They are right from `first` to `last`. */
  offsetsBetween(first: number, last: number): ZoneOffsets {
    const changes: number[] = [];
    for (let start = Math.floor(first / STRETCH_MS) * STRETCH_MS; start <= last; start += STRETCH_MS)
      changes.push(...this.#changesFrom(start).filter((change) => change > first && change <= last));
    return { changes, offsetsMs: [first, ...changes].map((time) => this.#offsetMs(time)) };
  }

  #changesFrom(start: number): number[] {
    const key = `${this.#zone.name} ${start}`;
    if (!knownChanges.has(key)) {
      const times = Array.from({ length: STRETCH_MS / OFFSET_LASTS_MS + 1 }, (_, i) => start + i * OFFSET_LASTS_MS);
      const offsets = times.map((time) => this.#offsetMs(time));
      const changed = times.slice(1).filter((_, i) => offsets[i] !== offsets[i + 1]);
      knownChanges.set(
        key,
        changed.map((time) => this.#changeBetween(time - OFFSET_LASTS_MS, time)),
      );
    }
    return knownChanges.get(key) as number[];
  }

  /** The first day of the period that lies so many after this date's. */
  #periodStart(unit: Exclude<Unit, "hour">, date: string, after: number): string {
    const day = new Date(date);
    if (unit === "day") return addDays(date, after);
    if (unit === "week") return addDays(date, 7 * after - ((day.getUTCDay() + 7 - WEEK_STARTS[this.#weekStart]) % 7));
    return dateText(day.setUTCMonth(MONTHS_IN[unit] * (Math.floor(day.getUTCMonth() / MONTHS_IN[unit]) + after), 1));
  }

  /** An hour ends on the clock's next full hour, or sooner where the clock is changed. */
  #hours(start: number, end: number): Periods {
    const labels: string[] = [];
    const edges = [start];
    for (let time = start; time < end; ) {
      const offset = this.#offsetMs(time);
      labels.push(hourLabel(time, offset));
      const fullHour = (Math.floor((time + offset) / HOUR_MS) + 1) * HOUR_MS - offset;
      time = this.#offsetMs(fullHour) === offset ? fullHour : this.#changeBetween(time, fullHour);
      edges.push(Math.min(time, end));
    }
    return { labels, edges };
  }

  /** The first instant after `early` that has another offset. */
  #changeBetween(early: number, late: number): number {
    const offset = this.#offsetMs(early);
    while (late - early > 1) {
      const middle = Math.floor((early + late) / 2);
      if (this.#offsetMs(middle) === offset) early = middle;
      else late = middle;
    }
    return late;
  }

  #offsetMs(time: number): number {
    return this.#zone.name === "UTC" ? 0 : Math.round(this.#zone.offset(time) * MINUTE_MS);
  }
}

function hourLabel(time: number, offsetMs: number): string {
  const clock = (ms: number): string => new Date(ms).toISOString().slice(11, 16);
  const local = time + offsetMs;
  return `${dateText(local)}T${clock(local)}:00${offsetMs < 0 ? "-" : "+"}${clock(Math.abs(offsetMs))}`;
}

const ZONED_ISO = /^\d{4}-\d\d-\d\dT([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)$/;

/** An ISO 8601 time in milliseconds, or NaN. Without an offset it is read in `zone`. */
export function readInstant(text: string, zone = "UTC"): number {
  // For the forms that SDKs write, Date.parse is far quicker, but it lets through the 30th of February.
  if (ZONED_ISO.test(text)) return isPastMonthEnd(text) ? Number.NaN : Date.parse(text);
  if (text.length > 100 || !/^\d{4}-\d\d-\d\d/.test(text)) return Number.NaN;
  const iso = text.replace(/^(.{10}) /, "$1T").replace(/ (UTC$|(?=[+-]))/, (gap) => (gap === " " ? "" : "Z"));
  return DateTime.fromISO(iso, { zone }).toMillis();
}

function isPastMonthEnd(iso: string): boolean {
  const day = Number(iso.slice(8, 10));
  if (day <= 28) return false;
  const [year, month] = [Number(iso.slice(0, 4)), Number(iso.slice(5, 7))];
  return Date.UTC(year, month - 1, day) >= Date.UTC(year, month, 1);
}

/** The least range that covers all of these; `null` for none. */
export function spanOf(ranges: readonly Range[]): Range | null {
  if (ranges.length === 0) return null;
  return ranges.reduce((a, b) => ({ start: Math.min(a.start, b.start), end: Math.max(a.end, b.end) }));
}
