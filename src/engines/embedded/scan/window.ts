import type { Window } from "../../kernels/kernel.ts";
import { scratchDoubles, scratchWords } from "../../kernels/scratch.ts";
import { firstAtOrAfter, matchPeople, NOBODY, type Timelines } from "../../kernels/timelines.ts";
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

/** So many rows are stepped through before a search leaps. They lie together in memory, and a leap does not. */
const NEAR_ROWS = 16;
/** The people whose rows are fetched together. */
const AHEAD = 128;

/** Copies these columns of the rows in each person's window. Without `firstList`, the anchors are among the rows. */
export function rowsInWindow(rows: Rows, ids: readonly string[], window: Window, firstList?: Timelines): Rows {
  const [times, { range, fromMs, toMs }] = [numbersIn(rows, TIME), window];
  const anchors = firstList ?? { slots: rows.slots, starts: rows.starts, ends: rows.ends, times };
  const own = matchPeople(anchors.slots, rows);
  const [slots, offsets] = [scratchWords(anchors.slots.length), scratchWords(anchors.slots.length + 1)];
  const [places, keptTimes] = [scratchWords(times.length), scratchDoubles(times.length)];
  let [people, kept] = [0, 0];
  offsets[0] = 0;
  for (let person = +(anchors.slots[0] === NOBODY); person < anchors.slots.length; person++) {
    if (person % AHEAD === 0) fetchAhead(times, own.starts, person);
    const anchorRow = firstFrom(anchors.times, anchors.starts[person], anchors.ends[person], range.start);
    if (anchorRow === anchors.ends[person] || anchors.times[anchorRow] >= range.end) continue;
    const anchor = anchors.times[anchorRow];
    const end = own.ends[person];
    for (
      let row = firstFrom(times, own.starts[person], end, anchor + fromMs);
      row < end && times[row] <= anchor + toMs;
      row++
    ) {
      keptTimes[kept] = times[row];
      places[kept++] = row;
    }
    if (kept === offsets[people]) continue;
    slots[people] = anchors.slots[person];
    offsets[++people] = kept;
  }
  const copy = (id: string): Column =>
    id === TIME
      ? keptTimes.subarray(0, kept)
      : gather(rows.columns.get(id) as Column, places.subarray(0, kept), scratchColumn(id, kept));
  return packedRows(slots.subarray(0, people), offsets, mapColumns(ids, copy));
}

/** Only so that the reads of `fetchAhead` are not optimised away. */
const fetched = new Float64Array(1);

/** Each person's first rows miss the processor's cache. In a loop this short, many of those misses overlap. */
function fetchAhead(times: Float64Array, starts: Int32Array, person: number): void {
  let sum = 0;
  for (
    let i = person, end = Math.min(starts.length, person + AHEAD), last = times.length - 1;
    i < end && last >= 0;
    i++
  )
    sum += times[Math.min(starts[i], last)] + times[Math.min(starts[i] + 8, last)];
  fetched[0] = sum;
}

/** As `firstAtOrAfter`, for a row that is likely to be near the start. */
function firstFrom(times: Float64Array, start: number, end: number, time: number): number {
  const near = Math.min(end, start + NEAR_ROWS);
  let row = start;
  while (row < near && times[row] < time) row++;
  return row < near ? row : firstAtOrAfter(times, row, end, time);
}
