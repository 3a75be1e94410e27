import sql, { join, raw, type Sql } from "sql-template-tag";
import { type Range, spanOf } from "../../model/calendar.ts";
import type { Catalog, Commit } from "../catalog/catalog.ts";
import type { EventFile } from "../catalog/event-file-folder.ts";
import { NO_EVENTS, rowsWhere, unionOf } from "../catalog/event-rows.ts";
import type { Snapshot } from "../catalog/snapshot.ts";
import { LIVE_BATCH } from "../catalog/state.ts";
import { wordsOfEvents } from "../catalog/vocabulary.ts";
import { type Connection, integer } from "../duckdb/database.ts";
import { seal } from "../event-files/sealing.ts";
import { isTrashed } from "../event-files/verify.ts";
import { noteEventRemoval, recountRows } from "../removal/epochs.ts";
import { EventFileMoves, placeOf } from "../removal/event-file-moves.ts";
import { recountImports } from "../removal/import-counts.ts";
import { forgetUnusedColumns } from "../removal/vocabulary.ts";
import { isCopyOf } from "../repeats/bulk-repeats.ts";
import { applyWordExpiry, prepareWordExpiry } from "./expired-words.ts";
import { commitExpiry, type ExpirySetting } from "./setting.ts";

/** What lies before the edge. */
export interface Expired {
  readonly events: number;
  /** Events in the trash. */
  readonly trashed: number;
  /** Events in quarantine. */
  readonly quarantined: number;
  readonly rejects: number;
}

const isBefore = (edge: number): Sql => sql`(time < ${integer(edge)})`;
const ALL_REPEATS = sql`(from repeats union all select * exclude (deletion) from trashed_repeats)`;

/** The rows that go, in each table but `fresh`, whose old events are sealed first. */
function oldRows(edge: number): Record<string, Sql> {
  const isOld = isBefore(edge);
  return {
    repeats: isOld,
    trashed_repeats: isOld,
    quarantine: sql`kind = 'event' and ${isOld}`,
    rejects: isOld,
    moved_times: isOld,
  };
}

/** It reads no event file. */
export function hasExpired(db: Connection, edge: number): Promise<boolean> {
  const hasOldFile = sql`first_time < ${integer(edge)}`;
  const tables = { segments: hasOldFile, trashed_segments: hasOldFile, fresh: isBefore(edge), ...oldRows(edge) };
  const tests = Object.entries(tables).map(([table, isOld]) => sql`exists (from ${raw(table)} where ${isOld})`);
  return db.urgent.value(sql`select ${join(tests, " or ")}`);
}

/** `times` spans the stored events among them. Only the files that straddle the edge are read. */
export async function countExpired(
  snapshot: Snapshot,
  edge: number,
  fresh = sql`fresh`,
): Promise<Expired & { times: Range | null }> {
  const { db } = snapshot;
  type Part = Range & { count: number };
  const partOf = (events: Sql): Promise<Part> =>
    db.row(
      sql`select count(*) as count, min(time) as start, max(time) + 1 as "end" from ${events} where ${isBefore(edge)}`,
    );
  const [stored, trashed]: Part[][] = [[await partOf(fresh)], []];
  for (const eventFile of await filesBefore(snapshot, edge)) {
    const { rows: count, firstTime, lastTime } = eventFile;
    const parts = isTrashed(eventFile) ? trashed : stored;
    if (lastTime < edge) parts.push({ count, start: firstTime, end: lastTime + 1 });
    else for await (const [{ from }] of snapshot.batchesOf([eventFile])) parts.push(await partOf(from));
  }
  const total = (parts: readonly Part[]): number => parts.reduce((sum, { count }) => sum + count, 0);
  return {
    events: total(stored),
    trashed: total(trashed),
    quarantined: await db.count(sql`quarantine where part = 0 and ${oldRows(edge).quarantine}`),
    rejects: await db.count(sql`rejects where ${oldRows(edge).rejects}`),
    times: spanOf(stored.filter(({ count }) => count > 0)),
  };
}

