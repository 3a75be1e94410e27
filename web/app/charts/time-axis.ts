import { type Annotation, timeOf } from "../../../src/model/annotation.ts";
import { Calendar, type Unit } from "../../../src/model/calendar.ts";
import type { TimeSettings } from "../../../src/query/timeframe.ts";

/** The times of a chart's positions. Each runs from its edge up to the next. */
export interface TimeAxis {
  readonly timezone: string;
  readonly count: number;
  /** For 0 to `count`. It is a function because a zone's midnights are slow to work out, and few are needed. */
  edge(position: number): number;
}

/** `starts` are the labels of an answer's buckets, and `settings` its query. */
export function bucketTimes(starts: readonly string[], unit: Unit, { timezone, weekStart }: TimeSettings): TimeAxis {
  const calendar = new Calendar(timezone, weekStart);
  const edges: number[] = [];
  const findEdge = (position: number): number => {
    if (position < starts.length) return timeOf({ at: starts[position] }, calendar);
    const [lastDate, lastStart] = [starts[position - 1].slice(0, 10), findEdge(position - 1)];
    return calendar.periods(unit, lastDate, lastDate).edges.find((edge) => edge > lastStart) as number;
  };
  return { timezone, count: starts.length, edge: (position) => (edges[position] ??= findEdge(position)) };
}

/** The annotations at each position that has any, from left to right. */
export function placeAnnotations(annotations: readonly Annotation[], times: TimeAxis): Map<number, Annotation[]> {
  const calendar = new Calendar(times.timezone);
  const timed = annotations
    .map((annotation) => ({ annotation, time: timeOf(annotation, calendar) }))
    .filter(({ time }) => time >= times.edge(0) && time < times.edge(times.count))
    .sort((a, b) => a.time - b.time);
  const placed = new Map<number, Annotation[]>();
  for (const { annotation, time } of timed) {
    const position = positionOf(time, times);
    if (!placed.has(position)) placed.set(position, []);
    placed.get(position)?.push(annotation);
  }
  return placed;
}

function positionOf(time: number, { count, edge }: TimeAxis): number {
  let [low, high] = [0, count];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (edge(middle) <= time) low = middle;
    else high = middle;
  }
  return low;
}
