import type { FrequencyPlan } from "../../../query/kinds/frequency/plan.ts";
import { Buckets, bucketOf } from "../buckets.ts";
import { ALL, GroupCells } from "../group-cells.ts";
import { type Kernel, tallyOfAll } from "../kernel.ts";
import { scratchWords } from "../scratch.ts";
import { thinningFor } from "../thinning.ts";
import { firstAtOrAfter, NOBODY, type Timelines } from "../timelines.ts";

export const frequencyKernel: Kernel<FrequencyPlan> = {
  selections: ({ activity, edges }) => [
    { selectors: [activity], thinning: edges ? thinningFor("last", edges) : undefined },
  ],

  tally(plan) {
    // Its keys are numbers of times.
    const table = new GroupCells(1, null);
    const add = ([list]: readonly Timelines[]): void => {
      const times = timesActive(plan, list);
      for (let person = 0; person < times.length; person++) {
        if (times[person] === 0) continue;
        const row = table.rowOf(times[person]);
        table.cells[row]++;
      }
    };
    return tallyOfAll(table, add, () =>
      table.keys().map((times) => ({ times, people: table.cells[table.rowOf(times)] })),
    );
  },

  findPeople(plan, { least, most }, [list], found) {
    const times = timesActive(plan, list);
    for (let person = 0; person < times.length; person++)
      if (times[person] >= least && times[person] <= most) found(list.slots[person], ALL);
  },
};

/** For each person of the list. */
function timesActive({ range, edges }: FrequencyPlan, { slots, starts, ends, times }: Timelines): Uint32Array {
  const [counts, periods] = [scratchWords(slots.length).fill(0), edges && new Buckets(edges)];
  for (let person = slots[0] === NOBODY ? 1 : 0; person < slots.length; person++) {
    const start = firstAtOrAfter(times, starts[person], ends[person], range.start);
    const end = firstAtOrAfter(times, start, ends[person], range.end);
    counts[person] = periods ? countPeriods(times, start, end, periods) : end - start;
  }
  return counts;
}

function countPeriods(
  times: Float64Array,
  start: number,
  end: number,
  { origin, perMs, unevenEdges }: Buckets,
): number {
  let count = 0;
  for (let row = start, previous = -1; row < end; row++) {
    const period = bucketOf(times[row], origin, perMs, unevenEdges);
    count += +(period !== previous);
    previous = period;
  }
  return count;
}
