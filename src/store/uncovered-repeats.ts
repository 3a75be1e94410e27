import sql, { type Sql } from "sql-template-tag";
import type { Range } from "../model/calendar.ts";
import { REPEAT_WINDOW_MS } from "../model/repeats.ts";
import { findRepeats, segmentsOfRivals, storedRivals } from "./bulk-repeats.ts";
import type { Catalog, Commit } from "./catalog.ts";
import { type Connection, integer } from "./database.ts";
import { jsonRows } from "./event-rows.ts";
import { linksOfEvents, storeLinks } from "./links.ts";
import { wordsOfEvents } from "./vocabulary.ts";

/**
 * Events that were dropped only as repeats of some that are now removed are events after all.
 * Resolves to the times of the removed events, widened to those of the admitted ones.
 */
export async function admitUncoveredRepeats(commit: Commit, { start, end }: Range): Promise<Range> {
  const { db, snapshot, state } = commit;
  const near = repeatsNear({ start, end });
  await findRepeats(db, near, await storedRivals(snapshot, near));
  await db.run(sql`create temp table admitted as from ${near} anti join dropped using (batch, seq)`);
  state.rowCount += await db.run(sql`insert into fresh select * from admitted`);
  await db.run(sql`
    update imports set events = events + count, repeats = repeats - count
    from (select batch, count(*) as count from admitted group by batch) where id = batch`);
  await db.run(sql`insert into vocabulary ${wordsOfEvents(jsonRows(sql`admitted`))}`);
  await storeLinks(commit, sql`(${linksOfEvents(sql`admitted`)})`);
  await db.run(
    sql`delete from repeats using admitted where repeats.batch = admitted.batch and repeats.seq = admitted.seq`,
  );
  const times = await db.row<Range>(sql`
    select least(min(time), ${start})::bigint as start, greatest(max(time) + 1, ${end})::bigint as "end" from admitted`);
  await db.run(sql`drop table admitted; drop table dropped`);
  return times;
}

/**
 * Runs a commit that calls `admitUncoveredRepeats`, with the segments that it reads at hand. Else the writer would wait
 * for the lake. `added` has the `event_id` and `time` of any repeats that the commit adds.
 */
export async function withRivalsAtHand<T>(
  catalog: Catalog,
  db: Connection,
  times: Range | null,
  commit: () => Promise<T>,
  added: Sql = sql`(from repeats limit 0)`,
): Promise<T> {
  const repeats =
    times && sql`(select event_id, time from ${repeatsNear(times)} union all select event_id, time from ${added})`;
  const rivals = repeats && (await catalog.readOn(db, (snapshot) => segmentsOfRivals(snapshot, repeats)));
  return catalog.files.keeping(rivals ? rivals.segments : [], commit);
}

/** Whether a row of the relation named `copy` repeats one of `originals`, which `also` may narrow under the name `original`. */
export function isCopyOf(originals: Sql, also: Sql = sql`true`): Sql {
  return sql`exists (from ${originals} as original
    where original.event_id = copy.event_id and abs(original.time - copy.time) <= ${integer(REPEAT_WINDOW_MS)} and ${also})`;
}

function repeatsNear({ start, end }: Range): Sql {
  return sql`(from repeats where time >= ${start - REPEAT_WINDOW_MS} and time < ${end + REPEAT_WINDOW_MS})`;
}
