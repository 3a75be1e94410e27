import { addDays, daysBetween, type Range, type Unit } from "../../../model/calendar.ts";
import { DAY_MS } from "../../../model/duration.ts";
import { refuseField } from "../../../model/validation.ts";
import { addMonths, type Dates, periodBefore } from "../../date-ranges.ts";
import { indexOfLabel } from "../../kind.ts";
import type { Timeframe } from "../../timeframe.ts";
import { windowOf } from "../trend/schema.ts";
import type { ChangeQuery } from "./schema.ts";

export type Pair<T> = readonly [before: T, after: T];

export interface ComparedPeriods {
  readonly dates: Pair<Dates>;
  /** The times to count. */
  readonly ranges: Pair<Range>;
  /** Whether `now` cuts the period short, and the other was cut to match. */
  readonly isCut: boolean;
}

const MONTHS_IN: Partial<Record<Unit, number>> = { month: 1, quarter: 3, year: 12 };

export function comparedPeriods({ of, bucket, against }: ChangeQuery, timeframe: Timeframe): ComparedPeriods {
  const { calendar, nowMs } = timeframe;
  const interval = bucket === undefined ? undefined : of.interval;
  const rolling = of.kind === "trend" && interval ? windowOf(of.metrics[0], of).rolling : 1;
  const point = bucket === undefined ? timeframe.range : rangeOfBucket(bucket, interval, timeframe);
  const dates = { from: addDays(calendar.dateOf(point.start), 1 - rolling), to: calendar.dateOf(point.end - 1) };
  const after = rolling > 1 ? { start: calendar.startOf(dates.from), end: point.end } : point;
  const earlier = against ?? datesBefore(dates, interval);
  // By the clock, so that 9:00 is compared with 9:00 across a change to summer time.
  const movedBack = (time: number): number =>
    calendar.instantOf(calendar.wallTimeOf(time) - daysBetween(earlier.from, dates.from) * DAY_MS);

  let before = { start: calendar.startOf(earlier.from), end: calendar.startOf(addDays(earlier.to, 1)) };
  if (interval === "hour") {
    if (earlier.from !== earlier.to) refuseField("against", "an hour is compared with that hour of one day.");
    before = { start: movedBack(after.start), end: movedBack(after.start) + after.end - after.start };
  }
  const isRunning = ({ start, end }: Range): boolean => start < nowMs && nowMs < end;
  const isCut = isRunning(after) && areAlike(dates, earlier);
  if (isCut) before = { ...before, end: Math.min(before.end, Math.max(before.start + 1, movedBack(nowMs))) };
  const untilNow = (range: Range): Range => (isRunning(range) ? { ...range, end: nowMs } : range);
  return { dates: [earlier, dates], ranges: [untilNow(before), untilNow(after)], isCut };
}

/** How many times as long as the earlier period the later one is. */
export function lengthRatio({ ranges: [before, after] }: ComparedPeriods): number {
  return (after.end - after.start) / (before.end - before.start);
}

function rangeOfBucket(bucket: string, interval: Unit | undefined, timeframe: Timeframe): Range {
  const periods = interval && timeframe.periods(interval);
  const place = indexOfLabel(periods?.labels ?? [], bucket, "bucket") as number;
  const edges = periods ? timeframe.clip(periods) : [];
  return { start: edges[place], end: edges[place + 1] };
}

/** A week or a month that the range cuts short is compared with the same days of the one before. */
function datesBefore(dates: Dates, interval: Unit | undefined): Dates {
  const { from, to } = dates;
  if (interval === "week") return { from: addDays(from, -7), to: addDays(to, -7) };
  const months = interval && MONTHS_IN[interval];
  if (!months) return periodBefore(dates);
  const end = addDays(to, 1);
  const last = end.endsWith("-01") ? addDays(addMonths(end, -months), -1) : addMonths(to, -months);
  return { from: addMonths(from, -months), to: last };
}

/** Equally long, or as nearly so as two months are. */
function areAlike(one: Dates, other: Dates): boolean {
  const [a, b] = [one, other].map(({ from, to }) => daysBetween(from, to) + 1);
  return a === b || (Math.min(a, b) >= 28 && Math.abs(a - b) <= 3);
}
