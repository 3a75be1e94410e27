import type { UseQueryResult } from "@tanstack/react-query";
import { useMemo } from "react";
import type { Vocabulary } from "../../../src/library/project.ts";
import { Glossary } from "../../../src/query/definitions/glossary.ts";
import { definitionsSchema } from "../../../src/query/definitions/schema.ts";
import { ACTIVE } from "../../../src/query/expr/schema.ts";
import { useGlossary } from "./definitions.ts";
import { type Call, type ReadOptions, useRead } from "./hooks.ts";

type StoredEvent = Vocabulary["events"][number];
type StoredProperty = Vocabulary["properties"][number];

export interface KnownEvent extends StoredEvent {
  readonly description?: string;
  readonly aliases?: readonly string[];
  readonly passive: boolean;
  /** It stands for a selector. Its events are not counted, so it has 0 and comes last. */
  readonly isNamed?: true;
}

export interface KnownProperty extends StoredProperty {
  readonly description?: string;
  readonly aliases?: readonly string[];
  readonly isComputed?: true;
}

/** The names to offer for a question, most frequent first. */
export interface Names extends Vocabulary {
  readonly events: readonly KnownEvent[];
  readonly properties: readonly KnownProperty[];
  readonly personProperties: readonly KnownProperty[];
}

/** The properties that may name a page, the best first. */
export const PAGE_PROPERTIES = [
  "path",
  "$pathname",
  "current_url_path",
  "[Amplitude] Page Path",
  "page",
  "url",
  "$current_url",
];

/** The names as they are stored. */
export function useVocabulary(options?: ReadOptions): UseQueryResult<Vocabulary> {
  return useRead("GET /api/vocabulary", {}, options);
}

/** The names as the project defines them: merged, without the hidden ones, and with the named and computed ones. */
export function useNames(options?: ReadOptions): UseQueryResult<Names> {
  const stored = useVocabulary(options);
  const definitions = useRead("GET /api/definitions", {});
  const glossary = useGlossary();
  const data = useMemo(() => stored.data && glossary && namesOf(stored.data, glossary), [stored.data, glossary]);
  return { ...(stored.data && !glossary ? definitions : stored), data } as UseQueryResult<Names>;
}

/** The stored events that people do themselves; or all of them, if there are no such. */
export function activeEvents({ events }: Names): KnownEvent[] {
  const stored = events.filter(({ isNamed }) => !isNamed);
  const active = stored.filter(({ passive }) => !passive);
  return active.length > 0 ? active : stored;
}

/** Selects the active events; or all of them, in a project that has only passive ones. */
export function anyActivity({ events }: Names): { event?: string } {
  return events.some(({ passive, isNamed }) => !passive && !isNamed) ? { event: ACTIVE } : {};
}

/** As `useNames`, for outside a component. */
export async function readNames(call: Call): Promise<Names> {
  const [stored, { definitions }] = await Promise.all([
    call("GET /api/vocabulary", {}),
    call("GET /api/definitions", {}),
  ]);
  return namesOf(stored, new Glossary(definitionsSchema.parse(definitions)));
}

function namesOf(stored: Vocabulary, glossary: Glossary): Names {
  const computed = [...glossary.properties.definitions].filter(([, { cases }]) => cases).map(([name]) => name);
  return {
    events: eventsOf(stored.events, glossary),
    properties: propertiesOf(stored.properties, computed, glossary),
    personProperties: propertiesOf(stored.personProperties, [], glossary),
  };
}

function eventsOf(stored: readonly StoredEvent[], glossary: Glossary): KnownEvent[] {
  const spellings = Map.groupBy(stored, ({ name }) => glossary.events.mergedName(name));
  for (const [name, { selector }] of glossary.events.definitions) if (selector) spellings.set(name, []);
  const known = [...spellings].flatMap(([name, parts]): KnownEvent[] => {
    const { hidden, description, aliases, selector } = glossary.events.get(name) ?? {};
    const span = selector ? stored : parts;
    const event = {
      ...{ name, description, aliases, passive: glossary.isPassive(name), isNamed: selector && (true as const) },
      events: parts.reduce((sum, { events }) => sum + events, 0),
      firstTime: Math.min(Date.now(), ...span.map(({ firstTime }) => firstTime)),
      lastTime: Math.max(0, ...span.map(({ lastTime }) => lastTime)),
    };
    return hidden ? [] : [event];
  });
  return known.sort((a, b) => b.events - a.events);
}

function propertiesOf(
  stored: readonly StoredProperty[],
  computed: readonly string[],
  { properties }: Glossary,
): KnownProperty[] {
  const spellings = Map.groupBy(stored, ({ name }) => properties.mergedName(name));
  for (const name of computed) spellings.set(name, []);
  const known = [...spellings].flatMap(([name, parts]): KnownProperty[] => {
    const { hidden, description, aliases } = properties.get(name) ?? {};
    const property = {
      ...{ name, description, aliases, isComputed: computed.includes(name) || undefined },
      uses: parts.reduce((sum, { uses }) => sum + uses, 0),
      hasLists: parts.some(({ hasLists }) => hasLists),
    };
    return hidden ? [] : [property];
  });
  return known.sort((a, b) => b.uses - a.uses);
}
