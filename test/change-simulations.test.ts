import { expect, test } from "vitest";
import { trafficOf } from "../bench/simulation/change-traffic.ts";
import { CHANGE_STUDIES, isHit, simulateChange, targetOf } from "../bench/simulation/changes.ts";
import { Random } from "../src/sources/demo/random.ts";
import { track } from "./support/calls.ts";
import { withLibraryProject } from "./support/library-project.ts";

const named = (text) => CHANGE_STUDIES.find(({ name }) => name.includes(text));

test.each(CHANGE_STUDIES.map((study) => [study.name, study]))("%s", async (_, study) => {
  const [[least, most], share] = [targetOf(study), await simulateChange(study, study.planted ? 10 : 21, 1)];
  expect(share).toBeGreaterThanOrEqual(least);
  expect(share).toBeLessThanOrEqual(most);
});

test("heavy users would fool a test by event", async () => {
  const study = named("heavy users");
  expect(await simulateChange({ ...study, questions: study.questions.slice(0, 1) }, 10, 1, true)).toBeGreaterThan(0.5);
});

test("a real project finds a planted cause among its default properties, and none among heavy users", () =>
  withLibraryProject({ threads: 1 }, async (library) => {
    const random = new Random(1);
    for (const [i, study] of [{ ...named("a country's"), people: 3_000 }, named("heavy users")].entries()) {
      const callOf = (who, { time, traits, amount }) =>
        track(`${i}-${who}`, `visit ${i}`, new Date(time).toISOString(), { ...traits, amount });
      await library.ingest(trafficOf(study, random).flatMap((visits, who) => visits.map((one) => callOf(who, one))));
      for (const of of study.questions.filter(({ kind }) => kind === "trend")) {
        const metrics = [{ ...of.metrics[0], event: `visit ${i}` }];
        const answer = await library.query({ kind: "change", of: { ...of, metrics } });
        expect(answer.breakdowns).toHaveLength(10);
        expect(isHit(study, answer), answer.summary).toBe(Boolean(study.planted));
      }
    }
  }));
