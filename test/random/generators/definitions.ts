// Each definition is made only of those above it, so there is no circle.
import fc from "fast-check";
import { fields, listOf, sometimes, weighted } from "./choices.ts";
import { aboutPeople, combined, comparison, filterOn, onPersonProperty } from "./filters.ts";
import { COMPUTED, JOURNEY, MERGED_EVENT, NAMED_EVENT, SEGMENTS, SIDE_EVENTS, USER_IDS } from "./vocabulary.ts";

const oneOf = fc.constantFrom;
const IN_DEFINITION = { needsPeriod: true };
const TIERS = ["gold", "Web", 2, "2.5", true];

const storedName = weighted([4, oneOf(...JOURNEY)], [1, oneOf(...SIDE_EVENTS, "$active")]);
const onStored = combined(weighted([8, comparison], [1, aboutPeople(storedName, comparison, IN_DEFINITION)]));

const computed = fields({
  cases: listOf(fields({ if: onStored, then: oneOf(...TIERS) }), 1, 3),
  else: sometimes(50, oneOf(...TIERS)),
});
export const onComputed = filterOn({ property: COMPUTED }, TIERS);
const onAnyProperty = weighted([4, comparison], [1, onComputed]);

const namedEvent = fields({
  selector: fields({
    event: weighted([4, storedName], [3, listOf(storedName, 2, 2)], [1, oneOf(undefined)]),
    filters: sometimes(70, fc.tuple(fc.oneof(onStored, onAnyProperty))),
    first: sometimes(20, oneOf(true)),
  }),
});

const onPeople = weighted(
  [3, aboutPeople(weighted([5, storedName], [1, oneOf(NAMED_EVENT)]), onAnyProperty, IN_DEFINITION)],
  [1, onPersonProperty],
);
const someIds = fields({ ids: fc.subarray(USER_IDS, { minLength: 2, maxLength: 4 }) });
const segmentOf = (filter) =>
  fields({ filters: weighted([8, listOf(combined(filter), 1, 1)], [1, listOf(filter, 0, 2)]) });
const segments = fields({
  [SEGMENTS[0]]: segmentOf(onPeople),
  [SEGMENTS[1]]: segmentOf(weighted([1, onPeople], [2, someIds], [1, oneOf({ segment: SEGMENTS[0] })])),
});

// Most leave out little, so that answers are not empty.
const leftOut = weighted(
  [
    3,
    oneOf(
      { property: "os", op: "eq", value: "web" },
      { property: "tags", op: "eq", value: "blue" },
      { property: "event", scope: "builtin", op: "eq", value: "help" },
    ),
  ],
  [
    2,
    oneOf(
      { property: "plan", scope: "person", op: "eq", value: "team" },
      { property: "plan", scope: "person", at: "event", op: "eq", value: "solo" },
      { property: "hour", scope: "builtin", op: "gte", value: 20 },
    ),
  ],
  [
    2,
    oneOf(
      { did: "help", atLeast: 3, ever: true },
      { did: "ship", last: "3d" },
      { all: [{ segment: SEGMENTS[0] }, { property: "sku", op: "eq", value: 2 }] },
    ),
  ],
  [1, someIds],
  [1, oneOf({ segment: SEGMENTS[1] })],
);

const merges = oneOf(
  {},
  { view: { aliases: ["page", "screen"] }, help: { passive: true } },
  { [MERGED_EVENT]: { aliases: ["pay", "help"] }, email_sent: { passive: false } },
  {
    cart: { aliases: ["email_sent"], hidden: true },
    [MERGED_EVENT]: { aliases: ["ship", `it's "View"`], passive: true },
  },
);

const propertyAliases = oneOf(
  {},
  { os: { aliases: ["OS"] }, seats: { type: "number" } },
  { usd: { aliases: ["cart.size"] }, plan: { aliases: ["seats"] } },
  { absent: { aliases: ["tags", "OS"] } },
);

const withEntry = (entries, name, entry) =>
  fc.tuple(entries, fields({ [name]: sometimes(90, entry) })).map(([some, one]) => ({ ...some, ...one }));

export const definitions = fields({
  events: withEntry(merges, NAMED_EVENT, namedEvent),
  properties: withEntry(propertyAliases, COMPUTED, computed),
  segments,
  leaveOut: sometimes(35, listOf(leftOut, 1, 2)),
});
