import { randomUUID } from "node:crypto";
import { rm, writeFile } from "node:fs/promises";
import { join as joinPath } from "node:path";
import sql, { join, type Sql } from "sql-template-tag";
import type { EventFile } from "../../../store/catalog/event-file-folder.ts";
import { rowsWhere, unionOf } from "../../../store/catalog/event-rows.ts";
import type { Snapshot } from "../../../store/catalog/snapshot.ts";
import { within } from "../../../store/catalog/state.ts";
import type { Connection } from "../../../store/duckdb/database.ts";
import { numberColumn } from "../../../store/duckdb/number-columns.ts";
import { joinSpans, type KeySpan, spansOf } from "../blocks/keys.ts";
import {
  ACTOR,
  type Column,
  codesIn,
  KEY,
  mapColumns,
  NAME,
  newColumn,
  numbersIn,
  OWN_COLUMNS,
  TIME,
} from "../blocks/rows.ts";
import { type Batch, type Piece, SPILLED_ROW_BYTES, type Spill } from "../blocks/spill.ts";
import type { View } from "../views/follower.ts";
import type { PersonIndex } from "./person-index.ts";

const BATCH_ROWS = 1 << 18;
/** With more, testing each would cost more than skipping the row groups that have none saves. */
const MOST_LISTED_NAMES = 20;
/** Of the time to index many rows, about this much is spent reading them. */
export const READING_SHARE = 0.5;

/** Which stored rows to read. */
export interface RowsWanted {
  readonly codes: ReadonlyMap<string, number>;
  readonly condition: Sql;
  readonly isIn: (eventFile: EventFile) => boolean;
  /** With more than this, they go to a scratch file. */
  readonly mostInMemory: number;
}

/** Rows with no properties, either in memory or spilled. */
export interface RowsRead {
  readonly batches: readonly Batch[];
  readonly spill: Spill | undefined;
  readonly keys: readonly KeySpan[];
  /** By id. */
  readonly hasRows: Uint8Array;
}

/** Reads the rows as of the view, under its slots. The scratch file lasts until `work` ends. */
export async function withStoredRows(
  index: PersonIndex,
  view: View,
  wanted: RowsWanted,
  work: (rows: RowsRead) => Promise<void>,
): Promise<void> {
  const path = joinPath(index.context.scratchPath, `${randomUUID()}.rows`);
  try {
    await work(await index.read(view.state, (snapshot) => readRows(snapshot, index, view, wanted, path)));
  } finally {
    index.progress = undefined;
    await rm(path, { force: true });
  }
}

export function isNamed(names: readonly string[]): Sql {
  return names.length > MOST_LISTED_NAMES ? sql`true` : sql`name in (${join(["", ...names])})`;
}

/** With the default, DuckDB's threads spend half their time waiting for each chunk to be fetched. */
export async function streamAhead(db: Connection): Promise<void> {
  await db.urgent.run(sql`set streaming_buffer_size = '16MB'`);
}

async function readRows(
  snapshot: Snapshot,
  index: PersonIndex,
  { state, slots, names }: View,
  { codes, condition, isIn, mostInMemory }: RowsWanted,
  path: string,
): Promise<RowsRead> {
  const { workers } = index.context;
  const isWanted = sql`${within(state)} and ${condition} and ${isNamed([...codes.keys()])}`;
  const sources = (await index.source.storedRows(snapshot, isIn)).map((rows) => rowsWhere(rows, isWanted));
  const query = sql`
    select time::double, code::uinteger, actor, batch::integer, seq::double
    from ${unionOf(sources, () => sql`time, name, actor, batch, seq`)}
    join (select unnest(${[...codes.keys()]}) as name, unnest(${[...codes.values()]}) as code) using (name)`;
  if (state.rowCount > BATCH_ROWS) await streamAhead(snapshot.db);

  const isCatchingUp = state.rowCount > index.state.rowCount;
  const expected = isCatchingUp ? state.rowCount - index.state.rowCount : names.eventsNamed(codes.keys());
  const [batches, spilled, hasRows] = [[] as Batch[], [] as Promise<Piece[]>[], new Uint8Array(slots.length)];
  let [keys, rows, offset] = [[] as KeySpan[], 0, 0];
  try {
    index.progress = { property: null, share: 0 };
    for await (const columns of inBatches(snapshot.db, query, index)) {
      const actors = codesIn({ columns }, ACTOR);
      batches.push({ slots: slotsOf(actors, slots, hasRows), columns });
      keys = joinSpans(keys, spansOf(numbersIn({ columns }, KEY)));
      rows += actors.length;
      index.progress = { property: null, share: READING_SHARE * Math.min(1, rows / (expected || rows)) };
      if (rows <= mostInMemory) continue;
      if (spilled.length === 0) await writeFile(path, "");
      // A worker deals one batch while the next is read.
      for (const batch of batches.splice(0)) {
        await spilled.at(-2);
        spilled.push(workers.runOnAny("spillBatch", { path, offset, batch }));
        // A failure is thrown where the batch is awaited.
        spilled.at(-1)?.catch(() => {});
        offset += SPILLED_ROW_BYTES * batch.slots.length;
      }
    }
  } finally {
    await Promise.allSettled(spilled);
  }
  const byBatch = await Promise.all(spilled);
  const piecesOf = (block: number): Piece[] => byBatch.map((pieces) => pieces[block]).filter(({ rows }) => rows > 0);
  const pieces = Array.from({ length: workers.blocks }, (_, block) => piecesOf(block));
  return { batches, spill: byBatch.length > 0 ? { path, pieces } : undefined, keys, hasRows };
}

function slotsOf(actors: Uint32Array, slotOf: Uint32Array, hasRows: Uint8Array): Uint32Array {
  const slots = new Uint32Array(actors.length);
  for (let row = 0; row < actors.length; row++) {
    slots[row] = slotOf[actors[row]];
    hasRows[actors[row]] = 1;
  }
  return slots;
}

async function* inBatches(db: Connection, query: Sql, { keys }: PersonIndex): AsyncGenerator<Map<string, Column>> {
  const waiting: Map<string, Column>[] = [];
  let rows = 0;
  const take = (): Map<string, Column> => {
    const batch = mapColumns(OWN_COLUMNS, (id) => newColumn(id, rows));
    rows = 0;
    let row = 0;
    for (const chunk of waiting.splice(0)) {
      for (const [id, column] of chunk) batch.get(id)?.set(column, row);
      row += (chunk.get(TIME) as Column).length;
    }
    return batch;
  };
  for await (const chunk of db.chunks(query)) {
    waiting.push(
      new Map<string, Column>([
        [TIME, numberColumn(chunk, 0, Float64Array)],
        [NAME, numberColumn(chunk, 1, Uint32Array)],
        [ACTOR, numberColumn(chunk, 2, Uint32Array)],
        [KEY, keys.keysOf(numberColumn(chunk, 3, Int32Array), numberColumn(chunk, 4, Float64Array))],
      ]),
    );
    rows += chunk.rowCount;
    if (rows >= BATCH_ROWS) yield take();
  }
  if (rows > 0) yield take();
}
