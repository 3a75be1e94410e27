import fc from "fast-check";
import { change, identify, setOnce, track } from "../../support/calls.ts";
import { listOf } from "./choices.ts";
import { action, history } from "./histories.ts";
import { iso } from "./seasons.ts";
import { TRAIT_VALUES } from "./vocabulary.ts";

const AS_IT_WAS = fc.constant({
  question: {
    kind: "trend",
    metrics: [{}, { measure: "people" }],
    breakdown: [{ property: "plan", scope: "person", at: "event" }],
    limit: 100,
    everyone: true,
  },
});

/** A few ids write one property at a few times, so that the writes often tie and undo each other. */
function historiesOf(writeOf, times, actions) {
  const actionsIn = (season) => {
    const who = fc.constantFrom("ann", "bob", "kim", "7", "@phone", "@kiosk", "@laptop");
    const when = fc.nat(times).map((ms) => iso(Date.parse(season.date) + ms));
    const write = fc
      .tuple(who, when, writeOf)
      .map(([who, when, callOf]) => [track(who, "view", when), callOf(who, when)]);
    return { write: action("write", { calls: listOf(write, 4, times).map((calls) => calls.flat()) }) };
  };
  const weights = { write: 6, ingest: 2, merge: 2, unlink: 2, reopen: 1 };
  return history({ weights, actions, visits: [3, 8], questions: [1, 1], inquiry: () => AS_IT_WAS, actionsIn });
}

function plainWrites(values) {
  return fc.tuple(fc.constantFrom(...values), fc.nat(9)).map(
    ([plan, draw]) =>
      (who, when) =>
        draw < 6 ? setOnce(who, when, { plan }) : identify(who, when, { plan: draw < 9 ? null : plan }),
  );
}

export const SET_ONCE_HISTORIES = historiesOf(plainWrites(TRAIT_VALUES.plan), 12, [8, 12]);

const ELEMENTS = ["solo", "😀", 'a "b",\n[c]\\\u001f', "null", 2.5, "40", 40, true];
const changing = (kind, values) => values.map((plan) => (who, when) => change(who, when, { [kind]: { plan } }));

const operations = fc.oneof(
  { weight: 6, arbitrary: plainWrites([...ELEMENTS, 7, 0.1, ["solo", 40, "solo"], []]) },
  { weight: 8, arbitrary: changing("add", fc.constantFrom(1, -1, 0.1, 0.2, 10, 123456.789)) },
  ...["append", "prepend", "preInsert", "postInsert", "remove", "remove"].map((kind) => ({
    weight: 1,
    arbitrary: changing(kind, listOf(fc.constantFrom(...ELEMENTS), 1, 3)),
  })),
  { weight: 1, arbitrary: changing("clearAll", fc.constant("-")) },
);

export const OPERATION_HISTORIES = historiesOf(operations, 20, [6, 10]);
