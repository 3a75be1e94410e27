import { scratchWords } from "../../kernels/scratch.ts";
import { firstAtOrAfter } from "../../kernels/timelines.ts";
import {
  type Column,
  mapColumns,
  NO_ROWS,
  numbersIn,
  packedRows,
  type Rows,
  rowCount,
  scratchColumn,
  TIME,
  unsetIn,
} from "./rows.ts";

/** From this many words on, a native copy is quicker than a loop. */
const LONG_STRETCH = 64;

/**
 * These columns of the rows of both, with no rows between people. A column that one lacks is unset in its rows.
 * `columnFor` gives each column's memory.
 */
export function merge(
  a: Rows,
  b: Rows,
  ids: readonly string[],
  columnFor: (id: string, rows: number) => Column = scratchColumn,
): Rows {
  const slots = scratchWords(a.slots.length + b.slots.length);
  const offsets = scratchWords(slots.length + 1);
  /** What to copy, in fours: a stretch of `a`, then one of `b`. New rows mostly follow the old, so there are few. */
  const stretches = scratchWords(4 * (slots.length + Math.min(rowCount(a), rowCount(b))));
  const [timesA, timesB] = [numbersIn(a, TIME), numbersIn(b, TIME)];
  let [people, rows, count] = [0, 0, 0];
  offsets[0] = 0;
  for (let personA = 0, personB = 0; personA < a.slots.length || personB < b.slots.length; ) {
    const isInA = personB === b.slots.length || (personA < a.slots.length && a.slots[personA] <= b.slots[personB]);
    const isInB = personA === a.slots.length || (personB < b.slots.length && b.slots[personB] <= a.slots[personA]);
    slots[people] = isInA ? a.slots[personA] : b.slots[personB];
    let i = isInA ? a.starts[personA] : 0;
    let j = isInB ? b.starts[personB] : 0;
    const endA = isInA ? a.ends[personA++] : 0;
    const endB = isInB ? b.ends[personB++] : 0;
    offsets[++people] = rows += endA - i + endB - j;
    while (i < endA || j < endB) {
      // A stretch that goes on from the last one, with nothing of `b` between, joins it.
      if (count > 0 && stretches[count - 3] === i && stretches[count - 2] === stretches[count - 1]) count -= 4;
      else stretches[count] = i;
      i = j === endB ? endA : firstAtOrAfter(timesA, i, endA, timesB[j] + 1);
      stretches[count + 1] = i;
      stretches[count + 2] = j;
      if (i === endA) j = endB;
      else while (j < endB && timesB[j] < timesA[i]) j++;
      stretches[count + 3] = j;
      count += 4;
    }
  }
  const plan = stretches.subarray(0, count);
  const copy = (id: string): Column => {
    const [fromA, fromB, into] = [a.columns.get(id), b.columns.get(id), columnFor(id, rows)];
    if ((!fromA && a.slots.length > 0) || (!fromB && b.slots.length > 0)) into.fill(unsetIn(into));
    copyWords(fromA && wordsOf(fromA), fromB && wordsOf(fromB), plan, wordsOf(into), into.BYTES_PER_ELEMENT / 4);
    return into;
  };
  return packedRows(slots.subarray(0, people), offsets, mapColumns(ids, copy));
}

/** A copy with no rows between people. */
export function packed(rows: Rows, ids: readonly string[], columnFor?: (id: string, rows: number) => Column): Rows {
  return merge(rows, NO_ROWS, ids, columnFor);
}

function wordsOf(column: Column): Uint32Array {
  return column instanceof Uint32Array ? column : new Uint32Array(column.buffer, column.byteOffset, 2 * column.length);
}

/** A cell is `width` words. */
function copyWords(
  a: Uint32Array | undefined,
  b: Uint32Array | undefined,
  stretches: Uint32Array,
  into: Uint32Array,
  width: number,
): void {
  for (let i = 0, place = 0; i < stretches.length; i += 2) {
    const from = (i & 2) === 0 ? a : b;
    const start = (width * stretches[i]) | 0;
    const length = (width * stretches[i + 1] - start) | 0;
    if (from && length >= LONG_STRETCH) into.set(from.subarray(start, start + length), place);
    else if (from) for (let word = 0; word < length; word++) into[place + word] = from[start + word];
    place += length;
  }
}
