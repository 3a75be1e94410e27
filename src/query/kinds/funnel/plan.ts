import type { Range } from "../../../model/calendar.ts";
import { durationMs } from "../../../model/duration.ts";
import { refuseField } from "../../../model/validation.ts";
import type { Expression, Plan, Selector } from "../../expr/plan.ts";
import { canShareAName, minGapsMs } from "../../expr/selectors.ts";
import type { Planner } from "../../planner.ts";
import { breakdownByOf, type FunnelQuery, groupsOverlap } from "./schema.ts";

interface StepPlan {
  readonly selector: Selector;
  readonly minGapMs: 0 | 1;
  /** The most time from the chain's event before it. */
  readonly withinMs: number | null;
  /** Events that bar the way to this step when they lie strictly between it and the one before. */
  readonly barriers: readonly Selector[];
}

export interface FunnelPlan extends Plan<FunnelCounts, FunnelFocus> {
  readonly kind: "funnel";
  readonly steps: readonly StepPlan[];
  /** If so, an event of any step is an entry, and the k-th step to have one reaches step k. No event fits two steps. */
  readonly inAnyOrder: boolean;
  readonly windowMs: number;
  /** No chain ends after this time, whatever its window. It is not before the last entry. */
  readonly endsBy?: number;
  readonly firstEntryOnly: boolean;
  readonly countsEntries: boolean;
  readonly holdConstant: readonly Expression[];
  readonly range: Range;
  /** With `interval`: the buckets' edges, cut to the range. */
  readonly periodEdges: readonly number[] | null;
  readonly nowMs: number;
  /** Whether a person is in the group of each of their entries, and not just of the first. */
  readonly groupsEachEntry: boolean;
}

export interface StepCounts {
  readonly reached: number;
  readonly pending: number;
  readonly medianMs: number | null;
}

/** The steps of the whole range, then those of each period. */
export type FunnelCounts = readonly (readonly StepCounts[])[];

export interface FunnelFocus {
  /** From 1. */
  readonly step: number;
  readonly outcome: "reached" | "dropped" | "pending";
  /** `null`: the whole range. */
  readonly bucket: number | null;
}

/** `buckets` are the labels of its periods, if it has any. */
export function planFunnel(query: FunnelQuery, planner: Planner): { plan: FunnelPlan; buckets: readonly string[] } {
  const { timeframe } = planner;
  const selectors = query.steps.map((step) => planner.selector(step, query.filters));
  const inAnyOrder = query.order === "any";
  if (inAnyOrder) refuseSharedNames(selectors);
  const gaps = minGapsMs(selectors);
  const barriersAfter = (step: number): Selector[] =>
    query.order === "strict" && step > 0
      ? [planner.selector({ filters: [] })]
      : query.exclude
          .filter(({ afterStep }) => afterStep === step)
          .map((barrier) => planner.selector(barrier, query.filters));
  const periods = query.interval === undefined ? null : timeframe.periods(query.interval);
  const buckets = periods?.labels ?? [];

  const plan: FunnelPlan = {
    kind: "funnel",
    steps: query.steps.map(({ within }, i) => ({
      selector: selectors[i],
      minGapMs: gaps[i],
      withinMs: within === undefined ? null : durationMs(within),
      barriers: barriersAfter(i),
    })),
    inAnyOrder,
    windowMs: durationMs(query.window),
    firstEntryOnly: query.entry === "first",
    countsEntries: query.count === "entries",
    holdConstant: query.holdConstant.map((held) => planner.expression(held, selectors)),
    range: timeframe.range,
    covers: { start: timeframe.range.start, end: timeframe.range.end + durationMs(query.window) },
    periodEdges: periods && timeframe.clip(periods),
    nowMs: timeframe.nowMs,
    breakdown: planner.breakdown(
      query,
      inAnyOrder ? selectors : [selectors[0]],
      (buckets.length + 1) * selectors.length,
    ),
    groupsEachEntry: groupsOverlap({ ...query, ...defaults(query, planner) }),
  };
  return { plan, buckets };
}

function refuseSharedNames(steps: readonly Selector[]): void {
  for (const [i, step] of steps.entries()) {
    const other = steps.slice(0, i).findIndex((earlier) => canShareAName(earlier, step));
    if (other < 0) continue;
    const problem = `steps ${other + 1} and ${i + 1} can have the same event name. With order "any", each needs its own.`;
    refuseField(`steps[${i}]`, problem);
  }
}

/** A property may be held constant under one of its names, and broken down by another. */
export function defaults(query: FunnelQuery, planner: Planner): Pick<FunnelQuery, "breakdownBy"> {
  const [breakdown, holdConstant] = [query.breakdown, query.holdConstant].map((list) =>
    list.map((one) => planner.merged(one)),
  );
  return breakdown.length === 0 ? {} : { breakdownBy: breakdownByOf({ ...query, breakdown, holdConstant }) };
}
