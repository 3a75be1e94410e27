import sql, { empty, join, raw, type Sql } from "sql-template-tag";
import { DAY_MS, HOUR_MS } from "../../model/duration.ts";
import { KINDS, LIST_ELEMENT, storeValue } from "../../model/values.ts";
import { passesWithNoEvents } from "../../query/expr/conditions.ts";
import {
  type Among,
  binLabels,
  byType,
  type Condition,
  type Elements,
  type Expression,
  type Ids,
  type Leaf,
  type Selector,
  type SessionAttribute,
  type Sessions,
} from "../../query/expr/plan.ts";
import { VALUE_PARTS, type ValueSql, valueColumns } from "../../store/catalog/event-rows.ts";
import { elementText, keyText } from "../readers/list-elements.ts";
import { didVerdicts, firstTimes, type NewScan } from "./did.ts";
import { allOf, anyOf, clockSteps, double, firstCase, NO_NUMBER, nth, onlyIf, whole } from "./expressions.ts";
import { checkSql, conditionSql, isNamed, numberIn } from "./filters.ts";
import { keySql } from "./groups.ts";
import { historyOf } from "./history.ts";
import { type PlainSessionValue, sessionMoments, sessionValueColumns } from "./sessions.ts";
import { currentPersonProperties, personOf, rootsJoin, type Tables } from "./tables.ts";

const ACTOR = sql`actor`;
const IS_SESSION = sql`name is null`;

type Value = ValueSql & { readonly isNeverList?: true };

/**
 * Gives SQL for one row of events, which has `actor`, `time`, `name` and `source`. `joined` then adds to those rows only
 * what that SQL has turned out to need. The row of a `$session` event has no name.
 */
export class Row {
  readonly #tables: Tables;
  readonly #valueSql: (property: string) => ValueSql;
  readonly #newScan: NewScan;
  readonly #traits: string[] = [];
  /** By the leaf or the property that each is for. */
  readonly #joins = new Map<Leaf | string, { readonly place: number; readonly clause: Sql }>();
  readonly #sessionValues: PlainSessionValue[] = [];
  #sessions: Sessions | undefined;
  #needsPerson = false;

  constructor(tables: Tables, valueSql: (property: string) => ValueSql, newScan: NewScan) {
    this.#tables = tables;
    this.#valueSql = valueSql;
    this.#newScan = newScan;
  }

  person(): Sql {
    this.#needsPerson = true;
    return personOf(ACTOR);
  }

