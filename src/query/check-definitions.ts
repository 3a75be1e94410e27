import { FootfallError } from "../model/errors.ts";
import type { Glossary } from "./definitions/glossary.ts";
import { Planner } from "./planner.ts";
import { settingOf } from "./setting.ts";

/** Plans each definition as a question would, and so refuses a circle, a missing segment or a filter past the limits. */
export function checkDefinitions(glossary: Glossary): void {
  const setting = settingOf({ glossary, timezone: "UTC", span: null }, []);
  const planner = (everyone = true): Planner => new Planner({ everyone }, setting);
  for (const [name, { selector }] of glossary.events.definitions)
    if (selector) planner().selector({ event: name, filters: [] });
  for (const [name, { cases }] of glossary.properties.definitions)
    if (cases) planner().condition({ property: name, scope: "event", op: "set" });
  for (const name of glossary.segments.keys()) planner().condition({ segment: name });
  try {
    planner(false).selector({ filters: [] });
  } catch (error) {
    if (!(error instanceof FootfallError)) throw error;
    throw new FootfallError(
      "bad_definition",
      `Bad leaveOut: ${error.message.replace(/^./, (one) => one.toLowerCase())}`,
    );
  }
}
