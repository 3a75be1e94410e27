import { DAY, HOUR, journey, MINUTE, track } from "../support/calls.ts";
import { attempts, group, LONG_AFTER, other, users, where } from "./shapes.ts";
import { story } from "./story.ts";

const funnel = (steps, options) => ({ kind: "funnel", steps, now: LONG_AFTER, ...options });

/** An answer from step 1's count and [count, medianMs, pending] for each later step. */
const counting =
  (unit) =>
  (entered, ...later) => ({
    steps: [[entered, entered > 0 ? 0 : null], ...later].map(([count, medianMs = null, pending = 0]) => ({
      [unit]: count,
      pending,
      medianMs,
    })),
  });
const people = counting("people");
const entries = counting("entries");

const PAIR = ["view", "pay"];
const SHOP = ["view", "cart", "pay"];

story(
  "steps come in order, from the first on, with anything between them",
  [...journey("ann", "view help cart pay"), ...journey("bob", "cart view pay"), ...journey("cy", "cart pay")],
  [funnel(SHOP), people(2, [1, 2 * MINUTE], [1, 3 * MINUTE])],
);

story(
  "the window runs from the entry, includes its end, and is 14 days unless given",
  [
    ...["ann", "bob"].flatMap((who) => [track(who, "view"), track(who, "cart", 10 * DAY)]),
    track("ann", "pay", 14 * DAY),
    track("bob", "pay", 14 * DAY + 1),
  ],
  [funnel(SHOP), people(2, [2, 10 * DAY], [1, 14 * DAY])],
);

story(
  "only the entry must be in the range",
  [...journey("ann", "view pay", 2 * DAY - MINUTE), ...journey("bob", "view pay", DAY - MINUTE)],
  [funnel(PAIR, { from: "2024-01-02", to: "2024-01-02" }), people(1, [1, MINUTE])],
);

story(
  "steps may share a millisecond, unless the later one can have an earlier one's name",
  [track("ann", "pay"), track("ann", "view", 0, { page: 1 }), track("ann", "view", 0, { page: 2 })],
  [funnel(PAIR), people(1, [1, 0])],
  [funnel(["view", "pay", "view"]), people(1, [1, 0], [0])],
  [funnel([1, 2].map((page) => ({ event: "view", ...where("page", "eq", page) }))), people(1, [0])],
  [funnel(["view", { event: ["pay", "view"] }]), people(1, [0])],
  [funnel(["view", {}]), people(1, [0])],
);

story(
  "the best attempt is the deepest, then the earliest; entry first allows only the first in the range",
  [track("ann", "view"), track("ann", "view", DAY), ...journey("ann", "view view pay", 2 * DAY)],
  [funnel(PAIR, { window: "1h" }), people(1, [1, 2 * MINUTE])],
  [funnel(PAIR, { window: "1h", entry: "first" }), people(1, [0])],
  [funnel(PAIR, { window: "1h", entry: "first", from: "2024-01-03" }), people(1, [1, 2 * MINUTE])],
);

story(
  "each entry counts by what follows it up to the next entry, which may be after the range",
  [...journey("ann", "view view pay view"), track("ann", "view", DAY), track("ann", "pay", DAY + HOUR)],
  [funnel(PAIR, { count: "entries", to: "2024-01-01" }), entries(3, [1, MINUTE])],
);

story(
  "tied entries do not cut each other short, and a chain may end at the next entry's time",
  [track("ann", "view"), track("ann", "view"), track("ann", "view", HOUR), track("ann", "pay", HOUR)],
  [funnel(PAIR, { count: "entries" }), entries(3, [3, HOUR])],
);

story(
  "an interval runs the funnel once for each bucket",
  [track("ann", "view"), track("ann", "view", 2 * DAY), track("ann", "pay", 2 * DAY + HOUR)],
  [
    funnel(PAIR, { interval: "day", window: "2h" }),
    {
      ...people(1, [1, HOUR]),
      periods: [
        { start: "2024-01-01", ...people(1, [0]) },
        { start: "2024-01-02", ...people(0, [0]) },
        { start: "2024-01-03", ...people(1, [1, HOUR]) },
      ],
    },
  ],
);

const ENTERED = people(1, [0]);
const EMPTY = people(0, [0]);
const twoDays = (whole, first, second) => ({
  ...whole,
  periods: [
    { start: "2024-01-01", ...first },
    { start: "2024-01-02", ...second },
  ],
});

story(
  "a period's groups are those of the whole range",
  [track("ann", "view", 0, { os: "ios" }), track("ann", "view", DAY, { os: "web" })],
  [
    funnel(PAIR, { interval: "day", breakdown: ["os"] }),
    {
      ...twoDays(ENTERED, ENTERED, ENTERED),
      groups: [group(["ios"], twoDays(ENTERED, ENTERED, EMPTY)), other(twoDays(EMPTY, EMPTY, ENTERED))],
    },
  ],
);

