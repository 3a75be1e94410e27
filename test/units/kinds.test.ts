import { expect, test } from "vitest";
import * as z from "zod";
import { questionSchema } from "../../src/query/ask.ts";
import { dimensionSchema, filterSchema } from "../../src/query/expr/schema.ts";
import { FOCUS_FIELDS } from "../../src/query/kinds/people/schema.ts";
import { KINDS } from "../../src/query/kinds/registry.ts";
import { nodesIn, rewrite } from "../../src/query/rewrite.ts";
import { selectorAt } from "../../src/query/warning.ts";

// Every event is named e…, and every property p…, so the JSON says what a walk must find.
const filters = [{ property: "p1", op: "set" }];
const selector = (event, more) => ({ event, filters: [{ property: `p${event}`, op: "eq", value: 1 }], ...more });
const common = { filters, breakdown: ["p2", { property: "p3", scope: "person" }] };
const metric = selector("e4", { measure: "sum", property: "p4", cuped: { property: "p5" } });
const funnel = {
  ...{ kind: "funnel", steps: ["e1", selector("e2")], exclude: [selector("e3", { afterStep: 1 })] },
  ...{ holdConstant: ["p4"], ...common },
};
const arms = { exposure: selector("e1"), variant: "p6", weights: { a: 1 }, ...common };
const QUESTIONS = [
  { kind: "trend", metrics: ["e1", selector("e2", { measure: "sum", property: "p4" })], ...common },
  funnel,
  { kind: "retention", start: "e1", return: selector("e2"), value: { measure: "sum", property: "p4" }, ...common },
  {
    ...{ kind: "campaign", by: ["p2"], impression: "e1", open: "e2", click: selector("e3"), conversion: "e4" },
    ...{ revenue: "p3", cost: selector("e5", { property: "p4" }), filters },
  },
  { kind: "paths", start: "e1", events: selector("e2"), until: "e3", label: "p2", filters },
  { kind: "lifecycle", activity: selector("e1"), value: { measure: "sum", property: "p2" }, filters },
  { kind: "frequency", activity: selector("e1"), filters },
  { kind: "drivers", start: "e1", goal: selector("e2"), properties: ["p2"], filters },
  { kind: "change", of: { ...funnel, breakdown: [] }, properties: ["p2"], filters },
  { kind: "experiment", metrics: [metric, { measure: "funnel", steps: ["e2", selector("e3")] }], ...arms },
  { kind: "bandit", metrics: [metric], ...arms },
  { kind: "power", exposure: selector("e1"), metric, lift: 0.1, filters },
  { kind: "people", of: funnel, filters: [{ property: "p7", op: "notSet" }] },
];

test.for(QUESTIONS)("a walk meets every event and property of a $kind, and changes nothing else", (question) => {
  const query = questionSchema.parse(question);
  const json = JSON.stringify(query);
  const named = (pattern) => [...json.matchAll(pattern)].map(([, name]) => name).sort();

  const { selector, dimension, filter } = nodesIn(questionSchema, query);
  expect(selector.flatMap(({ event = [] }) => event).sort()).toEqual(named(/"(e\d)"/g));
  expect(dimension.map(({ property }) => property).sort()).toEqual(named(/"(pe?\d)"/g));
  expect(filter.map(({ op }) => op).sort()).toEqual(named(/"op":"(\w+)"/g));

  const rewritten = rewrite(questionSchema, query, {
    dimension: (one) => ({ ...one, property: `new ${one.property}` }),
    selector: (one) => (one.event ? { ...one, event: `new ${one.event}` } : one),
  });
  expect(JSON.stringify(rewritten)).toBe(json.replace(/"(e\d|pe?\d)"/g, '"new $1"'));
  expect(JSON.stringify(query)).toBe(json);
});

test("a walk follows a schema that refers to itself, and refuses one that it cannot follow", () => {
  const among = { of: { kind: "trend", metrics: [selector("e2")] } };
  const tree = { any: [filters[0], { not: { did: selector("e1") } }, { among }] };
  const found = nodesIn(filterSchema, filterSchema.parse(tree));
  expect(found.dimension.map(({ property }) => property)).toEqual(["p1", "pe1", "pe2"]);
  expect(found.selector.map(({ event }) => event)).toEqual(["e1", "e2"]);

  const pair = z.tuple([dimensionSchema]);
  expect(() => nodesIn(pair, pair.parse(["p1"]))).toThrow("cannot be walked");
});

test.for(Object.keys(KINDS))("a %s lists its selectors by their paths, and keeps its people's fields", (name) => {
  const { selectors, people } = KINDS[name];
  const query = questionSchema.parse(QUESTIONS.find(({ kind }) => kind === name));
  const uses = selectors(query);
  for (const { path, selector } of uses) expect(selectorAt(query, path)).toBe(selector);
  // A funnel metric has no event of its own.
  const named = nodesIn(questionSchema, query).selector.flatMap(({ event = [] }) => event);
  expect(uses.map(({ selector }) => selector.event).sort()).toEqual(named.sort());

  for (const [field, schema] of Object.entries(people?.fields ?? {})) expect(FOCUS_FIELDS[field], field).toBe(schema);
});
