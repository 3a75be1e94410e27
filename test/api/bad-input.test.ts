import { expect, test } from "vitest";
import { identify, track } from "../support/calls.ts";
import { withTempProject } from "../support/temp-project.ts";

const funnel = { kind: "funnel", steps: ["a", "b"] };
const anyOrder = { ...funnel, order: "any" };
const trend = { kind: "trend", metrics: ["a"] };

const REFUSED = [
  [
    { kind: "pie" },
    "kind",
    "trend, funnel, retention, paths, lifecycle, frequency, drivers, change, campaign, experiment, bandit, power or people",
  ],
  [{ ...funnel, from: "2024-02-30" }, "from", "a date such as"],
  [{ ...funnel, from: "2024-02-02", to: "2024-02-01" }, "from", "is after to"],
  [{ ...funnel, timezone: "Mars/Olympus" }, "timezone", "a time zone"],
  [{ ...funnel, now: "noon" }, "now", "an instant"],
  [{ ...funnel, exclude: [{ event: "x", afterStep: 2 }] }, "exclude[0].afterStep", "no step follows"],
  [{ ...funnel, steps: [{ event: "a", within: "1h" }, "b"] }, "steps[0].within", "no step comes before"],
  [{ ...funnel, steps: ["a", { event: "b", within: "soon" }] }, "steps[1].within", "a duration"],
  [{ ...anyOrder, steps: ["a", { event: "b", within: "1h" }] }, "steps[1].within", "needs steps in order"],
  [{ ...anyOrder, steps: ["a", "b", { event: ["c", "a"] }] }, "steps[2]", "steps 1 and 3 can have the same"],
  [{ ...anyOrder, steps: ["$active", "b"] }, "steps[1]", "can have the same event name"],
  [{ ...anyOrder, exclude: [{ event: "x", afterStep: 1 }] }, "exclude", "needs steps in order"],
  [{ ...anyOrder, holdConstant: ["p"] }, "holdConstant", "needs steps in order"],
  [{ ...anyOrder, entry: "first" }, "entry", "needs steps in order"],
  [{ ...anyOrder, count: "entries" }, "count", "needs steps in order"],
  [{ ...funnel, filters: [{ property: "p", op: "gt", value: "big" }] }, "filters[0].value", "takes a number"],
  [{ ...funnel, filters: [{ property: "p", op: "in", value: "x" }] }, "filters[0].value", "a list"],
  [{ ...funnel, filters: [{ property: "p", op: "is", value: "x" }] }, "filters[0].op", "expected one of eq"],
  [{ ...trend, metrics: [{ measure: "sum" }] }, "metrics[0].property", "the others take one"],
  [{ ...trend, interval: "week", rolling: 7 }, "rolling", "daily"],
  [{ ...trend, formulas: ["A / B"] }, "formulas[0]", 'from A to A, not "B"'],
  [{ ...trend, formulas: ["(A"] }, "formulas[0]", "not the end"],
  [{ ...trend, from: "1900-01-01", to: "2100-01-01" }, undefined, "the limit is 50,000"],
  [
    { ...trend, from: "2020-01-01", to: "2024-01-01", breakdown: ["p"], limit: 10_000 },
    undefined,
    "the limit is 2,000,000",
  ],
  [{ kind: "people", of: funnel, step: 3 }, "step", "1 to 2"],
  [{ kind: "people", of: funnel, cohort: "2024-01-01" }, "cohort", "take step"],
  [{ kind: "people", of: funnel, group: ["x"] }, "group", "no breakdown"],
  [{ kind: "people", of: trend, bucket: "2030-01-01" }, "bucket", "They run from 2024-01-01"],
];

test("a bad question is refused with the field and the cause", () =>
  withTempProject({}, async (project) => {
    await project.ingest([track("ann", "a")]);
    for (const [question, path, message] of REFUSED) {
      await expect(project.query(question)).rejects.toMatchObject({
        kind: "input",
        path,
        message: expect.stringContaining(message),
      });
    }
  }));

test("names that the project lacks are pointed out", () =>
  withTempProject({}, async (project) => {
    await project.ingest([track("ann", "signup", 0, { country: "DE" }), identify("ann", 0, { plan: "pro" })]);
    const { warnings } = await project.query({ kind: "funnel", steps: ["Signup"], breakdown: ["contry", "plan"] });
    expect(warnings).toEqual([
      { code: "unknown_event", message: 'No event is named "Signup". Did you mean "signup"?' },
      { code: "unknown_property", message: 'No event has the property "contry". Did you mean "country"?' },
      { code: "unknown_property", message: 'No event has the property "plan". It is a property with scope "person".' },
    ]);
  }));

test("one bad call goes to the rejects list, and sinks no other", () =>
  withTempProject({}, async (project) => {
    const calls = [track("ann", "a"), track("ann", ""), track("ann", "a", "2024-02-30T00:00:00Z"), null];
    expect(await project.ingest(calls)).toEqual({
      events: 1,
      repeats: 0,
      rejected: [
        { index: 1, reason: "The event has no name." },
        { index: 2, reason: 'The timestamp "2024-02-30T00:00:00Z" is not an ISO 8601 time.' },
        { index: 3, reason: "A call must be a JSON object." },
      ],
    });
    const { rejects } = await project.rejects();
    expect(rejects.map(({ raw }) => JSON.parse(raw))).toEqual(calls.slice(1));
  }));

test("a cancelled question rejects with the signal's reason, and the next one works", () =>
  withTempProject({}, async (project) => {
    await project.ingest([track("ann", "a")]);
    const controller = new AbortController();
    const asked = project.query(trend, { signal: controller.signal });
    setImmediate(() => controller.abort(new Error("never mind")));
    await expect(asked).rejects.toThrow("never mind");
    expect((await project.query(trend)).metrics[0].total).toBe(1);
  }));
