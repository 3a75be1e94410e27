// Rollups, the steps of a history that bear on them, and trends that they are likely to fit.
import fc from "fast-check";
import { DAY, HOUR } from "../../support/calls.ts";
import { fields, listOf, pick, sometimes, weighted } from "./choices.ts";
import { combined, filterOn, onEventName } from "./filters.ts";
import { action, history } from "./histories.ts";
import { dated, trendOf } from "./questions.ts";
import { dateIn, weekStart, zone } from "./seasons.ts";
import { elements, eventName, filters, numericProperty, property } from "./selectors.ts";
import { EVENT_VALUES, JOURNEY } from "./vocabulary.ts";

const oneOf = fc.constantFrom;
const mostly = (usual, other) => weighted([19, usual], [1, other]);

/** A rollup takes no pattern. */
export const OPS = [
  "eq",
  "neq",
  "in",
  "notIn",
  "contains",
  "gt",
  "gte",
  "lt",
  "lte",
  "set",
  "notSet",
  "notContains",
  "startsWith",
  "endsWith",
];

const DIMENSIONS = { ...EVENT_VALUES, absent: [] };
const dimension = weighted([1, oneOf("os", "tags")], [1, oneOf(...Object.keys(DIMENSIONS))]);

const tuning = {
  hourlyFor: oneOf(undefined, "1h", "3d", "7d", "7d"),
  registers: oneOf(undefined, 256, 256, 65_536),
};

/** It fits most trends, and once the dimensions that it lacks are added, nearly all. */
const wide = fields({
  name: oneOf("wide"),
  dimensions: fc.shuffledSubarray(Object.keys(DIMENSIONS), { minLength: 5, maxLength: 6 }),
  sums: oneOf(["usd", "sku"]),
  distinct: oneOf(["tags", "usd"]),
  people: oneOf(true),
  ...tuning,
});

const narrow = fields({
  name: oneOf("narrow"),
  events: sometimes(70, oneOf(JOURNEY, ["view", "cart", `it's "View"`])),
  dimensions: listOf(dimension, 0, 2),
  sums: oneOf([], ["usd"]),
  distinct: oneOf([], ["usd"]),
  people: fc.boolean(),
  ...tuning,
});

const onDimension = fc.oneof(
  ...Object.entries(DIMENSIONS).map(([property, values]) => filterOn({ property }, values)),
  onEventName,
);
const dimensionFilters = mostly(listOf(combined(onDimension), 1, 2), filters);

const metricWith = (extra) =>
  fields({
    event: weighted([2, eventName], [2, listOf(eventName, 1, 3)], [3, oneOf(undefined)]),
    filters: sometimes(35, dimensionFilters),
    first: sometimes(2, oneOf(true)),
    ...extra,
  });

const metric = weighted(
  [3, metricWith({})],
  [3, metricWith({ measure: oneOf("people") })],
  [1, metricWith({ measure: oneOf("distinct"), property: mostly(oneOf("tags", "usd"), property) })],
  [
    3,
    metricWith({
      measure: mostly(oneOf("sum", "mean"), oneOf("max", "median")),
      property: mostly(oneOf("usd", "usd", "sku"), numericProperty),
    }),
  ],
);

const everyOp = oneOf(...Object.entries(EVENT_VALUES), ["tags", EVENT_VALUES.tags]).chain(([property, values]) =>
  oneOf(...values.flat().filter(Boolean)).map((value) => {
    const operands = {
      in: [value, 2],
      notIn: [value],
      contains: "E",
      notContains: "E",
      startsWith: String(value)[0].toWellFormed(),
      endsWith: value,
      gt: 2,
      gte: 2,
      lt: 2,
      lte: 2,
      eq: value,
      neq: value,
    };
    const metrics = OPS.map((op) => ({ filters: [{ property, op, ...(op in operands && { value: operands[op] }) }] }));
    return { kind: "trend", metrics };
  }),
);

function inquiry(season) {
  const rest = fields({
    approximate: sometimes(90, oneOf(true)),
    filters: sometimes(10, dimensionFilters),
    breakdown: sometimes(60, listOf(mostly(dimension, fc.oneof(property, elements)), 1, 2)),
    weekStart: sometimes(30, weekStart),
    everyone: sometimes(50, oneOf(true)),
    limit: sometimes(70, fc.integer({ min: 1, max: 4 })),
  });
  // Only cells that are hours can answer these.
  const recent = fields({
    kind: oneOf("trend"),
    metrics: listOf(metric, 2, 3),
    interval: oneOf("hour", "hour", "day"),
    timezone: sometimes(60, oneOf("Asia/Tokyo", "America/St_Johns")),
    from: oneOf(dateIn(season, -1), dateIn(season, 0)),
    to: oneOf(dateIn(season, 1)),
  });
  return fc
    .tuple(weighted([6, dated(season, trendOf(metric))], [3, recent], [1, everyOp]), rest)
    .map(([own, rest]) => ({ question: { ...own, ...rest } }));
}

const actionsIn = (season) => ({
  declare: action("declare", { rollup: weighted([1, wide], [3, narrow]) }),
  addDimensions: action("addDimensions", { dimensions: oneOf(Object.keys(DIMENSIONS)) }),
  rezone: action("rezone", { timezone: zone(season) }),
  wait: action("wait", { ms: oneOf(HOUR, DAY, 2 * DAY, 5 * DAY, -DAY) }),
});

const REFRESH = { type: "compact", inquiries: [] };

/**
 * A history that starts with a rollup, before or after its first events, and mostly with a clock among their times.
 * A refresh follows about every other step, so that each change is seen both before one and after.
 */
export function historyWithRollups(shape) {
  const sinceDate = oneOf(0, 0, DAY + HOUR, DAY + HOUR, 2 * DAY, 60 * DAY);
  const refreshes = listOf(fc.boolean(), 20, 20);
  return fc
    .tuple(history({ ...shape, inquiry, actionsIn }), wide, oneOf(0, 1, 1), sinceDate, refreshes)
    .map(([{ steps, date, ...rest }, rollup, at, sinceDate, refreshes]) => ({
      ...rest,
      clock: Date.parse(date) + sinceDate,
      steps: steps
        .flatMap((step, index) => (pick(refreshes, index) || step.type === "rezone" ? [step, REFRESH] : [step]))
        .toSpliced(at, 0, { type: "declare", rollup }),
    }));
}
