import fc from "fast-check";
import { expect } from "vitest";
import { addDays } from "../model/calendar.ts";
import { compareKeys } from "../model/groups.ts";
import { fields, listOf, sometimes, weighted } from "./generators/choices.ts";
import { history } from "./generators/histories.ts";
import { funnel, inquiryOf } from "./generators/questions.ts";
import { dateIn } from "./generators/seasons.ts";
import { numericProperty, property, selectorWith } from "./generators/selectors.ts";
import { agreesWithModel } from "./replay/agrees-with-model.ts";
import { inLake } from "./replay/in-sql.ts";
import { Replay } from "./replay/replay.ts";

const oneOf = fc.constantFrom;

const metric = fc.oneof(
  selectorWith({ measure: oneOf("count", "people", "perPerson") }),
  selectorWith({ measure: oneOf("count", "people", "perPerson"), event: oneOf("view", "$active", "$session") }),
  selectorWith({ measure: oneOf("sum", "mean"), property: numericProperty }),
);
const explained = weighted([3, fields({ kind: oneOf("trend"), metrics: listOf(metric, 1, 1) })], [2, funnel]);
const unit = oneOf("group_id", { property: "id", scope: "session" });

function changeInquiry(season) {
  const own = fields({
    days: oneOf(1, 2, 3, 4),
    daysBefore: oneOf(undefined, undefined, undefined, 1, 9),
    start: oneOf(-1, 0, 0, 1),
    properties: listOf(property, 1, 3),
    unit: sometimes(25, unit),
  });
  return fc.tuple(inquiryOf(season, explained), own).map(([{ question, definitions }, { days, start, ...rest }]) => {
    const [from, { last, ...of }] = [dateIn(season, start), question];
    const against = { from: addDays(from, -(rest.daysBefore ?? days)), to: addDays(from, -1) };
    const asked = { kind: "change", against, properties: rest.properties, ...(rest.unit && { unit: rest.unit }) };
    return { definitions, question: { ...asked, of: { ...of, from, to: addDays(from, days - 1) } } };
  });
}

/** Scores come from differences of large sums, so they agree to fewer digits than counts do. */
function near(value) {
  if (typeof value === "number") return expect.closeTo(value, 5 - Math.max(0, Math.log10(Math.abs(value))));
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(near);
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, near(inner)]));
}

class OfChanges extends Replay {
  census = [];

  async inquire({ definitions, question }) {
    if (definitions) await this.onBoth("define", definitions);
    const asked = `${JSON.stringify(question)} with ${JSON.stringify(this.model.definitions)}`;
    const { before, after, breakdowns } = await this.library.query(question);
    const inKeyOrder = breakdowns.map(({ values }) => values.toSorted((a, b) => compareKeys([a.value], [b.value])));
    // A property that is named twice is tried once.
    const expected = this.model.query({ ...question, properties: breakdowns.map(({ dimension }) => dimension) });
    expect({ before, after, breakdowns: inKeyOrder }, asked).toEqual(near(expected));
    if (inKeyOrder.flat().some(({ score }) => score > 0))
      this.met.add(question.of.kind === "funnel" ? "a funnel with a score" : "a trend with a score");
  }
}

const mustMeet = ["a funnel with a score", "a trend with a score"];
const histories = (questions) =>
  history({ weights: { ingest: 4, merge: 1 }, actions: [2, 2], visits: [60, 80], questions, inquiry: changeInquiry });

agreesWithModel("a change gets the model's numbers", { runs: 1, mustMeet, by: OfChanges }, histories([20, 20]));

agreesWithModel("it does so in SQL too", { runs: 1, mustMeet, by: OfChanges }, histories([8, 8]).map(inLake({})));
