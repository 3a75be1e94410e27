import sql, { raw } from "sql-template-tag";
import type { Range } from "../model/calendar.ts";
import { FootfallError } from "../model/errors.ts";
import type { Catalog, Commit } from "./catalog.ts";
import { rewrite } from "./compaction.ts";
import { type EventRows, rowsWhere } from "./event-rows.ts";
import { type ImportRecord, listImports } from "./import-log.ts";
import { noteRemoval } from "./removals.ts";
import { swapSegments } from "./segments.ts";
import type { Segment } from "./snapshot.ts";
import type { Store } from "./store.ts";
import { admitUncoveredRepeats, withRivalsAtHand } from "./uncovered-repeats.ts";

const TABLES_WITH_BATCHES = [
  "fresh",
  "repeats",
  "vocabulary",
  "links",
  "stated_links",
  "merges",
  "profile_writes",
  "rejects",
];

/**
 * Leaves the project as if the import's rows had never come. What a backfill replaced does not come back.
 * No import, sealing or merging may run meanwhile.
 */
export function undoImport(store: Store, id: number): Promise<ImportRecord> {
  return store.exclusively(() => undo(store.catalog, id));
}

async function undo(catalog: Catalog, id: number): Promise<ImportRecord> {
  const record = (await catalog.read(({ db }) => listImports(db))).find((candidate) => candidate.id === id);
  if (!record) throw new FootfallError("unknown_import", `There is no import ${id}.`, { kind: "missing" });
  if (record.undone) throw new FootfallError("already_undone", `Import ${id} is already undone.`);

  const removed = (await catalog.read((snapshot) => snapshot.segments())).filter(({ batches }) => batches.includes(id));
  const added: Segment[] = [];
  for (const shared of removed.filter(({ batches }) => batches.length > 1)) {
    const others = (rows: EventRows): EventRows => rowsWhere(rows, sql`batch <> ${id}`);
    added.push(...(await catalog.read((snapshot) => rewrite(catalog, snapshot, [shared], others))));
  }
  const [times = null] = await catalog.read(({ db }) =>
    db.rows<Range>(sql`
      select min(first_time) as start, max(last_time) + 1 as "end" from vocabulary where batch = ${id} and kind = 'event' group by batch`),
  );
  const remove = async (commit: Commit): Promise<void> => {
    const { db, state } = commit;
    await swapSegments(db, removed, added);
    for (const table of TABLES_WITH_BATCHES) await db.run(sql`delete from ${raw(table)} where batch = ${id}`);
    await db.run(sql`update imports set undone = true where id = ${id}`);
    state.identityRevision = state.revision;
    await noteRemoval(commit, times && (await admitUncoveredRepeats(commit, times)));
    const { rows } = await db.row<{ rows: number }>(sql`
      select (select count(*) from fresh) + (select count(*) from profile_writes) + coalesce(sum(rows), 0) as rows from segments`);
    state.rowCount = rows;
  };
  await withRivalsAtHand(catalog, times, () => catalog.commit(remove));
  await catalog.discard(removed);
  return { ...record, undone: true };
}
