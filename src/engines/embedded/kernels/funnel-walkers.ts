import { firstAtOrAfter, type Track } from "./timelines.ts";

/** Follows one person's entries, in order of time, as far down the funnel as each goes. */
export interface Walker {
  /** No later entry of this person gets deeper than this. */
  readonly ceiling: number;
  /** After `walk`, the earliest time at which each step after the first is reached, up to the depth. */
  readonly reached: Float64Array;
  begin(person: number): void;
  /** The number of steps in the deepest chain from this entry that ends by `limit`. */
  walk(entry: number, limit: number): number;
}

export interface Step extends Track {
  readonly minGapMs: number;
  /** Events that bar the way from the step before. */
  readonly barriers: Track | null;
}

export function createWalker(steps: readonly Step[]): Walker {
  return steps.some(({ barriers }) => barriers !== null) ? new BarredWalker(steps) : new GreedyWalker(steps);
}

/** With nothing in the way the earliest next event is always the best, so each step's cursor only moves forward. */
class GreedyWalker implements Walker {
  ceiling = 0;
  readonly reached: Float64Array;
  readonly #steps: readonly Step[];
  readonly #cursors: Uint32Array;
  #person = 0;

  constructor(steps: readonly Step[]) {
    this.#steps = steps;
    this.#cursors = new Uint32Array(steps.length);
    this.reached = new Float64Array(steps.length);
  }

  begin(person: number): void {
    const steps = this.#steps;
    let depth = 1;
    for (; depth < steps.length; depth++) {
      const { starts, ends } = steps[depth];
      if (starts[person] === ends[person]) break;
      this.#cursors[depth] = starts[person];
    }
    this.ceiling = depth;
    this.#person = person;
  }

  walk(entry: number, limit: number): number {
    const steps = this.#steps;
    let time = steps[0].times[entry];
    let depth = 1;
    for (; depth < this.ceiling; depth++) {
      const { times, ends, minGapMs } = steps[depth];
      const end = ends[this.#person];
      let cursor = this.#cursors[depth];
      for (const earliest = time + minGapMs; cursor < end && times[cursor] < earliest; ) cursor++;
      this.#cursors[depth] = cursor;
      if (cursor === end) this.ceiling = depth;
      if (cursor === end || times[cursor] > limit) break;
      time = times[cursor];
      this.reached[depth] = time;
    }
    return depth;
  }
}

/**
 * A barrier can make the earliest next event a dead end while a later one gets through. But of the events that can
 * reach a given step at all, the earliest still gets there first, and a dead end is one for every entry. So there is
 * a forward-only cursor for each pair of step and target, and the work stays near-linear.
 */
class BarredWalker implements Walker {
  readonly ceiling: number;
  readonly reached: Float64Array;
  readonly #steps: readonly Step[];
  readonly #cursors: Uint32Array;
  #person = 0;

  constructor(steps: readonly Step[]) {
    this.#steps = steps;
    this.#cursors = new Uint32Array(steps.length ** 2);
    this.ceiling = steps.length;
    this.reached = new Float64Array(steps.length);
  }

  begin(person: number): void {
    const { length } = this.#steps;
    for (let step = 1; step < length; step++) {
      for (let target = step; target < length; target++)
        this.#cursors[step * length + target] = this.#steps[step].starts[person];
    }
    this.#person = person;
  }

  walk(entry: number, limit: number): number {
    let depth = 1;
    for (; depth < this.ceiling; depth++) {
      this.reached[depth] = this.#arrival(depth, 1, this.#steps[0].times[entry]);
      if (this.reached[depth] > limit) break;
    }
    return depth;
  }

  /** The earliest time at which a chain reaches `target`, having reached the step before `step` at `time`. */
  #arrival(target: number, step: number, time: number): number {
    if (step > target) return time;
    const { times, ends, minGapMs, barriers } = this.#steps[step];
    const end = ends[this.#person];
    const barred = barriers === null ? Number.POSITIVE_INFINITY : this.#firstAfter(barriers, time);
    const at = step * this.#steps.length + target;
    let arrival = Number.POSITIVE_INFINITY;
    let cursor = this.#cursors[at];
    while (cursor < end && times[cursor] < time + minGapMs) cursor++;
    for (; cursor < end && times[cursor] <= barred; cursor++) {
      arrival = this.#arrival(target, step + 1, times[cursor]);
      if (arrival < Number.POSITIVE_INFINITY) break;
    }
    this.#cursors[at] = cursor;
    return arrival;
  }

  #firstAfter({ times, starts, ends }: Track, time: number): number {
    const row = firstAtOrAfter(times, starts[this.#person], ends[this.#person], time + 1);
    return row < ends[this.#person] ? times[row] : Number.POSITIVE_INFINITY;
  }
}