/**
 * Removes for good all that lies before the edge, and stores the setting, in one commit. The links that those events
 * made stay. Their bytes stay until the project is wiped. The caller runs in `Store.exclusively`.
 */
export async function removeExpired(
  catalog: Catalog,
  db: Connection,
  edge: number,
  setting: ExpirySetting,
): Promise<Expired & { times: Range | null }> {
  if (await db.hasRows(sql`fresh where ${isBefore(edge)}`)) await seal(catalog);
  const moves = new EventFileMoves(catalog, db);
  return moves.withCleanup(async () => {
    const eventFiles = await catalog.readOn(db, (snapshot) => filesBefore(snapshot, edge));
    for (const eventFile of eventFiles) {
      moves.drop(eventFile);
      if (eventFile.lastTime < edge) continue;
      await catalog.readOn(db, (snapshot) =>
        moves.addRewritten(snapshot, eventFile, placeOf(eventFile), (rows) =>
          rowsWhere(rows, sql`not ${isBefore(edge)}`),
        ),
      );
    }
    const expired = await catalog.readOn(db, async (snapshot) => {
      await readLosses(snapshot, eventFiles, edge);
      await prepareWordExpiry(snapshot, moves.storedAfter(await snapshot.eventFiles()));
      // An old event that has come since the sealing goes in the next run.
      return countExpired(snapshot, edge, sql`(from fresh limit 0)`);
    });
    const cutsHistory = expired.events + expired.trashed + expired.quarantined > 0;
    const apply = async (commit: Commit): Promise<ExpirySetting> => {
      await moves.apply(commit.db);
      await deleteRows(commit, edge, expired.times);
      return cutsHistory ? { ...setting, cutAt: Math.max(edge, setting.cutAt ?? edge) } : setting;
    };
    await commitExpiry(catalog, apply, db);
    return expired;
  });
}

async function filesBefore(snapshot: Snapshot, edge: number): Promise<EventFile[]> {
  return (await snapshot.allEventFiles()).filter(({ firstTime }) => firstTime < edge);
}

/** Fills `expired_words`, and `copies` with the repeats of expired events, which may lie just after the edge. */
async function readLosses(snapshot: Snapshot, eventFiles: readonly EventFile[], edge: number): Promise<void> {
  const { db } = snapshot;
  await db.run(sql`
    create temp table expired_words as from vocabulary limit 0;
    create temp table copies as select batch, seq from repeats limit 0`);
  for await (const sealed of snapshot.batchesOf(eventFiles.filter((eventFile) => !isTrashed(eventFile)))) {
    const old = [NO_EVENTS, ...sealed].map((rows) => rowsWhere(rows, isBefore(edge)));
    await db.run(sql`insert into expired_words ${join(old.map(wordsOfEvents), " union all ")}`);
    const ids = unionOf(old, () => sql`event_id, time`);
    await db.run(sql`insert into copies select batch, seq from ${ALL_REPEATS} as copy where ${isCopyOf(ids)}`);
  }
}

async function deleteRows(commit: Commit, edge: number, times: Range | null): Promise<void> {
  const { db, state } = commit;
  const isOldRepeat = sql`(${isBefore(edge)} or (batch, seq) in (select (batch, seq) from copies))`;
  await db.run(sql`
    create temp table shrunk as select batch, sum(events) as lost_events, sum(repeats) as lost_repeats from (
      select batch, uses as events, 0 as repeats from expired_words where kind = 'event'
      union all select batch, 0, 1 from repeats where ${isOldRepeat}
      union all select distinct batch, 0, 0 from rejects where ${isBefore(edge)})
    where batch <> ${LIVE_BATCH} group by batch`);
  for (const [table, isOld] of Object.entries({ ...oldRows(edge), repeats: isOldRepeat, trashed_repeats: isOldRepeat }))
    await db.run(sql`delete from ${raw(table)} where ${isOld}`);
  await applyWordExpiry(db);
  await recountImports(db);
  await forgetUnusedColumns(db);
  await noteEventRemoval(commit, times);
  await recountRows(commit);
  await db.append("unwiped", [[state.revision]]);
}
