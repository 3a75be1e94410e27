import type { FunnelPlan } from "../../../query/kinds/funnel/plan.ts";
import type { Buckets } from "../buckets.ts";
import { scratchDoubles } from "../scratch.ts";
import { firstKeyAt, type Timelines } from "../timelines.ts";
import { AnyOrderWalker } from "./any-order.ts";
import { Candidates } from "./candidates.ts";
import { type AttemptColumns, EntriesByGroup, type GroupOf } from "./each-entry.ts";
import { HoldConstantWalker } from "./hold-constant.ts";
import { createWalker, type Step, type Walker } from "./walkers.ts";

/**
 * Each candidate's best attempt, under the key of its first entry. A block goes through a few short loops, each over
 * arrays that the one before has filled, which is far faster than taking each person through all of them.
 */
export class Attempts extends Candidates implements AttemptColumns {
  depths = new Uint8Array(0);
  isOpen = new Uint8Array(0);
  keys = new Float64Array(0);
  readonly arrivalCounts: Uint32Array;
  arrivers: Uint32Array[] = [];
  elapsedMs: Float64Array[] = [];
  readonly #plan: FunnelPlan;
  /** Of the block last found. */
  #lists: readonly Timelines[] = [];
  #heldWalker: HoldConstantWalker | undefined;
  /** For each candidate: the time of its best entry, and from that to each later step. */
  #times: Float64Array = new Float64Array(0);

  constructor(plan: FunnelPlan) {
    super();
    this.#plan = plan;
    this.arrivalCounts = new Uint32Array(plan.steps.length);
  }

  /** Runs the funnel on one block, once for each bucket. The lists are those that the kernel selects. */
  find(lists: readonly Timelines[], buckets: Buckets): this {
    const plan = this.#plan;
    const { steps } = plan;
    const [entries] = lists;
    this.list(plan, entries, buckets);
    this.#reset();
    this.#lists = lists;
    this.#heldWalker = plan.holdConstant.length > 0 ? new HoldConstantWalker(this.#steps(), plan.windowMs) : undefined;
    const elapsed = scratchDoubles(this.length * steps.length);
    this.#times = elapsed;
    this.#chooseBest(entries, this.#walker(), elapsed);
    for (let step = 1; step < steps.length; step++) this.#listArrivals(step, elapsed, steps.length);
    this.#readFirstKeys(entries);
    return this;
  }

  entryTimeOf(attempt: number): number {
    return this.#times[attempt * this.arrivalCounts.length];
  }

