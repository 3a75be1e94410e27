import type { Vocabulary } from "../../../../src/library/project.ts";
import type { Glossary } from "../../../../src/query/definitions/glossary.ts";
import { PAGE_VIEWS } from "../../../../src/query/sessions/names.ts";
import type { Names } from "../../api/vocabulary.ts";

const GOALS_AT_FIRST = 4;
const SOUNDS_LIKE_GOAL = /sign(ed)?.?up|regist|(?<!un)subscri|trial|lead|checkout|purchase|order.?(completed|placed)/i;

/** The project's page views, by any vendor's name or an alias of one. Hidden names count too. */
export function pageViewNames({ events }: Vocabulary, glossary: Glossary): string[] {
  const stored = new Set(events.map(({ name }) => glossary.events.mergedName(name)));
  return [...new Set(PAGE_VIEWS.map((name) => glossary.events.mergedName(name)))].filter((name) => stored.has(name));
}

/** Until the user chooses: the events whose names sound like goals, or else the most frequent. */
export function likelyGoals({ events }: Names, pageViews: readonly string[]): string[] {
  const others = events.filter(({ name, passive }) => !passive && !pageViews.includes(name)).map(({ name }) => name);
  const likely = others.filter((name) => SOUNDS_LIKE_GOAL.test(name));
  return (likely.length > 0 ? likely : others).slice(0, GOALS_AT_FIRST);
}
