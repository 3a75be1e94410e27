import { DAY_MS, HOUR_MS } from "../../model/duration.ts";

/**
 * Says that the kernel needs only one of a person's rows in each grain of time, such as a day. The scan may drop the
 * others, but need not: it keeps them all where an event property comes beside the times.
 */
export interface Thinning {
  readonly keeps: "first" | "last";
  readonly grainMs: number;
  /** Where some grain starts. */
  readonly originMs: number;
}

const GRAINS_MS = [7 * DAY_MS, DAY_MS, HOUR_MS, HOUR_MS / 4];

/** By the longest grain that no edge cuts. Every time zone in use today has one. */
export function thinningFor(keeps: Thinning["keeps"], edges: readonly number[]): Thinning | undefined {
  const grainMs = GRAINS_MS.find((grain) => edges.every((edge) => (edge - edges[0]) % grain === 0));
  return grainMs === undefined ? undefined : { keeps, grainMs, originMs: edges[0] % grainMs };
}
