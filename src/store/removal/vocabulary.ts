import sql, { empty, join, type Sql } from "sql-template-tag";
import type { Range } from "../../model/calendar.ts";
import { type EventRows, jsonRows, unionOf } from "../catalog/event-rows.ts";
import { wordsOfEventNames, wordsOfEvents, wordsOfProfiles, wordsOfProperties } from "../catalog/vocabulary.ts";
import type { Connection } from "../duckdb/database.ts";
import { IS_IMPLIED_WRITE } from "../identity/vendor-people.ts";
import type { StayingEvents } from "./staying-events.ts";

// A deletion or an erasure subtracts the removed events' uses from the vocabulary. An event name's first or last time,
// or whether a property has lists, cannot be subtracted. A word that may owe those to a removed event is recounted.

const WORD = sql`batch, kind, name`;
const toRecount = (kind: "event" | "property"): Sql => sql`(from old_words where needs_recount and kind = ${kind})`;

/** Before the commit that calls `applyWordRemoval`. `old` has the events that it removes. */
export async function prepareWordRemoval(
  db: Connection,
  old: readonly EventRows[],
  staying: StayingEvents,
  { start, end }: Range,
): Promise<void> {
  await db.run(sql`
    create or replace temp table old_words as
    select ${WORD}, uses, has_lists or (kind = 'event' and (first_time >= ${start} or last_time < ${end})) as needs_recount
    from (
      select ${WORD}, sum(uses) as uses, bool_or(has_lists) as has_lists
      from (${join(old.map(wordsOfEvents), " union all ")}) group by all)
    join (select ${WORD}, min(first_time) as first_time, max(last_time) as last_time from vocabulary group by all)
    using (${WORD})`);
  const properties = await propertiesToRecount(db);
  await staying.gather("staying_words", toRecount("event"), recountedEvents);
  if (properties)
    await staying.gather("staying_words", toRecount("property"), (events) => recountedProperties(events, properties));
}

/** In the commit, once the old rows are deleted. `writers` has each `batch` that lost profile writes. */
export async function applyWordRemoval(db: Connection, writers: Sql): Promise<void> {
  const fresh = [jsonRows(sql`fresh`)];
  const properties = await propertiesToRecount(db);
  await db.run(sql`
    create or replace temp table staying_words as from staying_words union all
    select ${WORD}, sum(vocabulary.uses) - min(old_words.uses) as left_uses, bool_or(has_lists), min(first_time), max(last_time)
    from vocabulary join old_words using (${WORD}) where not needs_recount group by ${WORD} having left_uses > 0
    union all ${recountedEvents(fresh)}
    ${properties ? sql`union all ${recountedProperties(fresh, properties)}` : empty}
    union all ${wordsOfProfiles(sql`(from profile_writes where batch in (from ${writers}) and not ${IS_IMPLIED_WRITE})`)}`);
  await db.run(sql`
    delete from vocabulary
    where (${WORD}) in (select (${WORD}) from old_words) or (kind = 'trait' and batch in (from ${writers}))`);
  await db.run(sql`insert into vocabulary from staying_words`);
}

/** Takes out of the catalog the names of the properties that no event has any more. */
export async function forgetUnusedColumns(db: Connection): Promise<void> {
  // The vocabulary leaves out the trash, whose columns need their names for an undo.
  await db.run(sql`
    update property_columns set name = 'erased ' || number
    where name not in (select name from vocabulary where kind = 'property')
      and number not in (select unnest(columns) from trashed_segments)`);
}

/** The properties to recount that can have columns, which are few. `undefined` if there is none to recount. */
async function propertiesToRecount(db: Connection): Promise<Set<string> | undefined> {
  if (!(await db.hasRows(toRecount("property")))) return undefined;
  const names = sql`select name from property_columns semi join ${toRecount("property")} using (name)`;
  return new Set(await db.column<string>(names));
}

function recountedEvents(events: readonly EventRows[]): Sql {
  return sql`from (${wordsOfEventNames(unionOf(events, () => sql`batch, name, time`))}) semi join ${toRecount("event")} using (${WORD})`;
}

function recountedProperties(events: readonly EventRows[], names: ReadonlySet<string>): Sql {
  const words = events.map((rows) =>
    wordsOfProperties({ ...rows, columns: new Map([...rows.columns].filter(([name]) => names.has(name))) }),
  );
  return sql`from (${join(words, " union all ")}) as words (${WORD}) semi join ${toRecount("property")} using (${WORD})`;
}
