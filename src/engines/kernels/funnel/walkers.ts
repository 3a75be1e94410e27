import { firstAtOrAfter, type Matched, matchPeople, type Timelines } from "../timelines.ts";

/** Follows entries as far down the funnel as each goes. People come in order of slot, and their entries in order of time. */
export interface Walker {
  /**
   * After `walk`: the earliest time at which each step after the first is reached. From the depth on stand times before
   * which no later entry of this person can reach those steps.
   */
  readonly reached: Float64Array;
  /** `person` is a place in the list of the entries. */
  begin(person: number): void;
  /** The number of steps in the deepest chain from this entry that ends by `limit`. */
  walk(entry: number, limit: number): number;
}

export interface Step {
  readonly list: Timelines;
  readonly minGapMs: number;
  readonly maxGapMs: number;
  /** Events that bar the way from the step before. */
  readonly barriers: Timelines | null;
}

/** Where the entries' people are not those of the barriers, `barriersOf` gives their rows in each such list. */
export function createWalker(
  steps: readonly Step[],
  barriersOf = (barriers: Timelines): Matched => matchPeople(steps[0].list.slots, barriers),
): Walker {
  // No object here is made by spreading another. Each would get a shape of its own, and reading it would be slow.
  const later = steps.slice(1).map(({ list, minGapMs, maxGapMs, barriers }): LaterStep => {
    const { starts, ends } = matchPeople(steps[0].list.slots, list);
    return {
      starts,
      ends,
      times: list.times,
      minGapMs,
      maxGapMs,
      barriers: barriers && { own: barriersOf(barriers), times: barriers.times },
    };
  });
  const hasDeadEnds = later.some(({ barriers, maxGapMs }) => barriers !== null || Number.isFinite(maxGapMs));
  const Type = hasDeadEnds ? DeadEndWalker : GreedyWalker;
  return new Type(steps[0].list.times, later);
}

/** A step after the first, with its rows for each person of the entries. */
interface LaterStep extends Matched {
  readonly times: Float64Array;
  readonly minGapMs: number;
  readonly maxGapMs: number;
  readonly barriers: Barriers | null;
}

interface Barriers {
  readonly own: Matched;
  readonly times: Float64Array;
}

/** With nothing in the way the earliest next event is always the best, so each step's cursor only moves forward. */
class GreedyWalker implements Walker {
  readonly reached: Float64Array;
  readonly #entryTimes: Float64Array;
  /** Their `starts` are the cursors. */
  readonly #later: readonly LaterStep[];
  #person = 0;

  constructor(entryTimes: Float64Array, later: readonly LaterStep[]) {
    this.reached = new Float64Array(later.length + 2).fill(Number.POSITIVE_INFINITY);
    this.#entryTimes = entryTimes;
    this.#later = later;
  }

  begin(person: number): void {
    this.#person = person;
  }

  /** It follows the chain past the limit too, which tells how many later entries cannot do better. */
  walk(entry: number, limit: number): number {
    const { reached } = this;
    const later = this.#later;
    const person = this.#person;
    let time = this.#entryTimes[entry];
    let depth = 1;
    for (let step = 0; step < later.length; step++) {
      const { times, starts, ends, minGapMs } = later[step];
      const earliest = time + minGapMs;
      const end = ends[person];
      let cursor = starts[person];
      if (cursor === end || times[end - 1] < earliest) {
        for (; step < later.length; step++) reached[step + 1] = Number.POSITIVE_INFINITY;
        break;
      }
      while (times[cursor] < earliest) cursor++;
      starts[person] = cursor;
      reached[step + 1] = time = times[cursor];
      depth += +(time <= limit);
    }
    return depth;
  }
}

/**
 * A barrier or a step's `within` can make the earliest next event a dead end while a later one gets through. But of the
 * events that can reach a given step at all, the earliest still gets there first, and a dead end is one for every entry.
 * So there is a forward-only cursor for each pair of step and target, and the work stays near-linear.
 */
class DeadEndWalker implements Walker {
  readonly reached: Float64Array;
  readonly #entryTimes: Float64Array;
  readonly #later: readonly LaterStep[];
  /** For each of those, by target. */
  readonly #cursors: readonly Int32Array[];
  #person = 0;
  /** How many leading steps the person has any event of. */
  #ceiling = 0;

  constructor(entryTimes: Float64Array, later: readonly LaterStep[]) {
    this.reached = new Float64Array(later.length + 2);
    this.#entryTimes = entryTimes;
    this.#later = later;
    this.#cursors = later.map(() => new Int32Array(later.length + 1));
  }

  begin(person: number): void {
    let depth = 1;
    for (; depth <= this.#later.length; depth++) {
      const { starts, ends } = this.#later[depth - 1];
      if (starts[person] === ends[person]) break;
      const cursors = this.#cursors[depth - 1];
      for (let target = depth; target < cursors.length; target++) cursors[target] = starts[person];
    }
    this.#person = person;
    this.#ceiling = depth;
  }

  walk(entry: number, limit: number): number {
    const { reached } = this;
    let depth = 1;
    for (; depth < this.#ceiling; depth++) {
      reached[depth] = this.#arrival(depth, 1, this.#entryTimes[entry]);
      if (reached[depth] > limit) break;
    }
    // A later entry may get round what barred this one.
    for (let step = depth; step < reached.length; step++)
      reached[step] = step < this.#ceiling ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
    return depth;
  }

  /** The earliest time at which a chain reaches `target`, having reached the step before `step` at `time`. */
  #arrival(target: number, step: number, time: number): number {
    const { times, ends, barriers, minGapMs, maxGapMs } = this.#later[step - 1];
    const cursors = this.#cursors[step - 1];
    const end = ends[this.#person];
    const barred = barriers === null ? Number.POSITIVE_INFINITY : firstTimeAfter(barriers, this.#person, time);
    const latest = Math.min(barred, time + maxGapMs);
    let arrival = Number.POSITIVE_INFINITY;
    let cursor = cursors[target];
    while (cursor < end && times[cursor] < time + minGapMs) cursor++;
    for (; cursor < end && times[cursor] <= latest; cursor++) {
      arrival = step === target ? times[cursor] : this.#arrival(target, step + 1, times[cursor]);
      if (arrival < Number.POSITIVE_INFINITY) break;
    }
    cursors[target] = cursor;
    return arrival;
  }
}

function firstTimeAfter({ times, own: { starts, ends } }: Barriers, person: number, time: number): number {
  const row = firstAtOrAfter(times, starts[person], ends[person], time + 1);
  return row < ends[person] ? times[row] : Number.POSITIVE_INFINITY;
}
