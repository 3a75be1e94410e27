import type * as z from "zod";
import { FootfallError } from "../model/errors.ts";
import { quoted } from "../model/text.ts";
import type { Glossary } from "./definitions/glossary.ts";
import { casesSchema, segmentSchema } from "./definitions/schema.ts";
import { filterLabel } from "./expr/labels.ts";
import { type Dimension, type Filter, filterSchema, type PropertyDimension, selectorSchema } from "./expr/schema.ts";
import { nodesIn } from "./rewrite.ts";
import { eventPropertiesOf } from "./sessions/names.ts";

// What a viewer may not ask. It goes by the nodes of a question's tree, so a new kind or field needs no code here.

/** A definition that names fewer people than this would show what those few did. */
export const FEWEST_NAMED = 10;

export function refusePersonal<T extends { kind: string }>(schema: z.ZodType<T>, query: T, glossary: Glossary): void {
  const cause = query.kind === "people" ? "it lists people" : personalCause(schema, query, glossary);
  if (cause) throw new FootfallError("forbidden", `A viewer cannot ask this, because ${cause}.`, { kind: "forbidden" });
}

/** Why a viewer may not use a question or a part of one, if they may not. The value must have passed the schema. */
export function personalCause<T>(schema: z.ZodType<T>, value: T, glossary: Glossary): string | undefined {
  const nodes = nodesIn(schema, withoutCountedSessions(value));
  if (nodes.filter.some((filter) => "ids" in filter)) return "it picks people by their ids";
  const onSessions = nodes.selector.some(({ event = [] }) => [event].flat().some((one) => glossary.takesSessions(one)));
  const personal = nodes.dimension.find((one) => readsPersonal(one, glossary, onSessions));
  if (personal) return `the property ${quoted(personal.property)} is personal`;
  return new DefinitionCheck(glossary).causeIn(nodes);
}

/** A filter from a definition in words, unless they could hold something of a person. */
export function labelForViewer(filter: Filter, glossary: Glossary): string {
  return personalCause(filterSchema, filter, glossary) ? "a filter on personal data" : filterLabel(filter);
}

/** Of its own property, and not the one in its `of`. `onSessions` says that it may stand on `$session`. */
export function readsPersonal(dimension: PropertyDimension, glossary: Glossary, onSessions: boolean): boolean {
  const { property, scope, of } = dimension;
  if (of || scope === "person") return glossary.isPersonal(property, of ? "record" : "person");
  // A session's id starts with its person's.
  if (property === "id" && (scope === "session" || onSessions)) return true;
  return eventPropertiesOf(dimension, onSessions).some((name) => glossary.isPersonal(name, "event"));
}

/** To count by session, or to hold the session constant, shows no session's id. */
function withoutCountedSessions<T>(value: T): T {
  const isSessionId = ({ property, scope, bins }: PropertyDimension): boolean =>
    property === "id" && scope === "session" && !bins;
  const text = JSON.stringify(value, (field, part) => {
    if (field === "holdConstant" && Array.isArray(part)) return part.filter((one) => !isSessionId(Object(one)));
    return field === "unit" && isSessionId(Object(part)) ? undefined : part;
  });
  return JSON.parse(text);
}

type Nodes = ReturnType<typeof nodesIn>;

/** A definition may test personal properties, since an analyst wrote it. It may not name just a few people. */
class DefinitionCheck {
  readonly #glossary: Glossary;
  readonly #seen = new Set<object>();

  constructor(glossary: Glossary) {
    this.#glossary = glossary;
  }

  causeIn({ filter, selector, dimension }: Nodes): string | undefined {
    const { segments, events, properties } = this.#glossary;
    const causes = [
      ...filter.map(
        (one) => "segment" in one && this.#cause("segment", one.segment, segmentSchema, segments.get(one.segment)),
      ),
      ...selector
        .flatMap(({ event = [] }) => event)
        .map((name) => this.#cause("event", name, selectorSchema, events.get(name)?.selector)),
      ...dimension.flatMap((one) =>
        eventPropertiesOf(one, true).map((name) =>
          this.#cause("property", name, casesSchema, properties.get(name)?.cases),
        ),
      ),
    ];
    return causes.find((cause) => typeof cause === "string");
  }

  #cause<T extends object>(kind: string, name: string, schema: z.ZodType<T>, body: T | undefined): string | undefined {
    if (!body || this.#seen.has(body)) return undefined;
    this.#seen.add(body);
    const nodes = nodesIn(schema, body);
    const named = new Set(nodes.filter.flatMap((filter) => this.#namedBy(filter))).size;
    if (named > 0 && named < FEWEST_NAMED) return `the ${kind} ${quoted(name)} names fewer than ${FEWEST_NAMED} people`;
    return this.causeIn(nodes);
  }

  /** The ids in a filter, or the exact values of a personal property. */
  #namedBy(filter: Filter): unknown[] {
    if ("ids" in filter) return filter.ids;
    if ("among" in filter) {
      const { group, of } = filter.among as { group?: unknown[] | null; of: { breakdown?: PropertyDimension[] } };
      return (group ?? []).filter((_, i) => this.#identifies(of.breakdown?.[i]));
    }
    const isExact = "op" in filter && ["eq", "neq", "in", "notIn"].includes(filter.op);
    return isExact && this.#identifies(filter) ? [filter.value].flat() : [];
  }

  #identifies(dimension: Dimension | undefined): boolean {
    return dimension !== undefined && "property" in dimension && readsPersonal(dimension, this.#glossary, false);
  }
}
