import { randomUUID } from "node:crypto";
import { rm, writeFile } from "node:fs/promises";
import { join as joinPath } from "node:path";
import type { DuckDBDataChunk } from "@duckdb/node-api";
import sql, { join, type Sql } from "sql-template-tag";
import type { EventFile } from "../../../store/catalog/event-file-folder.ts";
import { rowsWhere, unionOf } from "../../../store/catalog/event-rows.ts";
import type { Snapshot } from "../../../store/catalog/snapshot.ts";
import { within } from "../../../store/catalog/state.ts";
import { numberColumn, streamed } from "../../../store/duckdb/number-columns.ts";
import { joinSpans, type KeySpan, type RowKeys, spansOf } from "../blocks/keys.ts";
import {
  ACTOR,
  type Column,
  codesIn,
  gather,
  KEY,
  mapColumns,
  NAME,
  numbersIn,
  OWN_COLUMNS,
  sharedColumn,
  TIME,
} from "../blocks/rows.ts";
import { type Batch, type Piece, SPILLED_ROW_BYTES, type Spill } from "../blocks/spill.ts";
import type { View } from "../views/follower.ts";
import type { PersonIndex } from "./person-index.ts";
import { SOURCES } from "./sources.ts";

const BATCH_ROWS = 1 << 18;
/** A short list lets DuckDB skip the row groups that have none of them. */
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
  index.progress = { property: null, share: 0 };
  try {
    await work(await index.read(view.state, (snapshot) => readRows(snapshot, index, view, wanted, path)));
  } finally {
    [index.progress, index.rowsBeingAdded] = [undefined, 0];
    await rm(path, { force: true });
  }
}

export function isNamed(names: readonly string[]): Sql {
  return names.length > MOST_LISTED_NAMES
    ? sql`name in (select unnest(${names}))`
    : sql`name in (${join(["", ...names])})`;
}

async function readRows(
  snapshot: Snapshot,
  index: PersonIndex,
  { state, slots, names, eventNames }: View,
  { codes, condition, isIn, mostInMemory }: RowsWanted,
  path: string,
): Promise<RowsRead> {
  const { workers } = index.context;
  const wantsAll = index.source === SOURCES.events && eventNames.every((name) => codes.has(name));
  // As a number, since to filter by an `or` DuckDB sorts the rows that pass, which takes longer than reading them.
  const isWanted = sql`(${within(state)} and ${condition})::integer > 0 and ${wantsAll ? sql`true` : isNamed([...codes.keys()])}`;
  const sources = (await index.source.storedRows(snapshot, isIn)).map((rows) => rowsWhere(rows, isWanted));
  const query = sql`
    select time::double, code::uinteger, actor, batch::integer, seq::double
    from ${unionOf(sources, () => sql`time, name, actor, batch, seq`)}
    left join (select unnest(${[...codes.keys()]}) as name, unnest(${[...codes.values()]}) as code) using (name)`;

  const inFiles = (await snapshot.eventFiles()).filter(isIn).reduce((sum, { rows }) => sum + rows, 0);
  index.rowsBeingAdded = Math.min(inFiles, names.eventsNamed(codes.keys()));
  const [held, spilled, hasRows] = [[] as Batch[], [] as Promise<Piece[]>[], new Uint8Array(slots.length)];
  /** Batches whose memory can be used again. */
  const spare: Batch[] = [];
  let [keys, rows, offset] = [[] as KeySpan[], 0, 0];
  const newBatch = (): Batch => spare.pop() ?? sharedBatch(Math.min(BATCH_ROWS, state.rowCount + 1));
  try {
    for await (const batch of inBatches(streamed(snapshot.db, query, state.rowCount), index.keys, newBatch)) {
      const actors = codesIn(batch, ACTOR);
      gather(slots, actors, batch.slots);
      mark(actors, hasRows);
      held.push(batch);
      keys = joinSpans(keys, spansOf(numbersIn(batch, KEY)));
      rows += actors.length;
      index.progress = { property: null, share: READING_SHARE * Math.min(1, rows / (index.rowsBeingAdded || rows)) };
      if (rows <= mostInMemory) continue;
      if (spilled.length === 0) await writeFile(path, "");
      // A worker deals one batch while the next is read.
      for (const batch of held.splice(0)) {
        await spilled.at(-2);
        const spilling = workers.runOnAny("spillBatch", { path, offset, batch });
        // A failure is thrown where the batch is awaited.
        spilling.then(() => spare.push(batch)).catch(() => {});
        spilled.push(spilling);
        offset += SPILLED_ROW_BYTES * batch.slots.length;
      }
    }
  } finally {
    await Promise.allSettled(spilled);
  }
  const byBatch = await Promise.all(spilled);
  const piecesOf = (block: number): Piece[] => byBatch.map((pieces) => pieces[block]).filter(({ rows }) => rows > 0);
  const pieces = Array.from({ length: workers.blocks }, (_, block) => piecesOf(block));
  return { batches: held, spill: byBatch.length > 0 ? { path, pieces } : undefined, keys, hasRows };
}

function mark(ids: Uint32Array, marks: Uint8Array): void {
  for (let i = 0; i < ids.length; i++) marks[ids[i]] = 1;
}

function sharedBatch(rows: number): Batch {
  return {
    slots: sharedColumn(ACTOR, rows) as Uint32Array,
    columns: mapColumns(OWN_COLUMNS, (id) => sharedColumn(id, rows)),
  };
}

/** It leaves their slots as they are. Each batch is full, but for the last. */
async function* inBatches(
  chunks: AsyncIterable<DuckDBDataChunk>,
  keys: RowKeys,
  newBatch: () => Batch,
): AsyncGenerator<Batch> {
  let [batch, filled] = [undefined as Batch | undefined, 0];
  for await (const chunk of chunks) {
    const columns: [string, Column][] = [
      [TIME, numberColumn(chunk, 0, Float64Array)],
      [NAME, numberColumn(chunk, 1, Uint32Array)],
      [ACTOR, numberColumn(chunk, 2, Uint32Array)],
      [KEY, keys.keysOf(numberColumn(chunk, 3, Int32Array), numberColumn(chunk, 4, Float64Array))],
    ];
    for (let row = 0; row < chunk.rowCount; ) {
      batch ??= newBatch();
      const rows = Math.min(chunk.rowCount - row, batch.slots.length - filled);
      for (const [id, column] of columns) batch.columns.get(id)?.set(column.subarray(row, row + rows), filled);
      row += rows;
      filled += rows;
      if (filled < batch.slots.length) continue;
      yield batch;
      [batch, filled] = [undefined, 0];
    }
  }
  if (!batch) return;
  const { slots, columns } = batch;
  const cut = (id: string): Column => (columns.get(id) as Column).subarray(0, filled);
  yield { slots: slots.subarray(0, filled), columns: mapColumns(OWN_COLUMNS, cut) };
}
