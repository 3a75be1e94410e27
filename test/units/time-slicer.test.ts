import { expect, test, vi } from "vitest";
import { TimeSlicer } from "../../src/engines/embedded/time-slicer.ts";

/** Runs tasks of so many steps of so long on a clock of its own. Resolves to when each ended. */
async function endings(start) {
  let clockMs = 0;
  const now = vi.spyOn(performance, "now").mockImplementation(() => clockMs);
  const turns = new TimeSlicer();
  function* steps(count, stepMs) {
    for (let step = 0; step < count; step++) {
      yield;
      clockMs += stepMs;
    }
    return clockMs;
  }
  try {
    return await Promise.all(start((count, stepMs) => turns.run(steps(count, stepMs))));
  } finally {
    now.mockRestore();
  }
}

test("a task of short steps gets as much time as one of long steps", async () => {
  const [slow, quick] = await endings((run) => [run(64, 200), run(64, 3)]);
  expect([slow, quick]).toEqual([64 * 203, 200 + 64 * 3]);
});

test("a task that fails leaves the others running", async () => {
  const turns = new TimeSlicer();
  function* task(outcome) {
    yield;
    return outcome();
  }
  const failing = turns.run(task(() => JSON.parse("{")));
  const other = turns.run(task(() => "done"));
  await expect(failing).rejects.toThrow(SyntaxError);
  expect(await other).toBe("done");
});
