import { scratchWords } from "../../kernels/scratch.ts";
import { type Column, gather, mapColumns, packedRows, placeOf, type Rows, scratchColumn } from "./rows.ts";

// Ways to choose among rows and people. What they give lies in scratch memory.

/** For each row or person, 1 if it passes and 0 if not. */
export type Mask = Uint32Array;

const AS_IS = Uint8Array.of(0, 1);

/** Copies these columns of the rows whose code has the verdict 1. A mask needs no verdicts. */
export function keepRows(rows: Rows, ids: readonly string[], codes: Uint32Array, verdicts: Uint8Array = AS_IS): Rows {
  const { starts, ends } = rows;
  const [slots, offsets] = [scratchWords(starts.length + 1), scratchWords(starts.length + 2)];
  const places = scratchWords(codes.length + 1);
  let people = 0;
  let kept = 0;
  offsets[0] = 0;
  for (let person = 0; person < starts.length; person++) {
    kept = addPassing(places, kept, codes, verdicts, starts[person] | 0, ends[person] | 0);
    slots[people] = rows.slots[person];
    offsets[people + 1] = kept;
    people += +(kept > offsets[people]);
  }
  const keptPlaces = places.subarray(0, kept);
  const copy = (id: string): Column => gather(rows.columns.get(id) as Column, keptPlaces, scratchColumn(id, kept));
  return packedRows(slots.subarray(0, people), offsets, mapColumns(ids, copy));
}

/**
 * Writing always, and stepping only for what passes, avoids an unpredictable branch. Four rows at a time take little
 * more than half as long, as the loop's own checks cost as much as its work.
 */
function addPassing(
  places: Uint32Array,
  kept: number,
  codes: Uint32Array,
  verdicts: Uint8Array,
  row: number,
  end: number,
): number {
  for (; row + 3 < end; row += 4) {
    places[kept] = row;
    kept = (kept + verdicts[codes[row]]) | 0;
    places[kept] = row + 1;
    kept = (kept + verdicts[codes[row + 1]]) | 0;
    places[kept] = row + 2;
    kept = (kept + verdicts[codes[row + 2]]) | 0;
    places[kept] = row + 3;
    kept = (kept + verdicts[codes[row + 3]]) | 0;
  }
  for (; row < end; row++) {
    places[kept] = row;
    kept += verdicts[codes[row]];
  }
  return kept;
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
