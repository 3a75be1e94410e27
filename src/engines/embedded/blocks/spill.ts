import { closeSync, openSync, readSync, writeSync } from "node:fs";
import {
  type Column,
  type Columns,
  gather,
  mapColumns,
  newColumn,
  numbersIn,
  OWN_COLUMNS,
  type Rows,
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

/** Gives a piece for each block. */
export function spillBatch(path: string, offset: number, { slots, columns }: Batch, blocks: number): Piece[] {
  const sources = [slots, ...OWN_COLUMNS.map((id) => columns.get(id) as Column)];
  const rooms = sources.map((source) => source.slice());
  const bytes = new Uint8Array(SPILLED_ROW_BYTES * slots.length);
  let end = 0;
  const pieces = dealRows(slots, 0, slots.length, blocks).map((places) => {
    const piece = { offset: offset + end, rows: places.length };
    for (const [i, source] of sources.entries()) {
      const length = places.length * source.BYTES_PER_ELEMENT;
      bytes.set(new Uint8Array(gather(source, places, rooms[i]).buffer, 0, length), end);
      end += length;
    }
    return piece;
  });
  withFile(path, (file) => {
    for (let done = 0; done < end; ) done += writeSync(file, bytes, done, end - done, offset + done);
  });
  return pieces;
}

export function readSpilled({ path, pieces }: Spill, block: number): Rows {
  const count = pieces[block].reduce((sum, { rows }) => sum + rows, 0);
  const unsorted = { slots: new Uint32Array(count), columns: mapColumns(OWN_COLUMNS, (id) => newColumn(id, count)) };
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
  const places = new Uint32Array(count);
  for (let row = 0; row < count; row++) places[row] = row;
  const { slots, starts, ends, order } = sortByPerson(places, unsorted.slots, numbersIn(unsorted, TIME));
  const sorted = (id: string): Column => gather(unsorted.columns.get(id) as Column, order, newColumn(id, count));
  return { slots, starts, ends, columns: mapColumns(OWN_COLUMNS, sorted) };
}

function withFile(path: string, work: (file: number) => void): void {
  const file = openSync(path, "r+");
  try {
    work(file);
  } finally {
    closeSync(file);
  }
}
