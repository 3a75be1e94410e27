import { type Matched, matchPeople, skipBefore, type Timelines } from "../timelines.ts";
import type { Walker } from "./walkers.ts";

/** For `order: "any"`. Each step has a cursor at its first event from the entry on, which only moves forward. */
export class AnyOrderWalker implements Walker {
  readonly reached: Float64Array;
  readonly #entryTimes: Float64Array;
  /** Their `starts` are the cursors. */
  readonly #steps: readonly (Matched & { readonly times: Float64Array })[];
  #person = 0;

  constructor(entries: Timelines, steps: readonly Timelines[]) {
    this.reached = new Float64Array(steps.length + 1).fill(Number.POSITIVE_INFINITY);
    this.#entryTimes = entries.times;
    this.#steps = steps.map((list) => {
      const { starts, ends } = matchPeople(entries.slots, list);
      return { starts, ends, times: list.times };
    });
  }

  begin(person: number): void {
    this.#person = person;
  }

  walk(entry: number, limit: number): number {
    const { reached } = this;
    const steps = this.#steps;
    const person = this.#person;
    let depth = 0;
    for (let step = 0; step < steps.length; step++) {
      const { times, starts, ends } = steps[step];
      const cursor = skipBefore(times, starts[person], ends[person], this.#entryTimes[entry]);
      const time = cursor < ends[person] ? times[cursor] : Number.POSITIVE_INFINITY;
      starts[person] = cursor;
      depth += +(time <= limit);
      // An insertion sort, since the steps are few.
      let place = step;
      for (; place > 0 && reached[place - 1] > time; place--) reached[place] = reached[place - 1];
      reached[place] = time;
    }
    return depth;
  }
}
