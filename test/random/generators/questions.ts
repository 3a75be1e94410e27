import fc from "fast-check";
import { campaign } from "./campaign-questions.ts";
import { fields, listOf, position, sometimes, weighted } from "./choices.ts";
import { definitions } from "./definitions.ts";
import { experimentOrBandit } from "./experiment-questions.ts";
import { dateIn, dayOffset, iso, time, weekStart, zone } from "./seasons.ts";
import {
  elements,
  eventName,
  filters,
  numericProperty,
  peopleFilters,
  property,
  selector,
  selectorWith,
  traitName,
} from "./selectors.ts";
import { JOURNEY } from "./vocabulary.ts";

const oneOf = fc.constantFrom;

const FORMULAS = ["A * 2", "1 / A", "B / A", "A - B - 1", "(A + B) * 0.5", "A + B * C", "100 * C / (A - B)"];

const metric = fc.oneof(
  selectorWith({ measure: oneOf(undefined, "count", "people", "perPerson") }),
  selectorWith({ measure: oneOf("people") }),
  selectorWith({ measure: oneOf("distinct"), property }),
  selectorWith({ measure: oneOf("sum", "mean"), property: numericProperty }),
  fc.oneof(
    selectorWith({ measure: oneOf("min", "max", "median"), property: numericProperty }),
    selectorWith({ measure: oneOf("min", "max"), property: numericProperty }),
    // These ranks and what lies between them are exact in binary.
    selectorWith({ measure: oneOf("percentile"), p: oneOf(0, 12.5, 25, 75, 100), property: numericProperty }),
  ),
);

const rolling = oneOf(1, 2, 3, 7, 28);
const ownWindow = weighted(
  [10, oneOf({})],
  [1, fields({ rolling })],
  [1, fields({ cumulative: oneOf(true, true, false) })],
);

/** Overrides, on the metric, whatever would get the trend refused. */
function withAllowedWindow({ rolling, ...rest }, question, isDaily) {
  const metric = { ...rest, ...(rolling && isDaily && { rolling }) };
  const isRanked = ["median", "percentile"].includes(metric.measure);
  const [rolls, adds] = [(metric.rolling ?? question.rolling) > 1, metric.cumulative ?? question.cumulative];
  return {
    ...metric,
    ...(rolls && isRanked && { rolling: 1 }),
    ...(adds && (rolls || isRanked) && { cumulative: false }),
  };
}

export const trendOf = (metric) =>
  fields({
    kind: oneOf("trend"),
    metrics: listOf(
      fc.tuple(metric, ownWindow).map(([own, window]) => ({ ...own, ...window })),
      1,
      3,
    ),
    interval: weighted([9, oneOf(undefined, undefined, "day", "hour", "week", "month")], [1, oneOf("quarter", "year")]),
    rolling: sometimes(35, rolling),
    cumulative: sometimes(12, oneOf(true)),
    formulas: sometimes(30, listOf(oneOf(...FORMULAS), 1, 2)),
  }).map(({ rolling, formulas, ...own }) => {
    const unknownLetters = [..."ABC".slice(own.metrics.length)];
    const usable = formulas
      ?.filter((formula) => !unknownLetters.some((letter) => formula.includes(letter)))
      .map((formula) => (formula.includes("*") ? { formula, name: "Scaled" } : formula));
    const isDaily = (own.interval ?? "day") === "day";
    const question = { ...own, ...(rolling && isDaily && { rolling }), ...(usable?.length && { formulas: usable }) };
    return { ...question, metrics: own.metrics.map((metric) => withAllowedWindow(metric, question, isDaily)) };
  });

/** No definition merges two of these, so steps that each take their own never share a name. */
const UNSHARED_NAMES = [["view", "page"], "cart", "pay", "ship", "$session"];

