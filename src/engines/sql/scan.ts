import sql, { join, type Sql } from "sql-template-tag";
import type { Range } from "../../model/calendar.ts";
import type { Condition, Selector, Sessions } from "../../query/expr/plan.ts";
import { allOf, anyOf, during } from "./expressions.ts";
import { isNamed } from "./filters.ts";
import { Row } from "./row.ts";
import { sessionMoments } from "./sessions.ts";
import type { EventSource, Tables } from "./tables.ts";

/** One pass over the events of a range. */
export class Scan extends Row {
  readonly #tables: Tables;
  readonly #range: Range;
  readonly #events: EventSource;

  constructor(tables: Tables, range: Range) {
    const events = tables.events(range);
    super(tables, events.valueSql, (other) => new Scan(tables, other));
    this.#tables = tables;
    this.#range = range;
    this.#events = events;
  }

  /** `person`, `time` and these columns, for the events of somebody that match any of the selectors. */
  ofPeople(selectors: readonly Selector[], columns: readonly Sql[]): Sql {
    return this.rows(selectors, [sql`${this.person()} as person`, ...columns], sql`actor <> 0`);
  }

  /** `time` and these columns, for the events that match any of the selectors. */
  rows(selectors: readonly Selector[], columns: readonly Sql[], condition = sql`true`): Sql {
    const isSelected = anyOf(selectors.map((selector) => this.matches(selector)));
    // Said once more by itself, so that the reader of Parquet can skip by it.
    const hasName = selectors.every(({ events }) => events)
      ? isNamed([...new Set(selectors.flatMap(({ events }) => events ?? []))])
      : sql`true`;
    const { table, condition: isListed } = this.#events;
    const isWanted = allOf([isListed, during(this.#range), hasName]);
    const sessions = selectors.find((selector) => selector.sessions)?.sessions;
    const [from, isRead] = sessions ? [this.#withSessions(table, isWanted, sessions.of), sql`true`] : [table, isWanted];
    return sql`(
      select ${join([sql`time`, ...columns])} from ${this.joined(from)} where ${allOf([isRead, condition, isSelected])})`;
  }

  /** No row matches, so the join only adds the sessions' rows, with NULL in whichever other columns the table has. */
  #withSessions(table: Sql, isWanted: Sql, sessions: Sessions): Sql {
    const moments = sessionMoments(sessions, [], this.#tables, (range) => new Scan(this.#tables, range));
    const starts = sql`(select session_person as actor, session_time as time from ${moments} where session_time = session_start)`;
    return sql`
      (select *, false as is_session from ${table} where ${isWanted}) as stored_events
      full join (select *, true as is_session from ${starts} where ${during(this.#range)}) as session_events
      using (actor, time, is_session)`;
  }
}

/** `person`: those with a stored fact who pass a condition about people. */
export function peopleWho(who: Condition, tables: Tables): Sql {
  const noEvent = (): never => {
    throw new Error("The condition is not about people.");
  };
  const row = new Row(tables, noEvent, (range) => new Scan(tables, range));
  const passes = row.passes(who);
  const everyone = sql`(select id as actor from ${tables.ids()} where root = id and id <> 0 and is_in_use) as everyone`;
  return sql`(select actor as person from ${row.joined(everyone)} where ${passes})`;
}
