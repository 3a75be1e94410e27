import type { Range } from "../../../model/calendar.ts";
import type { Plan, Selector } from "../../expr/plan.ts";
import type { Planner } from "../../planner.ts";
import type { FrequencyQuery } from "./schema.ts";

export interface FrequencyPlan extends Plan<FrequencyCounts, FrequencyFocus> {
  readonly kind: "frequency";
  readonly activity: Selector;
  readonly range: Range;
  /** Of the periods, cut to the range. `null` where every event counts. */
  readonly edges: readonly number[] | null;
}

/** In any order, and none empty. */
export type FrequencyCounts = readonly { readonly times: number; readonly people: number }[];

/** Both are included. */
export interface FrequencyFocus {
  readonly least: number;
  readonly most: number;
}

export function planFrequency({ activity, per, filters }: FrequencyQuery, planner: Planner): FrequencyPlan {
  const { timeframe } = planner;
  return {
    kind: "frequency",
    activity: planner.selector(activity, filters),
    range: timeframe.range,
    covers: timeframe.range,
    edges: per === "event" ? null : timeframe.clip(timeframe.periods(per)),
    breakdown: null,
  };
}