function funnelOf(length) {
  function step(index) {
    const likely = weighted([4, oneOf(JOURNEY[index % JOURNEY.length])], [1, eventName]);
    const timed = selectorWith({ within: oneOf("0s", "60s", "30m", "1h", "1d") }, likely);
    return index === 0 ? selector(likely) : weighted([4, selector(likely)], [1, timed]);
  }
  const stepsInAnyOrder = fc
    .shuffledSubarray(UNSHARED_NAMES, { minLength: length, maxLength: length })
    .chain((names) => fc.tuple(...names.map((name) => selectorWith({ event: oneOf(name) }))));
  const exclusion = selectorWith(
    { afterStep: fc.integer({ min: 1, max: length - 1 }) },
    fc.oneof(oneOf("help"), eventName),
  );
  const shared = {
    kind: oneOf("funnel"),
    window: sometimes(80, oneOf("60s", "30m", "1h", "2h", "1d", "2d", "7d", "3w")),
    breakdownBy: sometimes(50, oneOf("eachEntry", "eachEntry", "eachEntry", "firstEntry")),
    interval: sometimes(30, oneOf("day", "day", "week", "week", "month", "quarter", "hour")),
  };
  const inOrder = fields({
    ...shared,
    steps: fc.tuple(...Array.from({ length }, (_, index) => step(index))),
    entry: sometimes(35, oneOf("first", "first", "any")),
    order: sometimes(25, oneOf("strict", "strict", "sequential")),
    exclude: sometimes(35, listOf(exclusion, 1, 3)),
    holdConstant: sometimes(30, listOf(fc.oneof(oneOf("sku"), property), 1, 2)),
    count: sometimes(40, oneOf("entries", "entries", "people")),
  });
  return weighted([5, inOrder], [1, fields({ ...shared, steps: stepsInAnyOrder, order: oneOf("any") })]);
}

const retention = fields({
  kind: oneOf("retention"),
  start: selector(),
  return: sometimes(60, selector()),
  period: oneOf(undefined, "day", "day", "week", "month"),
  periods: sometimes(80, fc.integer({ min: 1, max: 10 })),
  cohort: sometimes(60, oneOf("recurring", "recurring", "first")),
  mode: sometimes(50, oneOf("onOrAfter", "onOrAfter", "on")),
  clock: sometimes(60, oneOf("rolling", "rolling", "calendar")),
  value: sometimes(
    50,
    fc.oneof(oneOf({ measure: "count" }), fields({ measure: oneOf("sum"), property: numericProperty })),
  ),
});

export const funnel = fc.oneof(...[2, 3, 3, 4, 5].map(funnelOf));

function range(season, day, ends) {
  return fc.tuple(day, day, ends).map(([a, b, given]) => {
    const [from, to] = [dateIn(season, Math.min(a, b)), dateIn(season, Math.max(a, b))];
    return { both: { from, to }, from: { from }, to: { to }, last: { last: a < b ? "6w" : "4d" }, neither: {} }[given];
  });
}

function grouped(question, dimension = property) {
  const groups = fields({ breakdown: listOf(dimension, 1, 2), limit: sometimes(70, fc.integer({ min: 1, max: 4 })) });
  return fc.tuple(question, fc.oneof(oneOf({}), groups)).map(([own, groups]) => ({ ...own, ...groups }));
}

const people = fields({
  kind: oneOf("people"),
  filters: peopleFilters,
  limit: sometimes(20, oneOf(0, 15)),
});

/** Gives a question its dates. */
export function dated(season, question) {
  const anyRange = range(season, dayOffset, oneOf("both", "both", "from", "to", "last", "neither", "neither"));
  // Months of hours would take most of the model's time, and be nearly all empty.
  const shortRange = range(season, fc.integer({ min: -1, max: 1 }), oneOf("both"));
  return fc
    .tuple(question, anyRange, shortRange)
    .map(([own, any, short]) => ({ ...own, ...(own.interval === "hour" ? short : any) }));
}

/** Which number of the answer to list the people of: see `peopleQuestion`. */
const drillDown = fields({
  row: sometimes(70, position),
  column: sometimes(80, position),
  group: sometimes(70, position),
  outcome: oneOf(undefined, "reached", "dropped", "dropped", "pending", "pending"),
  properties: sometimes(60, listOf(traitName, 0, 3)),
  limit: sometimes(30, fc.integer({ min: 2, max: 6 })),
});

export function inquiry(season) {
  const own = weighted(
    [5, grouped(trendOf(metric), weighted([2, property], [1, elements]))],
    [5, grouped(funnel)],
    [3, grouped(retention)],
    [4, grouped(experimentOrBandit(season))],
    [4, campaign],
    [1, people],
  );
  return inquiryOf(season, own);
}

/** Gives a question its common fields, and maybe new definitions and a number to list the people of. */
export function inquiryOf(season, own) {
  const common = fields({
    timezone: sometimes(50, zone(season)),
    now: sometimes(60, time(season).map(iso)),
    filters: sometimes(20, filters),
    weekStart: sometimes(30, weekStart),
    everyone: sometimes(15, oneOf(true, true, false)),
  });
  const question = fc.tuple(dated(season, own), common).map(([own, common]) => ({ ...common, ...own }));
  return fields({ definitions: sometimes(5, definitions), question, drillDown: sometimes(70, drillDown) });
}
