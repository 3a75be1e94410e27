import { MemoryBudget } from "./memory-budget.ts";
import { widened } from "./number-list.ts";
import { PairTable } from "./pair-table.ts";

/** The key of the row for everyone, which is always the first. */
export const ALL = -1;
/** The key of the row for the groups that are not shown. */
export const OTHER = -2;
/** The key of the row for the conversions that no touch earns. */
export const UNATTRIBUTED = -3;

const LEAST_KEY = UNATTRIBUTED;
const SMALL_KEYS = 4_096;

export interface CellsState {
  readonly keys: Float64Array;
  readonly cells: Float64Array;
}

/** A row of sums for each group. The sums of different blocks and threads merge by adding. */
export class GroupCells {
  /** Replaced when a row is added, so read it after `rowOf`. */
  cells: Float64Array;
  /** With `shown`: the first cell of the row for the other groups, whether or not it has met any. */
  readonly restRow: number | undefined;
  readonly #width: number;
  readonly #keys = new PairTable(MemoryBudget.spend);
  readonly #joinsTheRest: boolean;
  /** Most properties have few values, and their keys are found here without hashing. 0 is not yet known. */
  readonly smallRows = new Int32Array(SMALL_KEYS);

  /** With `shown`, those keys get the rows after the first, and all the others share one. Without, each key gets its own. */
  constructor(width: number, shown: readonly number[] | null) {
    this.#width = width;
    this.#joinsTheRest = shown !== null;
    for (const key of [ALL, ...(shown ?? [])]) this.#keys.add(key);
    this.restRow = shown ? this.#keys.size * width : undefined;
    this.cells = new Float64Array((this.#keys.size + 1) * width);
  }

  get size(): number {
    return this.#keys.size;
  }

  /** The first cell of the key's row. */
  rowOf(key: number): number {
    const small = key & (SMALL_KEYS - 1);
    return (small === key && this.smallRows[small]) || this.#findRow(key);
  }

  #findRow(key: number): number {
    const known = this.#keys.indexOf(key);
    const row = (known >= 0 ? known : this.#keys.add(this.#joinsTheRest ? OTHER : key)) * this.#width;
    if (row >= this.cells.length) this.cells = widened(this.cells, 2 * this.cells.length, MemoryBudget.spend);
    if (key >= 0 && key < SMALL_KEYS) this.smallRows[key] = row;
    return row;
  }

  keyOf(row: number): number {
    return this.#keys.firstOf(row / this.#width);
  }

  /** The keys that have a row, but for `ALL`. */
  keys(): number[] {
    return Array.from({ length: this.#keys.size - 1 }, (_, i) => this.#keys.firstOf(i + 1));
  }

  /** Adds to a sum that takes two cells; the second gathers what rounding drops (Neumaier's summation). */
  addExactly(cell: number, amount: number): void {
    const { cells } = this;
    const before = cells[cell];
    const after = before + amount;
    cells[cell] = after;
    cells[cell + 1] += Math.abs(before) >= Math.abs(amount) ? before - after + amount : amount - after + before;
  }

  exactSum(cell: number): number {
    return this.cells[cell] + this.cells[cell + 1];
  }

  state(): CellsState {
    return {
      keys: new Float64Array(this.#keys.size).map((_, i) => this.#keys.firstOf(i)),
      cells: this.cells.slice(0, this.#keys.size * this.#width),
    };
  }

  merge({ keys, cells }: CellsState): void {
    for (const [i, key] of keys.entries()) {
      const row = this.rowOf(key);
      for (let cell = 0; cell < this.#width; cell++) this.cells[row + cell] += cells[i * this.#width + cell];
    }
  }
}

/** Gives many keys their rows at once. It asks `find` only once for each small key. */
export class RowFinder {
  readonly #find: (key: number) => number;
  /** By a key less `LEAST_KEY`; -1 is not yet known. */
  readonly #known = new Int32Array(SMALL_KEYS).fill(-1);

  constructor(find: (key: number) => number) {
    this.#find = find;
  }

  /** For the keys from `start` up to `end`. */
  write(keys: Float64Array, start: number, end: number, into: Uint32Array): void {
    for (let i = writeKnown(this.#known, keys, start, end, into); i < end; ) {
      into[i] = this.#find(keys[i]);
      if (keys[i] - LEAST_KEY < SMALL_KEYS) this.#known[keys[i] - LEAST_KEY] = into[i];
      i = writeKnown(this.#known, keys, i + 1, end, into);
    }
  }
}

/** It stops at the first key that it does not know, since a call in this loop would slow every turn. */
function writeKnown(known: Int32Array, keys: Float64Array, start: number, end: number, into: Uint32Array): number {
  for (let i = start; i < end; i++) {
    const key = keys[i];
    const row = key < SMALL_KEYS + LEAST_KEY ? known[((key | 0) - LEAST_KEY) | 0] : -1;
    if (row < 0) return i;
    into[i] = row;
  }
  return end;
}
