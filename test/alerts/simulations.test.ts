import { expect, test } from "vitest";
import { ALERT_STUDIES } from "../../bench/simulation/alert-studies.ts";
import { simulate } from "../../bench/simulation/study.ts";

test.each(ALERT_STUDIES.map((study) => [study.name, study]))("%s", (_, study) => {
  const { ours } = simulate(study, study.runs, 1);
  expect(ours).toBeGreaterThanOrEqual(study.target[0]);
  expect(ours).toBeLessThanOrEqual(study.target[1]);
});
