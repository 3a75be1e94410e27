import { FootfallError } from "../model/errors.ts";
import { counted } from "../model/text.ts";

/** The size of a question. `docs/analyse/questions.md` lists these. */
export const QUESTION_LIMITS = {
  steps: 20,
  metrics: 26,
  filters: 100,
  filterDepth: 8,
  /** Filters of `did` and `among`. */
  passes: 20,
  definitionDepth: 16,
  /** The parts of one selector's plan. */
  planSize: 20_000,
  ids: 10_000,
  patternLength: 1_000,
  /** The steps of a compiled pattern. */
  patternSize: 2_000,
  bins: 100,
  labelLength: 200,
  /** The writes that are folded to find what a property with increments or list operations was at each time. */
  historySteps: 50_000_000,
  breakdownProperties: 5,
  changeProperties: 30,
  /** Of each of those. */
  changeValues: 1_000,
  groups: 10_000,
  buckets: 50_000,
  retentionPeriods: 1_000,
  /** At each step of a path. */
  pathLabels: 100,
  driverProperties: 10,
  /** The values of one of those, among the people who are counted. */
  driverValues: 10_000,
  rollingDays: 366,
  perRequest: 1_000,
  /** The combinations of values that a campaign report ranks. */
  campaignKeys: 10_000_000,
  arms: 50,
  weightPeriods: 5_000,
  experimentBuckets: 1_000,
  peoplePerPage: 100_000,
  /** Groups times the numbers in each. */
  cells: 2_000_000,
} as const;

export function refuseOver(limit: number, size: number, what: string, advice: string): void {
  if (size <= limit) return;
  const message = `The answer would have ${counted(Math.round(size), what)}, and the limit is ${limit.toLocaleString("en-US")}. ${advice}`;
  throw new FootfallError("too_large", message);
}
