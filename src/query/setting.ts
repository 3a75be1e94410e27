import { BUILT_IN_EVENTS } from "./expr/schema.ts";
import { planAmong } from "./kinds/people/plan.ts";
import type { Setting } from "./planner.ts";
import type { TimeSettings } from "./timeframe.ts";

/** What a `Planner` needs, given the event names that are stored and those that the question mentions. */
export function settingOf(
  project: TimeSettings & Pick<Setting, "glossary" | "span">,
  stored: readonly string[],
  mentioned: readonly string[] = [],
): Setting {
  const { events } = project.glossary;
  // Whether a step could share a name with `$active` must not depend on what has been sent so far.
  const inDefinitions = [...events.definitions.values()].flatMap(({ selector }) => selector?.event ?? []);
  const others = [...mentioned, ...inDefinitions].filter((name) => !BUILT_IN_EVENTS.includes(name));
  const eventNames = [...new Set([...stored, ...others])];
  return { ...project, eventNames, clockMs: Date.now(), planAmong };
}
