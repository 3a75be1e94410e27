import fc from "fast-check";
import { personIdOf } from "../../model/identity.ts";
import { fields, listOf, sometimes, weighted } from "./choices.ts";
import { weekStart } from "./seasons.ts";
import { ANONYMOUS_IDS, EVENT_VALUES, JOURNEY, SIDE_EVENTS, TIMES, TRAIT_VALUES, USER_IDS } from "./vocabulary.ts";

const oneOf = fc.constantFrom;
const joined = (...parts) => fc.tuple(...parts).map((all) => Object.assign({}, ...all));

export const BINS = [0, 2.5, 10];
const BIN_LABELS = ["<0", "0..2.5", "2.5..10", ">=10"];

export function filterOn(target, values) {
  const scalar = oneOf(...values.flat().filter((value) => value !== null && value !== ""), "unheard of");
  const test = (ops, value) => fields({ op: oneOf(...ops), ...(value && { value }) });
  return weighted(
    [8, test(["eq", "neq", "neq"], scalar)],
    [6, test(["in", "notIn"], listOf(scalar, 1, 4))],
    [4, test(["gt", "gte", "lt", "lte"], oneOf(0, 1, 2, 2.5, 7, 10))],
    [3, test(["contains", "notContains"], oneOf("e", "WE", "2", ".", '"', "%", "😀"))],
    [3, test(["startsWith", "endsWith"], oneOf("w", "T", "2", "S", "eB", "ED", "0", "_", "😀"))],
    [2, test(["matches"], oneOf("^[iw]", "e.$", "(?i)^WEB|team", "^.$", String.raw`^\d+(\.\d)?$`, "^(r|bl)[a-z]{2}"))],
    [4, test(["set", "notSet"])],
  ).map((condition) => ({ ...target, ...condition }));
}

const onEach = (values, rest) =>
  fc.oneof(...Object.entries(values).map(([property, own]) => filterOn({ property, ...rest }, own)));

export const onStoredProperty = onEach({ ...EVENT_VALUES, absent: [] });
export const onPersonProperty = onEach(TRAIT_VALUES, { scope: "person" });
export const onEventName = filterOn({ property: "event", scope: "builtin" }, [...JOURNEY, ...SIDE_EVENTS]);

/** It names nothing that only definitions have. */
export const comparison = weighted(
  [12, onStoredProperty],
  [5, onPersonProperty],
  [2, onEach(TRAIT_VALUES, { scope: "person", at: "event" })],
  [1, onEventName],
  [2, onEach({ source: ["library", "shop"], hour: [0, 1, "19", 23], weekday: [1, 4, "6", 7] }, { scope: "builtin" })],
  [
    1,
    fc.oneof(
      onEach({ usd: BIN_LABELS, sku: BIN_LABELS }, { bins: BINS }),
      onEach({ seats: BIN_LABELS }, { scope: "person", bins: BINS }),
    ),
  ],
  [2, fields({ property: oneOf("due"), op: oneOf("before", "since"), value: oneOf(...TIMES) })],
);

/** One of the filters, or a tree of them. */
export function combined(filter, percent = 15) {
  const around = (part) =>
    weighted(
      [3, fields({ any: listOf(part, 1, 3) })],
      [1, fields({ all: listOf(part, 1, 2) })],
      [3, fields({ not: part })],
    );
  return weighted([100 - percent, filter], [percent, around(weighted([3, filter], [1, around(filter)]))]);
}

const PERIODS = [
  [2, oneOf({ ever: true })],
  [1, fields({ last: oneOf("1d", "3d", "6w") })],
  [2, oneOf({ from: -1, to: 1 }, { from: 0, to: 0 }, { from: 1 }, { to: -1 })],
];

function did(selector, needsPeriod) {
  const bounds = oneOf(
    {},
    {},
    { atLeast: 2 },
    { atLeast: 3 },
    { atMost: 0 },
    { atMost: 1 },
    { atLeast: 1, atMost: 2 },
    { atLeast: 0 },
  );
  const amount = weighted([4, oneOf("usd")], [1, oneOf({ property: "seats", scope: "person", at: "event" })]);
  const measure = weighted(
    [3, oneOf({}, { measure: "count" })],
    [2, oneOf({ measure: "days" })],
    [2, fields({ measure: oneOf("sum"), property: amount })],
  );
  const after = fields({ after: selector, within: oneOf("60s", "1h", "1d", "7d") });
  return joined(
    fields({ did: selector }),
    measure,
    bounds,
    weighted(...PERIODS, [2, after], [needsPeriod ? 0 : 3, oneOf({})]),
  );
}

function among(selector) {
  const cells = {
    trend: fields({ metric: oneOf(undefined, 0) }),
    funnel: fields({ step: oneOf(2), outcome: oneOf(undefined, "dropped", "pending") }),
    retention: fields({ period: oneOf(undefined, 0, 1) }),
    campaign: fields({ column: oneOf("clickers", "converters", "unattributed") }),
    experiment: fields({ arm: oneOf(undefined, "1"), metric: oneOf(0) }),
  };
  const own = {
    trend: { metrics: fc.tuple(selector) },
    funnel: { steps: fc.tuple(selector, selector), window: oneOf("1h", "7d") },
    retention: { start: selector, period: oneOf("day", "week") },
    campaign: { by: oneOf(["os"]), click: selector, conversion: oneOf("pay") },
    experiment: { exposure: selector, variant: oneOf("sku"), metrics: oneOf([{ event: "pay" }]) },
  };
  const common = {
    filters: sometimes(20, fc.tuple(weighted([2, comparison], [1, did(selector, false)]))),
    timezone: sometimes(15, oneOf("Asia/Tokyo")),
    weekStart: sometimes(15, weekStart),
  };
  const dates = oneOf({}, {}, { from: -1, to: 1 }, { from: 0 }, { last: "6w" });
  const listingOf = (kind, grouping = oneOf({}), group = oneOf(undefined)) =>
    joined(
      fields({ of: joined(fields({ kind: oneOf(kind), ...own[kind], ...common }), dates, grouping), group }),
      cells[kind],
    );
  const byGroup = (kind) => listingOf(kind, oneOf({ breakdown: ["os"], limit: 2 }), oneOf(["ios"], [null], null));
  return fields({
    among: fc.oneof(
      ...["trend", "funnel", ...Object.keys(own)].map((kind) => listingOf(kind)),
      byGroup("trend"),
      byGroup("funnel"),
    ),
  });
}

const listedId = oneOf(
  ...USER_IDS,
  ...ANONYMOUS_IDS,
  7,
  "guest-1",
  "unheard of",
  ...USER_IDS.slice(0, 3).map((id) => personIdOf([`user:${id}`])),
);

/** Filters about people, whose selectors are made of `event` and `filter`. */
export function aboutPeople(event, filter, { needsPeriod }) {
  const selector = fc.oneof(
    event,
    fields({
      event: sometimes(85, event),
      filters: sometimes(60, fc.tuple(filter)),
      first: sometimes(15, oneOf(true)),
    }),
  );
  return weighted([7, did(selector, needsPeriod)], [2, among(selector)], [1, fields({ ids: listOf(listedId, 0, 6) })]);
}
