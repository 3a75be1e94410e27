import { DAY, HOUR, track } from "../support/calls.ts";
import { chart, january, LONG_AFTER, series, trend } from "./shapes.ts";
import { story, storyIn } from "./story.ts";

const eventsAt = (...times) => times.map((when) => track("ann", "open", when));
const counts = (options) => trend([{}], { now: LONG_AFTER, ...options });

/** A check of an hourly trend of one day. `hours` are [clock hours, minutes and offset]; `busy` has the counts. */
function hourly(timezone, date, hours, busy) {
  const labels = hours.flatMap(([clock, rest]) => clock.map((hour) => `${String(hour).padStart(2, "0")}:${rest}`));
  const values = labels.map((label) => busy[label] ?? 0);
  const total = Object.values(busy).reduce((a, b) => a + b);
  return [
    counts({ timezone, from: date, to: date, interval: "hour" }),
    chart(
      labels.map((label) => `${date}T${label}`),
      series(values, total),
    ),
  ];
}
const untilMidnight = (first) => Array.from({ length: 24 - first }, (_, index) => first + index);

story(
  "from and to are both included, and default to the days of the first and last events",
  eventsAt(DAY - 1, DAY, 3 * DAY - 1, 3 * DAY),
  [counts({ from: "2024-01-02", to: "2024-01-03" }), chart(january(2, 3), series([1, 1], 2))],
  [counts(), chart(january(1, 2, 3, 4), series([1, 1, 1, 1], 4))],
  [counts({ from: "2024-01-09" }), chart(january(9), series([0], 0))],
  [counts({ to: "2023-12-25" }), chart(["2023-12-25"], series([0], 0))],
);

storyIn(
  { timezone: "Asia/Tokyo" },
  "days are those of the project's zone, unless the question names one",
  eventsAt(15 * HOUR - 1, 15 * HOUR),
  [counts(), chart(january(1, 2), series([1, 1], 2))],
  [counts({ timezone: "UTC" }), chart(january(1), series([2], 2))],
);

story(
  "a day with no midnight starts at one o'clock",
  eventsAt("2024-03-10T04:59:59.999Z", "2024-03-10T05:00:00Z", "2024-03-11T04:00:00Z"),
  [counts({ timezone: "America/Havana" }), chart(["2024-03-09", "2024-03-10", "2024-03-11"], series([1, 1, 1], 3))],
  hourly("America/Havana", "2024-03-10", [[untilMidnight(1), "00:00-04:00"]], { "01:00:00-04:00": 1 }),
);

story(
  "an hour that happens twice is two buckets",
  eventsAt("2024-10-27T00:30:00Z", "2024-10-27T01:00:00Z", "2024-10-27T01:30:00Z"),
  hourly(
    "Europe/Oslo",
    "2024-10-27",
    [
      [[0, 1, 2], "00:00+02:00"],
      [untilMidnight(2), "00:00+01:00"],
    ],
    { "02:00:00+02:00": 1, "02:00:00+01:00": 2 },
  ),
);

story(
  "a half-hour change of the clocks makes a short hour",
  eventsAt("2024-10-05T15:30:00Z", "2024-10-05T16:00:00Z"),
  hourly(
    "Australia/Lord_Howe",
    "2024-10-06",
    [
      [[0, 1], "00:00+10:30"],
      [[2], "30:00+11:00"],
      [untilMidnight(3), "00:00+11:00"],
    ],
    { "02:30:00+11:00": 1, "03:00:00+11:00": 1 },
  ),
);

story(
  "hours at +05:45 start at a quarter past in UTC",
  eventsAt("2024-01-01T00:14:59.999Z", "2024-01-01T00:15:00Z"),
  hourly("Asia/Kathmandu", "2024-01-01", [[untilMidnight(0), "00:00+05:45"]], {
    "05:00:00+05:45": 1,
    "06:00:00+05:45": 1,
  }),
);

story(
  "weeks start on Monday; a bucket that the range cuts is partial and counts only the range",
  eventsAt(DAY, 7 * DAY - 1, 7 * DAY, 22 * DAY, 23 * DAY),
  [
    counts({ interval: "week", from: "2024-01-03", to: "2024-01-23" }),
    { ...chart(january(1, 8, 15, 22), series([1, 1, 0, 1], 3)), partial: january(1, 22) },
  ],
);

story("months follow the calendar", eventsAt("2024-02-29T23:59:59.999Z", "2024-03-01T00:00:00Z"), [
  counts({ interval: "month", from: "2024-01-01", to: "2024-03-31" }),
  chart(["2024-01-01", "2024-02-01", "2024-03-01"], series([0, 1, 1], 2)),
]);

story(
  "now hides no event, and defaults to the midnight after the last one",
  eventsAt(0, DAY + 5 * HOUR),
  [counts({ now: "2024-01-02T00:00:00Z" }), { ...chart(january(1, 2), series([1, 1], 2)), partial: january(2) }],
  [trend([{}], { to: "2024-01-03" }), { ...chart(january(1, 2, 3), series([1, 1, 0], 2)), partial: january(3) }],
);

story("now is the clock when the last event is in the future", eventsAt("2099-06-01T12:00:00Z"), [
  trend([{}]),
  { ...chart(["2099-06-01"], series([1], 1)), partial: ["2099-06-01"] },
]);

story(
  "a window of 1d is 24 hours, also on a day of 25",
  [
    ...["ann", "bob"].map((who) => track(who, "open", "2024-10-26T12:00:00+02:00")),
    track("ann", "pay", "2024-10-27T11:00:00+01:00"),
    track("bob", "pay", "2024-10-27T12:00:00+01:00"),
  ],
  [
    { kind: "funnel", steps: ["open", "pay"], window: "1d", timezone: "Europe/Oslo" },
    {
      steps: [
        { people: 2, pending: 0, medianMs: 0 },
        { people: 1, pending: 0, medianMs: DAY },
      ],
    },
  ],
);
