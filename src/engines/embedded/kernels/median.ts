import quickselect from "quickselect";

/** By selection, in place: sorting would cost as much as the funnel. An even count gives the mean of the middle two. */
export function median(values: Float64Array): number {
  const middle = values.length >>> 1;
  quickselect(values as unknown as number[], middle);
  if (values.length % 2 === 1) return values[middle];
  let below = values[0];
  for (let i = 1; i < middle; i++) if (values[i] > below) below = values[i];
  return (below + values[middle]) / 2;
}
