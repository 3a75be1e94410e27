import type { Thinning } from "../../kernels/thinning.ts";
import { packedTimelines, type Timelines } from "../../kernels/timelines.ts";
import { type CodeRuns, decodeCodes, decodeTimes } from "../index/block-codec.ts";
import { EXTRA_SECTIONS, type ListId, type Part, partPath, sectionCount } from "../index/parts.ts";
import { readSection } from "../index/section-file.ts";
import { type ListsByCode, sizeOfLists, splitByCode } from "./by-value.ts";
import { byteLength, type Cache } from "./cache.ts";
import { Dictionary, type OrderedDictionary } from "./dictionary.ts";
import type { ByBlock, Source } from "./source.ts";

/** One list of a base, decoded from its files a block at a time. */
export class StoredList implements Source {
  readonly name: string;
  readonly #basePath: string;
  readonly #list: ListId;
  readonly #blocks: number;
  readonly #cache: Cache;

  constructor(basePath: string, list: ListId, blocks: number, cache: Cache) {
    this.name = partPath(basePath, { list, holds: "times" });
    this.#basePath = basePath;
    this.#list = list;
    this.#blocks = blocks;
    this.#cache = cache;
  }

  times(thinning?: Thinning): ByBlock<Timelines> {
    const sizeOf = ({ slots, times }: Timelines): number => 2 * slots.byteLength + times.byteLength;
    if (!thinning) return this.#reader(this.name, decodeTimes, sizeOf);
    const variant = Object.values(thinning).join();
    return this.#reader(this.name, (bytes) => thinned(decodeTimes(bytes), thinning), sizeOf, variant);
  }

  timesByCode(property: string): ByBlock<ListsByCode> {
    const path = this.#path("codes", property);
    return (block) => {
      const split = (): ListsByCode =>
        splitByCode(decodeTimes(this.#read(this.name, block)), decodeCodes(this.#read(path, block)));
      return this.#cache.get(`${path} ${block} split`, split, sizeOfLists);
    };
  }

  codes(property: string): ByBlock<CodeRuns> {
    return this.#reader(this.#path("codes", property), decodeCodes, ({ ends }) => 2 * ends.byteLength);
  }

  numbers(property: string): ByBlock<Float64Array> {
    return this.#reader<Float64Array>(
      this.#path("numbers", property),
      (bytes) => new Float64Array(bytes.buffer),
      byteLength,
    );
  }

  dictionary(property: string): Dictionary {
    const path = this.#path("codes", property);
    const read = (extra: number): Uint8Array => this.#read(path, this.#blocks + extra);
    const load = (): Dictionary => {
      const ends = new Uint32Array(read(EXTRA_SECTIONS.dictionaryEnds).buffer);
      return new Dictionary(path, { ends, bytes: read(EXTRA_SECTIONS.dictionaryBytes) });
    };
    return this.#cache.get(path, load, byteLength);
  }

  orderedDictionary(property: string): OrderedDictionary {
    return { dictionary: this.dictionary(property) };
  }

  #reader<T>(path: string, decode: (bytes: Uint8Array) => T, sizeOf: (value: T) => number, variant = ""): ByBlock<T> {
    return (block) => this.#cache.get(`${path} ${block} ${variant}`, () => decode(this.#read(path, block)), sizeOf);
  }

  #path(holds: Exclude<Part["holds"], "times">, property: string): string {
    return partPath(this.#basePath, { list: this.#list, holds, property });
  }

  #read(path: string, section: number): Uint8Array {
    return readSection(path, sectionCount(this.#blocks), section);
  }
}

/** It works in place. */
function thinned({ slots, ends, times }: Timelines, { keeps, grainMs, originMs }: Thinning): Timelines {
  const offsets = new Uint32Array(slots.length + 1);
  for (let person = 0, row = 0, kept = 0; person < slots.length; person++) {
    for (let grainEnd = Number.NEGATIVE_INFINITY; row < ends[person]; row++) {
      const time = times[row];
      if (time >= grainEnd) {
        grainEnd = originMs + (Math.floor((time - originMs) / grainMs) + 1) * grainMs;
        times[kept++] = time;
      } else if (keeps === "last") times[kept - 1] = time;
    }
    offsets[person + 1] = kept;
  }
  return packedTimelines(slots, offsets, times.slice(0, offsets[slots.length]));
}
