import type { GroupKey } from "../../../src/query/expr/plan.ts";
import { type Group, keyLabels, type WithGroups } from "../../../src/query/groups.ts";
import type { SeriesColour } from "../charts/marks.tsx";

/** Everyone in an answer, or one of its groups. */
export interface Slice<Fields> {
  readonly fields: Fields;
  /** As a `people` question takes it: left out for everyone, and `null` for "All others". */
  readonly group?: (string | null)[] | null;
  /** Empty for everyone. */
  readonly label: string;
  readonly colour: SeriesColour;
}

export function wholeOf<Fields>(answer: WithGroups<Fields>): Slice<Fields> {
  return { fields: answer, label: "", colour: 0 };
}

/** The groups, or without a breakdown the whole. */
export function slicesOf<Fields>(answer: WithGroups<Fields>): Slice<Fields>[] {
  const sliceOf = (group: Group<Fields>, i: number): Slice<Fields> =>
    group.key === null
      ? { fields: group, group: null, label: "All others", colour: "other" }
      : { fields: group, group: [...group.key], label: groupLabel(group.key), colour: i };
  return answer.groups?.map(sliceOf) ?? [wholeOf(answer)];
}

export function groupLabel(key: GroupKey): string {
  return keyLabels(key, key.length).join(" · ");
}

/** The same group in another answer. "All others" has no match, as it may stand for different groups there. */
export function sameSliceIn<Fields>(other: WithGroups<Fields>, { group }: Slice<Fields>): Slice<Fields> | undefined {
  if (group === undefined) return wholeOf(other);
  const wanted = JSON.stringify(group);
  return group === null ? undefined : slicesOf(other).find((slice) => JSON.stringify(slice.group) === wanted);
}
