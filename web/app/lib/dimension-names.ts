import { dimensionLabel, filterLabel } from "../../../src/query/expr/labels.ts";
import type { BUILTINS, Dimension } from "../../../src/query/expr/schema.ts";

type Builtin = (typeof BUILTINS)[number];

export const BUILTIN_NAMES: Readonly<Record<Builtin, { label: string; description: string }>> = {
  event: { label: "Event name", description: "What the event is called" },
  source: { label: "Data source", description: "The way that the event came in" },
  hour: { label: "Hour of the day", description: "0 to 23, in the question's zone" },
  weekday: { label: "Day of the week", description: "In filters, 1 is Monday, and 7 is Sunday" },
};

const WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/** A group's value in words, where "true" or "3" would say little. */
export function valueName(dimension: Dimension, text: string): string {
  if ("if" in dimension) {
    const { if: filter } = dimension;
    if (text === "true") return filterLabel(filter);
    return text === "false" ? filterLabel("not" in filter ? filter.not : { not: filter }) : text;
  }
  const isWeekday = dimension.scope === "builtin" && dimension.property === "weekday" && !dimension.bins;
  return (isWeekday && WEEKDAYS[Number(text) - 1]) || text;
}

export function dimensionName(dimension: Dimension): string {
  const isBuiltin = "scope" in dimension && dimension.scope === "builtin";
  return isBuiltin ? BUILTIN_NAMES[dimension.property as Builtin].label : dimensionLabel(dimension);
}
