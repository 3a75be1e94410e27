import type { FunnelPlan } from "../../../query/kinds/funnel/plan.ts";
import { NumberList } from "../number-list.ts";
import { PairTable } from "../pair-table.ts";
import type { Timelines } from "../timelines.ts";
import type { Candidates } from "./candidates.ts";
import type { Walker } from "./walkers.ts";

/** What counts once in a funnel. Columns, `length` long and in order of slot. */
export interface AttemptColumns {
  readonly length: number;
  readonly slots: Uint32Array;
  readonly buckets: Uint32Array;
  /** Filled only if the entries have keys. */
  readonly keys: Float64Array;
  /** The number of steps reached; 0 where no entry starts a chain. */
  readonly depths: Uint8Array;
  /** 1 where an attempt of this depth still has time to go on. */
  readonly isOpen: Uint8Array;
  /** For each step after the first: how many attempts reached it, which ones, and their times from the entry. */
  readonly arrivalCounts: Uint32Array;
  readonly arrivers: readonly Uint32Array[];
  readonly elapsedMs: readonly Float64Array[];
  /** Of an attempt that has a depth. */
  entryTimeOf(attempt: number): number;
}

/** Gives keys that count together, as those of `other` do, the same number. */
export type GroupOf = (key: number) => number;

const NO_SUBSET = -1;

/** For `breakdownBy: "eachEntry"`. A subset is the entries that one candidate has in one group. */
export class EntriesByGroup {
  /** For each subset, one of its keys. */
  readonly keys: Float64Array;
  readonly #candidates: Candidates;
  readonly #entries: Timelines;
  /** By the entry's row. One with a held value unset is in none. */
  readonly #subsetOf: Int32Array;

  constructor(candidates: Candidates, entries: Timelines, groupOf: GroupOf) {
    const { length, firsts, ends } = candidates;
    const { keys, values: held } = entries as Timelines & { keys: Float64Array };
    const subsetOf = new Int32Array(entries.times.length);
    const subsets = new PairTable();
    const subsetKeys = new NumberList();
    for (let i = 0; i < length; i++) {
      for (let entry = firsts[i]; entry < ends[i]; entry++) {
        subsetOf[entry] = held && Number.isNaN(held[entry]) ? NO_SUBSET : subsets.add(i, groupOf(keys[entry]));
        if (subsets.size > subsetKeys.length) subsetKeys.push(keys[entry]);
      }
    }
    this.keys = subsetKeys.values;
    this.#candidates = candidates;
    this.#entries = entries;
    this.#subsetOf = subsetOf;
  }

  /** Each subset's best attempt. All of a person's entries are walked in one go, since a walker never turns back. */
  best({ steps, windowMs, nowMs }: FunnelPlan, walker: Walker): AttemptColumns {
    const [candidates, subsetOf, { times }, { keys }] = [this.#candidates, this.#subsetOf, this.#entries, this];
    const { length } = keys;
    const [slots, buckets] = [new Uint32Array(length), new Uint32Array(length)];
    const [depths, isOpen] = [new Uint8Array(length), new Uint8Array(length)];
    const entryTimes = new Float64Array(length);
    const elapsedMs = steps.map((_, step) => new Float64Array(step === 0 ? 0 : length));
    const { reached } = walker;
    for (let i = 0; i < candidates.length; i++) {
      const slot = candidates.slots[i];
      if (i === 0 || slot !== candidates.slots[i - 1]) walker.begin(candidates.people[i]);
      for (let entry = candidates.firsts[i]; entry < candidates.ends[i]; entry++) {
        const subset = subsetOf[entry];
        if (subset === NO_SUBSET) continue;
        const time = times[entry];
        const depth = walker.walk(entry, time + windowMs);
        if (depth < depths[subset]) continue;
        isOpen[subset] = +(time + windowMs >= nowMs);
        const isDeeper = depth > depths[subset];
        if (!isDeeper && time > entryTimes[subset]) continue;
        for (let step = 1; step < depth; step++) {
          const elapsed = reached[step] - time;
          if (isDeeper || elapsed < elapsedMs[step][subset]) elapsedMs[step][subset] = elapsed;
        }
        slots[subset] = slot;
        buckets[subset] = candidates.buckets[i];
        depths[subset] = depth;
        entryTimes[subset] = time;
      }
    }
    const entryTimeOf = (subset: number): number => entryTimes[subset];
    return { length, slots, buckets, keys, depths, isOpen, elapsedMs, entryTimeOf, ...packArrivals(depths, elapsedMs) };
  }
}

/** Moves the times of those who reached each step to the front of its column. */
function packArrivals(
  depths: Uint8Array,
  elapsedMs: readonly Float64Array[],
): Pick<AttemptColumns, "arrivalCounts" | "arrivers"> {
  const arrivalCounts = new Uint32Array(elapsedMs.length);
  const arrivers = elapsedMs.map(({ length }) => new Uint32Array(length));
  for (let i = 0; i < depths.length; i++) {
    for (let step = 1; step < depths[i]; step++) {
      const arrival = arrivalCounts[step]++;
      arrivers[step][arrival] = i;
      elapsedMs[step][arrival] = elapsedMs[step][i];
    }
  }
  return { arrivalCounts, arrivers };
}
