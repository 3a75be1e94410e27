import { spellingsOf } from "../definitions.ts";
import { compareText } from "../values.ts";

/** All the people on one page: what a cursor looks like is the engine's business. */
export function pageOf({ people: found, more }, question, definitions) {
  const shown = (stored) =>
    question.properties?.map((name) => [
      name,
      spellingsOf(definitions.properties, name)
        .map((spelling) => stored.get(spelling))
        .find((value) => value !== undefined),
    ]) ?? [...stored];
  return {
    total: found.length,
    people: (question.limit === 0 ? [] : found)
      .sort((a, b) => compareText(a.personId, b.personId))
      .map((person) => ({
        personId: person.personId,
        userIds: person.userIds,
        ...(person.userIds.length === 0 && { anonymousId: person.ids[0].replace(/^anonymous:/, "") }),
        properties: Object.fromEntries(shown(person.properties).filter(([, value]) => value !== undefined)),
        ...more?.(person),
      })),
  };
}
