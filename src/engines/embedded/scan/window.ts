import type { Range } from "../../../model/calendar.ts";
import type { Window } from "../../kernels/kernel.ts";
import { scratchDoubles, scratchWords } from "../../kernels/scratch.ts";
import { firstAtOrAfter, firstFrom, matchPeople, NOBODY, type Timelines } from "../../kernels/timelines.ts";
import {
  type Column,
  gather,
  mapColumns,
  numbersIn,
  packedRows,
  type Rows,
  scratchColumn,
  TIME,
} from "../blocks/rows.ts";

/** The people whose rows are fetched together. */
const AHEAD = 128;

/** Copies these columns of the rows in each person's window. Without `firstList`, the anchors are among the rows. */
export function rowsInWindow(rows: Rows, ids: readonly string[], window: Window, firstList?: Timelines): Rows {
  const times = numbersIn(rows, TIME);
  const anchors = firstList ?? { slots: rows.slots, starts: rows.starts, ends: rows.ends, times };
  const [anchorTimes, { starts, ends }] = [firstTimes(anchors, window.range), matchPeople(anchors.slots, rows)];
  const [slots, offsets] = [scratchWords(anchors.slots.length), scratchWords(anchors.slots.length + 1)];
  const [places, keptTimes] = [scratchWords(times.length), scratchDoubles(times.length)];
  const { fromMs, toMs } = window;
  let people = 0;
  let kept = 0;
  offsets[0] = 0;
  for (let person = 0; person < slots.length; person++) {
    if (firstList && person % AHEAD === 0) fetchAhead(times, starts, person);
    const anchor = anchorTimes[person];
    if (Number.isNaN(anchor)) continue;
    const end = ends[person];
    for (let row = firstFrom(times, starts[person], end, anchor + fromMs); row < end; row++) {
      const time = times[row];
      if (time > anchor + toMs) break;
      keptTimes[kept] = time;
      places[kept++] = row;
    }
    if (kept === offsets[people]) continue;
    slots[people] = anchors.slots[person];
    offsets[++people] = kept;
  }
  // A counter that a closure reads lives on the heap, which would slow the loop above.
  const size = kept;
  const copy = (id: string): Column =>
    id === TIME
      ? keptTimes.subarray(0, size)
      : gather(rows.columns.get(id) as Column, places.subarray(0, size), scratchColumn(id, size));
  return packedRows(slots.subarray(0, people), offsets, mapColumns(ids, copy));
}

/** Each person's first time in the range, or NaN. Most often it is their first of all, and those are read together. */
function firstTimes({ slots, starts, ends, times }: Omit<Timelines, "keys" | "values">, range: Range): Float64Array {
  const firsts = gather(times, starts, scratchDoubles(slots.length));
  for (let person = 0; person < slots.length; person++) {
    if (firsts[person] < range.start) {
      const row = firstAtOrAfter(times, starts[person], ends[person], range.start);
      firsts[person] = row < ends[person] ? times[row] : Number.NaN;
    }
    if (firsts[person] >= range.end) firsts[person] = Number.NaN;
  }
  return firsts.fill(Number.NaN, 0, +(slots[0] === NOBODY));
}

/** Only so that the reads of `fetchAhead` are not optimised away. */
const fetched = new Float64Array(1);

/** Each person's first rows miss the processor's cache. In a loop this short, many of those misses overlap. */
function fetchAhead(times: Float64Array, starts: Int32Array, person: number): void {
  let sum = 0;
  for (let i = person, end = Math.min(starts.length, person + AHEAD), last = times.length - 16; i < end; i++) {
    const row = starts[i];
    if (row < last) sum += times[row] + times[row + 7] + times[row + 14];
  }
  fetched[0] = sum;
}
