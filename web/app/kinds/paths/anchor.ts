import { ACTIVE, type SelectorQuery } from "../../../../src/query/expr/schema.ts";
import type { PathsQuery } from "../../../../src/query/kinds/paths/schema.ts";
import { namesIn } from "../../builder/event-picker.tsx";

export type Direction = "start" | "end";

export function directionOf({ end }: PathsQuery): Direction {
  return end ? "end" : "start";
}

export function anchoredAt(direction: Direction, anchor: SelectorQuery): Partial<PathsQuery> {
  return { start: undefined, end: undefined, [direction]: anchor };
}

/**
 * Selects the events that a step shows under this name. An event that lacks the `label` goes by its own name, and an
 * answer does not say which it was. So the name of an event that can be at this step is taken to mean that event.
 */
export function selectorOfNode(query: PathsQuery, step: number, name: string, isEventName: boolean): SelectorQuery {
  const { label, events, until } = query;
  const sources = step === 0 ? [query[directionOf(query)] as SelectorQuery] : [events, ...(until ? [until] : [])];
  const mayHold = ({ event }: SelectorQuery): boolean =>
    namesIn(event).includes(name) || (isEventName && (event === undefined || namesIn(event).includes(ACTIVE)));
  const holder = sources.find(mayHold);
  const { event, filters } = holder ?? sources[0];
  if (!label) return { event: name, filters };
  return holder
    ? { event: name, filters: [...filters, { ...label, op: "notSet" }] }
    : { event, filters: [...filters, { ...label, op: "eq", value: name }] };
}
