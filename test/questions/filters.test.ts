import { change, DAY, HOUR, identify, setOnce, track } from "../support/calls.ts";
import {
  chart,
  firstDay,
  group,
  january,
  listOf,
  measures,
  other,
  person,
  totals,
  trend,
  users,
  where,
} from "./shapes.ts";
import { story } from "./story.ts";

const who = (...filters) => ({ kind: "people", filters });
const builtin = (property) => ({ property, scope: "builtin" });
const groups = (...pairs) => pairs.map(([key, total]) => group([key], totals(total)));
const byOne = (dimension, options) => trend([{}], { breakdown: [dimension], ...options });

story(
  "tests of text ignore case, but for a pattern, and only notContains passes an unset value",
  ["/Docs/start", "/blog/docs", ["/a", "/docs"], null].map((path) => track("ann", "view", 0, { path })),
  measures(
    [where("path", "startsWith", "/DOCS"), 2],
    [where("path", "endsWith", "Start"), 1],
    [where("path", "notContains", "docs"), 1],
    [where("path", "matches", "docs$"), 2],
    [where("path", "matches", "^/[A-Z]"), 1],
  ),
);

story(
  "before and since read a time with no offset in the question's zone, and pass nothing that is no time",
  [
    "2024-03-01",
    "2024-02-29T23:59:59.999",
    "2024-02-29T15:00:00Z",
    "2024-03-01T00:00:00+10:00",
    "2024-02-30",
    "soon",
  ].map((due) => track("ann", "view", 0, { due })),
  measures([where("due", "since", "2024-03-01"), 1], [where("due", "before", "2024-03-01"), 3]),
  [trend([where("due", "since", "2024-03-01")], { timezone: "Asia/Tokyo", now: "2025-01-01T00:00:00Z" }), firstDay(2)],
);

const [IOS, PAID] = [
  { property: "os", op: "eq", value: "ios" },
  { property: "usd", op: "gt", value: 0 },
];

story(
  "not is the exact complement, also where a value is unset",
  [{ os: "ios", usd: 1 }, { os: "ios" }, { usd: 1 }, {}].map((properties) => track("ann", "view", 0, properties)),
  measures(
    ...[
      [{ any: [IOS, PAID] }, 3],
      [{ all: [IOS, PAID] }, 1],
      [{ not: PAID }, 2],
      [{ not: { any: [IOS, { not: PAID }] } }, 1],
      [{ any: [] }, 0],
      [{ all: [] }, 4],
    ].map(([filter, total]) => [{ filters: [filter] }, total]),
  ),
);

const SHOP = [
  track("ann", "join", 0),
  ...[HOUR, 2 * HOUR, DAY].map((time, i) => track("ann", "pay", time, { usd: [33.33, 33.33, 33.34][i] })),
  track("bob", "join", 0),
  track("bob", "pay", DAY + 1, { usd: 5 }),
  track("cy", "view", 2 * DAY),
  track("", "pay", 0, { usd: 1000 }),
  identify("dee", 0, { plan: null }),
];

story(
  "did measures each person's events in its period",
  SHOP,
  [who({ did: "pay" }), users("ann", "bob")],
  [who({ did: "pay", atLeast: 3 }), users("ann")],
  [who({ did: "pay", atMost: 0 }), users("cy", "dee")],
  [who({ not: { did: "pay", atMost: 0 } }), users("ann", "bob")],
  [who({ did: "pay", measure: "days", atLeast: 2, atMost: 2 }), users("ann")],
  [who({ did: "pay", measure: "sum", property: "usd", atLeast: 100, atMost: 100 }), users("ann")],
  [{ ...who({ did: "pay" }), to: "2024-01-01" }, users("ann")],
  [{ ...who({ did: "pay", ever: true }), to: "2024-01-01" }, users("ann", "bob")],
  [who({ did: "pay", from: "2024-01-02", atLeast: 2 }), users()],
  [who({ did: {}, last: "1d" }), users("cy")],
  [who({ did: "pay", after: "join", within: "1d", atLeast: 3 }), users("ann")],
  [who({ did: "pay", after: "join", within: "1d", atMost: 0 }), users("bob")],
);

