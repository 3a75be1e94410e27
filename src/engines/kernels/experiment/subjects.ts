import type { ExperimentPlan } from "../../../query/kinds/experiment/plan.ts";
import { scratchDoubles, scratchWords } from "../scratch.ts";
import { firstAtOrAfter, firstKeyAt, type Matched, matchPeople, NOBODY, type Timelines } from "../timelines.ts";

/** The people of a block who were exposed in the range, as columns in order of slot. */
export interface Subjects {
  readonly length: number;
  readonly slots: Uint32Array;
  /** Their exposures in the range are the rows from `firsts[i]` up to `ends[i]`. */
  readonly firsts: Uint32Array;
  readonly ends: Uint32Array;
  /** The first and last instants of their window. */
  readonly starts: Float64Array;
  readonly lasts: Float64Array;
  readonly arms: Float64Array;
  readonly isMixed: Uint32Array;
  readonly keys: Float64Array | undefined;
  /** Their rows in a list. Metrics of one event share the work. */
  rowsIn(list: Timelines): Matched;
}

export function subjectsOf({ edges, windowMs, lastMs }: ExperimentPlan, exposures: Timelines): Subjects {
  const { times, values: variants } = exposures;
  const [rangeStart, rangeEnd, most] = [edges[0], edges[edges.length - 1], exposures.slots.length];
  const [slots, firsts, ends, isMixed] = Array.from({ length: 4 }, () => scratchWords(most));
  const [starts, lasts, arms] = Array.from({ length: 3 }, () => scratchDoubles(most));
  const keys = exposures.keys && scratchDoubles(most);
  let length = 0;
  for (let person = exposures.slots[0] === NOBODY ? 1 : 0; person < most; person++) {
    const first = firstAtOrAfter(times, exposures.starts[person], exposures.ends[person], rangeStart);
    const end = firstAtOrAfter(times, first, exposures.ends[person], rangeEnd);
    if (first === end) continue;
    let row = variants ? first + 1 : end;
    while (variants && row < end && variants[row] === variants[first]) row++;
    slots[length] = exposures.slots[person];
    firsts[length] = first;
    ends[length] = end;
    starts[length] = times[first];
    lasts[length] = Math.min(times[first] + windowMs, lastMs);
    isMixed[length] = +(row < end);
    arms[length] = !variants ? 0 : row < end ? firstKeyAt(times, variants, first, end) : variants[first];
    if (keys) keys[length] = firstKeyAt(times, exposures.keys as Float64Array, first, end);
    length++;
  }
  const matched = new Map<Uint32Array, Matched>();
  const rowsIn = (list: Timelines): Matched => {
    if (!matched.has(list.starts)) matched.set(list.starts, matchPeople(slots.subarray(0, length), list));
    return matched.get(list.starts) as Matched;
  };
  return { length, slots, firsts, ends, starts, lasts, arms, isMixed, keys, rowsIn };
}
