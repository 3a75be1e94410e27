import { scratchWords } from "../kernels/scratch.ts";
import type { Timelines } from "../kernels/timelines.ts";

// A set of people is their slots in ascending order. No function here copies a row.

export function union(sets: readonly Uint32Array[]): Uint32Array {
  return sets.toSorted((a, b) => a.length - b.length).reduce(unionOfTwo);
}

function unionOfTwo(a: Uint32Array, b: Uint32Array): Uint32Array {
  if (a.length === 0) return b;
  const both = new Uint32Array(a.length + b.length);
  let [i, j, count] = [0, 0, 0];
  while (i < a.length && j < b.length) {
    const [fromA, fromB] = [a[i], b[j]];
    both[count++] = Math.min(fromA, fromB);
    i += +(fromA <= fromB);
    j += +(fromB <= fromA);
  }
  while (i < a.length) both[count++] = a[i++];
  while (j < b.length) both[count++] = b[j++];
  return both.subarray(0, count);
}

/** The list with only these people. */
export function only(list: Timelines, people: Uint32Array): Timelines {
  const places = scratchWords(Math.min(list.slots.length, people.length));
  const { slots } = list;
  let count = 0;
  for (let i = 0, person = 0; i < people.length; i++) {
    person = placeOf(slots, person, people[i]);
    if (person === slots.length) break;
    if (slots[person] === people[i]) places[count++] = person;
  }
  return atPlaces(list, places.subarray(0, count));
}

export function without(list: Timelines, people: Uint32Array): Timelines {
  if (people.length === 0) return list;
  const { slots } = list;
  const places = scratchWords(slots.length);
  let [count, person] = [0, 0];
  for (let i = 0; i < people.length; i++) {
    for (const slot = people[i]; person < slots.length && slots[person] < slot; ) places[count++] = person++;
    if (person < slots.length && slots[person] === people[i]) person++;
  }
  if (count === person) return list;
  while (person < slots.length) places[count++] = person++;
  return atPlaces(list, places.subarray(0, count));
}

/** The first place from `start` on whose slot is at least this one. */
export function placeOf(slots: Uint32Array, start: number, slot: number): number {
  let place = start;
  while (place + STRIDE < slots.length && slots[place + STRIDE] <= slot) place += STRIDE;
  while (place < slots.length && slots[place] < slot) place++;
  return place;
}

const STRIDE = 16;

function atPlaces(list: Timelines, places: Uint32Array): Timelines {
  const pick = (column: Uint32Array): Uint32Array => {
    const picked = scratchWords(places.length);
    for (let i = 0; i < places.length; i++) picked[i] = column[places[i]];
    return picked;
  };
  const { times, keys, values } = list;
  return { slots: pick(list.slots), starts: pick(list.starts), ends: pick(list.ends), times, keys, values };
}