const inJanuary = (metrics, options) =>
  trend(metrics, { interval: "month", to: "2024-01-31", now: "2025-01-01T00:00:00Z", ...options });
const month = (...numbers) => ({ ...chart(january(1)), ...totals(...numbers) });

story(
  "nobody's events pass no did, and are nobody's first; common filters reach neither",
  SHOP,
  [inJanuary([{ filters: [{ did: "pay", atLeast: 0 }] }, { filters: [{ not: { did: "pay" } }] }]), month(7, 2)],
  [inJanuary([{ event: "pay", first: true }]), month(2)],
  [inJanuary([{ event: "pay", first: true }], where("usd", "eq", 33.34)), month(0)],
  [inJanuary([{ event: "pay", first: true, ...where("usd", "eq", 33.34) }]), month(1)],
  [inJanuary([{ filters: [{ did: "join" }] }], where("usd", "set")), month(4)],
);

const JOINED_AND_PAID = { kind: "funnel", steps: ["join", "pay"], window: "1d" };

story(
  "among passes the people behind a number, whose question has its own range; ids pass whole people",
  [...SHOP, track("cy@phone", "view", 2 * DAY)],
  [{ ...who({ among: { of: JOINED_AND_PAID, step: 2 } }), from: "2024-01-03" }, users("ann")],
  [who({ among: { of: JOINED_AND_PAID, step: 2, outcome: "dropped" } }), users("bob")],
  [
    who({ ids: ["phone", person(["user:dee"]).personId, "nobody's"] }),
    listOf(person(["user:cy", "anonymous:phone"]), person(["user:dee"])),
  ],
  [
    { ...who(), limit: 0 },
    { total: 4, people: [] },
  ],
);

story(
  "the builtin dimensions are in the question's zone, and $active leaves out passive events",
  [track("ann", "view", HOUR), track("ann", "view", 2 * HOUR), track("ann", "email_sent", 2 * HOUR)],
  measures(["$active", 2], [{}, 3]),
  [byOne(builtin("event")), { ...firstDay(3), groups: groups(["view", 2], ["email_sent", 1]) }],
  [byOne(builtin("source")), { ...firstDay(3), groups: groups(["library", 3]) }],
  [byOne(builtin("weekday")), { ...firstDay(3), groups: groups(["1", 3]) }],
  [byOne(builtin("hour"), { timezone: "Asia/Kolkata" }), { ...firstDay(3), groups: groups(["7", 2], ["6", 1]) }],
);

story(
  "a person's property at an event is what the writes up to then made of it",
  [
    ...[0, 1, 2, 3, 4, 5].map((time) => track("ann", "view", time)),
    ...[setOnce("ann", 1, { seats: 1 }), setOnce("ann", 2, { seats: 9 }), change("ann", 3, { add: { seats: 2 } })],
    ...[identify("ann", 4, { seats: null }), identify("ann", 5, { seats: 7 })],
  ],
  [
    byOne({ property: "seats", scope: "person", at: "event" }),
    { ...firstDay(6), groups: groups(["1", 2], [null, 2], ["3", 1], ["7", 1]) },
  ],
);

story(
  "a bin has its lower edge, and a filter can be a dimension",
  [-1, 0, "9.5", 10, "free", [5]].map((usd) => track("ann", "pay", 0, { usd })),
  [
    byOne({ property: "usd", bins: [0, 10] }),
    { ...firstDay(6), groups: groups(["0..10", 2], [null, 2], ["<0", 1], [">=10", 1]) },
  ],
  [
    byOne({ if: { property: "usd", op: "gte", value: 9 } }),
    { ...firstDay(6), groups: groups(["false", 4], ["true", 2]) },
  ],
);

story(
  "each counts an event once under each different element, and once for everyone",
  [["a", "b", "c", "a"], "a", []].map((tags) => track("ann", "view", 0, { tags })),
  [
    byOne({ property: "tags", each: true }),
    { ...firstDay(3), groups: groups(["a", 2], ["b", 1], ["c", 1], [null, 1]) },
  ],
  [
    byOne({ property: "tags", each: true }, { limit: 1 }),
    { ...firstDay(3), groups: [...groups(["a", 2]), other(totals(3))] },
  ],
);
