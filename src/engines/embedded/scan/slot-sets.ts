import { scratchWords } from "../../kernels/scratch.ts";
import type { Timelines } from "../../kernels/timelines.ts";

// A set of people is their slots in ascending order. No function here copies a row.

const STRIDE = 16;
const LAST_SLOT = 2 ** 32 - 1;

/** `some` are all among `all`. */
export function difference(all: Uint32Array, some: Uint32Array): Uint32Array {
  const rest = scratchWords(all.length - some.length);
  for (let i = 0, j = 0; i < all.length; i++) {
    if (j < some.length && all[i] === some[j]) j++;
    else rest[i - j] = all[i];
  }
  return rest;
}

/** The list with only these people. */
export function only(list: Timelines, people: Uint32Array): Timelines {
  const kept = roomFor(list, Math.min(list.slots.length, people.length));
  const { slots, starts, ends } = list;
  let count = 0;
  for (let i = 0, person = 0; i < people.length; i++) {
    person = placeOf(slots, person, people[i]);
    if (person === slots.length) break;
    if (slots[person] !== people[i]) continue;
    kept.slots[count] = people[i];
    kept.starts[count] = starts[person];
    kept.ends[count++] = ends[person];
  }
  return firstOf(kept, count);
}

export function without(list: Timelines, people: Uint32Array): Timelines {
  if (people.length === 0) return list;
  const { slots, starts, ends } = list;
  const kept = roomFor(list, slots.length);
  const { slots: keptSlots, starts: keptStarts, ends: keptEnds } = kept;
  let count = 0;
  for (let i = 0, person = 0; i <= people.length; i++) {
    const slot = i < people.length ? people[i] : LAST_SLOT;
    for (; person < slots.length && slots[person] < slot; person++) {
      keptSlots[count] = slots[person];
      keptStarts[count] = starts[person];
      keptEnds[count++] = ends[person];
    }
    if (person < slots.length && slots[person] === slot) person++;
  }
  return count === slots.length ? list : firstOf(kept, count);
}

/** The first place from `start` on whose slot is at least this one. */
function placeOf(slots: Uint32Array, start: number, slot: number): number {
  let place = start;
  while (place + STRIDE < slots.length && slots[place + STRIDE] <= slot) place += STRIDE;
  while (place < slots.length && slots[place] < slot) place++;
  return place;
}

function roomFor({ times, keys, values }: Timelines, people: number): Timelines {
  return { slots: scratchWords(people), starts: scratchWords(people), ends: scratchWords(people), times, keys, values };
}

function firstOf({ slots, starts, ends, times, keys, values }: Timelines, people: number): Timelines {
  return {
    slots: slots.subarray(0, people),
    starts: starts.subarray(0, people),
    ends: ends.subarray(0, people),
    times,
    keys,
    values,
  };
}
