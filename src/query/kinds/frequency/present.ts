import type { RowCell } from "../../csv.ts";
import type { Answered } from "../../kind.ts";
import type { FrequencyCounts } from "./plan.ts";
import type { FrequencyQuery } from "./schema.ts";

export interface FrequencyResult {
  /** Those who were active at all. */
  readonly people: number;
  /** How many people were active exactly so many times, from the fewest times up. None is empty. */
  readonly counts: FrequencyCounts;
}

export type FrequencyAnswer = Answered<FrequencyQuery, FrequencyResult>;

export function presentFrequency(counts: FrequencyCounts): FrequencyResult {
  return {
    people: counts.reduce((sum, { people }) => sum + people, 0),
    counts: counts.toSorted((a, b) => a.times - b.times),
  };
}

export function frequencyRows({ query, counts }: FrequencyAnswer): RowCell[][] {
  return [[`${query.per}s`, "people"], ...counts.map(({ times, people }) => [times, people])];
}