const NO_HELP = { exclude: [{ event: "help", afterStep: 2 }] };

story(
  "an exclusion bars one move, and only from strictly between its two events",
  [
    ...journey("ann", "view cart help pay"),
    ...journey("bob", "view help cart pay"),
    ...journey("cy", "view cart pay"),
    track("cy", "help", MINUTE),
    track("cy", "help", 2 * MINUTE),
  ],
  [funnel(SHOP, NO_HELP), people(3, [3, MINUTE], [2, 2.5 * MINUTE])],
);

story(
  "a repeated step gets round an exclusion, and the time to it is still that of the first",
  journey("ann", "view cart help pay cart pay"),
  [funnel(SHOP, NO_HELP), people(1, [1, MINUTE], [1, 5 * MINUTE])],
);

story(
  "the question's filters apply to exclusions, but strict order sees every event",
  [
    track("ann", "view", 0, { os: "ios" }),
    track("ann", "help", 1, { os: "web" }),
    track("ann", "pay", 2, { os: "ios" }),
  ],
  [funnel(PAIR, { ...where("os", "eq", "ios"), exclude: [{ event: "help", afterStep: 1 }] }), people(1, [1, 2])],
  [funnel(PAIR, { ...where("os", "eq", "ios"), order: "strict" }), people(1, [0])],
);

story("in strict order a step's own repeat is in the way too", journey("ann", "view view pay"), [
  funnel(PAIR, { order: "strict", entry: "first" }),
  people(1, [0]),
]);

story(
  "held properties must be set and equal along the chain, and exclusions ignore them",
  [
    track("ann", "view", 0, { sku: 7 }),
    track("ann", "pay", 1, { sku: 8 }),
    track("ann", "help", 2, { sku: 9 }),
    track("ann", "pay", 3, { sku: "7" }),
    ...journey("bob", "view pay"),
  ],
  [funnel(PAIR, { holdConstant: ["sku"] }), people(1, [1, 3])],
  [funnel(PAIR, { holdConstant: ["sku"], exclude: [{ event: "help", afterStep: 1 }] }), people(1, [0])],
);

const BY_OS = funnel(PAIR, { window: "1h", breakdown: ["os"] });
const BY_EACH_OS = { ...BY_OS, breakdownBy: "eachEntry" };

story(
  "a breakdown reads the first entry, of tied ones the first key, so converting later moves nobody; or else each entry",
  [
    ...[null, "web", "ios"].map((os) => track("ann", "view", 0, { os })),
    track("ann", "view", DAY, { os: "tv" }),
    track("ann", "pay", DAY + 5, { os: "beos" }),
    track("bob", "view", 0, { os: "ios" }),
  ],
  [BY_OS, { ...people(2, [1, 5]), groups: [group(["ios"], people(2, [1, 5]))] }],
  [
    { ...BY_OS, from: "2024-01-02" },
    { ...people(1, [1, 5]), groups: [group(["tv"], people(1, [1, 5]))] },
  ],
  [{ kind: "people", of: BY_OS, step: 2, group: ["ios"] }, attempts({ ann: [DAY, DAY + 5] })],
  [
    { ...BY_EACH_OS, limit: 1 },
    { ...people(2, [1, 5]), groups: [group(["ios"], people(2, [0])), other(people(1, [1, 5]))] },
  ],
  [{ kind: "people", of: BY_EACH_OS, step: 2, outcome: "dropped", group: ["ios"] }, attempts({ ann: [0], bob: [0] })],
  [{ kind: "people", of: { ...BY_EACH_OS, limit: 1 }, step: 2, outcome: "dropped", group: null }, attempts({})],
  [{ kind: "people", of: BY_EACH_OS, step: 2, outcome: "dropped" }, attempts({ bob: [0] })],
);

const BY_ITEM = funnel(PAIR, { holdConstant: ["item"], breakdown: ["item"] });

story(
  "a held property's groups go by each entry unless told otherwise, so a hat does not convert by a shoe",
  [
    track("ann", "view", 0),
    track("ann", "view", 1, { item: "hat" }),
    track("ann", "view", 2, { item: "shoe" }),
    track("ann", "pay", 5, { item: "shoe" }),
  ],
  [BY_ITEM, { ...people(1, [1, 3]), groups: [group(["hat"], people(1, [0])), group(["shoe"], people(1, [1, 3]))] }],
  [
    { ...BY_ITEM, breakdownBy: "firstEntry" },
    { ...people(1, [1, 3]), groups: [group(["hat"], people(1, [1, 3]))] },
  ],
);

story(
  "the median of an even count is the mean of the middle two",
  [1, 2, 7, 100].flatMap((ms) => [track(`u${ms}`, "view"), track(`u${ms}`, "pay", ms)]),
  [funnel(PAIR), people(4, [4, 4.5])],
);

