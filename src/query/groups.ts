import * as z from "zod";
import { plainText } from "../model/values.ts";
import type { RowCell } from "./csv.ts";
import { dimensionLabel } from "./expr/labels.ts";
import type { GroupKey } from "./expr/plan.ts";
import { type Dimension, dimensionSchema } from "./expr/schema.ts";
import { QUESTION_LIMITS } from "./limits.ts";
import type { RollupUse } from "./rollup.ts";

/** What an engine counted: for everyone, and for the largest groups in order. A `null` key, last, is the rest. */
export interface Grouped<Counts> {
  readonly all: Counts;
  readonly groups?: readonly { readonly key: GroupKey | null; readonly counts: Counts }[];
  readonly rollup?: RollupUse;
  readonly isApproximate?: boolean;
}

export type Group<Fields> = Fields &
  ({ readonly key: GroupKey; readonly other?: undefined } | { readonly key: null; readonly other: true });
export type WithGroups<Fields> = Fields & { readonly groups?: readonly Group<Fields>[] };

export const keySchema = z.array(
  z.union([z.string(), z.number().transform(plainText), z.boolean().transform(plainText), z.null()]),
);

export const dimensionsSchema = z.array(dimensionSchema).max(QUESTION_LIMITS.breakdownProperties).default([]);

export const breakdownFields = {
  breakdown: dimensionsSchema.describe("Splits the answer into a group for each combination of their values."),
  limit: z.int().min(1).max(QUESTION_LIMITS.groups).default(20).describe("How many groups to show."),
};

export function presentGroups<Counts, Fields>(
  { all, groups }: Grouped<Counts>,
  present: (counts: Counts) => Fields,
): WithGroups<Fields> {
  const presentGroup = ({ key, counts }: { key: GroupKey | null; counts: Counts }): Group<Fields> =>
    key === null ? { other: true, key, ...present(counts) } : { key, ...present(counts) };
  return { ...present(all), ...(groups && { groups: groups.map(presentGroup) }) };
}

/** One label for each property of the breakdown. */
export function keyLabels(key: GroupKey | null, properties: number): string[] {
  return key?.map((text) => text ?? "(not set)") ?? new Array(properties).fill("(other)");
}

/** A flat table with the groups' keys in its first columns. With a breakdown, only `withAll` gives rows for the whole. */
export function rowsByGroup<Fields>(
  answer: WithGroups<Fields> & { readonly query: { readonly breakdown: readonly Dimension[] } },
  header: readonly string[],
  rows: (fields: Fields) => RowCell[][],
  { withAll = false } = {},
): RowCell[][] {
  const { breakdown } = answer.query;
  const keyed = (key: readonly RowCell[], fields: Fields): RowCell[][] => rows(fields).map((row) => [...key, ...row]);
  const all = breakdown.map(() => "(all)");
  return [
    [...breakdown.map(dimensionLabel), ...header],
    ...(withAll || !answer.groups ? keyed(all, answer) : []),
    ...(answer.groups ?? []).flatMap((group) => keyed(keyLabels(group.key, breakdown.length), group)),
  ];
}
