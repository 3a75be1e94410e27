import * as z from "zod";
import type { ListedEvent } from "../../../src/query/browse.ts";
import type { Glossary } from "../../../src/query/definitions/glossary.ts";
import { BUILT_IN_EVENTS } from "../../../src/query/expr/schema.ts";
import type { FunnelQuestion } from "../../../src/query/kinds/funnel/schema.ts";

// A person's attempt at a funnel, as it travels from the funnel's list of people to their timeline.

const reachedStepSchema = z.object({
  time: z.iso.datetime({ precision: 3 }),
  /** The names that the step takes. Left out: any. */
  events: z.array(z.string()).optional(),
});

export type ReachedStep = z.output<typeof reachedStepSchema>;

export function reachedSteps({ steps, order }: FunnelQuestion, attempt: readonly string[]): ReachedStep[] {
  const names = steps.map((step) => (typeof step === "string" ? step : step.event));
  return attempt.map((time, i) => {
    // In any order, the second step reached may be any of the funnel's.
    const taken = order === "any" ? names : [names[i]];
    return { time, events: taken.every((name) => name !== undefined) ? taken.flat() : undefined };
  });
}

/** Empty if the address has none, or one that cannot be read. */
export function attemptIn(params: URLSearchParams): ReachedStep[] {
  try {
    return z.array(reachedStepSchema).parse(JSON.parse(params.get("attempt") ?? "[]"));
  } catch {
    return [];
  }
}

/** The numbers of the steps that an event counted for. It goes by time and name, so events alike in both are all marked. */
export function stepsOf(event: ListedEvent, attempt: readonly ReachedStep[], glossary: Glossary): number[] {
  const takes = (names: string | readonly string[] | undefined): boolean =>
    names === undefined ||
    [names].flat().some((name) => {
      if (BUILT_IN_EVENTS.includes(name)) return !glossary.isPassive(event.name);
      const { selector } = glossary.events.get(name) ?? {};
      return selector ? takes(selector.event) : glossary.events.mergedName(name) === event.name;
    });
  return attempt.flatMap(({ time, events }, i) => (time === event.time && takes(events) ? i + 1 : []));
}