  /** What counts for the groups, after `find`. */
  byGroup(groupOf: GroupOf): AttemptColumns {
    const [entries] = this.#lists;
    if (!this.#plan.groupsEachEntry || !entries.keys) return this;
    return new EntriesByGroup(this, entries, groupOf).best(this.#plan, this.#walker());
  }

  /** The key of each attempt that `byGroup` would give, which takes no walk. NaN stands for no attempt. */
  keysOnly(entries: Timelines, buckets: Buckets): Float64Array {
    this.list(this.#plan, entries, buckets);
    if (this.#plan.groupsEachEntry) return new EntriesByGroup(this, entries, (key) => key).keys;
    this.#reset();
    this.#readFirstKeys(entries);
    return this.keys.subarray(0, this.length);
  }

  /** One that starts from the block's first person. */
  #walker(): Walker {
    if (this.#plan.inAnyOrder) return new AnyOrderWalker(this.#lists[0], this.#lists.slice(1));
    return this.#heldWalker ?? createWalker(this.#steps());
  }

  #steps(): Step[] {
    const { steps } = this.#plan;
    return steps.map(({ minGapMs, withinMs, barriers }, i) => ({
      list: this.#lists[i],
      minGapMs,
      maxGapMs: withinMs ?? Number.POSITIVE_INFINITY,
      barriers: barriers.length > 0 ? this.#lists[steps.length + i] : null,
    }));
  }

  #reset(): void {
    this.arrivalCounts.fill(0);
    const room = this.slots.length;
    if (room === this.depths.length && room > 0) return;
    [this.depths, this.isOpen, this.keys] = [new Uint8Array(room), new Uint8Array(room), new Float64Array(room)];
    this.arrivers = this.#plan.steps.map(() => new Uint32Array(room));
    this.elapsedMs = this.#plan.steps.map(() => new Float64Array(room));
  }

  #readFirstKeys({ times, keys, values: held }: Timelines): void {
    if (!keys) return;
    const { length, firsts, ends, keys: firstKeys } = this;
    for (let i = 0; i < length; i++) {
      firstKeys[i] = held
        ? firstHeldKey(times, keys, held, firsts[i], ends[i])
        : firstKeyAt(times, keys, firsts[i], ends[i]);
    }
  }

  /**
   * The deepest entry wins, then the earliest. Of several at that time, each step takes the quickest.
   * `elapsed` gets each candidate's entry time, and then its time to each later step.
   */
  #chooseBest({ times }: Timelines, walker: Walker, elapsed: Float64Array): void {
    const { length, people, firsts, ends, deadlines, depths, isOpen } = this;
    const { countsEntries, windowMs, endsBy = Number.POSITIVE_INFINITY } = this.#plan;
    const openFrom = this.#plan.nowMs - windowMs;
    const steps = this.arrivalCounts.length | 0;
    const { reached } = walker;

    for (let i = 0, first = 0; i < length; i++, first += steps) {
      if (i === 0 || people[i] !== people[i - 1]) walker.begin(people[i] | 0);
      const end = ends[i] | 0;
      const lastTime = times[end - 1];
      const latest = countsEntries ? Math.min(endsBy, deadlines[i]) : endsBy;
      let bestDepth = 0;
      let bestTime = lastTime;
      let open = 0;
      for (let entry = firsts[i] | 0; entry < end; ) {
        const time = times[entry];
        const depth = walker.walk(entry, Math.min(time + windowMs, latest));
        if (depth > bestDepth) {
          for (let step = 1; step < steps; step++) elapsed[first + step] = reached[step] - time;
          bestDepth = depth;
          elapsed[first] = bestTime = time;
        } else if (time === bestTime && depth === bestDepth) {
          for (let step = 1; step < depth; step++)
            if (reached[step] - time < elapsed[first + step]) elapsed[first + step] = reached[step] - time;
        }
        if (depth === bestDepth) open = +(time >= openFrom);
        if (++entry === end || times[entry] === time) continue;

        // A later entry matters only if it can get deeper, or leave the person pending.
        let worthFrom = reached[bestDepth] - windowMs;
        if (openFrom < worthFrom && open === 0 && bestDepth < steps) {
          const asDeepFrom = depth < bestDepth && bestDepth > 1 ? reached[bestDepth - 1] - windowMs : openFrom;
          worthFrom = Math.max(asDeepFrom, openFrom);
        }
        if (lastTime < worthFrom) break;
        while (times[entry] < worthFrom) entry++;
      }
      depths[i] = bestDepth;
      isOpen[i] = open;
    }
  }

  #listArrivals(step: number, elapsed: Float64Array, steps: number): void {
    const { length, depths } = this;
    const [arrivers, elapsedMs] = [this.arrivers[step], this.elapsedMs[step]];
    let count = 0;
    // Writing always, and stepping only for those who got there, avoids an unpredictable branch.
    for (let i = 0, place = step; i < length; i++, place += steps) {
      arrivers[count] = i;
      elapsedMs[count] = elapsed[place];
      count += +(depths[i] > step);
    }
    this.arrivalCounts[step] = count;
  }
}

/** A row with a held value unset is no entry. NaN if there is none. */
function firstHeldKey(times: Float64Array, keys: Float64Array, held: Float64Array, row: number, end: number): number {
  while (row < end && Number.isNaN(held[row])) row++;
  if (row === end) return Number.NaN;
  let key = keys[row];
  for (let tied = row + 1; tied < end && times[tied] === times[row]; tied++)
    if (!Number.isNaN(held[tied])) key = Math.min(key, keys[tied]);
  return key;
}
