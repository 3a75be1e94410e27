import { addDays, Calendar, type Range, type WeekStart } from "../../model/calendar.ts";
import type { Interval } from "../../stats/baseline.ts";

export interface Period extends Range {
  /** As an answer's bucket is labelled. */
  readonly label: string;
  /** Its start on the local clock, as if that were in UTC. */
  readonly wall: number;
}

/** The hours, days or weeks of a project's calendar. */
export class PeriodCalendar extends Calendar {
  readonly #interval: Interval;

  constructor(interval: Interval, { timezone, weekStart }: { timezone: string; weekStart?: WeekStart }) {
    super(timezone, weekStart);
    this.#interval = interval;
  }

  /** The period that this time is in. */
  at(time: number): Period {
    const date = this.dateOf(time);
    return this.#between(date, date).find(({ end }) => time < end) as Period;
  }

  /** The periods that have ended by `end`, starting with those of the day that lies `days` before `start`. */
  endedBy(end: number, start: number, days = 0): Period[] {
    return this.#between(addDays(this.dateOf(start), -days), this.dateOf(end)).filter((period) => period.end <= end);
  }

  /** The dates that cover these periods. */
  datesOf(periods: readonly Range[]): { from: string; to: string } {
    return { from: this.dateOf(periods[0].start), to: this.dateOf(periods[periods.length - 1].end - 1) };
  }

  #between(from: string, to: string): Period[] {
    const { labels, edges } = this.periods(this.#interval, from, to);
    // From the label, since a day may start at 01:00 when the clock is changed.
    const wallOf = (label: string): number => Date.parse(label.length > 10 ? `${label.slice(0, 19)}Z` : label);
    return labels.map((label, i) => ({ label, start: edges[i], end: edges[i + 1], wall: wallOf(label) }));
  }
}

/** The time up to which an answer has every event that will count. A lake answers from its last snapshot. */
export function completeUntil({ asOf }: { readonly asOf?: string }, now: number): number {
  return asOf === undefined ? now : Math.min(now, Date.parse(asOf));
}
