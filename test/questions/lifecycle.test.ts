import { DAY, HOUR, track } from "../support/calls.ts";
import { january, LONG_AFTER, users } from "./shapes.ts";
import { story } from "./story.ts";

const WEEK = 7 * DAY;
const pays = (who, ...weeks) => weeks.map(([week, usd]) => track(who, "pay", week * WEEK + DAY, { usd }));
const WEEKS = { kind: "lifecycle", from: "2024-01-10", now: LONG_AFTER };
const VALUE = { measure: "sum", property: "usd" };

story(
  "a lifecycle reads whole periods, and knows who was lost only once one has ended",
  [
    ...pays("ann", [0, 10], [1, 10], [1, 5], [3, 4]),
    ...pays("bob", [1, 8], [2, 6], [3, 1]),
    ...pays("kim", [-5, 1], [2, "free"]),
    ...pays("", [1, 100]),
    track("ann", "email_sent", 2 * WEEK),
  ],
  [
    { ...WEEKS, value: VALUE },
    {
      ...{ buckets: january(8, 15, 22), partial: [] },
      ...{ new: [1, 0, 0], returning: [1, 1, 1], resurrected: [0, 1, 1], dormant: [0, 1, 1] },
      amounts: {
        ...{ new: [8, 0, 0], retained: [10, 6, 1], expansion: [5, 0, 0] },
        ...{ resurrected: [0, 0, 4], contraction: [0, 2, 5], churned: [0, 15, 0] },
      },
    },
  ],
  [
    { kind: "lifecycle", from: "2024-01-22", to: "2024-01-29", value: VALUE },
    {
      ...{ buckets: january(22, 29), partial: january(22, 29) },
      ...{ new: [0, 0], returning: [1, 0], resurrected: [1, 0], dormant: [null, null] },
      amounts: {
        ...{ new: [0, 0], retained: [1, 0], expansion: [0, 0] },
        ...{ resurrected: [4, 0], contraction: [null, null], churned: [null, null] },
      },
    },
  ],
  [{ kind: "people", of: WEEKS, bucket: "2024-01-15", status: "dormant" }, users("ann")],
  [{ kind: "people", of: WEEKS, bucket: "2024-01-15" }, users("bob", "kim")],
  [{ kind: "people", of: WEEKS, status: "resurrected" }, users("ann", "kim")],
);

const counts = (people, ...pairs) => ({ people, counts: pairs.map(([times, people]) => ({ times, people })) });

story(
  "a frequency counts each person's days, weeks or events within the range",
  [
    ...[0, HOUR, DAY, WEEK].map((time) => track("ann", "view", time)),
    ...[0, 23 * HOUR].map((time) => track("bob", "view", time)),
    ...[track("kim", "view"), track("kim", "email_sent", DAY), track("", "view")],
  ],
  [{ kind: "frequency" }, counts(3, [1, 2], [3, 1])],
  [{ kind: "frequency", timezone: "Asia/Tokyo" }, counts(3, [1, 1], [2, 1], [3, 1])],
  [{ kind: "frequency", per: "week" }, counts(3, [1, 2], [2, 1])],
  [{ kind: "frequency", per: "event", to: "2024-01-02" }, counts(3, [1, 1], [2, 1], [3, 1])],
  [{ kind: "people", of: { kind: "frequency" }, times: 1 }, users("bob", "kim")],
  [{ kind: "people", of: { kind: "frequency", per: "event" }, times: 2, orMore: true }, users("ann", "bob")],
);
