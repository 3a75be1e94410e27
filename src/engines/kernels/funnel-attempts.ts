import type { FunnelPlan } from "../../query/funnel.ts";
import type { Buckets } from "./buckets.ts";
import { Candidates } from "./funnel-candidates.ts";
import { HeldWalker } from "./funnel-held.ts";
import { createWalker, type Step, type Walker } from "./funnel-walkers.ts";
import { ALL } from "./group-cells.ts";
import { firstKeyAt, firstSlotFrom, type Timelines } from "./timelines.ts";

/**
 * What counts once in a funnel, as columns beside those of the candidates. A block goes through a few short loops,
 * each over arrays that the one before has filled, which is far faster than taking each person through all of them.
 */
export class Attempts extends Candidates {
  /** The number of steps reached; 0 where no entry starts a chain. */
  depths = new Uint8Array(0);
  /** 1 where an attempt of this depth still has time to go on. */
  isOpen = new Uint8Array(0);
  /** Filled only if the entries have keys. */
  keys = new Float64Array(0);
  /** For each step after the first: how many attempts reached it, which ones, and their times from the entry. */
  readonly arrivalCounts: Uint32Array;
  arrivers: Uint32Array[] = [];
  elapsedMs: Float64Array[] = [];
  readonly #plan: FunnelPlan;

  constructor(plan: FunnelPlan) {
    super();
    this.#plan = plan;
    this.arrivalCounts = new Uint32Array(plan.steps.length);
  }

  /** Runs the funnel on one block, once for each bucket. The lists are those of the steps, then of their barriers. */
  find(lists: readonly Timelines[], buckets: Buckets): this {
    const plan = this.#plan;
    const steps = plan.steps.map(
      ({ minGapMs, barriers }, i): Step => ({
        list: lists[i],
        minGapMs,
        barriers: barriers.length > 0 ? lists[plan.steps.length + i] : null,
      }),
    );
    const [entries] = lists;
    this.list(plan, entries, buckets);
    this.#reset();
    if (plan.holdConstant.length > 0) this.#chooseBest(entries, entries.slots, new HeldWalker(steps, plan.windowMs));
    else {
      // Most people have no event of the second step, and need no walk.
      this.#stopAtEntry(entries);
      if (steps.length > 1) this.#chooseBest(entries, lists[1].slots, createWalker(steps));
    }
    return this;
  }

  #reset(): void {
    this.arrivalCounts.fill(0);
    const room = this.slots.length;
    if (room === this.depths.length && room > 0) return;
    [this.depths, this.isOpen, this.keys] = [new Uint8Array(room), new Uint8Array(room), new Float64Array(room)];
    this.arrivers = this.#plan.steps.map(() => new Uint32Array(room));
    this.elapsedMs = this.#plan.steps.map(() => new Float64Array(room));
  }

  /** Where no entry leads anywhere, the first is the best, and the last stays open longest. */
  #stopAtEntry({ times, keys }: Timelines): void {
    const { length, firsts, ends, isOpen } = this;
    const openFrom = this.#plan.nowMs - this.#plan.windowMs;
    this.depths.fill(1, 0, length);
    for (let i = 0; i < length; i++) isOpen[i] = +(times[ends[i] - 1] >= openFrom);
    if (keys) for (let i = 0; i < length; i++) this.keys[i] = firstKeyAt(times, keys, firsts[i], ends[i]);
  }

  /** For these people: the deepest entry wins, then the earliest, then the one with the first key. */
  #chooseBest({ times, keys }: Timelines, people: Uint32Array, walker: Walker): void {
    const { length, slots, firsts, ends, deadlines, depths, isOpen, arrivalCounts, arrivers, elapsedMs } = this;
    const { countsEntries, windowMs } = this.#plan;
    const openFrom = this.#plan.nowMs - windowMs;
    const steps = arrivalCounts.length;
    const { reached } = walker;
    const bestReached = new Float64Array(steps);

    for (let person = 0, i = 0; i < length; ) {
      person = firstSlotFrom(people, person, slots[i]);
      if (person === people.length) break;
      const slot = people[person];
      while (i < length && slots[i] < slot) i++;
      if (i === length || slots[i] !== slot) continue;
      walker.begin(slot, slot);
      for (; i < length && slots[i] === slot; i++) {
        const end = ends[i];
        const lastTime = times[end - 1];
        let bestDepth = 0;
        let bestTime = lastTime;
        let bestKey = ALL;
        let open = false;
        for (let entry = firsts[i]; entry < end; ) {
          const time = times[entry];
          const depth = walker.walk(entry, countsEntries ? Math.min(time + windowMs, deadlines[i]) : time + windowMs);
          const key = keys ? keys[entry] : ALL;
          const isTied = depth === bestDepth && time === bestTime;
          if (depth > bestDepth || (isTied && key <= bestKey)) {
            for (let step = 1; step < depth; step++) {
              if (!isTied || key < bestKey || reached[step] < bestReached[step]) bestReached[step] = reached[step];
            }
            bestDepth = depth;
            bestTime = time;
            bestKey = key;
          }
          if (depth === bestDepth) open = time >= openFrom;
          if (++entry === end || times[entry] === time) continue;

          // A later entry matters only if it can get deeper, or leave the person pending.
          let worthFrom = reached[depth] - windowMs;
          if (openFrom < worthFrom && !open && bestDepth < steps) worthFrom = openFrom;
          if (lastTime < worthFrom) break;
          while (times[entry] < worthFrom) entry++;
        }
        depths[i] = bestDepth;
        isOpen[i] = +open;
        if (keys) this.keys[i] = bestKey;
        for (let step = 1; step < bestDepth; step++) {
          const arrival = arrivalCounts[step]++;
          arrivers[step][arrival] = i;
          elapsedMs[step][arrival] = bestReached[step] - bestTime;
        }
      }
    }
  }
}
