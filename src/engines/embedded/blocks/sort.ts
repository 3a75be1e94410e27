import { blockOf, packedRows, type Rows } from "./rows.ts";

// Sorts that give the rows' places in order, and move no row.

const DIGIT_BITS = 11;
const SHORT_RUN = 12;

/** For each block, the places from `start` up to `end` whose slots belong to it, in order. They share one buffer. */
export function dealRows(slots: Uint32Array, start: number, end: number, blocks: number): Uint32Array[] {
  const counts = new Uint32Array(blocks);
  for (let row = start; row < end; row++) counts[blockOf(slots[row], blocks)]++;
  const rows = new Uint32Array(end - start);
  const next = new Uint32Array(blocks);
  for (let block = 1; block < blocks; block++) next[block] = next[block - 1] + counts[block - 1];
  for (let row = start; row < end; row++) rows[next[blockOf(slots[row], blocks)]++] = row;
  return Array.from(counts, (count, block) => rows.subarray(next[block] - count, next[block]));
}

/** Rows that have yet to be copied: row `i` is the one at `order[i]` in the columns that were sorted. */
export interface Sorted extends Omit<Rows, "columns"> {
  readonly order: Uint32Array;
}

/** Sorts the rows at these places by slot, then time. */
export function sortByPerson(places: Uint32Array, slotOf: Uint32Array, times: Float64Array): Sorted {
  const order = sortBySlot(places, slotOf);
  const [slots, offsets] = [new Uint32Array(order.length), new Uint32Array(order.length + 1)];
  const spare = new Uint32Array(order.length);

  /** A merge sort, since rows mostly come in order of time, and then it merges nothing. */
  function sort(start: number, end: number): void {
    if (end - start <= SHORT_RUN) {
      for (let i = start + 1; i < end; i++) {
        const row = order[i];
        let place = i;
        for (; place > start && times[order[place - 1]] > times[row]; place--) order[place] = order[place - 1];
        order[place] = row;
      }
      return;
    }
    const middle = (start + end) >>> 1;
    sort(start, middle);
    sort(middle, end);
    if (times[order[middle - 1]] <= times[order[middle]]) return;
    for (let i = start; i < middle; i++) spare[i] = order[i];
    for (let i = start, j = middle, place = start; i < middle; place++)
      order[place] = j < end && times[spare[i]] > times[order[j]] ? order[j++] : spare[i++];
  }

  let people = 0;
  for (let start = 0, end = 0; start < order.length; start = end) {
    const slot = slotOf[order[start]];
    while (end < order.length && slotOf[order[end]] === slot) end++;
    sort(start, end);
    slots[people++] = slot;
    offsets[people] = end;
  }
  return { ...packedRows(slots.subarray(0, people), offsets, new Map()), order };
}

/** A radix sort, which keeps the order of equal slots. */
function sortBySlot(places: Uint32Array, slots: Uint32Array): Uint32Array {
  let [order, spare] = [places.slice(), new Uint32Array(places.length)];
  let allBits = 0;
  for (let i = 0; i < order.length; i++) allBits |= slots[order[i]];
  // Fewer rows than counters would spend their time on the counters.
  const bits = order.length >>> DIGIT_BITS === 0 ? 7 : DIGIT_BITS;
  const mask = (1 << bits) - 1;
  const next = new Uint32Array(mask + 2);
  for (let shift = 0; shift < 32 && allBits >>> shift !== 0; shift += bits) {
    next.fill(0);
    for (let i = 0; i < places.length; i++) next[((slots[places[i]] >>> shift) & mask) + 1]++;
    for (let digit = 1; digit <= mask; digit++) next[digit] += next[digit - 1];
    for (let i = 0; i < order.length; i++) spare[next[(slots[order[i]] >>> shift) & mask]++] = order[i];
    [order, spare] = [spare, order];
  }
  return order;
}
