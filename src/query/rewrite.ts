import type * as z from "zod";
import { SESSION, type StoredProperty } from "./expr/schema.ts";
import { type Changes, type Nodes, rewriteNodes } from "./expr/walk.ts";
import { listingSchema, readListing } from "./kinds/people/schema.ts";
import { storedPropertyOf } from "./sessions/names.ts";

/** As `rewriteNodes`, and also inside the question of each `among`, which it checks first. */
export function rewrite<T>(schema: z.ZodType<T>, value: T, changes: Changes): T {
  return rewriteNodes(schema, value, {
    ...changes,
    filter(filter) {
      const entered = "among" in filter ? { among: rewrite(listingSchema, readListing(filter), changes) } : filter;
      return changes.filter?.(entered) ?? entered;
    },
  });
}

/** The events and the stored or defined properties that a value names. */
export function namesIn<T>(
  schema: z.ZodType<T>,
  value: T,
  takesSessions = (name: string): boolean => name === SESSION,
): { events: string[]; properties: StoredProperty[] } {
  const { selector, dimension } = nodesIn(schema, value);
  const events = selector.flatMap(({ event = [] }) => event);
  const onSessions = events.some(takesSessions);
  return { events, properties: dimension.flatMap((one) => storedPropertyOf(one, onSessions) ?? []) };
}

/** Every node of a value that has passed the schema, in the order of its fields. */
export function nodesIn<T>(schema: z.ZodType<T>, value: T): { readonly [Name in keyof Nodes]: Nodes[Name][] } {
  const found: { [Name in keyof Nodes]: Nodes[Name][] } = { dimension: [], filter: [], selector: [] };
  const noting =
    <Name extends keyof Nodes>(name: Name) =>
    (node: Nodes[Name]): Nodes[Name] => {
      found[name].push(node);
      return node;
    };
  rewrite(schema, value, { dimension: noting("dimension"), filter: noting("filter"), selector: noting("selector") });
  return found;
}