  value(expression: Expression): Value {
    const { dialect } = this.#tables;
    const scalar = (text: Sql, number = numberIn(dialect, text)): Value => ({
      ...{ text, number, kind: whole(KINDS.text) },
      isNeverList: true,
    });
    const ofNumber = (number: Sql): Value => scalar(sql`cast(${number} as varchar)`, sql`cast(${number} as double)`);
    return byType<Expression, Value>(expression, {
      event: ({ property }) => this.#valueSql(property),
      person: ({ property }) => {
        this.#needsPerson = true;
        if (!this.#traits.includes(property)) this.#traits.push(property);
        return valueColumns(`trait${this.#traits.indexOf(property)}`);
      },
      personThen: ({ property }) => this.#history(property),
      session: (attribute) => this.#ofSession(attribute),
      bySort: ({ stored, session }) => {
        const [ofStored, ofSession] = [this.value(stored), this.value(session)];
        const [text, number, kind] = VALUE_PARTS.map((part) =>
          firstCase([[IS_SESSION, ofSession[part]]], ofStored[part]),
        );
        return { text, number, kind };
      },
      source: () => scalar(sql`source`),
      hour: ({ zone }) => ofNumber(sql`(${clockSteps(dialect, zone, HOUR_MS)} % 24)`),
      // The first day of 1970 was a Thursday.
      weekday: ({ zone }) => ofNumber(sql`((${clockSteps(dialect, zone, DAY_MS)} + 3) % 7 + 1)`),
      name({ shown }) {
        const renamed = [...shown].filter(([stored, name]) => stored !== name);
        const cases = renamed.map(([stored, name]) => [sql`name = ${stored}`, sql`${name}`] as const);
        return scalar(firstCase(cases, sql`name`));
      },
      firstSet: ({ parts }) => {
        const values = parts.map((part) => this.value(part));
        const [text, number, kind] = VALUE_PARTS.map((part) =>
          firstCase(values.map((value) => [sql`${value.text} is not null`, value[part]])),
        );
        return { text, number, kind };
      },
      cases: ({ cases }) => {
        const all = cases.map(({ condition, value }) => ({ passes: this.passes(condition), ...storeValue(value) }));
        return scalar(
          firstCase(all.map(({ passes, text }) => [passes, sql`${text}`])),
          firstCase(all.map(({ passes, number }) => [passes, number === null ? NO_NUMBER : double(number)])),
        );
      },
      bins: ({ of, edges }) => scalar(binOf(this.value(of).number, edges), NO_NUMBER),
    });
  }

  /** NULL without an expression. */
  number(expression: Expression | undefined): Sql {
    return expression ? this.value(expression).number : NO_NUMBER;
  }

  keyText(expression: Expression): Sql {
    const value = this.value(expression);
    return value.isNeverList ? value.text : keyText(value, this.#tables.dialect.unquoted);
  }

  /** With `elements` among the parts, it is a list of keys. */
  key(parts: readonly (Expression | Elements)[] = []): Sql {
    const { dialect } = this.#tables;
    const keyOf = (some: readonly Expression[]): Sql =>
      keySql(
        dialect,
        some.map((part) => this.keyText(part)),
      );
    if (parts.every((part) => part.type !== "elements")) return keyOf(parts);
    const lists = parts.map((part) =>
      part.type === "elements" ? this.#elementKeys(part) : sql`array[${keyOf([part])}]`,
    );
    return lists.reduce(
      (starts, ends) =>
        sql`flatten(${dialect.mapped(starts, "head", dialect.mapped(ends, "tail", sql`head || tail`))})`,
    );
  }

  /** Never NULL. */
  passes(condition: Condition): Sql {
    const isMember = (membership: Among | Ids): Sql => {
      const members = (): Sql => sql`(select distinct person, true as found from ${this.#tables.members(membership)})`;
      return sql`coalesce(${this.#found(membership, members)}, false)`;
    };
    return conditionSql(condition, (leaf) =>
      byType<Leaf, Sql>(leaf, {
        test: (test) => {
          if (test.op === "matches" && !test.isBuiltIn) this.#tables.notePattern();
          return checkSql(this.#tables.dialect, test, this.value(test.of));
        },
        named: ({ names }) => isNamed(names),
        first: ({ selector }) =>
          sql`coalesce(time = ${this.#found(leaf, () => firstTimes(selector, this.#newScan))}, false)`,
        did: (did) => {
          const verdict = this.#found(did, () => didVerdicts(did, this.#tables.dialect, this.#newScan));
          return sql`coalesce(${verdict}, ${passesWithNoEvents(did) ? sql`actor <> 0` : sql`false`})`;
        },
        among: isMember,
        ids: isMember,
        somebody: () => sql`(actor <> 0)`,
      }),
    );
  }

  /** Never NULL. */
  matches({ events, filter, sessions }: Selector): Sql {
    const isStored = allOf([sql`name is not null`, ...(events ? [isNamed(events)] : []), this.passes(filter)]);
    return sessions ? anyOf([isStored, allOf([IS_SESSION, this.passes(sessions.filter)])]) : isStored;
  }

  /** Call it last. */
  joined(rows: Sql): Sql {
    const others = Array.from(this.#joins.values(), ({ clause }) => clause);
    const roots = this.#needsPerson ? rootsJoin(this.#tables, ACTOR) : empty;
    return join([rows, roots, this.#traitsJoin(), this.#sessionsJoin(), ...others], " ");
  }

  #ofSession({ sessions, value }: SessionAttribute): Value {
    this.#sessions = sessions;
    this.#needsPerson = true;
    if (value.type === "derived") {
      const made = this.value(value.of);
      const [text, number] = [made.text, made.number].map((part) => onlyIf(sql`session_start is not null`, part));
      return { ...made, text, number };
    }
    if (!this.#sessionValues.includes(value)) this.#sessionValues.push(value);
    const { text, kind } = sessionValueColumns(this.#sessionValues.indexOf(value));
    if (value.type === "entry" || value.type === "exit")
      return { text, kind, number: numberIn(this.#tables.dialect, text) };
    return { text, kind, number: value.type === "id" ? NO_NUMBER : sql`cast(${text} as double)`, isNeverList: true };
  }

  #sessionsJoin(): Sql {
    if (!this.#sessions) return empty;
    const { events } = this.#sessions.active;
    return sql`
      left join ${sessionMoments(this.#sessions, this.#sessionValues, this.#tables, this.#newScan)} as session_moments
      on session_person = ${personOf(ACTOR)} and session_time = time and ${events ? anyOf([IS_SESSION, isNamed(events)]) : sql`true`}`;
  }

  #elementKeys({ of, edges }: Elements): Sql {
    const [{ dialect }, { text, number, kind }] = [this.#tables, this.value(of)];
    const keyOf = (text: Sql, number: Sql): Sql => keySql(dialect, [edges ? binOf(number, edges) : text]);
    const element = elementText(sql`piece`, dialect.unquoted);
    const pieces = sql`regexp_extract_all(${text}, ${LIST_ELEMENT})`;
    const isList = sql`${kind} = ${whole(KINDS.list)}`;
    return firstCase(
      [
        [sql`${isList} and ${text} = '[]'`, sql`array[${keyOf(sql`cast(null as varchar)`, NO_NUMBER)}]`],
        [isList, sql`array_distinct(${dialect.mapped(pieces, "piece", keyOf(element, numberIn(dialect, element)))})`],
      ],
      sql`array[${keyOf(text, number)}]`,
    );
  }

  /** The `found` of the row's person, from a relation that has one row for each `person`. */
  #found(leaf: Leaf, relation: () => Sql): Sql {
    const place = this.#join(leaf, (i) => {
      const renamed = sql`(select person as ${nth("member", i)}, found as ${nth("found", i)} from ${relation()})`;
      return sql`left join ${renamed} as ${nth("joined", i)} on ${nth("member", i)} = ${this.person()}`;
    });
    return nth("found", place);
  }

  #history(property: string): ValueSql {
    this.#tables.noteHistory(property);
    const place = this.#join(property, (i) => {
      const [holder, since, until] = ["member", "since", "until"].map((name) => nth(name, i));
      const parts = VALUE_PARTS.map((part) => sql`${raw(`write_${part}`)} as ${valueColumns(`then${i}`)[part]}`);
      const renamed = sql`(
        select holder as ${holder}, since as ${since}, until as ${until}, ${join(parts)} from ${historyOf(this.#tables, property)})`;
      return sql`left join ${renamed} as ${nth("joined", i)} on ${holder} = ${this.person()} and time >= ${since} and time < ${until}`;
    });
    return valueColumns(`then${place}`);
  }

  #join(owner: Leaf | string, clauseAt: (place: number) => Sql): number {
    const place = this.#joins.get(owner)?.place ?? this.#joins.size;
    if (!this.#joins.has(owner)) this.#joins.set(owner, { place, clause: clauseAt(place) });
    return place;
  }

  #traitsJoin(): Sql {
    if (this.#traits.length === 0) return empty;
    const columns = this.#traits.flatMap((trait, i) =>
      VALUE_PARTS.map(
        (part) =>
          sql`max(${onlyIf(sql`trait = ${trait}`, raw(`write_${part}`))}) as ${valueColumns(`trait${i}`)[part]}`,
      ),
    );
    const current = currentPersonProperties(this.#tables, this.#traits);
    return sql`
      left join (select holder, ${join(columns)} from ${current} group by holder) as profiles on holder = ${personOf(ACTOR)}`;
  }
}

function binOf(number: Sql, edges: readonly number[]): Sql {
  const bounds = [...edges, Number.POSITIVE_INFINITY];
  return firstCase(binLabels(edges).map((label, bin) => [sql`${number} < ${double(bounds[bin])}`, sql`${label}`]));
}
