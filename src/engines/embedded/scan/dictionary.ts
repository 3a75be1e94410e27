import type { Cache } from "./cache.ts";
import type { SharedTexts } from "./job.ts";

/** The different texts of a property, numbered from 0. */
export interface Texts {
  readonly size: number;
  textAt(entry: number): string;
}

/** A column's texts, in the order that they came. They stay UTF-8 until asked for, whose byte order is code-point order. */
export class Dictionary implements Texts {
  readonly id: string;
  readonly size: number;
  readonly #ends: Uint32Array;
  readonly #bytes: Buffer;

  constructor({ id, ends, bytes }: SharedTexts) {
    this.id = id;
    this.#ends = ends;
    this.#bytes = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    this.size = ends.length - 1;
  }

  /** For a few different texts that are known beforehand. */
  static of(texts: readonly string[]): Dictionary {
    const ends = new Uint32Array(texts.length + 1);
    for (const [entry, text] of texts.entries()) ends[entry + 1] = ends[entry] + Buffer.byteLength(text);
    const bytes = Buffer.concat(texts.map((text) => Buffer.from(text)));
    return new Dictionary({ id: JSON.stringify(texts), ends, bytes });
  }

  textAt(entry: number): string {
    return this.#bytes.toString("utf8", this.#ends[entry], this.#ends[entry + 1]);
  }

  /** A loop, because a native call costs more than comparing a short text. */
  compare(entry: number, other: number): number {
    const [bytes, ends] = [this.#bytes, this.#ends];
    const [end, otherEnd] = [ends[entry + 1], ends[other + 1]];
    let [i, j] = [ends[entry], ends[other]];
    for (; i < end && j < otherEnd; i++, j++) if (bytes[i] !== bytes[j]) return bytes[i] - bytes[j];
    return end - i - (otherEnd - j);
  }
}

/** A dictionary's texts numbered in code-point order. Every thread arrives at the same numbers. */
export class SortedTexts implements Texts {
  readonly size: number;
  /** By the dictionary's own entry. */
  readonly ranks: Uint32Array;
  readonly #dictionary: Dictionary;
  readonly #entries: Uint32Array;

  /** As the dictionary grows, only its new texts are sorted. */
  static of(dictionary: Dictionary, cache: Cache): SortedTexts {
    const known = cache.get<SortedTexts>(dictionary.id);
    if (known?.size === dictionary.size) return known;
    const sorted = new SortedTexts(dictionary, known ? known.#entries : new Uint32Array(0));
    if (sorted.size >= (known?.size ?? 0)) cache.set(dictionary.id, sorted, 2 * sorted.ranks.byteLength);
    return sorted;
  }

  private constructor(dictionary: Dictionary, known: Uint32Array) {
    const { size } = dictionary;
    const entries = known.length >= size ? known.filter((entry) => entry < size) : withNewEntries(dictionary, known);
    this.size = size;
    this.ranks = new Uint32Array(size);
    for (let rank = 0; rank < size; rank++) this.ranks[entries[rank]] = rank;
    this.#dictionary = dictionary;
    this.#entries = entries;
  }

  textAt(rank: number): string {
    return this.#dictionary.textAt(this.#entries[rank]);
  }
}

function withNewEntries(dictionary: Dictionary, known: Uint32Array): Uint32Array {
  // An array's sort is linear on texts that DuckDB gave in order. A typed array's is not.
  const added = Array.from({ length: dictionary.size - known.length }, (_, i) => known.length + i);
  added.sort((a, b) => dictionary.compare(a, b));
  const sorted = new Uint32Array(dictionary.size);
  let copied = 0;
  for (let i = 0; i < added.length; i++) {
    const before = firstPassing(known.length - copied, (k) => dictionary.compare(known[copied + k], added[i]) > 0);
    if (before > 0) sorted.set(known.subarray(copied, copied + before), copied + i);
    copied += before;
    sorted[copied + i] = added[i];
  }
  sorted.set(known.subarray(copied), copied + added.length);
  return sorted;
}

/** For a test that fails up to some place and passes from there on. */
export function firstPassing(size: number, passes: (place: number) => boolean): number {
  let [low, high] = [0, size];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
