import type { Filter } from "../../../../../src/query/expr/schema.ts";

// A case and a rule of who is left out are each one filter, and are edited as a list.

export function allOf(filters: Filter[]): Filter {
  return filters.length === 1 ? filters[0] : { all: filters };
}

export function partsOf(filter: Filter): Filter[] {
  return "all" in filter ? filter.all : [filter];
}
