import { selectorLabel } from "../../expr/labels.ts";
import type { FunnelQuery } from "./schema.ts";

type Steps = Pick<FunnelQuery, "steps" | "order">;

/** What it takes to reach a step, counted from 0. In any order, that is a number of steps and not one event. */
export function stepLabel({ steps, order }: Steps, step: number): string {
  if (order === "any" && steps.length > 1) {
    if (step + 1 < steps.length) return `any ${step + 1} of the steps`;
    return steps.length === 2 ? "both steps" : `all ${steps.length} steps`;
  }
  const { name, within } = steps[step];
  return name ?? selectorLabel(steps[step]) + (within ? ` within ${within}` : "");
}

/** The steps that those labels leave unnamed. */
export function anyOrderLabel({ steps }: Steps): string {
  return `${steps.map(selectorLabel).join(", ")} in any order`;
}
