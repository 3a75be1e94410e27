import { expect, test } from "vitest";
import { track } from "../support/calls.ts";
import { withTempProject } from "../support/temp-project.ts";

const PEOPLE = 16_000;

// People get their slots in order of arrival, so with four blocks, every fourth person shares one.
test.each([
  ["alike in every block", (person) => (person * 7_919) % 10_007],
  ["unlike from block to block", (person) => (person % 4) * 100_000 + person],
])("a median of many times is exact when they are %s", (_, elapsedOf) =>
  withTempProject({ threads: 2, tuning: { blocks: 4 } }, async (project) => {
    const elapsed = Array.from({ length: PEOPLE }, (_, person) => elapsedOf(person));
    await project.ingest(elapsed.flatMap((ms, person) => [track(`u${person}`, "a"), track(`u${person}`, "b", ms)]));
    const { steps } = await project.query({ kind: "funnel", steps: ["a", "b"] });
    elapsed.sort((a, b) => a - b);
    expect(steps[1].medianMs).toBe((elapsed[PEOPLE / 2 - 1] + elapsed[PEOPLE / 2]) / 2);
  }),
);
