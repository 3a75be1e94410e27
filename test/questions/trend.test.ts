import { DAY, track } from "../support/calls.ts";
import { chart, firstDay, group, january, ofPerson, other, series, totals, trend } from "./shapes.ts";
import { story } from "./story.ts";

const PEOPLE = { measure: "people" };
const usd = (measure) => ({ measure, property: "usd" });

story(
  "totals are computed over the whole range; an empty sum is 0 and an empty mean null",
  [track("ann", "pay", 0, { usd: 1 }), track("bob", "pay", 0, { usd: 1 }), track("ann", "pay", 2 * DAY, { usd: 7 })],
  [
    trend([PEOPLE, usd("sum"), usd("mean")]),
    chart(january(1, 2, 3), series([2, 0, 1], 2), series([2, 0, 7], 9), series([1, null, 7], 3)),
  ],
);

story(
  "events per person leave out nobody's events",
  [track("ann", "view", 0), track("ann", "view", 1), track("bob", "view", 2), track("ann", "view", 2 * DAY)].concat(
    [0, DAY].map((time) => track("", "ad_spend", time)),
  ),
  [trend([{ measure: "perPerson" }]), chart(january(1, 2, 3), series([1.5, null, 1], 2))],
  [trend([{ measure: "perPerson" }], { rolling: 3 }), chart(january(1, 2, 3), series([1.5, 1.5, 2], 2))],
);

story(
  "distinct counts set values by their text, a list as one, on nobody's events too",
  [3, "3", ["a", "b"], null]
    .map((sku) => track("ann", "view", 0, { sku }))
    .concat(track("", "view", DAY, { sku: "a" })),
  [trend([{ measure: "distinct", property: "sku" }]), chart(january(1, 2), series([2, 1], 3))],
);

story(
  "rolling values reach back before the range, and totals do not",
  [track("ann", "open", 0), track("bob", "open", DAY), track("bob", "open", 2 * DAY)],
  [
    trend([PEOPLE, {}], { rolling: 3, from: "2024-01-03", to: "2024-01-06", now: "2024-02-01T00:00:00Z" }),
    chart(january(3, 4, 5, 6), series([2, 1, 1, 0], 1), series([3, 2, 1, 0], 1)),
  ],
);

story(
  "formulas follow precedence, work on totals, and give null for what has no value",
  [track("ann", "pay", 0, { usd: 2 }), track("ann", "pay", 0, { usd: 4 }), track("ann", "pay", 2 * DAY, { usd: 9 })],
  [
    trend([{}, usd("mean")], { formulas: ["10 - A * 2 - 1", "6 / A", "(A + B) / 2"] }),
    {
      ...chart(january(1, 2, 3), series([2, 0, 1], 3), series([3, null, 9], 5)),
      formulas: [series([5, 9, 7], 3), series([3, null, 6], 2), series([2.5, null, 5], 4)],
    },
  ],
);

story(
  "groups are ranked by the first metric, a null mean last",
  [
    track("ann", "pay", 0, { os: "web", usd: -5 }),
    track("ann", "view", 0, { os: "ios" }),
    track("ann", "view", 0, { os: "ios" }),
  ],
  [
    trend([{ event: "pay", ...usd("mean") }, {}], { breakdown: ["os"] }),
    { ...firstDay(-5, 3), groups: [group(["web"], totals(-5, 1)), group(["ios"], totals(null, 2))] },
  ],
);

story(
  "a person in two folded groups is one person in other",
  ["android", "ios", "web"].map((os) => track("ann", "open", 0, { os })),
  [
    trend([PEOPLE, {}], { breakdown: ["os"], limit: 1 }),
    { ...firstDay(1, 3), groups: [group(["android"], totals(1, 1)), other(totals(1, 2))] },
  ],
);

story(
  "an unknown event has no groups, even by a person's property",
  [track("ann", "open")],
  [trend([{ event: "typo" }], { breakdown: [ofPerson("plan")] }), { ...firstDay(0), groups: [] }],
);

story(
  "percentiles lie between ranks, and with no number they and the extremes are null",
  [1, 2, "4", 11, "free"].map((amount) => track("ann", "pay", 0, { usd: amount })).concat(track("ann", "view")),
  [trend([usd("min"), usd("max"), usd("median"), { ...usd("percentile"), p: 75 }]), firstDay(1, 11, 3, 5.75)],
  [trend(["min", "max", "median"].map((measure) => ({ event: "view", ...usd(measure) }))), firstDay(null, null, null)],
);

story(
  "a cumulative value starts with the range, and a metric's own window wins",
  [track("ann", "view", 0), track("bob", "view", DAY), track("bob", "view", 2 * DAY), track("cy", "view", 2 * DAY)],
  [
    trend([{}, PEOPLE, { cumulative: false }], { cumulative: true, from: "2024-01-02" }),
    chart(january(2, 3), series([1, 3], 3), series([1, 2], 2), series([1, 2], 3)),
  ],
  [
    trend([PEOPLE, { ...PEOPLE, rolling: 2 }], { formulas: [{ formula: "A / B", name: "Stickiness" }], last: "2d" }),
    { ...chart(january(2, 3), series([1, 2], 2), series([2, 2], 2)), formulas: [series([0.5, 1], 1)] },
  ],
);

const whole = (interval, options) => trend([{}], { interval, now: "2030-01-01T00:00:00Z", ...options });

story(
  "a week starts on the project's day unless the question names one; quarters and years are the calendar's",
  async (project) => {
    await project.ingest([-2, -1, 0].map((day) => track("ann", "view", day * DAY)));
    await project.setWeekStart("sunday");
  },
  [whole("week", { from: "2023-12-24", to: "2024-01-06" }), chart(["2023-12-24", "2023-12-31"], series([1, 2], 3))],
  [whole("week", { weekStart: "saturday", to: "2024-01-05" }), chart(["2023-12-30"], series([3], 3))],
  [whole("quarter", { from: "2023-10-01", to: "2024-03-31" }), chart(["2023-10-01", "2024-01-01"], series([2, 1], 3))],
  [whole("year", { from: "2023-01-01", to: "2024-12-31" }), chart(["2023-01-01", "2024-01-01"], series([2, 1], 3))],
);
