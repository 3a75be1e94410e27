import type { TrendAnswer } from "../../../../src/query/kinds/trend/present.ts";
import { rolls } from "../../../../src/query/kinds/trend/schema.ts";
import { formatBucket } from "../../lib/dates.ts";
import type { TrendRow } from "./rows.ts";

/** Which one number stands for a series: that at a position, or with none its total. */
export interface Summary {
  readonly position?: number;
  /** The position in the period before. */
  readonly earlier?: number;
  /** The name of the position's day. */
  readonly day?: string;
}

/**
 * The total, or the last whole day where the total would mislead. It takes no notice of rolling windows, so that of
 * DAU / MAU is always 100%. `isAlone` is for a chart that shows no days beside it.
 */
export function summaryOf(answer: TrendAnswer, previous: TrendAnswer | undefined, isAlone = false): Summary {
  const { buckets, partial, query } = answer;
  if (!(isAlone ? rolls(query) : query.metrics.some(({ rolling = 1 }) => rolling > 1))) return {};
  const lastWhole = buckets.findLastIndex((bucket) => !partial.includes(bucket));
  const position = Math.max(0, lastWhole);
  const earlier = previous && Math.min(position, previous.buckets.length - 1);
  return { position, earlier, day: formatBucket(buckets[position], query.interval) };
}

export function valueAt(row: TrendRow | undefined, position: number | undefined): number | null {
  return (position === undefined ? row?.total : row?.values[position]) ?? null;
}
