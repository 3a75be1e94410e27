/** Events of one block, by person, then time. Person `p` has the rows from `offsets[p]` up to `offsets[p + 1]`. */
export interface Timelines {
  /** Ascending, and only of those who have rows. */
  readonly slots: Uint32Array;
  readonly offsets: Uint32Array;
  readonly times: Float64Array;
  /** Each row's group. Keys order as their texts do. */
  readonly keys?: Float64Array;
  /** A number for each row, NaN where unset: an amount to add up, or a stand-in for values to compare. */
  readonly values?: Float64Array;
}

/** The slot of the events that belong to nobody. */
export const NOBODY = 0;

/** The first row from `start` up to `end` whose time is at least `time`, or `end`. */
export function firstAtOrAfter(times: Float64Array, start: number, end: number, time: number): number {
  if (start === end || times[start] >= time) return start;
  if (times[end - 1] < time) return end;
  while (start < end) {
    const middle = (start + end) >>> 1;
    if (times[middle] < time) start = middle + 1;
    else end = middle;
  }
  return start;
}

/** Rows of one list, found by another list's numbering of people. */
export interface Track {
  readonly times: Float64Array;
  readonly starts: Uint32Array;
  readonly ends: Uint32Array;
}

/** Where each of `slots` has rows in `list`. */
export function trackOf(list: Timelines, slots: Uint32Array): Track {
  const { times, offsets, slots: own } = list;
  if (own === slots) return { times, starts: offsets.subarray(0, -1), ends: offsets.subarray(1) };
  const starts = new Uint32Array(slots.length);
  const ends = new Uint32Array(slots.length);
  for (let person = 0, i = 0; person < slots.length && i < own.length; ) {
    if (own[i] < slots[person]) i++;
    else if (own[i] > slots[person]) person++;
    else {
      starts[person] = offsets[i];
      ends[person++] = offsets[++i];
    }
  }
  return { times, starts, ends };
}
