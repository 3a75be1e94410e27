import type { FunnelPlan } from "../../../query/funnel.ts";
import type { Buckets } from "./buckets.ts";
import { HeldWalker } from "./funnel-held.ts";
import { createWalker, type Step, type Walker } from "./funnel-walkers.ts";
import { ALL } from "./group-cells.ts";
import { firstAtOrAfter, firstKeyAt, NOBODY, type Timelines } from "./timelines.ts";

// A block goes through three short loops, each over arrays that the one before has filled: that is faster
// than taking each person through all three. The arrays are kept from block to block, and only ever grow.

/** What counts once in a funnel: a person's best attempt in a bucket, or an entry. Columns, `length` long. */
export class Attempts {
  length = 0;
  slots = new Uint32Array(0);
  buckets = new Uint32Array(0);
  /** The entries to choose among are the rows from `firsts[i]` up to `ends[i]`. */
  firsts = new Uint32Array(0);
  ends = new Uint32Array(0);
  /** The latest that a chain may end, besides the window. Only for counting entries. */
  deadlines = new Float64Array(0);
  keys = new Float64Array(0);
  /** The number of steps reached; 0 where no entry starts a chain. */
  depths = new Uint8Array(0);
  /** 1 where an attempt of this depth still has time to go on. */
  isOpen = new Uint8Array(0);
  /** For each attempt in turn, the time from its entry to each later step that it reached. */
  elapsedMs = new Float64Array(0);

  /** Runs the funnel on one block, once for each bucket. The lists are those of the steps, then of their barriers. */
  find(plan: FunnelPlan, lists: readonly Timelines[], buckets: Buckets): this {
    const steps = plan.steps.map(
      ({ minGapMs, barriers }, i): Step => ({
        list: lists[i],
        minGapMs,
        barriers: barriers.length > 0 ? lists[plan.steps.length + i] : null,
      }),
    );
    const [entries] = lists;
    this.#reserve(
      Math.min(entries.times.length, plan.countsEntries ? Infinity : entries.slots.length * buckets.count),
      steps.length,
    );
    this.length = listCandidates(this, plan, entries, buckets);
    chooseBest(
      this,
      plan,
      entries,
      plan.holdConstant.length > 0 ? new HeldWalker(steps, plan.windowMs) : createWalker(steps),
    );
    return this;
  }

  #reserve(needed: number, steps: number): void {
    if (needed <= this.slots.length) return;
    const room = Math.ceil(needed * 1.25);
    [this.slots, this.buckets, this.firsts, this.ends] = Array.from({ length: 4 }, () => new Uint32Array(room));
    [this.deadlines, this.keys] = [new Float64Array(room), new Float64Array(room)];
    [this.depths, this.isOpen] = [new Uint8Array(room), new Uint8Array(room)];
    this.elapsedMs = new Float64Array(room * steps);
  }
}

/** Fills in which entries compete for each attempt, and gives the number of attempts. */
function listCandidates(
  attempts: Attempts,
  plan: FunnelPlan,
  { slots, offsets, times }: Timelines,
  buckets: Buckets,
): number {
  const { firstEntryOnly, countsEntries } = plan;
  const { edges, count } = buckets;
  const [rangeStart, rangeEnd] = [edges[0], edges[count]];
  const { slots: owners, buckets: places, firsts, ends, deadlines } = attempts;
  let length = 0;
  for (let person = slots[0] === NOBODY ? 1 : 0; person < slots.length; person++) {
    const end = offsets[person + 1];
    for (
      let first = firstAtOrAfter(times, offsets[person], end, rangeStart);
      first < end && times[first] < rangeEnd;
    ) {
      const bucket = count === 1 ? 0 : buckets.indexOf(times[first]);
      const next = firstAtOrAfter(times, first, end, edges[bucket + 1]);
      const last = firstEntryOnly ? firstAtOrAfter(times, first, next, times[first] + 1) : next;
      do {
        owners[length] = slots[person];
        places[length] = bucket;
        firsts[length] = first;
        if (countsEntries) {
          // An entry's chain must end by the person's next entry, in the range or not.
          const later = firstAtOrAfter(times, first, end, times[first] + 1);
          deadlines[length] = later < end ? times[later] : Number.POSITIVE_INFINITY;
        }
        first = countsEntries ? first + 1 : last;
        ends[length++] = first;
      } while (first < last);
      first = next;
    }
  }
  return length;
}

/** Of each attempt's entries, the deepest wins, then the earliest, then the one with the first key. */
function chooseBest(attempts: Attempts, plan: FunnelPlan, { times, keys }: Timelines, walker: Walker): void {
  const { length, slots, firsts, ends, deadlines, depths, isOpen, elapsedMs, keys: bestKeys } = attempts;
  const { countsEntries } = plan;
  const { reached } = walker;
  const steps = plan.steps.length;
  const [windowMs, openFrom] = Float64Array.of(plan.windowMs, plan.nowMs - plan.windowMs);
  const isHeld = plan.holdConstant.length > 0;
  for (let i = 0, written = 0, slot = NOBODY; i < length; i++) {
    if (slots[i] !== slot) {
      slot = slots[i];
      walker.begin(slot, slot);
    }
    const end = ends[i];
    const lastTime = times[end - 1];
    if (walker.ceiling === 1 && !isHeld) {
      // Most people never take a second step, and then every entry is as deep as the first.
      depths[i] = 1;
      isOpen[i] = +(lastTime >= openFrom);
      if (keys) bestKeys[i] = firstKeyAt(times, keys, firsts[i], end);
      continue;
    }
    let bestDepth = 0;
    let bestTime = lastTime;
    let bestKey = ALL;
    let open = false;
    for (let entry = firsts[i]; entry < end; entry++) {
      const time = times[entry];
      if (bestDepth >= walker.ceiling && time > bestTime) {
        // Nothing better is left. A later entry matters only if it leaves the person pending.
        if (open || bestDepth === steps || lastTime < openFrom) break;
        if (time < openFrom) continue;
      }
      const depth = walker.walk(entry, countsEntries ? Math.min(time + windowMs, deadlines[i]) : time + windowMs);
      if (depth === 0 || depth < bestDepth) continue;
      open = time >= openFrom;
      if (depth === bestDepth && time > bestTime) continue;
      const key = keys ? keys[entry] : ALL;
      const isBetter = depth > bestDepth || key < bestKey;
      if (!isBetter && key > bestKey) continue;
      for (let step = 1, at = written; step < depth; step++, at++) {
        if (isBetter || reached[step] - time < elapsedMs[at]) elapsedMs[at] = reached[step] - time;
      }
      bestDepth = depth;
      bestTime = time;
      bestKey = key;
    }
    depths[i] = bestDepth;
    isOpen[i] = +open;
    bestKeys[i] = bestKey;
    if (bestDepth > 0) written += bestDepth - 1;
  }
}
