import { clearScratch, scratchWords } from "../../kernels/scratch.ts";
import type { Steps } from "../time-slicer.ts";
import { type BlockFiles, BlockReader, BlockWriter } from "./block-files.ts";
import type { Changes } from "./changes.ts";
import { merge } from "./merge.ts";
import { entryOf, NO_ROWS, newColumn, placeOf, type Rows, rowCount, scratchColumn, sliceOf, unsetIn } from "./rows.ts";
import { only, without } from "./select.ts";
import { readSpilled, type Spill } from "./spill.ts";
import { getValues, type ValueTable } from "./value-table.ts";

// What a worker does to one block's files for the index. Each job pauses after every page, and needs no DuckDB.

export interface Fold {
  readonly files: BlockFiles;
  /** Of every column. */
  readonly ids: readonly string[];
  readonly spill: Spill | undefined;
  /** The new files' names start with this and the block's number. */
  readonly prefix: string;
  readonly names: number;
  readonly pageRows: number;
}

/** Writes the block again with the changes and the spilled rows, and gives its stem. An untouched block keeps its files. */
export function* foldBlock(fold: Fold, block: number, changes: Changes): Steps<string | null> {
  const { files, ids, spill, pageRows } = fold;
  const spilled = spill ? readSpilled(spill, block) : NO_ROWS;
  if (changes.isEmpty && spilled.slots.length === 0 && files.removals.length === 0) return files.stems[block];
  const logged = changes.added(ids, newColumn);
  const stem = `${fold.prefix}-${block}`;
  const [reader, writer] = [new BlockReader(files, block), new BlockWriter(files.folder, stem, fold.names)];
  try {
    for (const { page, low, high } of slotRanges(reader.firstSlots, spilled, pageRows)) {
      yield;
      clearScratch();
      const inRange = (rows: Rows): Rows => sliceOf(rows, placeOf(rows.slots, low), placeOf(rows.slots, high));
      const cleared = changes.cleared.subarray(placeOf(changes.cleared, low), placeOf(changes.cleared, high));
      const stored = page < reader.firstSlots.length ? without(inRange(reader.page(page, ids)), cleared) : NO_ROWS;
      const merged = merge(stored, merge(inRange(logged), inRange(spilled), ids), ids);
      const cuts = pageCuts(merged, pageRows);
      for (let i = 1; i < cuts.length; i++) writer.addPage(sliceOf(merged, cuts[i - 1], cuts[i]));
    }
    writer.finish();
    return writer.isEmpty ? null : stem;
  } finally {
    reader.close();
    writer.close();
  }
}

/** Cuts all slots into ranges that each lie in one page, and have about a page of the added rows at most. */
function* slotRanges(
  firstSlots: Uint32Array,
  added: Rows,
  pageRows: number,
): Generator<{ page: number; low: number; high: number }> {
  for (let page = 0, low = 0; page < Math.max(1, firstSlots.length); page++) {
    const end = firstSlots[page + 1] ?? Number.POSITIVE_INFINITY;
    const here = sliceOf(added, placeOf(added.slots, low), placeOf(added.slots, end));
    const inner = pageCuts(here, pageRows).slice(1, -1);
    for (const high of [...inner.map((place) => here.slots[place]), end]) {
      yield { page, low, high };
      low = high;
    }
  }
}

/** The places of the people that pages start with, and then the number of people. No page is under half full for it. */
function pageCuts(rows: Rows, pageRows: number): number[] {
  const { starts, ends } = rows;
  const cuts = [0];
  for (let person = 0, filled = 0, left = rowCount(rows); person < starts.length; person++) {
    filled += ends[person] - starts[person];
    left -= ends[person] - starts[person];
    if (left > 0 && (filled < pageRows || left < pageRows / 2)) continue;
    cuts.push(person + 1);
    filled = 0;
  }
  return cuts;
}

export interface Fill {
  readonly files: BlockFiles;
  /** The column that has the values so far, if there is one. */
  readonly oldId: string | undefined;
  readonly newId: string;
  readonly table: ValueTable;
}

/** Writes a property's file with the values of the table. */
export function* fillBlock({ files, oldId, newId, table }: Fill, block: number): Steps<void> {
  const [reader, writer] = [new BlockReader(files, block), new BlockWriter(files.folder, `${files.stems[block]}`, 0)];
  try {
    for (let page = 0; page < reader.firstSlots.length; page++) {
      yield;
      clearScratch();
      const keys = reader.storedKeys(page);
      const values = oldId ? reader.storedValues(page, oldId) : scratchColumn(newId, keys.length);
      if (!oldId) values.fill(unsetIn(values));
      getValues(table, keys, values, scratchWords);
      writer.addValues(newId, values);
    }
    writer.finish();
  } finally {
    reader.close();
    writer.close();
  }
}

/** The rows of these people, whose slots ascend, a page at a time in scratch memory. */
export function* pagesOfPeople(
  files: BlockFiles,
  block: number,
  slots: Uint32Array,
  ids: readonly string[],
): Generator<Rows> {
  const reader = new BlockReader(files, block);
  try {
    for (const page of new Set(Array.from(slots, (slot) => placeOf(reader.firstSlots, slot + 1) - 1))) {
      clearScratch();
      if (page >= 0) yield only(reader.page(page, ids), slots);
    }
  } finally {
    reader.close();
  }
}

/** Sets a 1 for each entry of each column's dictionary that a row of the block has. */
export function* markEntries(files: BlockFiles, block: number, marks: ReadonlyMap<string, Uint8Array>): Steps<void> {
  const reader = new BlockReader(files, block);
  try {
    for (let page = 0; page < reader.firstSlots.length; page++) {
      yield;
      clearScratch();
      for (const [id, isUsed] of marks) markCodes(reader.storedValues(page, id) as Uint32Array, isUsed);
    }
  } finally {
    reader.close();
  }
}

export function markCodes(codes: Uint32Array, isUsed: Uint8Array): void {
  for (let row = 0, last = 0; row < codes.length; last = codes[row++])
    if (codes[row] !== last && codes[row] !== 0) isUsed[entryOf(codes[row])] = 1;
}
