import { DAY, HOUR, track } from "../support/calls.ts";
import { group, LONG_AFTER, other } from "./shapes.ts";
import { story } from "./story.ts";

/** Unless told otherwise: the cohort of the first day, over three days. */
const retention = (options) => ({
  kind: "retention",
  start: "open",
  period: "day",
  periods: 3,
  to: "2024-01-01",
  now: LONG_AFTER,
  ...options,
});
const opens = (who, ...times) => times.map((when) => track(who, "open", when));
const cohort = (start, people, returned, rest) => ({ start, people, returned, complete: returned.length, ...rest });

/** A table with only the first day's cohort. */
const single = (people, returned, rest) => ({
  cohorts: [cohort("2024-01-01", people, returned, rest)],
  overall: returned.map((count) => count / people),
});

story(
  "a first-time cohort has those whose first start ever is in the range; a recurring one everyone who starts in it",
  [...opens("ann", 0, DAY, 2 * DAY), ...opens("bob", DAY, 3 * DAY)],
  [
    retention({ from: "2024-01-02", to: "2024-01-03" }),
    { cohorts: [cohort("2024-01-02", 1, [1, 0, 1]), cohort("2024-01-03", 0, [0, 0, 0])], overall: [1, 0, 1] },
  ],
  [
    retention({ from: "2024-01-02", to: "2024-01-03", cohort: "recurring" }),
    { cohorts: [cohort("2024-01-02", 2, [2, 1, 1]), cohort("2024-01-03", 1, [1, 0, 0])], overall: [1, 1 / 3, 1 / 3] },
  ],
);

story("the defaults are eight calendar weeks", opens("ann", 6 * DAY, 7 * DAY, 55 * DAY, 56 * DAY), [
  { kind: "retention", start: "open", to: "2024-01-07", now: LONG_AFTER },
  single(1, [1, 1, 0, 0, 0, 0, 0, 1]),
]);

story(
  "a return counts from the anchor's own millisecond on",
  [...opens("ann", HOUR), ...opens("bob", HOUR), track("ann", "pay", HOUR - 1), track("bob", "pay", HOUR)],
  [retention({ return: "pay" }), single(2, [1, 0, 0])],
);

story(
  "a recurring anchor is the period's first start within the range",
  [...opens("ann", 0, 3 * DAY), track("ann", "pay", 2 * DAY)],
  [
    retention({ return: "pay", cohort: "recurring", period: "week", periods: 1, from: "2024-01-02", to: "2024-01-07" }),
    single(1, [0]),
  ],
);

story(
  "onOrAfter counts any later period, even beyond the table, but values stay in their own",
  [...opens("ann", 0, 40 * DAY), ...opens("bob", 0, DAY, DAY + 1)],
  [retention({ mode: "onOrAfter", value: { measure: "count" } }), single(2, [2, 2, 1], { values: [2, 2, 0] })],
);

story(
  "a rolling clock counts half-open spans from the anchor",
  [...opens("ann", 20 * HOUR, 44 * HOUR - 1), ...opens("bob", 20 * HOUR, 68 * HOUR)],
  [retention(), single(2, [2, 1, 1])],
  [retention({ clock: "rolling" }), single(2, [2, 0, 1])],
);

story(
  "a rolling month is 30 days",
  opens("ann", 0, 30 * DAY),
  [retention({ period: "month" }), single(1, [1, 0, 0])],
  [retention({ period: "month", clock: "rolling" }), single(1, [1, 1, 0])],
);

story(
  "values sum the returns from the anchor on",
  [
    ...opens("ann", HOUR),
    track("ann", "pay", 0, { usd: 100 }),
    track("ann", "pay", 2 * HOUR, { usd: 3 }),
    track("ann", "pay", 2 * DAY, { usd: "4.5" }),
    track("ann", "pay", 2 * DAY, { usd: "free" }),
  ],
  [
    retention({ return: "pay", value: { measure: "sum", property: "usd" } }),
    single(1, [1, 0, 1], { values: [3, 0, 4.5] }),
  ],
);

story(
  "the overall rate pools complete cells only",
  [...opens("ann", 0, DAY), ...opens("bob", 0), ...opens("cy", DAY, 2 * DAY)],
  [
    retention({ to: "2024-01-02", now: "2024-01-03T00:00:00Z" }),
    {
      cohorts: [
        cohort("2024-01-01", 2, [2, 1, 0], { complete: 2 }),
        cohort("2024-01-02", 1, [1, 1, 0], { complete: 1 }),
      ],
      overall: [1, 0.5, null],
    },
  ],
);

story(
  "a rolling cell is complete when it is for an anchor at the very end of the period",
  opens("ann", 0),
  [
    retention({ clock: "rolling", now: "2024-01-02T23:59:59.998Z" }),
    { ...single(1, [1, 0, 0], { complete: 0 }), overall: [null, null, null] },
  ],
  [
    retention({ clock: "rolling", now: "2024-01-02T23:59:59.999Z" }),
    { ...single(1, [1, 0, 0], { complete: 1 }), overall: [1, null, null] },
  ],
);

story(
  "a breakdown reads the anchor, and of tied ones the first key",
  [
    ...["web", "ios"].map((os) => track("ann", "open", 0, { os })),
    track("ann", "open", DAY, { os: "android" }),
    track("bob", "open", 0, { os: "web" }),
    ...opens("cy", 0, 2 * DAY),
  ],
  [
    retention({ breakdown: ["os"], limit: 1 }),
    { ...single(3, [3, 1, 1]), groups: [group(["ios"], single(1, [1, 1, 0])), other(single(2, [2, 0, 1]))] },
  ],
);
