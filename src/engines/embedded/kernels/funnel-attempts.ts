import type { FunnelPlan } from "../../../query/funnel.ts";
import type { Buckets } from "./buckets.ts";
import { HeldWalker } from "./funnel-held.ts";
import { createWalker, type Step, type Walker } from "./funnel-walkers.ts";
import { ALL } from "./group-cells.ts";
import { firstAtOrAfter, NOBODY, type Timelines, trackOf } from "./timelines.ts";

/** What counts once in a funnel: a person's best attempt, or an entry. The object is reused from call to call. */
export interface Attempt {
  slot: number;
  bucket: number;
  key: number;
  /** The number of steps reached. */
  depth: number;
  isPending: boolean;
  /** From the entry to each step reached. */
  readonly elapsedMs: Float64Array;
}

type Visit = (attempt: Attempt) => void;

/** The attempts in one block. Its lists are those of the steps, then those of each step's barriers. */
export class Attempts {
  readonly #plan: FunnelPlan;
  readonly #entries: Timelines;
  readonly #walker: Walker;
  readonly #attempt: Attempt;
  /** An entry at this time or later can still go on. */
  readonly #openFrom: number;

  constructor(plan: FunnelPlan, lists: readonly Timelines[]) {
    const { length } = plan.steps;
    const { slots } = lists[0];
    const steps = plan.steps.map(({ minGapMs, barriers }, i): Step => {
      const { times, starts, ends } = trackOf(lists[i], slots);
      return {
        times,
        starts,
        ends,
        minGapMs,
        barriers: barriers.length > 0 ? trackOf(lists[length + i], slots) : null,
      };
    });
    const held = lists.slice(0, length).map(({ values }) => values as Float64Array);
    this.#plan = plan;
    this.#entries = lists[0];
    this.#walker = plan.holdConstant.length > 0 ? new HeldWalker(steps, held, plan.windowMs) : createWalker(steps);
    this.#attempt = { slot: 0, bucket: 0, key: ALL, depth: 0, isPending: false, elapsedMs: new Float64Array(length) };
    this.#openFrom = plan.nowMs - plan.windowMs;
  }

  /** Runs the funnel once for each bucket, with the bucket as its range. */
  each(buckets: Buckets, visit: Visit): void {
    const { slots, offsets, times } = this.#entries;
    const { firstEntryOnly, countsEntries } = this.#plan;
    for (let person = 0; person < slots.length; person++) {
      if (slots[person] === NOBODY) continue;
      const end = offsets[person + 1];
      this.#walker.begin(person);
      this.#attempt.slot = slots[person];
      for (
        let first = firstAtOrAfter(times, offsets[person], end, buckets.start);
        first < end && times[first] < buckets.end;
      ) {
        const bucket = buckets.indexOf(times[first]);
        const next = firstAtOrAfter(times, first, end, buckets.edges[bucket + 1]);
        const last = firstEntryOnly ? firstAtOrAfter(times, first, next, times[first] + 1) : next;
        this.#attempt.bucket = bucket;
        if (countsEntries) this.#visitEntries(first, last, end, visit);
        else if (this.#findBest(first, last)) visit(this.#attempt);
        first = next;
      }
    }
  }

  /** The deepest attempt among these entries, then the earliest, then the one with the first key. */
  #findBest(first: number, end: number): boolean {
    const { times, keys } = this.#entries;
    const { windowMs, steps } = this.#plan;
    const walker = this.#walker;
    const { elapsedMs } = this.#attempt;
    const openFrom = this.#openFrom;
    let bestDepth = 0;
    let bestTime = 0;
    let bestKey = ALL;
    let isOpen = false;
    for (let entry = first; entry < end; entry++) {
      const time = times[entry];
      if (bestDepth >= walker.ceiling && time > bestTime) {
        // Nothing better is left. A later entry matters only if it makes the person pending.
        if (isOpen || bestDepth === steps.length || times[end - 1] < openFrom) break;
        if (time < openFrom) continue;
      }
      const depth = walker.walk(entry, time + windowMs);
      if (depth === 0 || depth < bestDepth) continue;
      isOpen = time >= openFrom;
      if (depth === bestDepth && time > bestTime) continue;
      const key = keys ? keys[entry] : ALL;
      const isBetter = depth > bestDepth || key < bestKey;
      if (!isBetter && key > bestKey) continue;
      for (let step = 1; step < depth; step++) {
        const elapsed = walker.reached[step] - time;
        if (isBetter || elapsed < elapsedMs[step]) elapsedMs[step] = elapsed;
      }
      bestDepth = depth;
      bestTime = time;
      bestKey = key;
    }
    this.#settle(bestKey, bestDepth, isOpen);
    return bestDepth > 0;
  }

  /** Each entry's chain must end by the person's next entry, which may lie past `end` but not past `personEnd`. */
  #visitEntries(first: number, end: number, personEnd: number, visit: Visit): void {
    const { times, keys } = this.#entries;
    for (let entry = first, next = first; entry < end; entry++) {
      const time = times[entry];
      while (next < personEnd && times[next] <= time) next++;
      const limit = Math.min(time + this.#plan.windowMs, next < personEnd ? times[next] : Number.POSITIVE_INFINITY);
      const depth = this.#walker.walk(entry, limit);
      if (depth === 0) continue;
      for (let step = 1; step < depth; step++) this.#attempt.elapsedMs[step] = this.#walker.reached[step] - time;
      this.#settle(keys ? keys[entry] : ALL, depth, time >= this.#openFrom);
      visit(this.#attempt);
    }
  }

  #settle(key: number, depth: number, isOpen: boolean): void {
    this.#attempt.key = key;
    this.#attempt.depth = depth;
    this.#attempt.isPending = isOpen && depth < this.#plan.steps.length;
  }
}
