import { ALL_TIME, type Range } from "../../../model/calendar.ts";
import { DAY_MS } from "../../../model/duration.ts";
import type { Expression, Plan, Selector } from "../../expr/plan.ts";
import type { Planner } from "../../planner.ts";
import type { RetentionQuery } from "./schema.ts";

export interface RetentionPlan extends Plan<RetentionCounts, RetentionFocus> {
  readonly kind: "retention";
  readonly start: Selector;
  readonly return: Selector;
  readonly range: Range;
  /** The edges of the cohorts' whole periods, and of as many more as the last cohort's cells need. */
  readonly edges: readonly number[];
  readonly cohorts: number;
  readonly periods: number;
  readonly isRecurring: boolean;
  readonly countsLater: boolean;
  /** The length of a cell on a rolling clock; `null` on the calendar. */
  readonly spanMs: number | null;
  /** Without a property, the value is a count. */
  readonly value: { readonly property?: Expression } | null;
}

export interface CohortCounts {
  readonly people: number;
  readonly returned: readonly number[];
  readonly values?: readonly number[];
}

export type RetentionCounts = readonly CohortCounts[];

export interface RetentionFocus {
  /** The cohorts from this one up to `endCohort`. */
  readonly firstCohort: number;
  readonly endCohort: number;
  /** `null`: the whole cohort. */
  readonly column: number | null;
}

const SPAN_MS = { day: DAY_MS, week: 7 * DAY_MS, month: 30 * DAY_MS };

/** `buckets` are the labels of the cohorts. */
export function planRetention(
  query: RetentionQuery,
  planner: Planner,
): { plan: RetentionPlan; buckets: readonly string[] } {
  const [{ periods }, { timeframe }] = [query, planner];
  const { labels, edges } = timeframe.periods(query.period, periods - 1);
  const buckets = labels.slice(0, labels.length - (periods - 1));
  const spanMs = query.clock === "rolling" ? SPAN_MS[query.period] : null;
  const [start, returning] = [query.start, query.return ?? query.start].map((one) =>
    planner.selector(one, query.filters),
  );

  const plan: RetentionPlan = {
    kind: "retention",
    start,
    return: returning,
    range: timeframe.range,
    covers: { start: timeframe.range.start, end: edges[edges.length - 1] },
    looksBackTo: query.cohort === "first" ? ALL_TIME.start : undefined,
    edges,
    cohorts: buckets.length,
    periods,
    isRecurring: query.cohort === "recurring",
    countsLater: query.mode === "onOrAfter",
    spanMs,
    value: query.value ? { property: planner.expression(query.value.property, [returning]) } : null,
    breakdown: planner.breakdown(query, [start], buckets.length * periods),
  };
  return { plan, buckets };
}

/** The first instant after a cell, for someone of this cohort with this anchor. */
export function cellEnd({ edges, spanMs }: RetentionPlan, cohort: number, anchor: number, column: number): number {
  return spanMs === null ? edges[cohort + column + 1] : anchor + (column + 1) * spanMs;
}

/** A cell is complete once it has ended for the cohort's latest possible anchor. */
export function isComplete(plan: RetentionPlan, cohort: number, column: number, nowMs: number): boolean {
  return cellEnd(plan, cohort, plan.edges[cohort + 1] - 1, column) <= nowMs;
}
