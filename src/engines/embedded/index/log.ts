import { grown } from "../../../model/typed-arrays.ts";
import { blankRemoved, type Removal } from "../blocks/block-files.ts";
import { CLEARS, type LogRows, NO_SLOT } from "../blocks/changes.ts";
import {
  type Column,
  type Columns,
  codesIn,
  gather,
  mapColumns,
  NAME,
  newColumn,
  OWN_COLUMNS,
  sharedColumn,
  unsetIn,
} from "../blocks/rows.ts";
import type { Batch } from "../blocks/spill.ts";

const GROWTH = 1.5;

/**
 * What has happened since the blocks' files were written, in order: rows that came, and people whose earlier rows are
 * void. It is shared memory, and only grows at its end, so a question can read its start while more comes.
 */
export class Log {
  /** Positions count from the first row that it ever had. */
  #start = 0;
  #length = 0;
  #slots = sharedColumn(NAME, 0) as Uint32Array;
  readonly #columns = mapColumns(OWN_COLUMNS, (id) => sharedColumn(id, 0));
  /** By slot, the position after its last row. And by row, how far back the slot's row before it is, or 0. */
  #lastEnds = new Float64Array(0);
  #gaps = new Uint32Array(0);

  get end(): number {
    return this.#start + this.#length;
  }

  /** With the rows' own columns, and those of these properties. */
  rows(propertyIds: Iterable<string>, from = this.#start): LogRows {
    const cut = <T extends Column>(column: T): T => column.subarray(from - this.#start, this.#length) as T;
    const columns = mapColumns([...OWN_COLUMNS, ...propertyIds], (id) => cut(this.#columns.get(id) as Column));
    return { start: from, end: this.end, slots: cut(this.#slots), columns };
  }

  /** A column that the batch lacks is unset. */
  append({ slots, columns }: Batch): void {
    const first = this.#length;
    if (first + slots.length > this.#slots.length) this.#keep(this.#start, Math.ceil(GROWTH * (first + slots.length)));
    this.#length += slots.length;
    this.#slots.set(slots, first);
    for (const [id, column] of this.#columns) {
      const values = columns.get(id);
      if (values) column.set(values, first);
      else column.fill(unsetIn(column), first, this.#length);
    }
    for (let i = 0; i < slots.length; i++) {
      const slot = slots[i];
      if (slot === NO_SLOT) continue;
      if (slot >= this.#lastEnds.length) this.#lastEnds = grown(this.#lastEnds, Math.ceil(GROWTH * (slot + 1)));
      const [lastEnd, end] = [this.#lastEnds[slot], this.#start + first + i + 1];
      this.#gaps[first + i] = lastEnd > this.#start ? end - lastEnd : 0;
      this.#lastEnds[slot] = end;
    }
  }

  /** Makes every earlier row of these slots void, also in the files. */
  clear(slots: Uint32Array): void {
    this.append({ slots, columns: new Map([[NAME, new Uint32Array(slots.length).fill(CLEARS)]]) });
  }

  /** The rows that these slots have from a position on, and those of the slots whose rows before it still stand. */
  rowsOf(slots: Uint32Array, from: number): { columns: Columns; uncleared: Uint32Array } {
    const names = codesIn({ columns: this.#columns }, NAME);
    const found: number[] = [];
    const uncleared = slots.filter((slot) => {
      let row = (this.#lastEnds[slot] ?? 0) - 1 - this.#start;
      for (; row >= from - this.#start; row = this.#gaps[row] === 0 ? -1 : row - this.#gaps[row]) {
        if (names[row] === CLEARS) return false;
        if (this.#slots[row] === slot) found.push(row);
      }
      return true;
    });
    const places = Uint32Array.from(found.reverse());
    const copy = (id: string): Column => gather(this.#columns.get(id) as Column, places, newColumn(id, places.length));
    return { columns: mapColumns(this.#columns.keys(), copy), uncleared };
  }

  /** The rows keep their positions, and the marks stay. Whoever is reading the log still sees them. */
  remove(removal: Removal): void {
    const rows = this.rows([]);
    const names = codesIn(rows, NAME);
    const left = names.slice();
    blankRemoved(rows, [removal], left);
    const slots = sharedColumn(NAME, this.#slots.length) as Uint32Array;
    for (let row = 0; row < names.length; row++) slots[row] = left[row] === names[row] ? rows.slots[row] : NO_SLOT;
    this.#slots = slots;
  }

  dropBefore(position: number): void {
    if (position > this.#start) this.#keep(position, Math.ceil(GROWTH * (this.end - position)));
  }

  addColumn(id: string): void {
    const column = sharedColumn(id, this.#slots.length);
    this.#columns.set(id, column.fill(unsetIn(column), 0, this.#length));
  }

  renameColumn(id: string, newId: string): void {
    this.#columns.set(newId, this.#columns.get(id) as Column).delete(id);
  }

  dropColumn(id: string): void {
    this.#columns.delete(id);
  }

  /** Moves the rows from a position on to new memory. */
  #keep(from: number, room: number): void {
    const first = from - this.#start;
    const moved = <T extends Column>(column: T, into: T): T => {
      into.set(column.subarray(first, this.#length));
      return into;
    };
    this.#slots = moved(this.#slots, sharedColumn(NAME, room) as Uint32Array);
    this.#gaps = moved(this.#gaps, new Uint32Array(room));
    for (const [id, column] of this.#columns) this.#columns.set(id, moved(column, sharedColumn(id, room)));
    this.#start = from;
    this.#length -= first;
  }
}
