import { selectorLabel } from "../../../../src/query/expr/labels.ts";
import { ACTIVE, type Dimension, SESSION } from "../../../../src/query/expr/schema.ts";
import { idOf } from "../../../../src/query/kinds/trend/drawn-series.ts";
import { type Column, type Formatter, formatOf, formatterOf } from "../../../../src/query/kinds/trend/formats.ts";
import type { Series } from "../../../../src/query/kinds/trend/plan.ts";
import type { TrendAnswer } from "../../../../src/query/kinds/trend/present.ts";
import { formulaLabel, formulaOf, type TrendQuery, windowOf } from "../../../../src/query/kinds/trend/schema.ts";
import type { NumberFormat, SeriesChoice } from "../../../../src/query/report.ts";
import { openPeople, type PeopleBehind } from "../../answers/people-sheet.tsx";
import { sliceQuestion } from "../../answers/slice-filters.ts";
import { peopleOf, type Slice, sameSliceIn } from "../../answers/slices.ts";
import type { Answers } from "../../answers/view.ts";
import { type Counted, PEOPLE } from "../../api/units.ts";
import type { SeriesColour } from "../../charts/marks.tsx";
import type { ChartSeries } from "../../charts/series.ts";
import { formatBucket, formatDates } from "../../lib/dates.ts";
import { dimensionNameOn, isOfSession } from "../../lib/dimension-names.ts";
import { capitalised, joinWithDots } from "../../lib/format.ts";
import { type WhyPath, whyPathOf } from "../change/questions.ts";

type Fields = Pick<TrendAnswer, "metrics" | "formulas">;
type Metric = TrendQuery["metrics"][number];

/** One metric or formula of one slice. */
export interface TrendRow extends Series {
  readonly id: string;
  /** Of its metric or formula. */
  readonly name: string;
  /** Its slice and that name. */
  readonly title: string;
  /** Enough of the title to tell it from the other rows. */
  readonly label: string;
  readonly format: Formatter;
  /** It is shown in percent, so it changes by points. */
  readonly isShare: boolean;
  readonly colour: SeriesColour;
  readonly series: Omit<SeriesChoice, "drawn">;
  readonly answer: TrendAnswer;
  readonly previous?: TrendRow;
  /** Of one bucket, or of the total. */
  peopleBehind(position?: number): PeopleBehind;
  /** Left out for a number that does not split into causes, such as a formula or a median. */
  readonly whyPath?: WhyPath;
}

export const letterOf = (metric: number): string => String.fromCharCode(65 + metric);
/** A metric's letter in a formula. */
export const LETTER = /\b[a-z]\b/gi;
export const metricOf = (letter: string): number => letter.toUpperCase().charCodeAt(0) - 65;

const COUNT_NAMES = new Map<Metric["event"], string>([
  [undefined, "All events"],
  [ACTIVE, "Active events"],
  [SESSION, "Sessions"],
]);

/** "price of buy", or just "session duration". */
function measuredName(property: Dimension, metric: Metric, isBare: boolean): string {
  const onSessions = metric.event === SESSION;
  const name = dimensionNameOn(property, onSessions);
  if (!isOfSession(property, onSessions)) return `${name} of ${selectorLabel(metric)}`;
  return name[0].toLowerCase() + name.slice(1) + (onSessions && isBare ? "" : ` of ${selectorLabel(metric)}`);
}

/** The format of a metric for which none was chosen. */
function usualFormat({ event, measure, property }: Metric, column: Column): NumberFormat | undefined {
  const isDuration = property && "property" in property && property.property === "durationMs";
  const isTime = isDuration && isOfSession(property, event === SESSION) && measure !== "distinct";
  return isTime ? { ...column, format: "duration" } : undefined;
}

export function metricName(metric: Metric, { singular, plural }: Counted): string {
  const { name, measure, event, filters, first, p, rolling = 1, cumulative } = metric;
  const events = selectorLabel(metric);
  const isBare = filters.length === 0 && !first;
  const property = metric.property && measuredName(metric.property, metric, isBare);
  const names = {
    count: (isBare && COUNT_NAMES.get(event)) || events,
    people: event === ACTIVE && isBare ? `Active ${plural}` : `${capitalised(plural)} with ${events}`,
    perPerson: `${events} per ${singular}`,
    distinct: `Distinct ${property}`,
    sum: `Total ${property}`,
    mean: `Average ${property}`,
    min: `Least ${property}`,
    max: `Greatest ${property}`,
    median: `Median ${property}`,
    percentile: `P${p} ${property}`,
  };
  return name ?? `${names[measure]}${cumulative ? ", cumulative" : rolling > 1 ? `, over ${rolling} days` : ""}`;
}

