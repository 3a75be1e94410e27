import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import sql, { type Sql } from "sql-template-tag";
import type { Catalog } from "../catalog.ts";
import { tablesOf, withDraft } from "../catalog-file.ts";
import { type Connection, identifier, integer } from "../database.ts";
import { sweepLongProperties } from "../long-properties.ts";
import { resetShelf } from "../rollups/shelf.ts";
import type { Store } from "../store.ts";

// Deleted rows linger in the catalog's free blocks, and in the files beside it. An erasure leaves a row in `unwiped`
// until those are gone too, so a crash cannot leave the job half done.

/** Files that were set aside, which nothing can search. */
const SET_ASIDE = /^(damaged-|unlisted-|long-values\.jsonl$)/;
/** A smaller table is simply copied again, whatever has changed in it. */
const LARGE_TABLE_ROWS = 10_000;
const TAIL_ROWS = 2_048;

/** Shows whether a table still has the rows that were copied, in their places. Large ones get no updates meanwhile. */
interface Mark {
  readonly lastRow: number;
  readonly rows: number;
  readonly tailHash: string;
}

async function needsWiping(catalog: Catalog): Promise<boolean> {
  return (await catalog.read(({ db }) => db.urgent.rows(sql`from unwiped`))).length > 0;
}

/**
 * Swaps the catalog for a copy of its living rows, and empties the rollups. Writes go on while it is copied, and pause
 * only while the copy gets their rows too. `dropIndex` deletes the index of the time before the erasure.
 */
export async function wipe(store: Store, dropIndex: () => Promise<void>): Promise<void> {
  const { catalog } = store;
  // Asked first, so that it waits for no import in vain.
  if (!(await needsWiping(catalog))) return;
  const living = (table: string): Sql => sql`${catalog.database.name}.${identifier(table)}`;
  return store.exclusively(async () => {
    if (!(await needsWiping(catalog))) return;
    await dropIndex();
    for (const name of await readdir(catalog.path)) if (SET_ASIDE.test(name)) await rm(join(catalog.path, name));
    await catalog.commit(({ db }) => sweepLongProperties(db));
    await catalog.checkpoint();

    await withDraft(catalog.database, async (draft) => {
      const marks = await draft.using(async ({ background: db }) => {
        const tables = (await tablesOf(db)).filter((table) => table !== "unwiped");
        const marks = new Map<string, Mark>();
        // A transaction each, since only the last copy has to be of one moment.
        for (const table of tables) marks.set(table, await db.transaction(() => copyTable(db, living(table), table)));
        await db.run(sql`checkpoint`);
        return marks;
      });
      await catalog.replaceWith(draft, async () => {
        await resetShelf(catalog);
        await draft.using(({ urgent: db }) =>
          db.transaction(async () => {
            for (const [table, mark] of marks) await catchUp(db, living(table), table, mark);
          }),
        );
      });
    });
  });
}

async function copyTable(db: Connection, from: Sql, table: string): Promise<Mark> {
  const { lastRow } = await db.row<Mark>(sql`select coalesce(max(rowid), -1) as "lastRow" from ${from}`);
  const mark = await markOf(db, from, lastRow);
  if (mark.rows >= LARGE_TABLE_ROWS) await db.run(sql`insert into ${identifier(table)} from ${from}`);
  return mark;
}

async function catchUp(db: Connection, from: Sql, table: string, mark: Mark): Promise<void> {
  const isCopied = mark.rows >= LARGE_TABLE_ROWS;
  const hasOnlyGrown = isCopied && isDeepStrictEqual(await markOf(db, from, mark.lastRow), mark);
  if (isCopied && !hasOnlyGrown) await db.run(sql`delete from ${identifier(table)}`);
  await db.run(
    sql`insert into ${identifier(table)} from ${from} where rowid > ${integer(hasOnlyGrown ? mark.lastRow : -1)}`,
  );
}

async function markOf(db: Connection, from: Sql, lastRow: number): Promise<Mark> {
  const isOld = sql`rowid <= ${integer(lastRow)}`;
  const found = await db.row<Omit<Mark, "lastRow">>(sql`
    select (select count(*) from ${from} where ${isOld}) as rows, coalesce(sum(hash(rowid, tail)), 0)::varchar as "tailHash"
    from ${from} as tail where ${isOld} and rowid > ${integer(lastRow - TAIL_ROWS)}`);
  return { lastRow, ...found };
}
