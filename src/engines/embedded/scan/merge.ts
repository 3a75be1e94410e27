import { scratchDoubles, scratchWords } from "../kernels/scratch.ts";
import { packedTimelines, type Timelines } from "../kernels/timelines.ts";

const NO_ROWS = new Float64Array(0);
const NO_EVENTS = packedTimelines(new Uint32Array(0), new Uint32Array(1), NO_ROWS, NO_ROWS, NO_ROWS);

/** The rows of all the lists, which have the same columns. */
export function mergeLists(lists: readonly Timelines[]): Timelines {
  const filled = lists.filter(({ slots }) => slots.length > 0);
  if (filled.length <= 1) return filled[0] ?? NO_EVENTS;
  const half = filled.length >>> 1;
  return mergeTwo(mergeLists(filled.slice(0, half)), mergeLists(filled.slice(half)));
}

export function rowCount({ starts, ends }: Timelines): number {
  let rows = 0;
  for (let person = 0; person < starts.length; person++) rows += ends[person] - starts[person];
  return rows;
}

function mergeTwo(a: Timelines, b: Timelines): Timelines {
  const times = scratchDoubles(rowCount(a) + rowCount(b));
  /** For each row, where it was: in `a`, or counted on from the end of `a` into `b`. */
  const origins = scratchWords(times.length);
  const slots = scratchWords(a.slots.length + b.slots.length);
  const offsets = scratchWords(slots.length + 1);
  const [timesA, timesB] = [a.times, b.times];
  let people = 0;
  offsets[0] = 0;
  for (let personA = 0, personB = 0, row = 0; row < times.length; ) {
    const isInA = personB === b.slots.length || (personA < a.slots.length && a.slots[personA] <= b.slots[personB]);
    const isInB = personA === a.slots.length || (personB < b.slots.length && b.slots[personB] <= a.slots[personA]);
    slots[people] = isInA ? a.slots[personA] : b.slots[personB];
    let i = isInA ? a.starts[personA] : 0;
    let j = isInB ? b.starts[personB] : 0;
    const endA = isInA ? a.ends[personA++] : 0;
    const endB = isInB ? b.ends[personB++] : 0;
    for (; j < endB; j++) {
      const time = timesB[j];
      for (; i < endA && timesA[i] <= time; i++) {
        times[row] = timesA[i];
        origins[row++] = i;
      }
      times[row] = time;
      origins[row++] = timesA.length + j;
    }
    for (; i < endA; i++) {
      times[row] = timesA[i];
      origins[row++] = i;
    }
    offsets[++people] = row;
  }
  const pick = (fromA: Float64Array, fromB: Float64Array): Float64Array => {
    const picked = scratchDoubles(origins.length);
    for (let row = 0; row < origins.length; row++) {
      const origin = origins[row];
      picked[row] = origin < timesA.length ? fromA[origin] : fromB[origin - timesA.length];
    }
    return picked;
  };
  const keys = a.keys && b.keys && pick(a.keys, b.keys);
  return packedTimelines(
    slots.subarray(0, people),
    offsets,
    times,
    keys,
    a.values && b.values && pick(a.values, b.values),
  );
}
