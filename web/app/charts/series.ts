import type { ScaleLinear } from "d3-scale";
import type { RowCell } from "../../../src/query/csv.ts";
import type { TimeSettings } from "../../../src/query/timeframe.ts";
import { type BucketSize, bucketTicks, formatBucket } from "../lib/dates.ts";
import { capitalised } from "../lib/format.ts";
import type { SeriesColour } from "./marks.tsx";
import { bucketTimes, type TimeAxis } from "./time-axis.ts";

/** One line, or one colour of bars. */
export interface ChartSeries {
  readonly label: string;
  readonly colour: SeriesColour;
  readonly values: readonly (number | null)[];
  /** The range that each value of a line may lie in. */
  readonly band?: readonly (readonly [low: number, high: number] | null)[];
  /** In place of the chart's own. */
  format?(value: number | null): string;
  /** Whether the value at a position may still change, or covers only part of its period. */
  isPartial?(position: number): boolean;
  /** Where a line has its marks, in place of even spacing. */
  isMarked?(position: number): boolean;
  /** Of the period before, and drawn faintly. */
  readonly isPrevious?: boolean;
  /** Names a position in the tooltip, for a series whose dates are not the axis's. */
  titleAt?(position: number): string;
  onOpen?(position: number): void;
  /** The path of the page that says why the value at a position changed. */
  whyPath?(position: number): string;
}

export interface Scales {
  /** The middle of a position. */
  x(position: number): number;
  readonly y: ScaleLinear<number, number>;
  /** The room that each position has. */
  readonly step: number;
}

/** The names and times of a chart's positions, where each is a bucket of time. */
export function bucketAxis(
  starts: readonly string[],
  size: BucketSize,
  settings: TimeSettings,
): { ticks: string[]; titleAt(position: number): string; times: TimeAxis } {
  return {
    ticks: bucketTicks(starts, size),
    titleAt: (position) => formatBucket(starts[position], size),
    times: bucketTimes(starts, size, settings),
  };
}

/** Where a series' part of a stack starts and ends. Values below 0 stack downwards, and the period before apart. */
export function stackExtent(
  series: readonly ChartSeries[],
  index: number,
  position: number,
): [low: number, high: number] {
  const valueIn = ({ values }: ChartSeries): number => values[position] ?? 0;
  const own = valueIn(series[index]);
  const start = series
    .slice(0, index)
    .filter((one) => one.isPrevious === series[index].isPrevious && valueIn(one) < 0 === own < 0)
    .reduce((sum, one) => sum + valueIn(one), 0);
  return own < 0 ? [start + own, start] : [start, start + own];
}

/** As `barExtent`, for a part of a stacked bar. The period before stands to the right. */
export function stackedBarExtent(
  scales: Scales,
  series: readonly ChartSeries[],
  index: number,
): ReturnType<typeof barExtent> {
  return barExtent(scales, series[index].isPrevious ? 1 : 0, series.some(({ isPrevious }) => isPrevious) ? 2 : 1);
}

/** Where a series' bar starts, from the middle of its position, and how wide it is. */
export function barExtent({ step }: Scales, index: number, count: number): { offset: number; width: number } {
  const width = Math.min((0.8 * step) / count, 56);
  return { offset: (index - count / 2) * width, width };
}

/** CSV rows: one for each of `starts`, with a column for each series. `earlierStarts` date the period before. */
export function seriesRows(
  heading: string,
  series: readonly Pick<ChartSeries, "label" | "values" | "isPrevious">[],
  starts: readonly string[],
  earlierStarts: readonly string[] = [],
): RowCell[][] {
  const [current, earlier] = [false, true].map((isPrevious) => series.filter((one) => !!one.isPrevious === isPrevious));
  const columns = [
    { label: capitalised(heading), values: starts },
    ...current,
    ...(earlier.length > 0 ? [{ label: "Compared with", values: earlierStarts }, ...earlier] : []),
  ];
  const length = Math.max(starts.length, earlier.length > 0 ? earlierStarts.length : 0);
  const rows = Array.from({ length }, (_, position) => columns.map(({ values }) => values[position] ?? null));
  return [columns.map(({ label }) => label), ...rows];
}
