import { looksInsideLists, readsNumbers } from "../../../query/expr/checks.ts";
import { leavesOf } from "../../../query/expr/conditions.ts";
import {
  type Among,
  byType,
  type Condition,
  type Did,
  type Elements,
  type Expression,
  type Ids,
  type Leaf,
  type Selector,
  type SessionAttribute,
  type SessionValue,
} from "../../../query/expr/plan.ts";
import { codesOf, type Field, keyParts, type Reading, SOURCE_FIELD, testedField } from "./job.ts";

/** All that a reading needs from the indexes and from other passes. */
export class Reads {
  readonly names = new Set<string>();
  hasAllNames = false;
  /** Whether it tests or groups by the events' names. */
  needsNames = false;
  readonly fields: Field[] = [];
  /** The event properties with a test that reads plain numbers, unless they have ever held a list. */
  readonly compared = new Set<string>();
  readonly personProperties = new Set<string>();
  /** Those of them that are read as they were at an event. */
  readonly histories = new Set<string>();
  readonly memberships = new Set<Among | Ids>();
  readonly #sessionValues = new Set<SessionValue>();
  readonly #reading: Reading;

  constructor(reading: Reading) {
    this.#reading = reading;
    if (reading.who) this.#condition(reading.who);
    for (const selection of reading.selections) {
      for (const selector of selection.selectors) this.#selector(selector);
      for (const part of [...keyParts(reading, selection), ...(selection.compared ?? [])]) this.#value(part, "codes");
      if (selection.amount) this.#value(selection.amount, "numbers");
    }
  }

  #selector({ events, filter, sessions }: Selector): void {
    if (sessions) {
      this.#selector(sessions.of.active);
      this.#condition(sessions.filter);
    }
    this.hasAllNames ||= events === null;
    for (const name of events ?? []) this.names.add(name);
    this.#condition(filter);
  }

  #condition(condition: Condition): void {
    for (const leaf of leavesOf(condition)) {
      byType<Leaf, unknown>(leaf, {
        test: (test) => {
          if (test.of.type !== "event") return this.#value(test.of, "codes");
          if (readsNumbers(test) && looksInsideLists(test)) this.compared.add(test.of.property);
          this.fields.push(testedField(this.#reading, test.of.property, test));
        },
        named: () => (this.needsNames = true),
        first: ({ selector }) => this.#selector(selector),
        did: (did) => this.#did(did),
        among: (among) => this.memberships.add(among),
        ids: (ids) => this.memberships.add(ids),
        somebody: () => {},
      });
    }
  }

  #did({ selector, measure, period }: Did): void {
    this.#selector(selector);
    if (measure.type === "sum") this.#value(measure.amount, "numbers");
    if ("after" in period) this.#selector(period.after);
  }

  #session({ sessions, value }: SessionAttribute): void {
    if (this.#sessionValues.has(value)) return;
    this.#sessionValues.add(value);
    this.#selector(sessions.active);
    if (value.type === "count") this.#condition(value.of);
    else if ("of" in value) this.#value(value.of, "codes");
  }

  #value(part: Expression | Elements, holds: Field["holds"]): void {
    byType<Expression | Elements, unknown>(part, {
      event: ({ property }) => this.fields.push({ ...codesOf({ property }), holds }),
      person: ({ property }) => this.personProperties.add(property),
      personThen: ({ property }) => [this.personProperties, this.histories].map((names) => names.add(property)),
      session: (attribute) => this.#session(attribute),
      bySort: ({ stored, session }) => [stored, session].map((one) => this.#value(one, holds)),
      source: () => this.fields.push(SOURCE_FIELD),
      hour: () => {},
      weekday: () => {},
      name: () => (this.needsNames = true),
      // Only its code says whether a part is set.
      firstSet: ({ parts }) => parts.map((one) => [this.#value(one, "codes"), this.#value(one, holds)]),
      cases: ({ cases }) => cases.map(({ condition }) => this.#condition(condition)),
      bins: ({ of }) => this.#value(of, "numbers"),
      elements: ({ of }) => this.#value(of, "codes"),
    });
  }
}
