// FOOTFALL_TEST_SEED=7    other histories
// FOOTFALL_TEST_SCALE=10  ten times as many
// FOOTFALL_TEST_SHRINK=1  cut a failing history down, which takes minutes because every try opens a project
import fc from "fast-check";
import { expect, test } from "vitest";
import { Replay, replay } from "./replay.ts";

const { FOOTFALL_TEST_SEED = "1", FOOTFALL_TEST_SCALE = "1", FOOTFALL_TEST_SHRINK } = process.env;
const SHRINKING_TIMEOUT_MS = 3_600_000;
const TIMEOUT_PER_RUN_MS = 120_000;

export function agreesWithModel(title, { runs, mustMeet, by = Replay }, histories) {
  const numRuns = Math.ceil(runs * Number(FOOTFALL_TEST_SCALE));
  const timeout = numRuns * TIMEOUT_PER_RUN_MS + (FOOTFALL_TEST_SHRINK ? SHRINKING_TIMEOUT_MS : 0);

  test(title, { timeout }, async () => {
    const met = new Set();
    await fc.assert(
      fc.asyncProperty(histories, (history) => replay(history, met, by)),
      // Unbiased: fast-check otherwise favours tiny cases, and here each case has the fixed cost of a project.
      { seed: Number(FOOTFALL_TEST_SEED), numRuns, unbiased: true, endOnFailure: !FOOTFALL_TEST_SHRINK },
    );
    const missed = mustMeet.filter((situation) => !met.has(situation));
    expect(missed, "situations that the generators never reached").toEqual([]);
  });
}
