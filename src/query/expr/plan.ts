import type { Range, ZoneOffsets } from "../../model/calendar.ts";
import type { Scalar } from "../../model/values.ts";
import type { RangeOp } from "./schema.ts";

// What engines get. Definitions, defaults and calendars have been worked out, so every name here is a stored one.
// A filter has become a condition, and a dimension an expression.

/** It gives `Counts`. A `Focus` names one number among them, to list its people. */
export interface Plan<Counts = unknown, Focus = unknown> {
  readonly kind: string;
  readonly breakdown: Breakdown | null;
  /** The times of the events that the answer is about. Only the warnings read it. */
  readonly covers: Range;
  /** Never set: it only carries the types. */
  readonly types?: { readonly counts: Counts; readonly focus: Focus };
}

export type CountsOf<P extends Plan> = NonNullable<P["types"]>["counts"];
export type FocusOf<P extends Plan> = NonNullable<P["types"]>["focus"];

/** The plain text of each property of a breakdown; `null` where it is unset. */
export type GroupKey = readonly (string | null)[];

export interface Breakdown {
  readonly properties: readonly (Expression | Elements)[];
  readonly limit: number;
}

/** The events with any of the names (`null`: any name) that pass the filter. */
export interface Selector {
  readonly events: readonly string[] | null;
  readonly filter: Condition;
}

/** The expressions that are read straight from an event or its person. */
export type Attribute =
  | { readonly type: "event"; readonly property: string }
  | { readonly type: "person"; readonly property: string }
  /** As it was at the time of the event. */
  | { readonly type: "personThen"; readonly property: string }
  | { readonly type: "source" }
  | { readonly type: "hour"; readonly zone: ZoneOffsets }
  | { readonly type: "weekday"; readonly zone: ZoneOffsets };

export type Expression =
  | Attribute
  /** The event's name. `shown` has every stored name, with what it is called. */
  | { readonly type: "name"; readonly shown: ReadonlyMap<string, string> }
  | { readonly type: "firstSet"; readonly parts: readonly Expression[] }
  | { readonly type: "cases"; readonly cases: readonly Case[] }
  | { readonly type: "bins"; readonly of: Expression; readonly edges: readonly number[] };

/** The first that passes gives the value. If none does, it is unset. */
export interface Case {
  readonly condition: Condition;
  readonly value: Scalar;
}

/** Puts an event in the group of each different element of a list, or of each one's bin. An empty list is unset. */
export interface Elements {
  readonly type: "elements";
  readonly of: Expression;
  readonly edges: readonly number[] | null;
}

/** Each fails where the value is unset. All but `set` and `bin` pass a list if any element passes. */
export type Check =
  | { readonly op: "set" }
  | { readonly op: "in"; readonly texts: readonly string[] }
  | { readonly op: RangeOp; readonly bound: number }
  | { readonly op: "bin"; readonly least: number; readonly below: number }
  | { readonly op: "contains" | "startsWith" | "endsWith"; readonly folded: string }
  | { readonly op: "matches"; readonly pattern: string }
  /** A value with an offset is compared with the instant, and one without with what the zone's clock shows then. */
  | { readonly op: "before" | "since"; readonly instantMs: number; readonly wallMs: number };

export type Test = { readonly type: "test"; readonly of: Attribute } & Check;

export interface Did {
  readonly type: "did";
  readonly selector: Selector;
  readonly measure:
    | { readonly type: "count" }
    | { readonly type: "days"; readonly zone: ZoneOffsets }
    | { readonly type: "sum"; readonly amount: Expression };
  /** Both are included. */
  readonly least: number;
  readonly most: number;
  /** A range, or from each person's first such event to `withinMs` later, both included. */
  readonly period: Range | { readonly after: Selector; readonly withinMs: number };
}

/** The people behind one number. */
export interface Among {
  readonly type: "among";
  readonly of: Plan;
  readonly focus: unknown;
  readonly group: GroupKey | "other" | "all";
}

export interface Ids {
  readonly type: "ids";
  readonly ids: readonly string[];
}

/** Nobody's events pass none of the last five. */
export type Leaf =
  | Test
  | { readonly type: "named"; readonly names: readonly string[] }
  /** The event has the time of its person's first that the selector chooses. */
  | { readonly type: "first"; readonly selector: Selector }
  | Did
  | Among
  | Ids
  | { readonly type: "somebody" };

/** A tree, to be made and read only through `conditions.ts`. One part may stand in several places. */
export type Condition =
  | Leaf
  | { readonly type: "all" | "any"; readonly parts: readonly Condition[] }
  | { readonly type: "not"; readonly part: Condition };

/** A function for each type of node, so that a new type does not compile until it is handled. */
export type ByType<Node extends { type: string }, T> = {
  readonly [Type in Node["type"]]: (node: Extract<Node, { type: Type }>) => T;
};

export function byType<Node extends { type: string }, T>(node: Node, table: ByType<Node, T>): T {
  return table[node.type as Node["type"]](node as never);
}

/** The same for checks. */
export type ByOp<T> = { readonly [Op in Check["op"]]: (check: Check & { op: Op }) => T };

export function byOp<T>(check: Check, table: ByOp<T>): T {
  return (table[check.op] as (check: Check) => T)(check);
}

/** One more than the edges: for what lies below the first, and then from each on. */
export function binLabels(edges: readonly number[]): string[] {
  const from = (edge: number, i: number): string => (i + 1 < edges.length ? `${edge}..${edges[i + 1]}` : `>=${edge}`);
  return [`<${edges[0]}`, ...edges.map(from)];
}

/** For each step, 1 where it must be strictly later than the one before, so that one event never fills two. */
export function minGapsMs(steps: readonly Selector[]): (0 | 1)[] {
  return steps.map((step, i) => (steps.slice(0, i).some((earlier) => canShareAName(earlier, step)) ? 1 : 0));
}

export function canShareAName(a: Selector, b: Selector): boolean {
  const names = new Set(b.events);
  return a.events === null || b.events === null || a.events.some((name) => names.has(name));
}
