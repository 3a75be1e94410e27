import { scratchDoubles, scratchWords } from "../../kernels/scratch.ts";
import { packedTimelines, type Timelines } from "../../kernels/timelines.ts";

const NO_ROWS = new Float64Array(0);
const NO_EVENTS = packedTimelines(new Uint32Array(0), new Uint32Array(1), NO_ROWS, NO_ROWS, NO_ROWS);

/** The rows of all the lists, which have the same columns. */
export function mergeLists(lists: readonly Timelines[]): Timelines {
  const filled = lists.filter(({ slots }) => slots.length > 0);
  if (filled.length <= 1) return filled[0] ?? NO_EVENTS;
  const half = filled.length >>> 1;
  return mergeTwo(mergeLists(filled.slice(0, half)), mergeLists(filled.slice(half)));
}

function rowCount({ starts, ends }: Timelines): number {
  let rows = 0;
  for (let person = 0; person < starts.length; person++) rows += ends[person] - starts[person];
  return rows;
}

function mergeTwo(a: Timelines, b: Timelines): Timelines {
  const slots = scratchWords(a.slots.length + b.slots.length);
  const offsets = scratchWords(slots.length + 1);
  /** What to copy, in fours: a stretch of `a`, then one of `b`. New rows mostly follow the old, so there are few. */
  const stretches = scratchWords(4 * (slots.length + Math.min(rowCount(a), rowCount(b))));
  const [timesA, timesB] = [a.times, b.times];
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
      stretches[count++] = i;
      if (j === endB || (i < endA && timesA[endA - 1] <= timesB[j])) i = endA;
      else while (i < endA && timesA[i] <= timesB[j]) i++;
      stretches[count++] = i;
      stretches[count++] = j;
      if (i === endA) j = endB;
      else while (j < endB && timesB[j] < timesA[i]) j++;
      stretches[count++] = j;
    }
  }
  const copy = (fromA: Float64Array, fromB: Float64Array): Float64Array =>
    copyStretches(fromA, fromB, stretches.subarray(0, count), scratchDoubles(rows));
  const [keys, values] = [a.keys && b.keys && copy(a.keys, b.keys), a.values && b.values && copy(a.values, b.values)];
  return packedTimelines(slots.subarray(0, people), offsets, copy(timesA, timesB), keys, values);
}

function copyStretches(a: Float64Array, b: Float64Array, stretches: Uint32Array, copy: Float64Array): Float64Array {
  for (let i = 0, place = 0; i < stretches.length; i += 4) {
    for (let row = stretches[i] | 0, end = stretches[i + 1] | 0; row < end; row++) copy[place++] = a[row];
    for (let row = stretches[i + 2] | 0, end = stretches[i + 3] | 0; row < end; row++) copy[place++] = b[row];
  }
  return copy;
}
