import type { Filter, SelectorQuery } from "./expr/schema.ts";

export interface Warning {
  readonly code: string;
  readonly message: string;
  /** With `filter_empties_selector`, if other selectors have the filter's property. */
  readonly move?: FilterMove;
}

/** Takes the common filter at the index `filter` to the selectors at these paths. */
export interface FilterMove {
  readonly filter: number;
  readonly to: readonly string[];
}

/** `path` is such as `steps[1]`. */
export function selectorAt(query: object, path: string): SelectorQuery {
  const names = path.match(/\w+/g) ?? [];
  return names.reduce<object>((part, name) => Reflect.get(part, name), query) as SelectorQuery;
}

/** A copy of the question in which only those selectors have the filter. */
export function withFilterMoved<Query extends { filters: Filter[] }>(query: Query, { filter, to }: FilterMove): Query {
  // Through JSON, since one object can stand in two places, as a retention's start does for its return.
  const moved: Query = JSON.parse(JSON.stringify(query));
  const taken = moved.filters.splice(filter, 1);
  for (const path of to) selectorAt(moved, path).filters.push(...taken);
  return moved;
}
