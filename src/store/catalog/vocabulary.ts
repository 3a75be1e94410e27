import sql, { join, raw, type Sql } from "sql-template-tag";
import { FootfallError } from "../../model/errors.ts";
import type { Event, ProfileWrite } from "../../model/facts.ts";
import { LIMITS } from "../../model/limits.ts";
import { KINDS } from "../../model/values.ts";
import { OPERATIONS } from "../../model/writes.ts";
import { type Cell, type Connection, integer } from "../duckdb/database.ts";
import type { EventRows } from "./event-rows.ts";
import { LIVE_BATCH } from "./state.ts";

// The table `vocabulary` counts the event and property names in use. Its rows are called words here. They are kept by
// batch, so that undoing an import can remove its names.

/** A `property` belongs to events, and a `trait` to people. */
type WordKind = "event" | "property" | "trait";

export interface EventName {
  readonly name: string;
  readonly events: number;
  readonly firstTime: number;
  readonly lastTime: number;
}

const IS_LIST = raw(`= ${KINDS.list}`);

/** Most frequent first. */
/** With `afterImport`, it counts only the events of later imports. */
export function readEventNames(db: Connection, afterImport = -1): Promise<EventName[]> {
  return db.urgent.rows<EventName>(sql`
    select name, sum(uses) as events, min(first_time) as "firstTime", max(last_time) as "lastTime"
    from vocabulary where kind = 'event' and batch > ${afterImport} group by name order by events desc, name`);
}

/** `batch, name, uses, has_lists`; a name may come more than once. */
export function propertyUses(rows: EventRows): Sql {
  const parts = [sql`select 0 as batch, '' as name, 0 as uses, false as has_lists where false`];
  if (rows.columns.size > 0) {
    const counts = [...rows.columns].map(
      ([name, { text, kind, isTextOnly }]) =>
        sql`{name: ${name}, uses: count(${text}), has_lists: ${isTextOnly ? sql`false` : sql`coalesce(bool_or(${kind} ${IS_LIST}), false)`}}`,
    );
    parts.push(sql`
      select batch, unnest(counts, recursive := true)
      from (select batch, [${join(counts)}] as counts from ${rows.from} group by batch)`);
  }
  if (rows.overflow !== "none") {
    parts.push(sql`
      select batch, e.key, count(*), bool_or(e.value.kind ${IS_LIST})
      from (select batch, unnest(map_entries(overflow)) as e from ${rows.from}) group by all`);
  }
  return sql`(select * from (${join(parts, " union all ")}) where uses > 0)`;
}

/** Rows for the `vocabulary` table. */
export function wordsOfEvents(rows: EventRows): Sql {
  return sql`${wordsOfEventNames(rows.from)} union all ${wordsOfProperties(rows)}`;
}

export function wordsOfEventNames(events: Sql): Sql {
  return sql`
    select batch, 'event' as kind, name, count(*) as uses, false as has_lists, min(time), max(time)
    from ${events} group by all`;
}

export function wordsOfProperties(rows: EventRows): Sql {
  return sql`select batch, 'property', name, uses, has_lists, null, null from ${propertyUses(rows)}`;
}

export function wordsOfProfiles(writes: Sql): Sql {
  return sql`
    select batch, 'trait', name, count(*), coalesce(bool_or(kind ${IS_LIST}), false), null, null
    from ${writes} where operation is distinct from ${integer(OPERATIONS.clear)} group by batch, name`;
}

/** Bounds memory, since a request can have a million different names. Several rows for one name simply add up. */
const WORDS_AT_ONCE = 20_000;

/** The same rows for a live commit, whose facts are already in memory, a part at a time. */
export function* wordsOfFacts(facts: Iterable<Event | ProfileWrite>): Generator<Cell[][]> {
  type Word = { uses: number; hasLists: boolean; firstTime: number; lastTime: number };
  const words: Record<WordKind, Map<string, Word>> = { event: new Map(), property: new Map(), trait: new Map() };
  const count = (kind: WordKind, name: string, time: number, isList: boolean): void => {
    const word = words[kind].get(name);
    if (!word) return void words[kind].set(name, { uses: 1, hasLists: isList, firstTime: time, lastTime: time });
    word.uses++;
    word.hasLists ||= isList;
    word.firstTime = Math.min(word.firstTime, time);
    word.lastTime = Math.max(word.lastTime, time);
  };
  function* takeRows(): Generator<Cell[][]> {
    yield Object.entries(words).flatMap(([kind, byName]) =>
      [...byName].map(([name, { uses, hasLists, firstTime, lastTime }]) => {
        return [LIVE_BATCH, kind, name, uses, hasLists, firstTime, lastTime];
      }),
    );
    for (const byName of Object.values(words)) byName.clear();
  }
  for (const fact of facts) {
    if (words.property.size + words.trait.size > WORDS_AT_ONCE) yield* takeRows();
    if (fact.type === "event") count("event", fact.name, fact.time, false);
    else if (fact.operation === "clear") continue;
    for (const [name, value] of fact.properties) {
      if (fact.type === "profile") count("trait", name, fact.time, Array.isArray(value));
      else if (value !== null) count("property", name, fact.time, Array.isArray(value));
    }
  }
  yield* takeRows();
}

/** One row for each name of a batch. */
export function squashedWords(words: Sql): Sql {
  return sql`select batch, kind, name, sum(uses), bool_or(has_lists), min(first_time), max(last_time) from ${words} group by all`;
}

/** Before the commit: fills the temporary table `repeated_words` with the names that have several live rows. */
export async function findRepeatedWords(db: Connection): Promise<void> {
  await db.run(sql`
    create or replace temp table repeated_words as
    select kind, name from vocabulary where batch = ${LIVE_BATCH} group by all having count(*) > 1`);
}

/** Every live commit adds rows. This leaves one for each of the `repeated_words`, and resolves to `countWords`. */
export async function squashVocabulary(db: Connection): Promise<number> {
  const isRepeated = sql`batch = ${LIVE_BATCH} and exists (
    from repeated_words as repeated where repeated.kind = vocabulary.kind and repeated.name = vocabulary.name)`;
  await db.run(sql`create or replace temp table squashed as ${squashedWords(sql`vocabulary where ${isRepeated}`)}`);
  await db.run(sql`delete from vocabulary where ${isRepeated}`);
  await db.run(sql`insert into vocabulary select * from squashed`);
  return countWords(db);
}

export function countWords(db: Connection): Promise<number> {
  return db.urgent.count(sql`vocabulary`);
}

/** Refuses events whose names would take the project past its limit. */
export async function checkEventNames(db: Connection, events: Sql): Promise<void> {
  const names = await db.count(
    sql`(select name from vocabulary where kind = 'event' union select name from ${events})`,
  );
  if (names <= LIMITS.eventNames) return;
  throw new FootfallError(
    "too_many_event_names",
    `This would make ${names} event names, and a project holds ${LIMITS.eventNames}. Is --event the right column?`,
  );
}
