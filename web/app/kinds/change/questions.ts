import { addDays, daysBetween } from "../../../../src/model/calendar.ts";
import { pathOf, reportPath, terseJson } from "../../../../src/query/dashboard-paths.ts";
import { bucketSizeFor, type Dates } from "../../../../src/query/date-ranges.ts";
import type { Filter } from "../../../../src/query/expr/schema.ts";
import type { ChangeAnswer } from "../../../../src/query/kinds/change/result.ts";
import { type ChangeQuestion, type Explained, refusalOf } from "../../../../src/query/kinds/change/schema.ts";
import { windowOf } from "../../../../src/query/kinds/trend/schema.ts";
import type { Display } from "../../../../src/query/report.ts";

// The addresses that lead to "Why did it change?", and on from it.

/** Gives the path for one bucket, or with none for the whole range. */
export type WhyPath = (point: { bucket?: string; against?: Dates }) => string;

const WEEK_DAYS = 7;
/** A chart of more days than this is too long for hours. */
const MOST_DAYS_BY_HOUR = 15;

export function shifted({ from, to }: Dates, days: number): Dates {
  return { from: addDays(from, -days), to: addDays(to, -days) };
}

/** `undefined` for a number that cannot be explained. `formats` says how it is written. */
export function whyPathOf(of: Explained & Dates, formats?: Display["formats"]): WhyPath | undefined {
  if (refusalOf(of, of.from)) return undefined;
  const rolls = of.kind === "trend" && windowOf(of.metrics[0], of).rolling > 1;
  const isWithinDay = !rolls && (of.interval === "day" || of.interval === "hour");
  return ({ bucket, against }) => {
    const day = bucket === undefined ? of.from === of.to && of.from : isWithinDay && bucket.slice(0, 10);
    // Most days differ from the one before them just by their weekday.
    const weekBefore = day ? shifted({ from: day, to: day }, WEEK_DAYS) : undefined;
    const question: ChangeQuestion = { kind: "change", of, bucket, against: against ?? weekBefore };
    return pathOf("change", { q: terseJson(question), show: formats && JSON.stringify({ formats }) });
  };
}

/** The chart of the number over both periods, for one value or for all. */
export function chartPath({ query: { of }, periods }: ChangeAnswer, { formats }: Display, filter?: Filter): string {
  const days = [of, periods.before, periods.after].flatMap(({ from, to }) => [from ?? [], to ?? []].flat()).sort();
  const dates = { from: days[0], to: days[days.length - 1] };
  const isTooFine = of.interval === "hour" && daysBetween(dates.from, dates.to) >= MOST_DAYS_BY_HOUR;
  const interval = of.interval === undefined || isTooFine ? bucketSizeFor(dates) : of.interval;
  return reportPath({
    question: { ...of, ...dates, last: undefined, interval, filters: filter ? [...of.filters, filter] : of.filters },
    display: of.kind === "funnel" ? { chart: "history" } : { formats },
  });
}
