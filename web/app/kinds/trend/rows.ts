import { dimensionLabel, selectorLabel } from "../../../../src/query/expr/labels.ts";
import type { Series } from "../../../../src/query/kinds/trend/plan.ts";
import type { TrendAnswer } from "../../../../src/query/kinds/trend/present.ts";
import type { TrendQuery } from "../../../../src/query/kinds/trend/schema.ts";
import type { SeriesChoice } from "../../../../src/query/report.ts";
import { openPeople, type PeopleBehind } from "../../answers/people-sheet.tsx";
import { type Slice, sameSliceIn } from "../../answers/slices.ts";
import type { Answers } from "../../answers/view.ts";
import type { SeriesColour } from "../../charts/marks.tsx";
import type { ChartSeries } from "../../charts/series.ts";
import { formatBucket, formatDates } from "../../lib/dates.ts";
import { joinWithDots } from "../../lib/format.ts";

type Fields = Pick<TrendAnswer, "metrics" | "formulas">;
type Metric = TrendQuery["metrics"][number];

/** One metric or formula of one slice. */
export interface TrendRow extends Series {
  readonly id: string;
  readonly label: string;
  readonly colour: SeriesColour;
  readonly series: Omit<SeriesChoice, "drawn">;
  readonly answer: TrendAnswer;
  readonly previous?: TrendRow;
  /** Of one bucket, or of the total. */
  peopleBehind(position?: number): PeopleBehind;
}

export const idOf = ({ of, index, group }: TrendRow["series"]): string => JSON.stringify({ of, index, group });
export const letterOf = (metric: number): string => String.fromCharCode(65 + metric);
/** A metric's letter in a formula. */
export const LETTER = /\b[a-z]\b/gi;
export const metricOf = (letter: string): number => letter.toUpperCase().charCodeAt(0) - 65;

export function metricName(metric: Metric): string {
  const events = selectorLabel(metric);
  const property = metric.property && dimensionLabel(metric.property);
  const names = {
    count: metric.event === undefined && metric.filters.length === 0 ? "All events" : events,
    people: `People with ${events}`,
    perPerson: `${events} per person`,
    distinct: `Distinct ${property} of ${events}`,
    sum: `Total ${property} of ${events}`,
    mean: `Average ${property} of ${events}`,
  };
  return names[metric.measure];
}

export function trendRows([answer, previous]: Answers<TrendAnswer>, slices: readonly Slice<Fields>[]): TrendRow[] {
  const { metrics, formulas } = answer.query;
  const columns = [...metrics, ...formulas].map((_, column) => column);
  return slices.flatMap((slice, i) =>
    columns.map((column) => {
      const colour = slice.colour === "other" && columns.length === 1 ? slice.colour : i * columns.length + column;
      const before = previous && sameSliceIn<Fields>(previous, slice);
      return { ...rowOf(answer, slice, column, colour), previous: before && rowOf(previous, before, column, colour) };
    }),
  );
}

function rowOf(answer: TrendAnswer, slice: Slice<Fields>, column: number, colour: SeriesColour): TrendRow {
  const { query, buckets } = answer;
  const { metrics, formulas } = query;
  const formula: string | undefined = formulas[column - metrics.length];
  // A formula has no people of its own, so it opens those of its first metric.
  const metric = formula === undefined ? column : metricOf(formula.match(LETTER)?.[0] ?? "A");
  const name = formula ?? `${formulas.length > 0 ? `${letterOf(column)}: ` : ""}${metricName(metrics[column])}`;
  const isOnlyColumn = metrics.length + formulas.length === 1;
  const series: TrendRow["series"] =
    formula === undefined
      ? { of: "metric", index: column, group: slice.group }
      : { of: "formula", index: column - metrics.length, group: slice.group };
  return {
    ...[...slice.fields.metrics, ...slice.fields.formulas][column],
    id: idOf(series),
    label: slice.label !== "" && isOnlyColumn ? slice.label : joinWithDots(slice.label, name),
    colour,
    series,
    answer,
    peopleBehind: (position) => ({
      title: joinWithDots(
        `People with ${selectorLabel(metrics[metric])}`,
        slice.label,
        position === undefined
          ? formatDates(query.from, query.to)
          : `${query.rolling ? `${query.rolling} days to ` : ""}${formatBucket(buckets[position], query.interval)}`,
      ),
      question: {
        of: query,
        metric,
        bucket: position === undefined ? undefined : buckets[position],
        group: slice.group,
      },
    }),
  };
}

/** The row, and then its period before, bucket for bucket. */
export function chartSeriesOf(row: TrendRow): ChartSeries[] {
  const plot = ({ label, colour, values, answer, peopleBehind }: TrendRow): ChartSeries => {
    const partial = new Set(answer.partial);
    return {
      label,
      colour,
      values,
      isPartial: (position) => partial.has(answer.buckets[position]),
      onOpen: (position) => openPeople(peopleBehind(position)),
    };
  };
  if (!row.previous) return [plot(row)];
  const { buckets, query } = row.previous.answer;
  const titleAt = (position: number): string => formatBucket(buckets[position], query.interval);
  return [plot(row), { ...plot(row.previous), isPrevious: true, titleAt }];
}
