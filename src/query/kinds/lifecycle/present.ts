import type { RowCell } from "../../csv.ts";
import type { Answered } from "../../kind.ts";
import type { LifecycleCounts, PlannedLifecycle } from "./plan.ts";
import { AMOUNTS, type Amount, type LifecycleQuery, STATUSES, type Status } from "./schema.ts";

/** A number for each bucket. It is `null` where people may yet come, or where a sum is too large for a number. */
type Figures<Name extends string> = Readonly<Record<Name, readonly (number | null)[]>>;

export type LifecycleResult = Figures<Status> & {
  readonly buckets: readonly string[];
  /** The buckets that have not ended. */
  readonly partial: readonly string[];
  readonly amounts?: Figures<Amount>;
};

export type LifecycleAnswer = Answered<LifecycleQuery, LifecycleResult>;

/** These count what did not happen, which is only known once the period has ended. */
const LOSSES: readonly (Status | Amount)[] = ["dormant", "churned", "contraction"];

export function presentLifecycle(
  { plan, buckets, partial }: PlannedLifecycle,
  counts: LifecycleCounts,
): LifecycleResult {
  const finished = buckets.length - partial.length;
  function figures<Name extends Status | Amount>(
    names: readonly Name[],
    byBucket: readonly Readonly<Record<Name, number>>[],
  ): Figures<Name> {
    const valuesOf = (name: Name): (number | null)[] =>
      byBucket.map((own, bucket) => (bucket >= finished && LOSSES.includes(name) ? null : own[name]));
    return Object.fromEntries(names.map((name) => [name, valuesOf(name)])) as Record<Name, (number | null)[]>;
  }
  const [people, amounts] = [counts.map((own) => own.people), counts.map((own) => own.amounts)];
  return { buckets, partial, ...figures(STATUSES, people), ...(plan.value && { amounts: figures(AMOUNTS, amounts) }) };
}

export function lifecycleRows(answer: LifecycleAnswer): RowCell[][] {
  const { query, buckets, partial, amounts } = answer;
  const columns = [
    ...STATUSES.map((status) => ({ name: status, values: answer[status] })),
    ...(amounts ? AMOUNTS.map((amount) => ({ name: `${amount}_amount`, values: amounts[amount] })) : []),
  ];
  const finished = buckets.length - partial.length;
  return [
    [query.interval, ...columns.map(({ name }) => name), "partial"],
    ...buckets.map((bucket, i) => [bucket, ...columns.map(({ values }) => values[i]), i >= finished]),
  ];
}
