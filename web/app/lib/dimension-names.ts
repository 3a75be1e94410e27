import { dimensionLabel } from "../../../src/query/expr/labels.ts";
import type { BUILTINS, Dimension } from "../../../src/query/expr/schema.ts";

type Builtin = (typeof BUILTINS)[number];

export const BUILTIN_NAMES: Readonly<Record<Builtin, { label: string; description: string }>> = {
  event: { label: "Event name", description: "What the event is called" },
  source: { label: "Data source", description: "The way that the event came in" },
  hour: { label: "Hour of the day", description: "0 to 23, in the question's zone" },
  weekday: { label: "Day of the week", description: "1 is Monday, and 7 is Sunday" },
};

export function dimensionName(dimension: Dimension): string {
  const isBuiltin = "scope" in dimension && dimension.scope === "builtin";
  return isBuiltin ? BUILTIN_NAMES[dimension.property as Builtin].label : dimensionLabel(dimension);
}
