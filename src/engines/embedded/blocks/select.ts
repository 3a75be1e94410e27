import type { Range } from "../../../model/calendar.ts";
import { scratchIntegers, scratchWords } from "../../kernels/scratch.ts";
import { firstAtOrAfter } from "../../kernels/timelines.ts";
import {
  type Column,
  codesIn,
  gather,
  mapColumns,
  NAME,
  numbersIn,
  packedRows,
  placeOf,
  type Rows,
  scratchColumn,
  TIME,
} from "./rows.ts";

// Ways to choose among rows and people. What they give lies in scratch memory.

/** For each row or person, 1 if it passes and 0 if not. */
export type Mask = Uint32Array;

/** Copies these columns of the rows that pass. */
export function keepRows(rows: Rows, ids: readonly string[], mask: Mask): Rows {
  const { starts, ends } = rows;
  const [places, keptEnds] = [scratchWords(mask.length + 1), scratchIntegers(starts.length)];
  let kept = 0;
  for (let person = 0; person < starts.length; person++) {
    // Writing always, and stepping only for what passes, avoids an unpredictable branch.
    for (let row = starts[person] | 0, end = ends[person] | 0; row < end; row++) {
      places[kept] = row;
      kept = (kept + mask[row]) | 0;
    }
    keptEnds[person] = kept;
  }
  return rowsAt(rows, ids, places.subarray(0, kept), keptEnds);
}

/** Copies these columns of the rows in the range. */
export function keepRange(rows: Rows, ids: readonly string[], { start, end }: Range): Rows {
  const [{ starts, ends }, times] = [rows, numbersIn(rows, TIME)];
  const [places, keptEnds] = [scratchWords(times.length), scratchIntegers(starts.length)];
  let kept = 0;
  for (let person = 0; person < starts.length; person++) {
    const last = ends[person] | 0;
    for (let row = firstAtOrAfter(times, starts[person], last, start); row < last && times[row] < end; row++)
      places[kept++] = row;
    keptEnds[person] = kept;
  }
  return rowsAt(rows, ids, places.subarray(0, kept), keptEnds);
}

/**
 * Deals the rows into groups in one pass, and copies the columns that each group wants. `groupOf` gives the group of
 * each name's code, from 1, or 0 to leave its rows out.
 */
export function splitByName(rows: Rows, groupOf: Uint8Array, idsOfEach: readonly (readonly string[])[]): Rows[] {
  const [{ starts, ends }, names, groups] = [rows, codesIn(rows, NAME), idsOfEach.length];
  const [room, people] = [names.length, starts.length];
  const [places, keptEnds] = [scratchWords((groups + 1) * room), scratchIntegers(groups * people)];
  /** By group, where its next place goes. */
  const next = Int32Array.from({ length: groups + 1 }, (_, group) => group * room);
  for (let person = 0; person < people; person++) {
    deal(places, next, names, groupOf, starts[person] | 0, ends[person] | 0);
    for (let i = 0; i < groups; i++) keptEnds[i * people + person] = next[i + 1] - (i + 1) * room;
  }
  return idsOfEach.map((ids, i) =>
    rowsAt(rows, ids, places.subarray((i + 1) * room, next[i + 1]), keptEnds.subarray(i * people)),
  );
}

/** It writes the places of group 0 too, which avoids an unpredictable branch. */
function deal(
  places: Uint32Array,
  next: Int32Array,
  codes: Uint32Array,
  groupOf: Uint8Array,
  start: number,
  end: number,
): void {
  for (let row = start; row < end; row++) {
    const group = groupOf[codes[row]];
    const place = next[group];
    next[group] = (place + 1) | 0;
    places[place] = row;
  }
}

/** Copies the rows at these places. `ends` says for each person where theirs end among those. */
function rowsAt(rows: Rows, ids: readonly string[], places: Uint32Array, ends: Int32Array): Rows {
  const everyone = rows.slots;
  const [slots, offsets] = [scratchWords(everyone.length + 1), scratchWords(everyone.length + 2)];
  let people = 0;
  offsets[0] = 0;
  for (let person = 0; person < everyone.length; person++) {
    slots[people] = everyone[person];
    offsets[people + 1] = ends[person];
    people += +(ends[person] > offsets[people]);
  }
  const copy = (id: string): Column => gather(rows.columns.get(id) as Column, places, scratchColumn(id, places.length));
  return packedRows(slots.subarray(0, people), offsets, mapColumns(ids, copy));
}

/** It copies no row, and nor do the two below. */
export function keepPeople(rows: Rows, mask: Mask): Rows {
  const places = scratchWords(mask.length + 1);
  let kept = 0;
  for (let person = 0; person < mask.length; person++) {
    places[kept] = person;
    kept += mask[person];
  }
  return peopleAt(rows, places.subarray(0, kept));
}

/** `slots` ascend, here and below, and are few. */
export function only(rows: Rows, slots: Uint32Array): Rows {
  return peopleAt(rows, placesOf(rows, slots));
}

export function without(rows: Rows, slots: Uint32Array): Rows {
  const places = placesOf(rows, slots);
  if (places.length === 0) return rows;
  const mask = scratchWords(rows.slots.length).fill(1);
  for (const place of places) mask[place] = 0;
  return keepPeople(rows, mask);
}

function placesOf(rows: Rows, slots: Uint32Array): Uint32Array {
  const places = scratchWords(slots.length);
  let found = 0;
  for (let i = 0, place = 0; i < slots.length; i++) {
    place = placeOf(rows.slots, slots[i], place);
    if (place < rows.slots.length && rows.slots[place] === slots[i]) places[found++] = place;
  }
  return places.subarray(0, found);
}

function peopleAt({ slots, starts, ends, columns }: Rows, places: Uint32Array): Rows {
  const at = (column: Uint32Array): Uint32Array => gather(column, places, scratchWords(places.length));
  return { slots: at(slots), starts: at(starts), ends: at(ends), columns };
}
