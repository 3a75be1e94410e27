import type { Dimension, Filter } from "../../../src/query/expr/schema.ts";
import type { Slice } from "./slices.ts";
import type { Compared, ReportQuestion } from "./view.ts";

type Key = readonly (string | null)[];

interface Grouped<Query> {
  readonly query: Query;
  readonly groups?: readonly { readonly key: Key | null }[];
}

/** A slice as a question of its own: that of its segment or of everyone, and the filters that keep just its group. */
export function sliceQuestion<Query extends ReportQuestion & { breakdown: readonly Dimension[] }>(
  whole: Grouped<Query> & Compared<Grouped<Query>>,
  slice: Pick<Slice<unknown>, "source" | "group">,
): { query: Query; filters: Filter[] } {
  const { query, groups = [] } = whole.segments?.find((one) => one.answer.query === slice.source?.of)?.answer ?? whole;
  const { group } = slice.source ?? slice;
  const filtersOf = (key: Key): Filter[] => key.map((value, i) => valueFilter(query.breakdown[i], value));
  const shown = (): Filter[] => groups.flatMap(({ key }) => (key ? { all: filtersOf(key) } : []));
  return {
    query: { ...query, breakdown: [] },
    filters: group === undefined ? [] : group ? filtersOf(group) : [{ not: { any: shown() } }],
  };
}

function valueFilter(dimension: Dimension, value: string | null): Filter {
  if ("if" in dimension) return value === "true" ? dimension.if : { not: dimension.if };
  const { each: _, ...property } = dimension;
  return value === null ? { ...property, op: "notSet" } : { ...property, op: "eq", value };
}
