import type { Vocabulary } from "../../../../src/library/project.ts";
import { EXPOSURE } from "../../../../src/model/exposure.ts";
import { DEMO_FUNNEL } from "../../../../src/sources/demo/names.ts";

/** Events of this project to edit from: one that many people have, and one that may be a goal. */
export function firstChoices({ events }: Vocabulary): { entry?: string; goal?: string } {
  const names = events.map(({ name }) => name).filter((name) => name !== EXPOSURE.event);
  const goal = DEMO_FUNNEL.findLast((step) => names.includes(step)) ?? names[1] ?? names[0];
  return { entry: names[0], goal };
}
