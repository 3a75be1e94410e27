import { sep } from "node:path";
import { LRUCache } from "lru-cache";
import { decodeCodes, decodeTimes } from "../index/block-codec.ts";
import { EXTRA_SECTIONS, sectionCount } from "../index/parts.ts";
import { readSection } from "../index/section-file.ts";
import type { Timelines } from "../kernels/timelines.ts";
import { Dictionary, JointDictionary } from "./dictionary.ts";

/** What an entry costs besides its arrays: its key, and the objects around them. */
const ENTRY_BYTES = 1_000;

/** One worker's way to the index files, with what it has decoded kept in an LRU cache under its share of the budget. */
export class IndexFiles {
  readonly blocks: number;
  readonly #cache: LRUCache<string, object>;

  constructor(blocks: number, budgetBytes: number) {
    this.blocks = blocks;
    this.#cache = new LRUCache({ maxSize: Math.max(1, Math.floor(budgetBytes)) });
  }

  times(path: string, block: number): Timelines {
    const load = (): Timelines => decodeTimes(this.#read(path, block));
    return this.#cached(`${path} ${block}`, load, ({ slots, times }) => 2 * slots.byteLength + times.byteLength);
  }

  codes(path: string, block: number): Uint32Array {
    return this.#cached(`${path} ${block}`, () => decodeCodes(this.#read(path, block)), byteLength);
  }

  numbers(path: string, block: number): Float64Array {
    return this.#cached(`${path} ${block}`, () => new Float64Array(this.#read(path, block).buffer), byteLength);
  }

  dictionary(path: string): Dictionary {
    const read = (extra: number): Uint8Array => this.#read(path, this.blocks + extra);
    return this.#cached(
      path,
      () => new Dictionary(read(EXTRA_SECTIONS.dictionaryEnds), read(EXTRA_SECTIONS.dictionaryBytes)),
      byteLength,
    );
  }

  jointDictionary(paths: readonly string[]): JointDictionary {
    const load = (): JointDictionary => new JointDictionary(paths.map((path) => this.dictionary(path)));
    return this.#cached(`joint ${paths.join(" ")}`, load, byteLength);
  }

  /** Drops everything that came from this folder. */
  forget(layerPath: string): void {
    for (const key of [...this.#cache.keys()]) if (key.includes(layerPath + sep)) this.#cache.delete(key);
  }

  #read(path: string, section: number): Uint8Array {
    return readSection(path, sectionCount(this.blocks), section);
  }

  #cached<T extends object>(key: string, load: () => T, sizeOf: (value: T) => number): T {
    const known = this.#cache.get(key);
    if (known) return known as T;
    const value = load();
    this.#cache.set(key, value, { size: sizeOf(value) + ENTRY_BYTES });
    return value;
  }
}

function byteLength(value: { readonly byteLength: number }): number {
  return value.byteLength;
}
