// Units and records in every kind of question.
import fc from "fast-check";
import { record } from "../../support/calls.ts";
import { recordTraits } from "./calls.ts";
import { fields, listOf, pick, sometimes, weighted } from "./choices.ts";
import { aboutPeople, BINS, combined, comparison, filterOn } from "./filters.ts";
import { action, history } from "./histories.ts";
import { journeyInquiry } from "./journey-questions.ts";
import { inquiry, inquiryOf } from "./questions.ts";
import { iso, time, withDates } from "./seasons.ts";
import {
  COMPANIES,
  COMPANY_SEGMENTS,
  COMPANY_VALUES,
  COMPUTED,
  JOURNEY,
  RECORD_VALUES,
  SEGMENTS,
} from "./vocabulary.ts";

const oneOf = fc.constantFrom;

const COMPANY = { property: "group_id" };
const EMPLOYER = { property: "group_id", scope: "person" };
const PARENT = { property: "parent", of: COMPANY };

const anyUnit = weighted(
  [12, oneOf(COMPANY)],
  [5, oneOf(EMPLOYER)],
  [3, oneOf({ property: "company" }, { property: "tags" }, { property: "sku" }, { property: "os", scope: "person" })],
  [
    4,
    oneOf(
      ...[
        PARENT,
        { ...EMPLOYER, at: "event" },
        { property: "usd", bins: BINS },
        { property: "weekday", scope: "builtin" },
      ],
      ...["id", "exit.group_id"].map((property) => ({ property, scope: "session" })),
      { if: { property: "os", op: "eq", value: "ios" } },
    ),
  ],
);

const hasRecords = (unit) => !unit.if && !unit.bins && unit.scope !== "builtin";
const recordName = oneOf("plan", "plan", "seats", "parent", "absent");

const recordValue = (of) =>
  weighted(
    [10, fields({ property: recordName, of: oneOf(of) })],
    [1, oneOf({ property: "seats", of, bins: BINS })],
    [1, oneOf({ property: "plan", of: { property: "parent", of } })],
  );

const onRecord = (of) =>
  weighted(
    ...Object.entries(RECORD_VALUES).map(([property, values]) => [6, filterOn({ property, of }, values)]),
    [2, filterOn({ property: "seats", of, bins: BINS }, ["0..2.5", ">=10"])],
    [1, filterOn({ property: "plan", of: { property: "parent", of } }, RECORD_VALUES.plan)],
  );

const someKeys = fields({ ids: listOf(oneOf(...COMPANIES, 7, "red", 1), 2, 5) });

/** What a segment of the unit may hold, and so a list of its keys. */
function aboutKeys(unit, more = []) {
  const own = [
    ...(unit.if ? [] : [filterOn(unit, COMPANY_VALUES)]),
    ...(hasRecords(unit) ? [onRecord(unit), onRecord(unit)] : []),
  ];
  const did = aboutPeople(oneOf(...JOURNEY), fc.oneof(comparison, ...own), { needsPeriod: true });
  return combined(fc.oneof(did, someKeys, ...own, ...more), 25);
}

const companySegment = fields({ segment: oneOf(...COMPANY_SEGMENTS) });

/** What turns a question into one by this unit, or if there is none, into one about people's companies. */
function changesFor(unit) {
  const owners = [COMPANY, EMPLOYER, ...(unit && hasRecords(unit) ? [unit, unit, unit] : [])];
  const amongCompanies = oneOf(COMPANY, EMPLOYER).map((own) => ({
    among: { of: { kind: "funnel", steps: ["view", "cart", "pay"], unit: own, window: "1h" }, step: 3 },
  }));
  const filter = weighted(
    [4, fc.oneof(...owners.map(onRecord))],
    [3, companySegment],
    [1, amongCompanies],
    ...(unit
      ? [
          [4, aboutKeys(unit)],
          [1, fields({ segment: oneOf(...SEGMENTS) })],
        ]
      : []),
  );
  const ownSegments = COMPANY_SEGMENTS.filter((_, i) => unit === [COMPANY, EMPLOYER][i]).map((segment) =>
    oneOf({ segment }),
  );
  const ofPeople = fc.oneof(onRecord(EMPLOYER), oneOf({ segment: COMPANY_SEGMENTS[1] }));
  return fields({
    unit: oneOf(unit),
    filter: sometimes(unit ? 45 : 80, combined(filter, 25)),
    isCommon: fc.boolean(),
    listFilters: listOf(unit ? aboutKeys(unit, ownSegments) : ofPeople, 0, 1),
    dimension: sometimes(
      55,
      weighted([5, fc.oneof(...owners.map(recordValue))], [1, oneOf(unit ?? COMPANY)], [1, fields({ if: filter })]),
    ),
    amount: sometimes(25, fields({ property: oneOf("seats"), of: oneOf(...owners) })),
  });
}

const changes = weighted([7, anyUnit], [1, oneOf(undefined)]).chain(changesFor);

