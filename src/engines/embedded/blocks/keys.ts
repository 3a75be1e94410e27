import type { Column } from "./rows.ts";

// The row order. The store names a row for good by its `batch` and `seq`, whichever file has it. The index keeps that
// beside each row as one number, its key. So a new property is read in any order into a table by key, and each block
// gathers its values from there, with no sort.

/** A part is the rows of one batch whose `seq`, divided by this, is the same. A key is the part's number and the remainder. */
const PART_SIZE = 2 ** 22;

export type KeyPart = readonly [batch: number, firstSeq: number];

/** The keys from `start` up to `end`, which lie in one part. */
export interface KeySpan {
  readonly start: number;
  readonly end: number;
}

export function partOf(key: number): number {
  return (key / PART_SIZE) | 0;
}

/** Numbers the parts as they are first met. */
export class RowKeys {
  readonly parts: KeyPart[];
  readonly #numbers: Map<string, number>;
  /** Of the last key. */
  #batch = Number.NaN;
  #firstSeq = 0;
  #firstKey = 0;

  constructor(parts: readonly KeyPart[]) {
    this.parts = [...parts];
    this.#numbers = new Map(parts.map((part, number) => [part.join(), number]));
  }

  keyOf(batch: number, seq: number): number {
    if (batch !== this.#batch || seq < this.#firstSeq || seq >= this.#firstSeq + PART_SIZE) {
      const part = [batch, Math.floor(seq / PART_SIZE) * PART_SIZE] as const;
      if (!this.#numbers.has(part.join())) this.#numbers.set(part.join(), this.parts.push(part) - 1);
      [this.#batch, this.#firstSeq] = part;
      this.#firstKey = (this.#numbers.get(part.join()) as number) * PART_SIZE;
    }
    return this.#firstKey + seq - this.#firstSeq;
  }

  /** It writes over the `seqs`. */
  keysOf(batches: Int32Array, seqs: Float64Array): Float64Array {
    for (let row = 0; row < seqs.length; row++) seqs[row] = this.keyOf(batches[row], seqs[row]);
    return seqs;
  }

  rowOf(key: number): { readonly batch: number; readonly seq: number } {
    const [batch, firstSeq] = this.parts[partOf(key)];
    return { batch, seq: firstSeq + (key % PART_SIZE) };
  }
}

/** The least that cover these keys. */
export function spansOf(keys: Float64Array): KeySpan[] {
  const spans: { start: number; end: number }[] = [];
  for (let i = 0; i < keys.length; i++) {
    const key = keys[i];
    spans[partOf(key)] ??= { start: key, end: key + 1 };
    const span = spans[partOf(key)];
    if (key < span.start) span.start = key;
    if (key >= span.end) span.end = key + 1;
  }
  return spans.filter(Boolean);
}

/** One for each part. */
export function joinSpans(...lists: (readonly KeySpan[])[]): KeySpan[] {
  return spansOf(Float64Array.from(lists.flat().flatMap(({ start, end }) => [start, end - 1])));
}

/** A property's values in some spans of keys. It is shared memory, so a worker gets it without a copy. */
export interface ValueTable {
  /** For each part: the span, and the place in `cells` of its start less that start. */
  readonly starts: Float64Array;
  readonly ends: Float64Array;
  readonly shifts: Float64Array;
  /** Unset is 0, so that a rare property touches little memory. The number 0 is NaN instead. */
  readonly cells: Column;
}

export function newValueTable(
  spans: readonly KeySpan[],
  Type: Uint32ArrayConstructor | Float64ArrayConstructor,
): ValueTable {
  const parts = 1 + spans.reduce((most, { start }) => Math.max(most, partOf(start)), 0);
  const [starts, ends, shifts] = Array.from({ length: 3 }, () => new Float64Array(parts));
  let size = 0;
  for (const { start, end } of spans) {
    const part = partOf(start);
    [starts[part], ends[part], shifts[part]] = [start, end, size - start];
    size += end - start;
  }
  const memory = new SharedArrayBuffer(size * Type.BYTES_PER_ELEMENT);
  return { starts, ends, shifts, cells: new (Type as Uint32ArrayConstructor)(memory) };
}

/** It passes over the keys that are outside its spans. */
export function setValues({ starts, ends, shifts, cells }: ValueTable, keys: Float64Array, values: Column): void {
  for (let i = 0; i < keys.length; i++) {
    const key = keys[i];
    const part = partOf(key);
    if (part < starts.length && key >= starts[part] && key < ends[part])
      cells[(key + shifts[part]) | 0] = values[i] || Number.NaN;
  }
}

/** Writes the values that the table has for these keys, and leaves the other rows as they are. */
export function getValues({ starts, ends, shifts, cells }: ValueTable, keys: Float64Array, into: Column): void {
  for (let i = 0; i < keys.length; i++) {
    const key = keys[i];
    const part = partOf(key);
    if (part >= starts.length || key < starts[part] || key >= ends[part]) continue;
    const cell = cells[(key + shifts[part]) | 0];
    if (cell !== 0) into[i] = cell || 0;
  }
}
