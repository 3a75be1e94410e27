import type { KnownNames } from "../engine.ts";
import { BUILT_IN_EVENTS } from "../expr/schema.ts";
import type { Glossary, IsShown } from "./glossary.ts";

/** The names that mean something in a question: the stored ones under any of their spellings, and the defined ones. */
export function withDefinitions(
  stored: KnownNames,
  { events, properties }: Glossary,
  isShown: IsShown = () => true,
): KnownNames {
  const namedEvents = [...events.definitions].flatMap(([name, { selector }]) =>
    selector && isShown("event", name) ? name : [],
  );
  const computed = [...properties.definitions].flatMap(([name, { cases }]) =>
    cases && isShown("property", name) ? name : [],
  );
  return {
    span: stored.span,
    eventNames: [...stored.eventNames.flatMap((name) => events.spellingsOf(name)), ...namedEvents, ...BUILT_IN_EVENTS],
    async hasProperty({ property, scope }) {
      if (scope === "event" && properties.get(property)?.cases) return true;
      for (const name of properties.spellingsOf(property))
        if (await stored.hasProperty({ property: name, scope })) return true;
      return false;
    },
    async propertyNames(scope) {
      const merged = (await stored.propertyNames(scope)).map((name) => properties.mergedName(name));
      return [...new Set([...merged, ...(scope === "event" ? computed : [])])];
    },
    async recordProperties(names, among) {
      const found = await stored.recordProperties(
        names,
        among?.flatMap((name) => properties.spellingsOf(name)),
      );
      return [...new Set(found.map((name) => properties.mergedName(name)))];
    },
    columnNames: async (scope) => [
      ...new Set((await stored.columnNames(scope)).map((name) => properties.mergedName(name))),
    ],
  };
}
