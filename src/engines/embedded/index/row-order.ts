import { blockOf } from "./parts.ts";

// Sorts that give the rows' places in order, and move no row.

const DIGIT_BITS = 11;
const SHORT_RUN = 12;

/** For each block, the places from `start` up to `end` whose slots belong to it, in order. */
export function dealRows(slots: Uint32Array, start: number, end: number, blocks: number): Uint32Array[] {
  const counts = new Uint32Array(blocks);
  for (let row = start; row < end; row++) counts[blockOf(slots[row], blocks)]++;
  const rows = new Uint32Array(end - start);
  const next = new Uint32Array(blocks);
  for (let block = 1; block < blocks; block++) next[block] = next[block - 1] + counts[block - 1];
  for (let row = start; row < end; row++) rows[next[blockOf(slots[row], blocks)]++] = row;
  return Array.from(counts, (count, block) => rows.subarray(next[block] - count, next[block]));
}

/** A radix sort, which keeps the order of equal keys. */
export function sortByKey(keys: Uint32Array): Uint32Array {
  let [order, spare] = [new Uint32Array(keys.length), new Uint32Array(keys.length)];
  let allBits = 0;
  for (let row = 0; row < keys.length; row++) {
    order[row] = row;
    allBits |= keys[row];
  }
  const mask = (1 << DIGIT_BITS) - 1;
  for (let shift = 0; shift < 32 && allBits >>> shift !== 0; shift += DIGIT_BITS) {
    const next = new Uint32Array(mask + 2);
    for (let row = 0; row < keys.length; row++) next[((keys[row] >>> shift) & mask) + 1]++;
    for (let digit = 1; digit <= mask; digit++) next[digit] += next[digit - 1];
    for (let i = 0; i < order.length; i++) spare[next[(keys[order[i]] >>> shift) & mask]++] = order[i];
    [order, spare] = [spare, order];
  }
  return order;
}

/** By slot, then time. `settleTie` orders two rows of one person and time; without it they stay as they came. */
export function sortByPerson(
  slots: Uint32Array,
  times: Float64Array,
  settleTie: (a: number, b: number) => number = () => 0,
): Uint32Array {
  const order = sortByKey(slots);
  const spare = new Uint32Array(order.length);
  const isAfter = (a: number, b: number): boolean =>
    times[a] > times[b] || (times[a] === times[b] && settleTie(a, b) > 0);

  /** A merge sort, since rows mostly come in order of time, and then it merges nothing. */
  function sort(start: number, end: number): void {
    if (end - start <= SHORT_RUN) {
      for (let i = start + 1; i < end; i++) {
        const row = order[i];
        let place = i;
        for (; place > start && isAfter(order[place - 1], row); place--) order[place] = order[place - 1];
        order[place] = row;
      }
      return;
    }
    const middle = (start + end) >>> 1;
    sort(start, middle);
    sort(middle, end);
    if (!isAfter(order[middle - 1], order[middle])) return;
    for (let i = start; i < middle; i++) spare[i] = order[i];
    for (let i = start, j = middle, place = start; i < middle; place++)
      order[place] = j < end && isAfter(spare[i], order[j]) ? order[j++] : spare[i++];
  }

  for (let start = 0, end = 0; start < order.length; start = end) {
    while (end < order.length && slots[order[end]] === slots[order[start]]) end++;
    sort(start, end);
  }
  return order;
}

/** The column's cells at these places. */
export function picked<T extends Uint32Array | Float64Array>(column: T, places: Uint32Array): T {
  const cells = new (column.constructor as new (length: number) => T)(places.length);
  for (let i = 0; i < places.length; i++) cells[i] = column[places[i]];
  return cells;
}
