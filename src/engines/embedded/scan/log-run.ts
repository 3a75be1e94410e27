import type { PackedTexts } from "../../../identity/numbering.ts";
import { packedTimelines, type Timelines } from "../../kernels/timelines.ts";
import { type CodeRuns, runsOf } from "../index/block-codec.ts";
import type { LogRows } from "../index/list-log.ts";
import { type Column, columnKey } from "../index/parts.ts";
import { dealRows, picked, sortByPerson } from "../index/row-order.ts";
import type { Cache } from "./cache.ts";
import { Dictionary, type OrderedDictionary } from "./dictionary.ts";
import type { ByBlock, Source } from "./source.ts";

/** One block's rows in order, and where each is in the log. */
interface Sorted {
  readonly list: Timelines;
  readonly rows: Uint32Array;
}

/**
 * A log as two stretches. The first is long, and changes seldom, so its sort is kept. The second has the newest few
 * percent of the rows, and is sorted again when they change.
 */
export function runsOfLog(name: string, log: LogRows, blocks: number, cache: Cache): LogRun[] {
  const rows = log.slots.length;
  const step = 2 ** Math.max(0, Math.floor(Math.log2(rows)) - 5);
  const settled = rows - (rows % step);
  return [
    { start: 0, end: settled },
    { start: settled, end: rows },
  ]
    .filter(({ start, end }) => start < end)
    .map((stretch) => new LogRun(name, log, stretch, blocks, cache));
}

/** A stretch of a list's log, sorted as a base is. */
class LogRun implements Source {
  readonly name: string;
  readonly #log: LogRows;
  readonly #start: number;
  readonly #end: number;
  readonly #blocks: number;
  readonly #cache: Cache;
  #dealt: readonly Uint32Array[] | undefined;

  constructor(name: string, log: LogRows, stretch: { start: number; end: number }, blocks: number, cache: Cache) {
    this.name = name;
    this.#log = log;
    this.#start = stretch.start;
    this.#end = stretch.end;
    this.#blocks = blocks;
    this.#cache = cache;
  }

  times(): ByBlock<Timelines> {
    return (block) => this.#sorted(block).list;
  }

  codes(property: string): ByBlock<CodeRuns> {
    const key = columnKey({ holds: "codes", property });
    return (block) =>
      this.#cached(
        key,
        block,
        () => runsOf(this.#pick<Uint32Array>(key, block)),
        ({ ends }) => 2 * ends.byteLength,
      );
  }

  numbers(property: string): ByBlock<Float64Array> {
    const key = columnKey({ holds: "numbers", property });
    return (block) =>
      this.#cached(
        key,
        block,
        () => this.#pick<Float64Array>(key, block),
        ({ byteLength }) => byteLength,
      );
  }

  dictionary(property: string): Dictionary {
    const texts = this.#log.texts.get(columnKey({ holds: "codes", property })) as PackedTexts;
    return new Dictionary(`${this.#log.logId} ${property}`, texts);
  }

  orderedDictionary(property: string): OrderedDictionary {
    const dictionary = this.dictionary(property);
    return this.#cache.latest<Required<OrderedDictionary>>(
      `${this.name} order ${property}`,
      `${dictionary.name} ${dictionary.size}`,
      (other) => ({
        dictionary,
        order: dictionary.sortedEntries(other?.dictionary.name === dictionary.name ? other.order : undefined),
      }),
      ({ order }) => order.byteLength,
    );
  }

  #sorted(block: number): Sorted {
    const sort = (): Sorted => {
      this.#dealt ??= dealRows(this.#log.slots, this.#start, this.#end, this.#blocks);
      return sortRows(
        this.#dealt[block],
        this.#log.slots,
        this.#log.columns.get(columnKey({ holds: "times" })) as Float64Array,
      );
    };
    return this.#cached("sorted", block, sort, ({ rows }) => 5 * rows.byteLength);
  }

  #pick<T extends Column>(key: string, block: number): T {
    return picked(this.#log.columns.get(key) as T, this.#sorted(block).rows);
  }

  #cached<T>(what: string, block: number, load: () => T, sizeOf: (value: T) => number): T {
    const key = `${this.name} ${this.#start === 0 ? "settled" : "newest"} ${block} ${what}`;
    return this.#cache.latest(key, `${this.#log.logId} ${this.#start} ${this.#end}`, load, sizeOf);
  }
}

function sortRows(unsorted: Uint32Array, logSlots: Uint32Array, logTimes: Float64Array): Sorted {
  const rows = picked(unsorted, sortByPerson(picked(logSlots, unsorted), picked(logTimes, unsorted)));
  const slots = picked(logSlots, rows);
  const offsets = new Uint32Array(rows.length + 1);
  let people = 0;
  for (let row = 0; row < rows.length; row++) {
    if (people === 0 || slots[row] !== slots[people - 1]) slots[people++] = slots[row];
    offsets[people] = row + 1;
  }
  return { list: packedTimelines(slots.subarray(0, people), offsets, picked(logTimes, rows)), rows };
}
