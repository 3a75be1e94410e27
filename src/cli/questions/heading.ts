import { filtersLabel } from "../../query/expr/labels.ts";
import type { GroupKey } from "../../query/expr/plan.ts";
import type { Filter } from "../../query/expr/schema.ts";
import { keyLabels } from "../../query/groups.ts";
import type { TimeframeFields } from "../../query/timeframe.ts";

/** Says what was asked, defaults included. */
export function heading(
  title: string,
  { from, to, timezone, filters }: TimeframeFields & { filters: readonly Filter[] },
): string[] {
  const where = filters.length === 0 ? "" : `, where ${filtersLabel(filters)}`;
  return [`${title}, ${from} to ${to} (${timezone})${where}`, ""];
}

export function groupName({ key }: { key: GroupKey | null }): string {
  return keyLabels(key, 1).join(", ");
}
