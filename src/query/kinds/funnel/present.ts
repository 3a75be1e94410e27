import type { RowCell } from "../../csv.ts";
import { type Grouped, presentGroups, rowsByGroup, type WithGroups } from "../../groups.ts";
import type { Answered } from "../../kind.ts";
import { stepLabel } from "./labels.ts";
import type { FunnelCounts, StepCounts } from "./plan.ts";
import type { FunnelQuery } from "./schema.ts";

/** Has `entries` in place of `people` when the funnel counts those. */
export interface FunnelStep {
  readonly people?: number;
  readonly entries?: number;
  /** Those who have not reached this step, and still have time to. */
  readonly pending: number;
  /** From the entry to this step. */
  readonly medianMs: number | null;
}

export type FunnelResult = WithGroups<{
  readonly steps: readonly FunnelStep[];
  readonly periods?: readonly { readonly start: string; readonly steps: readonly FunnelStep[] }[];
}>;

export type FunnelAnswer = Answered<FunnelQuery, FunnelResult>;

export function presentFunnel(
  query: FunnelQuery,
  buckets: readonly string[],
  counts: Grouped<FunnelCounts>,
): FunnelResult {
  const presentSteps = (steps: readonly StepCounts[]): FunnelStep[] =>
    steps.map(({ reached, pending, medianMs }) => ({ [query.count]: reached, pending, medianMs }));
  return presentGroups(counts, ([whole, ...parts]) => ({
    steps: presentSteps(whole),
    ...(query.interval && { periods: parts.map((steps, i) => ({ start: buckets[i], steps: presentSteps(steps) })) }),
  }));
}

export function funnelRows(answer: FunnelAnswer): RowCell[][] {
  const { query } = answer;
  const stepRows = (steps: FunnelAnswer["steps"]): RowCell[][] =>
    steps.map((step, i) => [i + 1, stepLabel(query, i), step[query.count] ?? 0, step.pending, step.medianMs]);
  return rowsByGroup<Pick<FunnelAnswer, "steps" | "periods">>(
    answer,
    [...(query.interval ? [query.interval] : []), "step", "event", query.count, "pending", "median_ms"],
    ({ steps, periods }) =>
      periods?.flatMap((period) => stepRows(period.steps).map((row) => [period.start, ...row])) ?? stepRows(steps),
  );
}
