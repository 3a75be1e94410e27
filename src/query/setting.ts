import { ACTIVE } from "./expr/schema.ts";
import { planAmong } from "./kinds/people/plan.ts";
import type { Setting } from "./planner.ts";

/** What a `Planner` needs, given the event names that are stored and those that the question mentions. */
export function settingOf(
  project: Pick<Setting, "glossary" | "timezone" | "weekStart" | "span">,
  stored: readonly string[],
  mentioned: readonly string[] = [],
): Setting {
  const { events } = project.glossary;
  // Whether a step could share a name with `$active` must not depend on what has been sent so far.
  const inDefinitions = [...events.definitions.values()].flatMap(({ selector }) => selector?.event ?? []);
  const eventNames = [...new Set([...stored, ...[...mentioned, ...inDefinitions].filter((name) => name !== ACTIVE)])];
  return { ...project, eventNames, clockMs: Date.now(), planAmong };
}