export function trendRows(
  [answer, previous]: Answers<TrendAnswer>,
  slices: readonly Slice<Fields>[],
  formats?: readonly NumberFormat[],
  counted = PEOPLE,
): TrendRow[] {
  const { metrics, formulas } = answer.query;
  const columns = [
    ...metrics.map((_, index) => ({ of: "metric" as const, index })),
    ...formulas.map((_, index) => ({ of: "formula" as const, index })),
  ].map((column) => {
    const usual = column.of === "metric" ? usualFormat(metrics[column.index], column) : undefined;
    const chosen = formatOf(formats, column) ?? usual;
    return { ...column, counted, chosen, format: formatterOf(chosen) };
  });
  return slices.flatMap((slice, i) => {
    const before = previous && sameSliceIn<Fields>(previous, slice);
    return columns.map((column, place) => {
      const colour = slice.colour === "other" && columns.length === 1 ? slice.colour : i * columns.length + place;
      return { ...rowOf(answer, slice, column, colour), previous: before && rowOf(previous, before, column, colour) };
    });
  });
}

function rowOf(
  answer: TrendAnswer,
  slice: Slice<Fields>,
  { of, index, format, chosen, counted }: Column & { format: Formatter; chosen?: NumberFormat; counted: Counted },
  colour: SeriesColour,
): TrendRow {
  const { query, buckets } = answer;
  const { metrics, formulas } = query;
  // A formula has no people of its own, so it opens those of its first metric.
  const metric = of === "metric" ? index : metricOf(formulaOf(formulas[index]).match(LETTER)?.[0] ?? "A");
  const showsLetters = formulas.some((formula) => formulaLabel(formula) === formulaOf(formula));
  const name =
    of === "metric"
      ? `${showsLetters ? `${letterOf(index)}: ` : ""}${metricName(metrics[index], counted)}`
      : formulaLabel(formulas[index]);
  const title = joinWithDots(slice.label, name);
  const series = { of, index, group: slice.group };
  const { rolling, cumulative } = windowOf(metrics[metric], query);
  const windowWords = cumulative ? "Up to " : rolling > 1 ? `${rolling} days to ` : "";
  return {
    ...(of === "metric" ? slice.fields.metrics : slice.fields.formulas)[index],
    ...{ id: idOf(series), name, title, colour, series, answer, format, isShare: format.id === "percent" },
    label: slice.label !== "" && metrics.length + formulas.length === 1 ? slice.label : title,
    whyPath: of === "metric" ? metricWhy(answer, slice, index, chosen) : undefined,
    peopleBehind: (position) => ({
      title: joinWithDots(
        `${capitalised(counted.plural)} with ${selectorLabel({ ...metrics[metric], name: undefined })}`,
        slice.label,
        position === undefined
          ? formatDates(query.from, query.to)
          : windowWords + formatBucket(buckets[position], query.interval),
      ),
      question: { ...peopleOf(query, slice), metric, bucket: position === undefined ? undefined : buckets[position] },
    }),
  };
}

/** A cumulative metric is asked about what each bucket adds. */
function metricWhy(
  answer: TrendAnswer,
  slice: Slice<Fields>,
  index: number,
  format?: NumberFormat,
): WhyPath | undefined {
  const { query, filters } = sliceQuestion(answer, slice);
  const metrics = [{ ...query.metrics[index], cumulative: undefined }];
  const of = { ...query, metrics, formulas: [], cumulative: undefined, filters: [...query.filters, ...filters] };
  return whyPathOf(of, format && [{ ...format, index: 0 }]);
}

/** The row, and then its period before, bucket for bucket. */
export function chartSeriesOf(row: TrendRow): ChartSeries[] {
  const plot = ({ label, colour, values, answer, format, peopleBehind, whyPath }: TrendRow): ChartSeries => {
    const partial = new Set(answer.partial);
    return {
      label,
      colour,
      values,
      format: format.value,
      isPartial: (position) => partial.has(answer.buckets[position]),
      onOpen: (position) => openPeople(peopleBehind(position)),
      whyPath: whyPath && ((position) => whyPath({ bucket: answer.buckets[position] })),
    };
  };
  if (!row.previous) return [plot(row)];
  const { buckets, query } = row.previous.answer;
  const titleAt = (position: number): string => formatBucket(buckets[position], query.interval);
  return [plot(row), { ...plot(row.previous), isPrevious: true, titleAt }];
}
