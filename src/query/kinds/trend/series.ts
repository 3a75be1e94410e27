import type { Metric, Series } from "./plan.ts";

// From what an engine has found for each bucket that a metric reads, to the metric's series.

type Window = Pick<Metric, "leadIn" | "reach">;

const add = (a: number, b: number): number => a + b;

/** Joins the buckets that each value covers, and for the total those of the range. */
function overWindows(
  parts: readonly number[],
  { leadIn, reach }: Window,
  join: (a: number, b: number) => number,
): { values: number[]; total: number } {
  const values: number[] = [];
  for (let bucket = leadIn; bucket < parts.length; bucket++) {
    // While a window starts with the first bucket, it is the one before and one more.
    const grows = bucket > leadIn && bucket <= reach;
    let value = grows ? values[values.length - 1] : parts[Math.max(0, bucket - reach)];
    for (let i = grows ? bucket : Math.max(0, bucket - reach) + 1; i <= bucket; i++) value = join(value, parts[i]);
    values.push(value);
  }
  return { values, total: parts.slice(leadIn).reduce((a, b) => join(a, b)) };
}

export function summed(parts: readonly number[], window: Window): Series {
  return overWindows(parts, window, add);
}

/** `null` where there is nothing to divide by. */
export function divided(amounts: Series, counts: Series): Series {
  const divide = (amount: number | null, by: number | null): number | null => (by ? (amount ?? 0) / by : null);
  return {
    values: amounts.values.map((amount, i) => divide(amount, counts.values[i])),
    total: divide(amounts.total, counts.total),
  };
}

/** A count, a sum or a mean. */
export function amountSeries(metric: Window & Pick<Metric, "measure">, counts: number[], sums: number[]): Series {
  if (metric.measure === "mean") return divided(summed(sums, metric), summed(counts, metric));
  return summed(metric.measure === "sum" ? sums : counts, metric);
}

/** A bucket with no number has NaN. */
export function extremeSeries(metric: Window & Pick<Metric, "measure">, extremes: readonly number[]): Series {
  const pick = metric.measure === "min" ? Math.min : Math.max;
  const join = (a: number, b: number): number => (Number.isNaN(a) ? b : Number.isNaN(b) ? a : pick(a, b));
  const { values, total } = overWindows(extremes, metric, join);
  const orNull = (value: number): number | null => (Number.isNaN(value) ? null : value);
  return { values: values.map(orNull), total: orNull(total) };
}

/** Where a percentile lies among so many numbers in order, counted from 0. */
export function rankOf(p: number, count: number): number {
  return ((count - 1) * p) / 100;
}

/** From the numbers at the whole ranks on either side. */
export function interpolated(rank: number, lower: number, upper: number): number {
  const share = rank - Math.floor(rank);
  return lower === upper ? lower : lower * (1 - share) + upper * share;
}
