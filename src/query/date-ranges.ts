import { addDays, Calendar, daysBetween, type Unit } from "../model/calendar.ts";
import { DAY_MS, durationMs } from "../model/duration.ts";
import type { Display } from "./report.ts";

// Dates that move with the calendar. The dashboard imports this file, so keep it light.

export type Preset = NonNullable<Display["range"]>;

export interface Dates {
  readonly from: string;
  readonly to: string;
}

/** A preset, or dates. With neither, all time. */
export interface DateChoice extends Partial<Dates> {
  readonly range?: Preset;
  /** A question's own way to say "so many days up to now". */
  readonly last?: string;
}

/** The times of the first and the last event of each name. */
export interface EventTimes {
  readonly events: readonly { readonly firstTime: number; readonly lastTime: number }[];
}

/** The dates that a choice stands for at `nowMs`. */
export function datesOfChoice(choice: DateChoice, data: EventTimes, timezone: string, nowMs = Date.now()): Dates {
  if (choice.range) return presetDates(choice.range, timezone, nowMs);
  const all = datesOfData(data, timezone, nowMs);
  const { last, from = all.from, to = all.to } = choice;
  if (!last) return { from, to };
  const [end] = [to, new Calendar(timezone).dateOf(nowMs)].sort();
  return { from: addDays(end, 1 - durationMs(last) / DAY_MS), to: end };
}

export function presetDates(preset: Preset, timezone: string, nowMs = Date.now()): Dates {
  const today = new Calendar(timezone).dateOf(nowMs);
  const yesterday = addDays(today, -1);
  const month = monthOf(today);
  const starts = { today, "7d": addDays(today, -6), "30d": addDays(today, -29), "90d": addDays(today, -89) };
  const monthStarts = { thisMonth: month, "12m": addMonths(month, -11), thisYear: `${today.slice(0, 4)}-01-01` };
  if (preset === "yesterday") return { from: yesterday, to: yesterday };
  if (preset === "lastMonth") return { from: addMonths(month, -1), to: addDays(month, -1) };
  return { from: { ...starts, ...monthStarts }[preset], to: today };
}

const MONTHS_BACK: Partial<Record<Preset, number>> = { thisMonth: 1, lastMonth: 1, "12m": 12, thisYear: 12 };

/** As many days, just before. Whole months, "this month" and "this year" go back by calendar months instead. */
export function periodBefore({ from, to }: Dates, preset?: Preset): Dates {
  const end = addDays(to, 1);
  const areWholeMonths = preset === undefined && from === monthOf(from) && end === monthOf(end);
  const months = areWholeMonths ? Math.round(daysBetween(from, end) / 30.437) : preset && MONTHS_BACK[preset];
  if (!months) return { from: addDays(from, -daysBetween(from, end)), to: addDays(from, -1) };
  return {
    from: addMonths(from, -months),
    to: end === monthOf(end) ? addDays(addMonths(end, -months), -1) : addMonths(to, -months),
  };
}

/** The bucket size that draws these dates well. */
export function bucketSizeFor({ from, to }: Dates): Unit {
  const days = daysBetween(from, to) + 1;
  return days <= 2 ? "hour" : days <= 100 ? "day" : days <= 300 ? "week" : "month";
}

function monthOf(date: string): string {
  return `${date.slice(0, 8)}01`;
}

/** A day that the new month lacks, such as February 30, becomes that month's last. */
export function addMonths(date: string, months: number): string {
  const first = (ahead: number): string => {
    const day = new Date(monthOf(date));
    day.setUTCMonth(day.getUTCMonth() + ahead);
    return day.toISOString().slice(0, 10);
  };
  return [addDays(first(months), Number(date.slice(8)) - 1), addDays(first(months + 1), -1)].sort()[0];
}

/** The days of the first and the last event; today for a project that has none. */
export function datesOfData({ events }: EventTimes, timezone: string, nowMs = Date.now()): Dates {
  if (events.length === 0) return presetDates("today", timezone, nowMs);
  const calendar = new Calendar(timezone);
  return {
    from: calendar.dateOf(Math.min(...events.map(({ firstTime }) => firstTime))),
    to: calendar.dateOf(Math.max(...events.map(({ lastTime }) => lastTime))),
  };
}
