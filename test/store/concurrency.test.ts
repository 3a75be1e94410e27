import { expect, test } from "vitest";
import { identify, journey, MINUTE, track } from "../support/calls.ts";
import { withTempProject } from "../support/temp-project.ts";

const FUNNEL = { kind: "funnel", steps: ["a", "b"] };
const reached = ({ steps }) => steps.map(({ people }) => people);

test.each([1_000_000, 10])(
  "a question that races with commits sees each whole or not at all (folds at %i)",
  (foldRows) =>
    withTempProject({ threads: 2, tuning: { blocks: 4, foldRows } }, async (project) => {
      const devices = Array.from({ length: 40 }, (_, i) => `device-${i}`);
      await project.ingest(devices.map((device) => track(`@${device}`, "a", 0, { os: "ios" })));
      await project.query(FUNNEL);

      // Each commit turns one old device into a person who converts on a plan, and brings a newcomer who converts too.
      const answers = [];
      for (const [i, device] of devices.entries()) {
        const written = project.ingest([
          identify(`user-${i}@${device}`, MINUTE, { plan: `plan-${i}` }),
          track(`user-${i}`, "b", MINUTE),
          ...journey(`newcomer-${i}`, "a b"),
        ]);
        const breakdown = [["os"], [{ property: "plan", scope: "person" }], []][i % 3];
        answers.push(project.query({ ...FUNNEL, breakdown, limit: 100 }));
        await written;
      }
      for (const [i, answer] of (await Promise.all(answers)).entries()) {
        const commits = reached(answer)[0] - devices.length;
        expect(commits).toBeGreaterThanOrEqual(i);
        expect(reached(answer)[1]).toBe(2 * commits);
        if (i % 3 === 0) expect(reached(answer.groups[0])).toEqual([devices.length, commits]);
        if (i % 3 === 1) expect(answer.groups).toHaveLength(commits + 1);
      }
    }),
);

/** Each of its many metrics keeps every value, so it takes far longer than a count does. */
const SLOW = {
  kind: "trend",
  rolling: 300,
  metrics: Array.from({ length: 26 }, () => ({ event: "a", measure: "distinct", property: "item" })),
};
const QUICK = { kind: "trend", metrics: ["b"] };

const withOneBusyThread = (use) =>
  withTempProject({ threads: 1 }, async (project) => {
    await project.ingest(Array.from({ length: 20_000 }, (_, item) => track(`user-${item % 640}`, "a", 0, { item })));
    await project.ingest([track("ann", "b")]);
    await Promise.all([project.query(SLOW), project.query(QUICK)]);
    await use(project);
  });

test("a quick question overtakes the slow ones that came before it", () =>
  withOneBusyThread(async (project) => {
    const finished = [];
    const ask = (name, question) => project.query(question).then(() => finished.push(name));
    await Promise.all([ask("slow", SLOW), ask("slow", SLOW), ask("quick", QUICK)]);
    expect(finished).toEqual(["quick", "slow", "slow"]);
  }));

test("an abandoned question stops before an equal one that began with it is done", () =>
  withOneBusyThread(async (project) => {
    const [leaving, finished] = [new AbortController(), []];
    const abandoned = project.query(SLOW, { signal: leaving.signal }).catch((reason) => finished.push(reason));
    const kept = project.query(SLOW).then(() => finished.push("answer"));
    // By now the worker has both in hand.
    await project.query(QUICK);
    leaving.abort("left");
    await Promise.all([abandoned, kept]);
    expect(finished).toEqual(["left", "answer"]);
  }));
