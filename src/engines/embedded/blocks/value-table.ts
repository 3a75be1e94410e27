import { type KeySpan, partOf } from "./keys.ts";
import type { Column } from "./rows.ts";

const STRIDE = 8;
/** A bit stands for 2 to this power of cells. */
const BIT_SHIFT = 4;
const SPARE_MS = 120_000;

let spare: SharedArrayBuffer | undefined;
let spareTimer: NodeJS.Timeout | undefined;

type Cells = Uint8Array | Uint16Array | Uint32Array;

/** A property's values in some spans of keys. It is shared memory, so a worker gets it without a copy. */
export interface ValueTable {
  /** For each part: the span, and the place in `cells` of its start less that start. */
  readonly starts: Float64Array;
  readonly ends: Float64Array;
  readonly shifts: Float64Array;
  /** A code, or a place in `numbers`; 0 is unset. They are as narrow as can be, since reading them is all cache misses. */
  readonly cells: Cells;
  /** A bit for each few cells, set if any of them is. It fits the processor's cache, so a rare property costs few misses. */
  readonly bits: Int32Array;
  readonly numbers: Float64Array | undefined;
}

/** About the most that a key takes in a table. */
export function bytesPerKey(holdsNumbers: boolean): number {
  return holdsNumbers ? 12 : 4;
}

/** For numbers, or for codes up to this one. */
export function newValueTable(spans: readonly KeySpan[], holds: "numbers" | number): ValueTable {
  const parts = 1 + spans.reduce((most, { start }) => Math.max(most, partOf(start)), 0);
  const [starts, ends, shifts] = Array.from({ length: 3 }, () => new Float64Array(parts));
  let size = 0;
  for (const { start, end } of spans) {
    const part = partOf(start);
    [starts[part], ends[part], shifts[part]] = [start, end, size - start];
    size += end - start;
  }
  const holdsNumbers = holds === "numbers";
  const Type = holdsNumbers || holds >= 2 ** 16 ? Uint32Array : holds >= 2 ** 8 ? Uint16Array : Uint8Array;
  const [words, numberCount] = [Math.ceil(size / (32 << BIT_SHIFT)), holdsNumbers ? size + 1 : 0];
  // As much as the widest cells would take, so that the next table fits too. What is never written takes no memory.
  const needed = 8 * numberCount + 4 * (words + size + 1);
  const used = spare && spare.byteLength >= needed ? spare : undefined;
  if (used) spare = undefined;
  const memory = used ?? new SharedArrayBuffer(Math.ceil(1.1 * needed));
  const cells = new (Type as Uint32ArrayConstructor)(memory, 4 * words, size);
  const bits = new Int32Array(memory, 0, words);
  const numbers = holdsNumbers ? new Float64Array(memory, 8 * Math.ceil((words + size) / 2), numberCount) : undefined;
  if (used) for (const array of [cells, bits]) array.fill(0);
  return { starts, ends, shifts, cells, bits, numbers };
}

/** Lets the next table have its memory. Shared memory is otherwise freed only once every thread has collected its garbage. */
export function recycle({ cells }: ValueTable): void {
  if (cells.buffer.byteLength <= (spare?.byteLength ?? 0)) return;
  spare = cells.buffer as SharedArrayBuffer;
  clearTimeout(spareTimer);
  spareTimer = setTimeout(() => {
    spare = undefined;
  }, SPARE_MS).unref();
}

/** This and the next pass over the keys that are outside its spans. */
export function addCodes(table: ValueTable, keys: Float64Array, codes: Uint32Array): void {
  for (let i = 0; i < keys.length; i++) {
    const place = cellFor(table, keys[i]);
    if (place >= 0) setCell(table, place, codes[i]);
  }
}

/** It has `count` numbers so far. Gives how many it has afterwards. */
export function addNumbers(table: ValueTable, count: number, keys: Float64Array, numbers: Float64Array): number {
  for (let i = 0; i < keys.length; i++) {
    const place = cellFor(table, keys[i]);
    if (place < 0) continue;
    setCell(table, place, ++count);
    (table.numbers as Float64Array)[count] = numbers[i];
  }
  return count;
}

/** Writes the values that the table has for these keys, and leaves the other rows as they are. */
export function getValues(
  table: ValueTable,
  keys: Float64Array,
  into: Column,
  allocate: (length: number) => Uint32Array,
): void {
  const [rows, room] = [allocate(keys.length + 1), allocate(keys.length + 1)];
  const cells = room.subarray(0, findSet(table, keys, rows, room));
  // Neighbours mostly share a cache line. Taking only every eighth at first lets many more misses overlap.
  for (let first = 0; first < STRIDE; first++) gatherEvery(table.cells, cells, first);
  if (table.numbers) setNumbers(cells, table.numbers, rows, into as Float64Array);
  else setCodes(cells, rows, into as Uint32Array);
}

/** A row that has a code already has the same one. */
function setCodes(cells: Uint32Array, rows: Uint32Array, into: Uint32Array): void {
  for (let i = 0; i < cells.length; i++) into[rows[i]] |= cells[i];
}

/** Writes the rows that may have a value, and their places in the cells. Gives their number. */
function findSet(table: ValueTable, keys: Float64Array, rows: Uint32Array, places: Uint32Array): number {
  const { bits } = table;
  let found = 0;
  for (let row = 0; row < keys.length; row++) {
    const place = cellFor(table, keys[row]);
    if (place < 0) continue;
    rows[found] = row;
    places[found] = place;
    found += (bits[place >>> (5 + BIT_SHIFT)] >>> (place >>> BIT_SHIFT)) & 1;
  }
  return found;
}

/** -1 outside the spans. */
function cellFor({ starts, ends, shifts }: ValueTable, key: number): number {
  const part = partOf(key);
  return part < starts.length && key >= starts[part] && key < ends[part] ? (key + shifts[part]) | 0 : -1;
}

function setCell({ cells, bits }: ValueTable, place: number, cell: number): void {
  cells[place] = cell;
  bits[place >>> (5 + BIT_SHIFT)] |= 1 << (place >>> BIT_SHIFT);
}

function gatherEvery(cells: Cells, places: Uint32Array, first: number): void {
  for (let i = first; i < places.length; i += STRIDE) places[i] = cells[places[i]];
}

function setNumbers(cells: Uint32Array, numbers: Float64Array, rows: Uint32Array, into: Float64Array): void {
  for (let i = 0; i < cells.length; i++) if (cells[i] !== 0) into[rows[i]] = numbers[cells[i]];
}
