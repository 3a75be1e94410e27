import type { ReactNode } from "react";
import { daysBetween } from "../../../src/model/calendar.ts";
import { Notice } from "../kit/states.tsx";
import { dateIn, formatDates, formatInstant } from "../lib/dates.ts";
import { joinWithDots } from "../lib/format.ts";
import type { Answers } from "./view.ts";

/** The dates that an answer covers, and the rollup or the snapshot that it came from, if any. */
export function datesLine([{ query, stats, asOf }, previous]: Answers): string {
  const before = previous ? `, against ${formatDates(previous.query.from, previous.query.to)}` : "";
  const source = stats.rollup && `from the rollup ${stats.rollup.name}`;
  return joinWithDots(
    formatDates(query.from, query.to) + before,
    query.timezone,
    source,
    asOf && `as of ${formatInstant(asOf, query.timezone)}`,
  );
}

/** Warns that an unfinished period is compared with a whole one, where much of it is still to come. */
export function UnevenComparison({ answers: [{ query }, previous] }: { answers: Answers }): ReactNode {
  const today = dateIn(query.timezone);
  if (!previous || query.to < today || query.from > today) return null;
  const isShort = query.to > today || daysBetween(query.from, today) < 7;
  return (
    isShort && (
      <Notice>This period is not over yet, and the one before is, so the changes look lower than they will be.</Notice>
    )
  );
}

/** Says that the project's definitions kept some events out of an answer. */
export function LeftOutNote({ answer: { leftOut } }: { answer: { leftOut?: readonly string[] } }): ReactNode {
  const text = leftOut?.join("; ");
  return (
    text && (
      <p className="muted small clipped" title={text}>
        Left out: {text}
      </p>
    )
  );
}
