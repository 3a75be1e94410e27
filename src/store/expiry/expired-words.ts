import sql, { empty, type Sql } from "sql-template-tag";
import type { EventFile } from "../catalog/event-file-folder.ts";
import { type EventRows, jsonRows } from "../catalog/event-rows.ts";
import type { Snapshot } from "../catalog/snapshot.ts";
import { wordsOfEventNames, wordsOfEvents, wordsOfProperties } from "../catalog/vocabulary.ts";
import { type Connection, integer } from "../duckdb/database.ts";

// Expiry subtracts from the vocabulary, as a deletion does. What cannot be subtracted is a name's first time, and whether
// a property still has a list. Counting those again would read the whole project every day. So the files that stay are
// read oldest first, and each only if it could still change one.

const WORD = sql`batch, kind, name`;

/** Before the commit. `expired_words` has the vocabulary of the events that go, and `staying` is the files that stay. */
export async function prepareWordExpiry(snapshot: Snapshot, staying: readonly EventFile[]): Promise<void> {
  const { db } = snapshot;
  await db.run(sql`
    create temp table old_words as select ${WORD}, sum(uses) as uses, bool_or(has_lists) as had_lists from expired_words group by all;
    create temp table found_words as from vocabulary limit 0;
    create temp table sought_words as select ${WORD} from old_words
    join (select ${WORD}, sum(uses) as all_uses from vocabulary group by all) using (${WORD})
    where all_uses > uses and (kind = 'event' or had_lists)`);
  for (const eventFile of staying.toSorted((a, b) => a.firstTime - b.firstTime)) {
    const kinds = await db.column<string>(sql`
      select distinct kind from sought_words
      anti join (from found_words where has_lists or first_time <= ${integer(eventFile.firstTime)}) using (${WORD})
      where batch in ${eventFile.batches}`);
    if (kinds.length === 0) continue;
    for await (const [rows] of snapshot.batchesOf([eventFile]))
      await db.run(sql`insert into found_words ${soughtIn(rows, kinds.includes("property"))}`);
  }
}

/** In the commit. Live events may have come meanwhile, and those are all fresh. */
export async function applyWordExpiry(db: Connection): Promise<void> {
  const hadLists = await db.hasRows(sql`old_words where had_lists`);
  await db.run(sql`
    insert into found_words ${hadLists ? wordsOfEvents(jsonRows(sql`fresh`)) : wordsOfEventNames(sql`fresh`)}`);
  await db.run(sql`
    create temp table staying_words as
    select ${WORD}, all_uses - uses, if(had_lists, coalesce(found_lists, false), has_lists), first_time, last_time
    from old_words
    join (
      select ${WORD}, sum(uses) as all_uses, bool_or(has_lists) as has_lists, max(last_time) as last_time
      from vocabulary group by all) using (${WORD})
    left join (
      select ${WORD}, bool_or(has_lists) as found_lists, min(first_time) as first_time from found_words group by all)
    using (${WORD})
    where all_uses > uses`);
  await db.run(sql`
    delete from vocabulary where (${WORD}) in (select (${WORD}) from old_words);
    insert into vocabulary from staying_words`);
}

function soughtIn(rows: EventRows, withProperties: boolean): Sql {
  const properties = withProperties ? sql`union all ${wordsOfProperties(rows)}` : empty;
  return sql`from (${wordsOfEventNames(rows.from)} ${properties}) semi join sought_words using (${WORD})`;
}
