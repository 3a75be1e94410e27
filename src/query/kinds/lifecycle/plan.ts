import { ALL_TIME } from "../../../model/calendar.ts";
import type { Expression, Plan, Selector } from "../../expr/plan.ts";
import type { Planner } from "../../planner.ts";
import type { Amount, LifecycleQuery, Status } from "./schema.ts";

export interface LifecyclePlan extends Plan<LifecycleCounts, LifecycleFocus> {
  readonly kind: "lifecycle";
  readonly activity: Selector;
  /** Of whole periods: the one before the first bucket, and then the buckets. */
  readonly edges: readonly number[];
  /** Without a property, the value is a count. */
  readonly value: { readonly property?: Expression } | null;
}

/** One for each bucket. The amounts are 0 if the plan has no value. */
export type LifecycleCounts = readonly {
  readonly people: Readonly<Record<Status, number>>;
  readonly amounts: Readonly<Record<Amount, number>>;
}[];

export interface LifecycleFocus {
  /** `null`: any. */
  readonly bucket: number | null;
  /** `null`: all who were active. */
  readonly status: Status | null;
}

export interface PlannedLifecycle {
  readonly plan: LifecyclePlan;
  readonly buckets: readonly string[];
  /** The last buckets, which have not ended. */
  readonly partial: readonly string[];
}

export function planLifecycle(query: LifecycleQuery, planner: Planner): PlannedLifecycle {
  const { timeframe } = planner;
  const { labels: buckets, edges: own } = timeframe.periods(query.interval);
  const dayBefore = timeframe.calendar.dateOf(own[0] - 1);
  const earlier = timeframe.calendar.periods(query.interval, dayBefore, dayBefore).edges;
  const edges = [earlier[earlier.length - 2], ...own];
  const activity = planner.selector(query.activity, query.filters);
  const plan: LifecyclePlan = {
    kind: "lifecycle",
    activity,
    edges,
    covers: { start: edges[0], end: edges[edges.length - 1] },
    looksBackTo: ALL_TIME.start,
    value: query.value ? { property: planner.expression(query.value.property, [activity]) } : null,
    breakdown: null,
  };
  return { plan, buckets, partial: buckets.filter((_, i) => own[i + 1] > timeframe.nowMs) };
}
