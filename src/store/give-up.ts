import { rename } from "node:fs/promises";
import { join } from "node:path";
import sql, { join as joinSql, type Sql } from "sql-template-tag";
import type { Catalog } from "./catalog.ts";
import { type EventRows, jsonRows } from "./event-rows.ts";
import { noteRemoval } from "./removals.ts";
import { swapSegments } from "./segments.ts";
import type { Segment } from "./snapshot.ts";
import { StayingEvents } from "./staying-events.ts";
import { isTrashed } from "./verify.ts";
import { wordsOfEvents } from "./vocabulary.ts";

/** Goes on without segments that are lost for good. Their links stay. No import, sealing or merging may run meanwhile. */
export async function giveUpSegments(catalog: Catalog, lost: readonly Segment[]): Promise<void> {
  const live = lost.filter((segment) => !isTrashed(segment));
  if (live.length > 0) await giveUpLive(catalog, live);
  // No answer has their events, so only an undo will miss them.
  for (const segment of lost.filter(isTrashed)) {
    await setAside(catalog, segment);
    await catalog.commit(({ db }) => swapSegments(db, [segment], [], segment.deletion));
  }
}

/** What is left of it may still be of use to someone, and would otherwise be swept away. */
function setAside(catalog: Catalog, segment: Segment): Promise<void> {
  return rename(catalog.files.pathOf(segment), join(catalog.path, `damaged-${segment.file}`)).catch((error) =>
    error.code === "ENOENT" ? undefined : Promise.reject(error),
  );
}

function giveUpLive(catalog: Catalog, lost: readonly Segment[]): Promise<void> {
  const files = new Set(lost.map(({ file }) => file));
  const batches = sql`(select unnest(${lost.flatMap((segment) => segment.batches)}) as batch)`;
  const isOfThem = sql`batch in (from ${batches})`;
  const wordsOf = (events: readonly EventRows[]): Sql =>
    sql`from (${joinSql(events.map(wordsOfEvents), " union all ")}) where ${isOfThem}`;

  return catalog.database.using(async ({ background: connection }) => {
    await catalog.readOn(connection, async (snapshot) => {
      const staying = (await snapshot.segments()).filter(({ file }) => !files.has(file));
      await new StayingEvents(snapshot, staying).gather("staying_words", batches, wordsOf);
    });
    for (const segment of lost) await setAside(catalog, segment);
    await catalog.commit(async (commit) => {
      const { db, state } = commit;
      await swapSegments(db, lost, []);
      await db.run(sql`delete from vocabulary where kind <> 'trait' and ${isOfThem}`);
      await db.run(sql`insert into vocabulary from staying_words union all ${wordsOf([jsonRows(sql`fresh`)])}`);
      await db.run(sql`
        update imports set events = (select coalesce(sum(uses), 0) from vocabulary where kind = 'event' and batch = imports.id)
        where id in (from ${batches})`);
      state.rowCount -= lost.reduce((sum, { rows }) => sum + rows, 0);
      const start = Math.min(...lost.map(({ firstTime }) => firstTime));
      await noteRemoval(commit, { start, end: Math.max(...lost.map(({ lastTime }) => lastTime)) + 1 });
    }, connection);
  });
}
