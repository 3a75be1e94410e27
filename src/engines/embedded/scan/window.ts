import type { Window } from "../../kernels/kernel.ts";
import { scratchWords } from "../../kernels/scratch.ts";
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

/** Copies these columns of the rows in each person's window. Without `firstList`, the anchors are among the rows. */
export function rowsInWindow(rows: Rows, ids: readonly string[], window: Window, firstList?: Timelines): Rows {
  const [times, { range, fromMs, toMs }] = [numbersIn(rows, TIME), window];
  const anchors = firstList ?? { slots: rows.slots, starts: rows.starts, ends: rows.ends, times };
  const own = matchPeople(anchors.slots, rows);
  const [slots, offsets] = [scratchWords(anchors.slots.length), scratchWords(anchors.slots.length + 1)];
  const places = scratchWords(times.length);
  let [people, kept] = [0, 0];
  offsets[0] = 0;
  for (let person = +(anchors.slots[0] === NOBODY); person < anchors.slots.length; person++) {
    const anchorRow = firstFrom(anchors.times, anchors.starts[person], anchors.ends[person], range.start);
    if (anchorRow === anchors.ends[person] || anchors.times[anchorRow] >= range.end) continue;
    const [anchor, end] = [anchors.times[anchorRow], own.ends[person]];
    let row = firstFrom(times, own.starts[person], end, anchor + fromMs);
    while (row < end && times[row] <= anchor + toMs) places[kept++] = row++;
    if (kept === offsets[people]) continue;
    slots[people] = anchors.slots[person];
    offsets[++people] = kept;
  }
  const copy = (id: string): Column =>
    gather(rows.columns.get(id) as Column, places.subarray(0, kept), scratchColumn(id, kept));
  return packedRows(slots.subarray(0, people), offsets, mapColumns(ids, copy));
}

/** As `firstAtOrAfter`, for a row that is likely to be near the start. */
function firstFrom(times: Float64Array, start: number, end: number, time: number): number {
  const near = Math.min(end, start + NEAR_ROWS);
  let row = start;
  while (row < near && times[row] < time) row++;
  return row < near ? row : firstAtOrAfter(times, row, end, time);
}
