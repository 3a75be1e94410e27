import { scratchIntegers } from "./scratch.ts";

/**
 * Events of one block, by person, then time. Person `p` has the rows from `starts[p]` up to `ends[p]`.
 * Other rows may lie between two people's, so that leaving someone out copies no row.
 */
export interface Timelines {
  /** Ascending, and only of those who have rows. */
  readonly slots: Uint32Array;
  readonly starts: Uint32Array;
  readonly ends: Uint32Array;
  readonly times: Float64Array;
  /** Each row's group. Keys order as their texts do. */
  readonly keys: Float64Array | undefined;
  /** A number for each row, NaN where unset: an amount to add up, or a stand-in for values to compare. */
  readonly values: Float64Array | undefined;
  /** Each row's stored name, as a code. Left out where the list is empty. */
  readonly names?: Uint32Array;
  /** Left out where the list is empty. */
  readonly splits?: readonly Split[];
}

/** One property of a list's rows. The codes are the index's own, so nothing is copied. Several can have one key. */
export interface Split {
  readonly codes: Uint32Array;
  /** By code. */
  readonly keys: Float64Array;
}

/** With no rows between people: `offsets` has each one's first row, and then the number of rows. */
export function packedTimelines(
  slots: Uint32Array,
  offsets: Uint32Array,
  times: Float64Array,
  keys?: Float64Array,
  values?: Float64Array,
): Timelines {
  return {
    slots,
    starts: offsets.subarray(0, slots.length),
    ends: offsets.subarray(1, slots.length + 1),
    times,
    keys,
    values,
  };
}

/** Every kernel relies on this order, and would give wrong numbers without it. */
export function checkOrder({ slots, starts, ends, times }: Timelines): void {
  for (let person = 0; person < slots.length; person++) {
    let isInOrder = (person === 0 || slots[person - 1] < slots[person]) && starts[person] < ends[person];
    for (let row = starts[person], last = -Infinity; isInOrder && row < ends[person]; last = times[row++])
      isInOrder = times[row] >= last;
    if (!isInOrder) throw new Error(`A list is out of order, or no longer valid, at slot ${slots[person]}.`);
  }
}

/** The slot of the events that belong to nobody. */
export const NOBODY = 0;

/** The first row from `start` up to `end` whose time is at least `time`, or `end`. */
export function firstAtOrAfter(times: Float64Array, start: number, end: number, time: number): number {
  if (start === end || times[start] >= time) return start;
  if (times[end - 1] < time) return end;
  // The answer is in (start, start + length]. Arithmetic picks the half, since a branch would be wrong half the time.
  for (let length = end - 1 - start; length > 1; ) {
    const half = length >>> 1;
    start += half & (0 - +(times[start + half] < time));
    length -= half;
  }
  return start + 1;
}

/** As `firstAtOrAfter`, a row at a time. That is quicker where the rows are few, or are each passed only once. */
export function skipBefore(times: Float64Array, start: number, end: number, time: number): number {
  let row = start;
  while (row < end && times[row] < time) row++;
  return row;
}

/** So many rows are stepped through before a search leaps. They lie together in memory, and a leap does not. */
const NEAR_ROWS = 16;

/** As `firstAtOrAfter`, for a row that is likely to be near the start. */
export function firstFrom(times: Float64Array, start: number, end: number, time: number): number {
  const near = Math.min(end, start + NEAR_ROWS);
  let row = start;
  while (row < near && times[row] < time) row++;
  return row < near ? row : firstAtOrAfter(times, row, end, time);
}

/** The first person after this one whose rows do not follow straight on. Those before can share one loop over rows. */
export function endOfRun(starts: Uint32Array, ends: Uint32Array, person: number): number {
  let next = person + 1;
  while (next < starts.length && starts[next] === ends[next - 1]) next++;
  return next;
}

/** The first key among the rows that share this row's time. */
export function firstKeyAt(times: Float64Array, keys: Float64Array, row: number, end: number): number {
  let key = keys[row];
  for (let tied = row + 1; tied < end && times[tied] === times[row]; tied++) key = Math.min(key, keys[tied]);
  return key;
}

/** For each of some people, their rows in a list: those from `starts[i]` up to `ends[i]`, which may be none. */
export interface Matched {
  readonly starts: Int32Array;
  readonly ends: Int32Array;
}

type People = Pick<Timelines, "slots" | "starts" | "ends"> & { readonly times?: Float64Array };

/** From this many of the list's people for each that is sought, skipping beats stepping. */
const SPARSE = 4;

/** The `slots` ascend. Doing this for a whole block is quicker than looking each person up when their turn comes. */
export function matchPeople(slots: Uint32Array, list: People): Matched {
  const matched = { starts: scratchIntegers(slots.length), ends: scratchIntegers(slots.length) };
  if (slots.length === list.slots.length && Buffer.compare(bytesOf(slots), bytesOf(list.slots)) === 0) {
    matched.starts.set(list.starts);
    matched.ends.set(list.ends);
    return matched;
  }
  const isSparse = SPARSE * slots.length < list.slots.length;
  const found = (isSparse ? matchBySkipping : matchByStepping)(slots, list, matched);
  matched.starts.fill(0, found);
  matched.ends.fill(0, found);
  if (isSparse && list.times) prefetch(matched, list.times);
  return matched;
}

export function bytesOf({ buffer, byteOffset, byteLength }: Uint32Array): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

/** Only so that the reads of `prefetch` are not optimised away. */
const prefetched = new Float64Array(1);

/** Rows that lie far apart each miss the processor's cache. In a loop this short, many of those misses overlap. */
function prefetch({ starts, ends }: Matched, times: Float64Array): void {
  let sum = 0;
  for (let i = 0; i < starts.length; i++) sum += times[starts[i]] + times[ends[i] - +(ends[i] > 0)];
  prefetched[0] = sum;
}

/** This and the next give how many of the slots they have dealt with. This has no branch to mispredict. */
function matchByStepping(slots: Uint32Array, { slots: own, starts, ends }: People, into: Matched): number {
  const { starts: intoStarts, ends: intoEnds } = into;
  let i = 0;
  for (let person = 0; i < slots.length && person < own.length; ) {
    const sought = slots[i];
    const slot = own[person];
    const ifSame = 0 - +(sought === slot);
    intoStarts[i] = starts[person] & ifSame;
    intoEnds[i] = ends[person] & ifSame;
    i += +(sought <= slot);
    person += +(slot <= sought);
  }
  return i;
}

function matchBySkipping(slots: Uint32Array, { slots: own, starts, ends }: People, into: Matched): number {
  const { starts: intoStarts, ends: intoEnds } = into;
  const last = own.length - 1;
  let i = 0;
  for (let person = 0; i < slots.length && slots[i] <= own[last]; i++) {
    const sought = slots[i];
    while (person + 8 < last && own[person + 8] < sought) person += 8;
    while (own[person] < sought) person++;
    const ifSame = 0 - +(sought === own[person]);
    intoStarts[i] = starts[person] & ifSame;
    intoEnds[i] = ends[person] & ifSame;
  }
  return i;
}
