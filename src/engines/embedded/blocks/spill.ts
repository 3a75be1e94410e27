import { closeSync, openSync, readSync, writeSync } from "node:fs";
import { clearScratch, clearScratchFor, scratchBytes, scratchWords } from "../../kernels/scratch.ts";
import {
  type Column,
  type Columns,
  gather,
  mapColumns,
  newColumn,
  numbersIn,
  OWN_COLUMNS,
  type Rows,
  scratchColumn,
  TIME,
  typeOf,
} from "./rows.ts";
import { dealRows, sortByPerson } from "./sort.ts";

// Many rows at once, as from an import, come in no order. Each batch is dealt into blocks and put in a scratch file, from
// which each block is read back and sorted. Neither step holds more than a batch or a block.

/** Rows in no order, with their own columns and no others. */
export interface Batch {
  readonly slots: Uint32Array;
  readonly columns: Columns;
}

/** Where one block's rows of one batch lie in the file: their slots, and then a column at a time. */
export interface Piece {
  readonly offset: number;
  readonly rows: number;
}

export interface Spill {
  readonly path: string;
  /** By block. */
  readonly pieces: readonly (readonly Piece[])[];
}

export const SPILLED_ROW_BYTES = OWN_COLUMNS.reduce((bytes, id) => bytes + typeOf(id).BYTES_PER_ELEMENT, 4);
const SORTED_ROW_BYTES = 104;

/** Gives a piece for each block. */
export function spillBatch(path: string, offset: number, { slots, columns }: Batch, blocks: number): Piece[] {
  const sources = [slots, ...OWN_COLUMNS.map((id) => columns.get(id) as Column)];
  clearScratch();
  const rooms = [scratchWords(slots.length), ...OWN_COLUMNS.map((id) => scratchColumn(id, slots.length))];
  const bytes = scratchBytes(SPILLED_ROW_BYTES * slots.length);
  const dealt = dealRows(slots, 0, slots.length, blocks);
  for (const [i, source] of sources.entries()) gather(source, new Uint32Array(dealt[0].buffer), rooms[i]);
  let end = 0;
  const pieces = dealt.map(({ byteOffset, length: rows }) => {
    const piece = { offset: offset + end, rows };
    for (const { buffer, byteOffset: start, BYTES_PER_ELEMENT: width } of rooms) {
      bytes.set(new Uint8Array(buffer, start + (byteOffset / 4) * width, rows * width), end);
      end += rows * width;
    }
    return piece;
  });
  withFile(path, (file) => {
    for (let done = 0; done < end; ) done += writeSync(file, bytes, done, end - done, offset + done);
  });
  return pieces;
}

/** About what `readSpilled` takes for the largest block. */
export function sortingBytes({ pieces }: Spill): number {
  return SORTED_ROW_BYTES * Math.max(...pieces.map(rowsIn));
}

export function readSpilled({ path, pieces }: Spill, block: number): Rows {
  const count = rowsIn(pieces[block]);
  clearScratchFor(SORTED_ROW_BYTES * count);
  const unsorted = { slots: scratchWords(count), columns: mapColumns(OWN_COLUMNS, (id) => scratchColumn(id, count)) };
  withFile(path, (file) => {
    let row = 0;
    for (const { offset, rows } of pieces[block]) {
      let position = offset;
      for (const column of [unsorted.slots, ...unsorted.columns.values()]) {
        const width = column.BYTES_PER_ELEMENT;
        if (readSync(file, column, row * width, rows * width, position) < rows * width)
          throw new Error(`${path} was cut short.`);
        position += rows * width;
      }
      row += rows;
    }
  });
  const places = scratchWords(count);
  for (let row = 0; row < count; row++) places[row] = row;
  const { slots, starts, ends, order } = sortByPerson(places, unsorted.slots, numbersIn(unsorted, TIME));
  const sorted = (id: string): Column => gather(unsorted.columns.get(id) as Column, order, newColumn(id, count));
  return { slots, starts, ends, columns: mapColumns(OWN_COLUMNS, sorted) };
}

function rowsIn(pieces: readonly Piece[]): number {
  return pieces.reduce((sum, { rows }) => sum + rows, 0);
}

function withFile(path: string, work: (file: number) => void): void {
  const file = openSync(path, "r+");
  try {
    work(file);
  } finally {
    closeSync(file);
  }
}
