import * as z from "zod";
import { addDays, Calendar, type WeekStart } from "../model/calendar.ts";
import type { Dates } from "./date-ranges.ts";

// When a digest is sent, and which days it covers. The dashboard imports this file, so keep it light.

export const WEEKDAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"] as const;
/** Every month has this many days. */
export const LAST_MONTHLY_DAY = 28;

export const digestPeriodSchema = z
  .enum(["day", "week", "month"])
  .default("week")
  .describe("How often, and so how long a period it covers.");

export const scheduleSchema = z
  .strictObject({
    every: digestPeriodSchema,
    at: z.iso
      .time({ precision: -1, error: "expected a time such as 09:00." })
      .default("09:00")
      .describe("In the project's time zone."),
    weekday: z.enum(WEEKDAYS).optional().describe("For `week`. Default: the first day of the project's week."),
    day: z.int().min(1).max(LAST_MONTHLY_DAY).optional().describe("For `month`. Default: 1."),
  })
  .refine(({ every, weekday }) => !weekday || every === "week", {
    path: ["weekday"],
    error: "only a weekly digest has one.",
  })
  .refine(({ every, day }) => !day || every === "month", { path: ["day"], error: "only a monthly digest has one." });

export type Schedule = z.output<typeof scheduleSchema>;
export type DigestPeriod = Schedule["every"];

export interface ProjectCalendar {
  readonly timezone: string;
  readonly weekStart: WeekStart;
}

/** The last whole day, week or month that had ended at `now`. */
export function lastFinished(every: DigestPeriod, now: number, { timezone, weekStart }: ProjectCalendar): Dates {
  const calendar = new Calendar(timezone, weekStart);
  const startOf = (date: string): string => calendar.periods(every, date, date).labels[0];
  const to = addDays(startOf(calendar.dateOf(now)), -1);
  return { from: startOf(to), to };
}

/** The first time of the schedule after `after`. A time that the clock skips or repeats still comes once. */
export function nextTime(schedule: Schedule, after: number, { timezone, weekStart }: ProjectCalendar): number {
  const { every, at, weekday = weekStart, day = 1 } = schedule;
  const calendar = new Calendar(timezone);
  for (let date = calendar.dateOf(after); ; date = addDays(date, 1)) {
    const wall = new Date(`${date}T${at}Z`);
    const isItsDay = { day: true, week: WEEKDAYS[wall.getUTCDay()] === weekday, month: wall.getUTCDate() === day }[
      every
    ];
    if (isItsDay && calendar.instantOf(wall.getTime()) > after) return calendar.instantOf(wall.getTime());
  }
}

/** `Mondays at 09:00`. */
export function describeSchedule({ every, at, weekday, day = 1 }: Schedule, weekStart: WeekStart): string {
  const name = weekday ?? weekStart;
  const days = {
    day: "Every day",
    week: `${name[0].toUpperCase()}${name.slice(1)}s`,
    month: `Day ${day} of each month`,
  };
  return `${days[every]} at ${at}`;
}
