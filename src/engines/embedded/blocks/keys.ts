// The row order. The store names a row for good by its `batch` and `seq`, whichever file has it. The index keeps that
// beside each row as one number, its key. So a new property is read in any order into a table by key, and each block
// gathers its values from there, with no sort.

import type { Range } from "../../../model/calendar.ts";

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

/** All keys of these parts, which ascend. Neighbours are joined. */
export function keysOfParts(parts: readonly number[]): Range[] {
  const ranges: { start: number; end: number }[] = [];
  for (const [i, part] of parts.entries()) {
    if (parts[i - 1] !== part - 1) ranges.push({ start: part * PART_SIZE, end: 0 });
    ranges[ranges.length - 1].end = (part + 1) * PART_SIZE;
  }
  return ranges;
}

/** Numbers the parts as they are first met. */
export class RowKeys {
  readonly parts: KeyPart[] = [];
  /** By batch, and then by the first `seq` over the size of a part. */
  readonly #numbers = new Map<number, Map<number, number>>();

  constructor(parts: readonly KeyPart[]) {
    for (const [batch, firstSeq] of parts) this.#numberOf(batch, firstSeq / PART_SIZE);
  }

  /** It writes over the `seqs`. */
  keysOf(batches: Int32Array, seqs: Float64Array): Float64Array {
    for (let row = 0; row < seqs.length; ) {
      const place = Math.floor(seqs[row] / PART_SIZE);
      row = keysInPart(batches, seqs, row, place * PART_SIZE, this.#numberOf(batches[row], place) * PART_SIZE);
    }
    return seqs;
  }

  rowOf(key: number): { readonly batch: number; readonly seq: number } {
    const [batch, firstSeq] = this.parts[partOf(key)];
    return { batch, seq: firstSeq + (key % PART_SIZE) };
  }

  #numberOf(batch: number, place: number): number {
    const known = this.#numbers.get(batch)?.get(place);
    if (known !== undefined) return known;
    const number = this.parts.push([batch, place * PART_SIZE]) - 1;
    this.#numbers.set(batch, (this.#numbers.get(batch) ?? new Map()).set(place, number));
    return number;
  }
}

/** Turns the `seqs` from a row on into keys for as long as they lie in its part, and gives the first row that does not. */
function keysInPart(batches: Int32Array, seqs: Float64Array, row: number, firstSeq: number, firstKey: number): number {
  for (const batch = batches[row]; row < seqs.length; row++) {
    const offset = seqs[row] - firstSeq;
    if (batches[row] !== batch || offset < 0 || offset >= PART_SIZE) break;
    seqs[row] = firstKey + offset;
  }
  return row;
}

/** The least that cover these keys. */
export function spansOf(keys: Float64Array): KeySpan[] {
  const spans: { start: number; end: number }[] = [];
  for (let i = 0; i < keys.length; ) {
    const part = partOf(keys[i]);
    spans[part] ??= { start: keys[i], end: keys[i] + 1 };
    const span = spans[part];
    for (; i < keys.length && partOf(keys[i]) === part; i++) {
      if (keys[i] < span.start) span.start = keys[i];
      if (keys[i] >= span.end) span.end = keys[i] + 1;
    }
  }
  return spans.filter(Boolean);
}

/** One for each part. */
export function joinSpans(...lists: (readonly KeySpan[])[]): KeySpan[] {
  return spansOf(Float64Array.from(lists.flat().flatMap(({ start, end }) => [start, end - 1])));
}
