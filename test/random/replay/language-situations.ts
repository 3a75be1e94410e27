import { isDeepStrictEqual } from "node:util";
import { COMPUTED, NAMED_EVENT } from "../generators/vocabulary.ts";
import { byEach, field, filter, inKind, isBusy, mattersIn, value } from "./matters.ts";

/** `without` makes other definitions from the project's. */
const definition = (without) => (question, answer, model) => {
  const definitions = { ...model.definitions, ...without(model.definitions) };
  return (
    isBusy(answer) &&
    !isDeepStrictEqual(definitions, model.definitions) &&
    !isDeepStrictEqual(model.query(question, { definitions }), answer)
  );
};

const entriesWithout = (kind, name) =>
  definition((all) => ({
    [kind]: JSON.parse(JSON.stringify(all[kind], (key, part) => (key === name ? undefined : part))),
  }));

const leavesOut = definition(() => ({ leaveOut: [] }));
const KINDS = ["trend", "funnel", "retention", "campaign", "experiment", "people"];

export const LANGUAGE_SITUATIONS = {
  ...byEach(
    ["notContains", "startsWith", "endsWith", "matches", "before", "since"],
    (op) => `a filter by ${op}`,
    (op) => filter((part) => part.op === op),
  ),
  ...byEach(
    ["any", "not", "among", "segment", "ids"],
    (form) => `a filter with ${form}`,
    (form) => filter((part) => part[form]),
  ),
  ...byEach(
    ["ever", "last", "from", "after", "atMost"],
    (name) => `a did with ${name}`,
    (name) => filter((part) => part.did && name in part),
  ),
  ...byEach(
    ["days", "sum"],
    (measure) => `a did of the ${measure}`,
    (measure) => filter((part) => part.did && part.measure === measure),
  ),
  ...byEach(
    KINDS,
    (kind) => `a did in a ${kind}`,
    (kind) =>
      inKind(
        kind,
        filter((part) => part.did),
      ),
  ),
  ...byEach(
    KINDS,
    (kind) => `events left out of a ${kind}`,
    (kind) => inKind(kind, leavesOut),
  ),
  ...byEach(
    ["event", "source", "hour", "weekday"],
    (name) => `the builtin ${name}`,
    (name) => mattersIn((part) => part.scope === "builtin" && part.property === name && { ...part, scope: "event" }),
  ),
  ...byEach(
    ["min", "max", "median"],
    (measure) => `the ${measure}`,
    (measure) => value("measure", measure, "mean"),
  ),
  ...byEach(
    ["quarter", "year"],
    (interval) => `a ${interval}`,
    (interval) => value("interval", interval, "month"),
  ),
  ...byEach(
    ["first", "at", "bins", "each", "cumulative", "weekStart", "everyone"],
    (name) => `the field ${name}`,
    (name) => field(name),
  ),
  "a percentile": mattersIn((part) => part.p > 0 && part.p < 100 && { ...part, p: 50 }),
  "a metric that rolls by itself": field("rolling", (part) => !part.kind),
  "the last days": field("last", (part) => part.kind),
  "a group by a filter": (question, answer) => question.breakdown?.[0].if && answer.groups.length > 1,
  "an other group of elements": (question, answer) => question.breakdown?.[0].each && answer.groups.at(-1)?.other,
  "a named formula": (question, answer) => question.formulas?.some(({ name }, i) => name && answer.formulas[i].total),
  "active events": value("event", "$active", undefined),
  "people with no question": (question, answer) => !question.of && question.filters?.length && answer.people?.length,
  "an event's alias": entriesWithout("events", "aliases"),
  "an event marked passive or not": entriesWithout("events", "passive"),
  "a named event": entriesWithout("events", NAMED_EVENT),
  "a property's alias": entriesWithout("properties", "aliases"),
  "a computed property": entriesWithout("properties", COMPUTED),
};