story(
  "someone is pending at their next step until the window's last millisecond",
  [...journey("ann", "view cart"), track("bob", "view")],
  [funnel(SHOP, { window: "1h", now: "2024-01-01T01:00:00.000Z" }), people(2, [1, MINUTE, 1], [0, null, 1])],
  [funnel(SHOP, { window: "1h", now: "2024-01-01T01:00:00.001Z" }), people(2, [1, MINUTE], [0])],
);

story(
  "any attempt of the person's depth keeps them pending, even a barred one, but a shallower one does not",
  [
    ...journey("ann", "view cart"),
    ...journey("ann", "view cart help", DAY),
    ...journey("bob", "view cart"),
    track("bob", "view", DAY),
  ],
  [funnel(SHOP, { ...NO_HELP, window: "1h", now: "2024-01-02T00:30:00Z" }), people(2, [2, MINUTE], [0, null, 1])],
);

story(
  "of tied entries with one key, the time to each step is the smallest",
  [
    ...[7, 8].map((sku) => track("ann", "view", 0, { sku })),
    track("ann", "cart", 1, { sku: 7 }),
    track("ann", "cart", 2, { sku: 8 }),
    track("ann", "pay", 3, { sku: 8 }),
    track("ann", "pay", 4, { sku: 7 }),
  ],
  [funnel(SHOP, { holdConstant: ["sku"] }), people(1, [1, 1], [1, 3])],
  [{ kind: "people", of: funnel(SHOP, { holdConstant: ["sku"] }) }, attempts({ ann: [0, 1, 3] })],
  [{ kind: "people", of: funnel(SHOP, { holdConstant: ["sku"], count: "entries" }) }, attempts({ ann: [0, 1, 3] })],
);

const QUICK_PAY = ["view", "cart", { event: "pay", within: "1h" }];

story(
  "a step's within runs from the chain's event before it and includes its end, and a repeat of that step gets round it",
  [
    ...["ann", "bob", "cy"].flatMap((who) => [track(who, "view"), track(who, "cart", HOUR, { sku: 7 })]),
    track("ann", "pay", 2 * HOUR),
    track("bob", "pay", 2 * HOUR + 1),
    track("cy", "cart", 5 * HOUR),
    track("cy", "help", 5 * HOUR + 1),
    track("cy", "pay", 6 * HOUR),
  ],
  [funnel(QUICK_PAY), people(3, [3, HOUR], [2, 4 * HOUR])],
  [{ kind: "people", of: funnel(QUICK_PAY), step: 3 }, attempts({ ann: [0, HOUR, 2 * HOUR], cy: [0, HOUR, 6 * HOUR] })],
  [funnel(QUICK_PAY, NO_HELP), people(3, [3, HOUR], [1, 2 * HOUR])],
  [funnel(QUICK_PAY, { window: "5h" }), people(3, [3, HOUR], [1, 2 * HOUR])],
  [funnel(QUICK_PAY, { now: "2024-01-02T00:00:00Z" }), people(3, [3, HOUR], [2, 4 * HOUR, 1])],
  [funnel(["$session", { event: "pay", within: "1h" }], { count: "entries" }), entries(10, [5, 0])],
);

const ANY_SHOP = funnel(SHOP, { order: "any", window: "1h" });
const ANY_BY_OS = { ...ANY_SHOP, breakdown: ["os"] };

story(
  "in any order, an event of any step is an entry, and step k is reached when the k-th of them first has an event",
  [
    ...journey("ann", "pay pay cart view"),
    track("bob", "cart", 0, { os: "ios" }),
    track("bob", "pay", DAY, { os: "web" }),
    track("bob", "view", DAY + HOUR),
    track("bob", "cart", DAY + HOUR + 1, { os: "tv" }),
    ...journey("cy", "view view help"),
  ],
  [ANY_SHOP, people(3, [2, 31 * MINUTE], [1, 3 * MINUTE])],
  [{ ...ANY_SHOP, now: "2024-01-02T02:00:00Z" }, people(3, [2, 31 * MINUTE], [1, 3 * MINUTE, 1])],
  [{ kind: "people", of: ANY_SHOP }, attempts({ ann: [0, 2 * MINUTE, 3 * MINUTE], bob: [DAY, DAY + HOUR], cy: [0] })],
  [{ kind: "people", of: ANY_BY_OS, group: ["ios"] }, attempts({ bob: [DAY, DAY + HOUR] })],
  [{ kind: "people", of: { ...ANY_BY_OS, breakdownBy: "eachEntry" }, group: ["ios"] }, attempts({ bob: [0] })],
  [{ kind: "people", filters: [{ among: { of: ANY_SHOP, step: 3, outcome: "dropped" } }] }, users("bob")],
  [funnel(["help", "$session"], { order: "any" }), people(3, [1, 2 * MINUTE])],
  [funnel(["pay"], { order: "any" }), people(2)],
);
