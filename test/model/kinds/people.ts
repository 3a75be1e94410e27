import { spellingsOf } from "../definitions.ts";
import { compareText } from "../values.ts";

/** All the people on one page: what a cursor looks like is the engine's business. */
export function pageOf(found, question, definitions) {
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
      .map(({ personId, ids, userIds, properties }) => ({
        personId,
        userIds,
        ...(userIds.length === 0 && { anonymousId: ids[0].replace(/^anonymous:/, "") }),
        properties: Object.fromEntries(shown(properties).filter(([, value]) => value !== undefined)),
      })),
  };
}
