import { bucketSizeFor, datesOfData } from "../../../../src/query/date-ranges.ts";
import { DEMO_FUNNEL } from "../../../../src/sources/demo/funnel.ts";
import type { Call } from "../../api/hooks.ts";
import { activeEvents, type Names } from "../../api/vocabulary.ts";
import { latestTestAt, type Test } from "./find-test.ts";
import { type TestQuery, testSchema } from "./test.ts";

const EXPOSURE_NAME = /exposure|experiment|feature_flag_called|(^|[^a-z])a.?b.?test/i;

/** How many of the commonest events are searched for arms, after those that are named like exposures. */
const EVENTS_TRIED = 5;

/** This project's events to edit from, each list with the likeliest first. */
export function likelyEvents(project: Names): { exposures: string[]; entries: string[]; goals: string[] } {
  const names = project.events.filter(({ isNamed }) => !isNamed).map(({ name }) => name);
  const active = new Set(activeEvents(project).map(({ name }) => name));
  const others = names.filter((name) => !EXPOSURE_NAME.test(name));
  const entries = others.filter((name) => active.has(name));
  // People can enter a test at a passive event, such as an e-mail, but it makes a poor goal.
  const passive = others.filter((name) => !active.has(name));
  const known = DEMO_FUNNEL.filter((step) => entries.includes(step)).toReversed();
  return {
    exposures: names.filter((name) => EXPOSURE_NAME.test(name)),
    entries: [...entries, ...passive],
    // The commonest event comes last, as people do it anyway.
    goals: [...new Set([...known, ...entries.slice(1), ...entries, ...passive])],
  };
}

/** The latest test that the project's events tell of, judged by a likely goal. */
export async function firstTestQuestion(
  known: Names,
  call: Call,
  timezone: string,
  seesEvents: boolean,
): Promise<TestQuery> {
  const { exposures, entries, goals } = likelyEvents(known);
  const events = [...exposures.slice(0, EVENTS_TRIED), ...entries.slice(0, EVENTS_TRIED)];
  let test: Test | null = null;
  for (const event of events) test ??= await latestTestAt(event, call, seesEvents);
  const exposure = test?.exposure ?? { event: events[0] };
  return testSchema.parse({
    kind: "experiment",
    ...test,
    exposure,
    metrics: [{ event: goals.find((goal) => goal !== exposure.event) ?? exposure.event }],
    interval: bucketSizeFor(datesOfData(known, timezone)),
  });
}