const SELECTOR_LISTS = ["metrics", "steps"];
const SELECTORS = ["start", "end", "activity", "click", "conversion", "exposure"];

function withFilter(question, filter, isCommon) {
  const narrowed = (one) => {
    const { filters = [], ...rest } = typeof one === "string" ? { event: one } : one;
    return { ...rest, filters: [...filters, filter] };
  };
  const list = SELECTOR_LISTS.find((name) => Array.isArray(question[name]));
  const single = SELECTORS.find((name) => question[name]);
  if (isCommon || !(list || single)) return narrowed(question);
  return list
    ? { ...question, [list]: question[list].with(-1, narrowed(question[list].at(-1))) }
    : { ...question, [single]: narrowed(question[single]) };
}

function withUnits(given, { unit, filter, isCommon, listFilters, dimension, amount }) {
  if (given.kind === "people") return { ...given, ...(unit && { unit }), filters: listFilters };
  const question = filter ? withFilter(given, filter, isCommon) : given;
  const measured = (one) => (amount && one.property ? { ...one, property: amount } : one);
  const each = question.breakdown?.[0].each && dimension?.property && { each: true };
  const changed = {
    unit,
    breakdown: dimension && question.breakdown?.with(0, { ...dimension, ...each }),
    by: dimension && !question.within && question.by?.with(0, dimension),
    holdConstant: dimension && question.holdConstant?.with(0, dimension),
    properties: dimension && question.properties?.with(0, dimension),
    label: question.label && dimension,
    metrics: question.metrics?.map(measured),
    value: question.value && measured(question.value),
    revenue: question.revenue && amount,
  };
  return { ...question, ...Object.fromEntries(Object.entries(changed).filter(([, value]) => value)) };
}

export const aboutUnits = (inquiries) =>
  fc.tuple(inquiries, changes).map(([one, how]) => ({ ...one, question: withUnits(one.question, how) }));

export function unitInquiry(season) {
  const list = inquiryOf(season, fields({ kind: oneOf("people"), limit: sometimes(30, oneOf(0, 3)) }));
  return aboutUnits(weighted([6, inquiry(season)], [4, journeyInquiry(season)], [1, list]));
}

const [CUSTOMERS, EMPLOYERS] = COMPANY_SEGMENTS;

const unitDefinitions = fields({
  aliases: oneOf(undefined, ["company"], ["company"], ["company", "parent"]),
  segments: fields({
    [CUSTOMERS]: fields({ unit: oneOf("group_id", "group_id", "company"), filters: listOf(aboutKeys(COMPANY), 1, 1) }),
    [EMPLOYERS]: fields({ unit: oneOf(EMPLOYER), filters: listOf(aboutKeys(EMPLOYER), 1, 1) }),
  }),
  leftOut: sometimes(
    30,
    weighted(
      [1, companySegment],
      [1, oneOf(COMPANY, EMPLOYER).map((of) => ({ property: "plan", of, op: "eq", value: "team" }))],
    ),
  ),
  computedIf: sometimes(30, fc.oneof(onRecord(COMPANY), filterOn(COMPANY, COMPANY_VALUES))),
});

function withUnitDefinitions(
  { properties, segments, leaveOut = [], ...rest },
  { aliases, leftOut, computedIf, ...own },
) {
  const customers = { ...own.segments[CUSTOMERS], ...(!aliases && { unit: "group_id" }) };
  return {
    ...rest,
    properties: {
      ...properties,
      ...(aliases && { group_id: { aliases } }),
      ...(computedIf && { [COMPUTED]: { cases: [{ if: computedIf, then: 2 }], else: "gold" } }),
    },
    segments: { ...segments, ...own.segments, [CUSTOMERS]: customers },
    leaveOut: leftOut ? [leftOut] : leaveOut,
  };
}

function recordWrites(season) {
  const changes = weighted(
    [6, fields({ set: recordTraits })],
    [2, fields({ setOnce: recordTraits })],
    [1, oneOf({ clearAll: { all: "-" } })],
  );
  const owner = weighted(
    [4, fc.tuple(oneOf("company", "parent"), oneOf(...COMPANIES))],
    [1, oneOf(["sku", "1"], ["tags", "red"], ["os", "ios"])],
  );
  const write = fc.tuple(owner, time(season), changes).map(([[unit, key], at, own]) => record(unit, key, iso(at), own));
  return { write: action("write", { calls: listOf(write, 8, 20) }) };
}

/** A history whose definitions have segments of companies, and whose questions are by default about units. */
export function historyWithUnits(options) {
  return fc
    .tuple(history({ inquiry: unitInquiry, actionsIn: recordWrites, ...options }), listOf(unitDefinitions, 8, 8))
    .map(([drawn, additions]) => {
      let count = 0;
      const added = (own) => withUnitDefinitions(own, withDates(drawn, pick(additions, count++)));
      return JSON.parse(JSON.stringify(drawn), (field, value) => (field === "definitions" ? added(value) : value));
    });
}
