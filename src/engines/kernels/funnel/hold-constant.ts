import { NumberList } from "../number-list.ts";
import { PairTable } from "../pair-table.ts";
import { type Matched, matchPeople, packedTimelines, type Timelines } from "../timelines.ts";
import { createWalker, type Step, type Walker } from "./walkers.ts";

const NO_PARTITION = -1;

/**
 * For `holdConstant`, whose values are the lists' `values`. Each person's events are partitioned by those
 * values, and each partition is walked as if it were a person. That happens up front, so that entries can still be
 * asked for in order of time.
 */
export class HoldConstantWalker implements Walker {
  readonly reached: Float64Array;
  /** 0 for an entry with a held value unset. */
  readonly #depths: Uint8Array;
  /** Where each entry's times start in `arrivals`. */
  readonly #firstArrivals: Uint32Array;
  readonly #arrivals = new NumberList();

  constructor(steps: readonly Step[], windowMs: number) {
    this.reached = new Float64Array(steps.length + 1);
    this.#depths = new Uint8Array(steps[0].list.times.length);
    this.#firstArrivals = new Uint32Array(steps[0].list.times.length);

    // Only entries start a partition.
    const partitions = new PairTable();
    const split = steps.map(({ list }, step) => {
      const partitionOfRow = partitionsOf(list, (slot, value) =>
        step === 0 ? partitions.add(slot, value) : partitions.indexOf(slot, value),
      );
      return sortByPartition(list.times, partitionOfRow, partitions.size);
    });
    // Barriers ignore held values: all of a person's barriers count in each partition.
    const { slots } = steps[0].list;
    const barriersOf = (barriers: Timelines): Matched => {
      const { starts, ends } = matchPeople(slots, barriers);
      const people = new Int32Array(partitions.size);
      for (let partition = 0, person = 0; partition < people.length; partition++) {
        while (slots[person] < partitions.firstOf(partition)) person++;
        people[partition] = person;
      }
      return { starts: people.map((person) => starts[person]), ends: people.map((person) => ends[person]) };
    };
    const walker = createWalker(
      steps.map((step, i) => ({ ...step, list: split[i].list })),
      barriersOf,
    );
    const { list: entries, rows } = split[0];
    for (let partition = 0; partition < partitions.size; partition++) {
      walker.begin(partition);
      for (let entry = entries.starts[partition]; entry < entries.ends[partition]; entry++) {
        const depth = walker.walk(entry, entries.times[entry] + windowMs);
        this.#depths[rows[entry]] = depth;
        this.#firstArrivals[rows[entry]] = this.#arrivals.length;
        for (let step = 1; step < depth; step++) this.#arrivals.push(walker.reached[step]);
      }
    }
  }

  begin(): void {}

  walk(entry: number, limit: number): number {
    let depth = Math.min(1, this.#depths[entry]);
    for (; depth < this.#depths[entry]; depth++) {
      this.reached[depth] = this.#arrivals.at(this.#firstArrivals[entry] + depth - 1);
      if (this.reached[depth] > limit) break;
    }
    // The next entry may be of another partition.
    for (let step = depth; step < this.reached.length; step++) this.reached[step] = Number.NEGATIVE_INFINITY;
    return depth;
  }
}

function partitionsOf(list: Timelines, partitionOf: (slot: number, value: number) => number): Int32Array {
  const { slots, starts, ends } = list;
  const values = list.values as Float64Array;
  const partitions = new Int32Array(values.length).fill(NO_PARTITION);
  for (let person = 0; person < slots.length; person++) {
    for (let row = starts[person]; row < ends[person]; row++)
      partitions[row] = Number.isNaN(values[row]) ? NO_PARTITION : partitionOf(slots[person], values[row]);
  }
  return partitions;
}

/** A counting sort, which keeps the order of time. The new list's slots are the partitions; `rows` says where each row was. */
function sortByPartition(
  times: Float64Array,
  partitionOfRow: Int32Array,
  partitions: number,
): { list: Timelines; rows: Uint32Array } {
  const offsets = new Uint32Array(partitions + 1);
  for (const partition of partitionOfRow) if (partition !== NO_PARTITION) offsets[partition + 1]++;
  const slots = new Uint32Array(partitions);
  for (let partition = 0; partition < partitions; partition++) {
    slots[partition] = partition;
    offsets[partition + 1] += offsets[partition];
  }
  const places = offsets.slice();
  const rows = new Uint32Array(offsets[partitions]);
  const sorted = new Float64Array(rows.length);
  for (let row = 0; row < times.length; row++) {
    if (partitionOfRow[row] === NO_PARTITION) continue;
    const place = places[partitionOfRow[row]]++;
    rows[place] = row;
    sorted[place] = times[row];
  }
  return { list: packedTimelines(slots, offsets, sorted), rows };
}
