import type { Grouped } from "./groups.ts";

/** What an engine is to count for a question, and how those counts become its answer. */
export interface Planned<Plan, Counts, Result> {
  readonly plan: Plan;
  /** The labels of its periods or cohorts, if it has any. */
  readonly buckets: readonly string[];
  present(counts: Grouped<Counts>): Result;
}
