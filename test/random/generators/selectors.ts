import fc from "fast-check";
import { fields, listOf, sometimes, weighted } from "./choices.ts";
import { onComputed } from "./definitions.ts";
import { aboutPeople, BINS, combined, comparison, onPersonProperty } from "./filters.ts";
import {
  COMPUTED,
  EVENT_VALUES,
  JOURNEY,
  MERGED_EVENT,
  NAMED_EVENT,
  SEGMENTS,
  SIDE_EVENTS,
  TRAIT_VALUES,
} from "./vocabulary.ts";

const oneOf = fc.constantFrom;

export const traitName = oneOf(...Object.keys(TRAIT_VALUES), "absent");

export const eventName = weighted(
  [9, oneOf(...JOURNEY)],
  [2, oneOf(...SIDE_EVENTS, "absent")],
  [3, oneOf("$active", "$active", NAMED_EVENT, NAMED_EVENT, MERGED_EVENT)],
);

const onEvents = weighted([12, comparison], [1, onComputed]);
const segment = fields({ segment: oneOf(...SEGMENTS) });
const inner = weighted([8, onEvents], [1, segment], [1, aboutPeople(eventName, onEvents, { needsPeriod: false })]);
const onPeople = weighted([4, aboutPeople(eventName, inner, { needsPeriod: false })], [1, segment]);

const truth = fields({ if: combined(fc.oneof(onEvents, onPeople)) });
const onTruth = fc.tuple(truth, fc.boolean()).map(([dimension, value]) => ({ ...dimension, op: "eq", value }));
const filter = combined(weighted([18, onEvents], [6, onPeople], [1, onTruth]));

export const filters = weighted([4, listOf(filter, 1, 1)], [1, listOf(filter, 0, 2)]);

/** For a list of people with no `of`. */
export const peopleFilters = listOf(combined(weighted([3, onPeople], [1, onPersonProperty]), 30), 0, 2);

export const property = weighted(
  [6, oneOf("os", "sku")],
  [7, oneOf(...Object.keys(EVENT_VALUES), "absent", COMPUTED)],
  [4, fields({ property: traitName, scope: oneOf("person") })],
  [2, fields({ property: traitName, scope: oneOf("person"), at: oneOf("event") })],
  [2, fields({ property: oneOf("event", "source", "hour", "weekday"), scope: oneOf("builtin") })],
  [
    2,
    oneOf(
      ...["usd", "sku", COMPUTED].map((property) => ({ property })),
      { property: "seats", scope: "person" },
      { property: "hour", scope: "builtin" },
    ).map((one) => ({ ...one, bins: BINS })),
  ],
  [2, truth],
);

/** Only a trend's breakdown takes these. */
export const elements = fields({
  property: oneOf("tags", "tags", "os", "sku", "absent"),
  scope: sometimes(15, oneOf("person")),
  bins: sometimes(25, oneOf(BINS)),
  each: oneOf(true),
});

export const numericProperty = weighted(
  [9, oneOf("usd")],
  [3, fields({ property: oneOf("seats"), scope: oneOf("person"), at: sometimes(35, oneOf("event")) })],
  [1, oneOf(COMPUTED, { property: "hour", scope: "builtin" })],
  [3, property],
);

/** A selector as an object, with `extra` fields, and mostly for the event `likely`. */
export function selectorWith(extra, likely = eventName) {
  const event = weighted([7, likely], [2, listOf(fc.oneof(likely, eventName), 1, 3)], [1, fc.constant(undefined)]);
  return fields({ event, filters: sometimes(30, filters), first: sometimes(8, oneOf(true)), ...extra });
}

export const selector = (likely = eventName) => fc.oneof(likely, selectorWith({}, likely));
