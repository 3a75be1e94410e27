import { DAY, HOUR, identify, setOnce, track } from "../support/calls.ts";
import { EVERY_OPERATION } from "../support/operations.ts";

const test = (property, op, value, more) => ({ property, op, value, ...more });
const then = (property) => ({ property, scope: "person", at: "event" });
const builtin = (property) => ({ property, scope: "builtin" });
const counts = (...filters) => filters.map((filter) => ({ filters: [filter] }));
const trend = (fields) => ({ kind: "trend", interval: "quarter", timezone: "America/New_York", ...fields });

export const CALLS = [
  ...[
    identify("ann", HOUR, { plan: "free" }),
    identify("ann", 2 * DAY, { plan: "pro" }),
    setOnce("bob", DAY, { plan: "tin" }),
  ],
  identify("cat", 0, { email: "cat@Example.com" }),
  identify("dan", 0, { plan: "free" }),
  track("ann", "Sign Up", 0, { path: "/docs/é😀", paid: "2024-03-10", tags: ["a", "b", "a"], usd: 10 }),
  track("ann", "buy", DAY, { paid: "2024-03-10T05:00:00.5+01:00", tags: [], dollars: 2.5 }),
  track("ann", "buy", 100 * DAY, { paid: "2024-02-30", tags: [5, 20], usd: "free", dollars: 7 }),
  track("bob", "signup", HOUR, { path: ["/a", "/docs"], paid: ["2024-03-09 23:59"], tags: "b", usd: 30 }),
  track("bob", "email_sent", 3 * DAY, { path: "/DOCS\n" }),
  track("cat", "buy", DAY, { usd: 1_000 }),
  track("", "buy", 2 * DAY, { usd: -1 }),
  ...EVERY_OPERATION,
  ...[3, 4, 6].map((time) => track("olga", "view", time)),
];

export const DEFINITIONS = {
  events: { signup: { aliases: ["Sign Up"] }, "first buy": { selector: { event: "buy", first: true } } },
  properties: {
    usd: { aliases: ["dollars"], type: "number" },
    paid: { type: "time" },
    section: { cases: [{ if: test("path", "startsWith", "/docs"), then: "it's docs" }], else: 0 },
  },
  segments: {
    staff: { filters: [test("email", "endsWith", "@example.com", { scope: "person" })] },
    buyers: { filters: [{ did: "buy", ever: true }] },
  },
  leaveOut: [{ segment: "staff" }],
};

/** Between them they reach every condition and expression of the compiler. */
export const EVERY_FILTER = [
  trend({
    metrics: counts(
      ...[test("path", "matches", "(?i)^/docs$"), test("path", "endsWith", "É😀"), test("path", "notContains", "o")],
      ...[test("paid", "before", "2024-03-10"), test("paid", "since", "2024-03-10T04:00:00.5Z")],
      { any: [test("usd", "eq", "0..5", { bins: [0, 5] }), test("source", "neq", "library", { scope: "builtin" })] },
    ),
    breakdown: [builtin("hour"), builtin("weekday"), builtin("event"), "section"],
    everyone: true,
  }),
  trend({
    metrics: [
      { measure: "percentile", p: 30, property: "usd" },
      { measure: "min", property: "usd", cumulative: true },
      { event: ["$active", "first buy"], measure: "people", cumulative: true },
    ],
    breakdown: [
      { property: "tags", each: true },
      { property: "tags", each: true, bins: [10] },
    ],
    limit: 3,
  }),
  trend({ metrics: [{}], breakdown: [then("plan"), then("new"), then("tags")], everyone: true }),
  trend({
    metrics: counts(
      { did: "buy", measure: "days", atLeast: 2 },
      { did: "buy", measure: "sum", property: "usd", atMost: 3, after: "signup", within: "7d" },
      { among: { of: { kind: "funnel", steps: ["signup", "buy"] }, step: 2, outcome: "dropped" } },
      { ids: ["ann", "o'hara"] },
    ),
    everyone: true,
  }),
  { kind: "people", filters: [{ not: { segment: "buyers" } }] },
];
