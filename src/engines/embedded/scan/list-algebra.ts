import type { Timelines } from "../kernels/timelines.ts";

const NO_EVENTS: Required<Timelines> = {
  slots: new Uint32Array(0),
  offsets: new Uint32Array(1),
  times: new Float64Array(0),
  keys: new Float64Array(0),
  values: new Float64Array(0),
};

/** The rows whose `keep` is 1. */
export function keepRows(list: Timelines, keep: Uint8Array): Timelines {
  const rows = new Uint32Array(list.times.length);
  const slots = new Uint32Array(list.slots.length);
  const offsets = new Uint32Array(list.offsets.length);
  let [kept, people] = [0, 0];
  for (let person = 0, row = 0; person < list.slots.length; person++) {
    // Writing always and stepping only on a keep avoids a branch that no processor could predict.
    for (const end = list.offsets[person + 1]; row < end; row++) {
      rows[kept] = row;
      kept += keep[row];
    }
    if (kept === offsets[people]) continue;
    slots[people] = list.slots[person];
    offsets[++people] = kept;
  }
  const pick = (column: Float64Array): Float64Array => {
    const picked = new Float64Array(kept);
    for (let i = 0; i < picked.length; i++) picked[i] = column[rows[i]];
    return picked;
  };
  return {
    slots: slots.subarray(0, people),
    offsets: offsets.subarray(0, people + 1),
    times: pick(list.times),
    keys: list.keys && pick(list.keys),
    values: list.values && pick(list.values),
  };
}

/** The rows of all the lists, which have the same columns. */
export function mergeLists(lists: readonly Timelines[]): Timelines {
  const filled = lists.filter(({ times }) => times.length > 0);
  if (filled.length <= 1) return filled[0] ?? NO_EVENTS;
  const half = filled.length >>> 1;
  return mergeTwo(mergeLists(filled.slice(0, half)), mergeLists(filled.slice(half)));
}

function mergeTwo(a: Timelines, b: Timelines): Timelines {
  /** A row of `a`, or the complement of a row of `b`. */
  const rows = new Int32Array(a.times.length + b.times.length);
  const slots = new Uint32Array(a.slots.length + b.slots.length);
  const offsets = new Uint32Array(slots.length + 1);
  let people = 0;
  for (let personA = 0, personB = 0, i = 0, j = 0; i + j < rows.length; ) {
    const slotA = personA < a.slots.length ? a.slots[personA] : Number.POSITIVE_INFINITY;
    const slotB = personB < b.slots.length ? b.slots[personB] : Number.POSITIVE_INFINITY;
    const endA = slotA <= slotB ? a.offsets[++personA] : i;
    const endB = slotB <= slotA ? b.offsets[++personB] : j;
    for (let row = i + j; row < endA + endB; row++)
      rows[row] = j === endB || (i < endA && a.times[i] <= b.times[j]) ? i++ : ~j++;
    slots[people] = Math.min(slotA, slotB);
    offsets[++people] = i + j;
  }
  const pick = (fromA: Float64Array, fromB: Float64Array): Float64Array => {
    const picked = new Float64Array(rows.length);
    for (let i = 0; i < rows.length; i++) picked[i] = rows[i] >= 0 ? fromA[rows[i]] : fromB[~rows[i]];
    return picked;
  };
  return {
    slots: slots.subarray(0, people),
    offsets: offsets.subarray(0, people + 1),
    times: pick(a.times, b.times),
    keys: a.keys && b.keys && pick(a.keys, b.keys),
    values: a.values && b.values && pick(a.values, b.values),
  };
}

/** A `keep` that leaves out these people, or `undefined` if none of them is in the list. */
export function keepAllBut(list: Timelines, slots: Uint32Array): Uint8Array | undefined {
  let keep: Uint8Array | undefined;
  for (let i = 0, person = 0; i < slots.length && person < list.slots.length; ) {
    if (slots[i] < list.slots[person]) i++;
    else if (slots[i] > list.slots[person]) person++;
    else {
      keep ??= new Uint8Array(list.times.length).fill(1);
      keep.fill(0, list.offsets[person], list.offsets[++person]);
    }
  }
  return keep;
}
