import { scratchWords } from "../../kernels/scratch.ts";
import type { Thinning } from "../../kernels/thinning.ts";
import { merge } from "../blocks/merge.ts";
import {
  type Column,
  type Columns,
  mapColumns,
  newColumn,
  numbersIn,
  packedRows,
  placeOf,
  type Rows,
  rowCount,
  TIME,
} from "../blocks/rows.ts";
import { only, without } from "../blocks/select.ts";

/** A list has this much room to spare, as a share of its rows and of its people. */
const SPARE_SHARE = 1 / 8;
/** And when it runs out, also room for so many more changes like the last. */
const SPARE_CHANGES = 4;

/** The memory of a list's rows, which its versions share. Rows are only ever added at the end. */
interface RowSpace {
  readonly columns: Columns;
  readonly size: number;
  used: number;
}

/** The `slots`, `starts` and `ends` of a list, with room to spare. */
type PeopleSpace = readonly [Uint32Array, Uint32Array, Uint32Array];

/**
 * Some of a block's rows as of one position in the log, kept in the cache. When people change, their rows are merged
 * with the new ones once, and written after all others. So a change costs what those people have, not what the list has,
 * and the rows of an earlier version stay as they were.
 */
export class List {
  readonly position: number;
  readonly rows: Rows;
  readonly #space: RowSpace;
  readonly #people: PeopleSpace;

  private constructor(position: number, ids: readonly string[], space: RowSpace, people: PeopleSpace, count: number) {
    const [slots, starts, ends] = people.map((column) => column.subarray(0, count));
    const columns = mapColumns(ids, (id) => (space.columns.get(id) as Column).subarray(0, space.used));
    this.position = position;
    this.rows = { slots, starts, ends, columns };
    this.#space = space;
    this.#people = people;
  }

  /** Gathers pieces that have no rows between people, and come in order of slot. The sizes are upper bounds. */
  static builder(ids: readonly string[], most: { people: number; rows: number }): ListBuilder {
    const [space, people] = [newRowSpace(ids, withSpare(most.rows)), newPeopleSpace(withSpare(most.people))];
    let count = 0;
    return {
      add(rows) {
        for (const [id, column] of space.columns) column.set(rows.columns.get(id) as Column, space.used);
        setPeople(people, count, rows, space);
        count += rows.slots.length;
      },
      finish: (position) => new List(position, ids, space, people, count),
    };
  }

  static of(rows: Rows, ids: readonly string[], position: number): List {
    const builder = List.builder(ids, { people: rows.slots.length, rows: rowCount(rows) });
    builder.add(rows);
    return builder.finish(position);
  }

  /** Versions that share their rows count them once. */
  static bytesOf(versions: readonly List[]): number {
    const arrays = new Set(versions.flatMap((list) => [...list.#space.columns.values(), ...list.#people]));
    return [...arrays].reduce((bytes, { byteLength }) => bytes + byteLength, 0);
  }

  /** The next version. Unless this one `isKept`, it must not be used again. */
  after({ position, ids, cleared, added, thinning }: ListChange, isKept: boolean): List {
    if (cleared.length === 0 && added.slots.length === 0 && !isKept)
      return new List(position, ids, this.#space, this.#people, this.rows.slots.length);
    const earlier = without(only(this.rows, added.slots), cleared);
    const changedRows = rowCount(earlier) + rowCount(added);
    const fits = this.#space.used + changedRows <= this.#space.size;
    const old = fits ? earlier : without(this.rows, cleared);
    const space = fits
      ? this.#space
      : newRowSpace(ids, withSpare(rowCount(old) + rowCount(added)) + SPARE_CHANGES * changedRows);
    const atEnd = (id: string, rows: number): Column =>
      (space.columns.get(id) as Column).subarray(space.used, space.used + rows);
    const merged = thinned(merge(old, added, ids, atEnd), thinning);

    const count = fits ? this.rows.slots.length : 0;
    const hasRoom = !isKept && count + merged.slots.length <= this.#people[0].length;
    const people = hasRoom ? this.#people : newPeopleSpace(withSpare(count + merged.slots.length));
    if (!hasRoom) for (const [i, column] of people.entries()) column.set(this.#people[i].subarray(0, count));
    const left = removePeople(people, count, cleared);
    return new List(position, ids, space, people, putPeople(people, left, merged, space));
  }
}

export interface ListBuilder {
  add(rows: Rows): void;
  finish(position: number): List;
}

export interface ListChange {
  readonly position: number;
  /** The columns to keep. */
  readonly ids: readonly string[];
  /** The people whose rows go, before `added` come. */
  readonly cleared: Uint32Array;
  readonly added: Rows;
  readonly thinning: Thinning | undefined;
}

/** It works in place, on rows that have no rows between people, and only times. */
export function thinned(rows: Rows, thinning: Thinning | undefined): Rows {
  if (!thinning) return rows;
  const [{ slots, ends }, times, { keeps, grainMs, originMs }] = [rows, numbersIn(rows, TIME), thinning];
  const offsets = scratchWords(slots.length + 1);
  offsets[0] = 0;
  for (let person = 0, row = 0, kept = 0; person < slots.length; person++) {
    for (let grainEnd = Number.NEGATIVE_INFINITY, end = ends[person]; row < end; row++) {
      const time = times[row];
      if (time >= grainEnd) {
        grainEnd = originMs + (Math.floor((time - originMs) / grainMs) + 1) * grainMs;
        times[kept++] = time;
      } else if (keeps === "last") times[kept - 1] = time;
    }
    offsets[person + 1] = kept;
  }
  return packedRows(slots, offsets, new Map([[TIME, times.subarray(0, offsets[slots.length])]]));
}

function withSpare(count: number): number {
  return Math.ceil(count * (1 + SPARE_SHARE));
}

function newRowSpace(ids: readonly string[], size: number): RowSpace {
  return { columns: mapColumns(ids, (id) => newColumn(id, size)), size, used: 0 };
}

function newPeopleSpace(size: number): PeopleSpace {
  return [new Uint32Array(size), new Uint32Array(size), new Uint32Array(size)];
}

/** From a place on, for people whose rows have just been written at the end of the space. It marks those as used. */
function setPeople([slots, starts, ends]: PeopleSpace, place: number, rows: Rows, space: RowSpace): void {
  slots.set(rows.slots, place);
  for (let person = 0; person < rows.slots.length; person++) {
    starts[place + person] = space.used + rows.starts[person];
    ends[place + person] = space.used + rows.ends[person];
  }
  space.used += rows.ends.at(-1) ?? 0;
}

/** Gives the new number of people. */
function removePeople(people: PeopleSpace, count: number, removed: Uint32Array): number {
  const slots = people[0].subarray(0, count);
  const places = Array.from(removed, (slot) => placeOf(slots, slot)).filter((place, i) => slots[place] === removed[i]);
  for (const [i, place] of places.entries())
    for (const column of people) column.copyWithin(place - i, place + 1, places[i + 1] ?? count);
  return count - places.length;
}

/** As `setPeople`, but each takes their own place among the `count` that there are. Gives the new number of people. */
function putPeople(people: PeopleSpace, count: number, rows: Rows, space: RowSpace): number {
  const [slots, starts, ends] = people;
  const known = slots.subarray(0, count);
  const places = scratchWords(rows.slots.length);
  let newcomers = 0;
  for (let person = 0, place = 0; person < places.length; person++) {
    places[person] = place = placeOf(known, rows.slots[person], place);
    newcomers += +(place === count || known[place] !== rows.slots[person]);
  }
  // From the back, so that each of the others moves once, by the number of newcomers before them.
  for (let person = places.length - 1, end = count, shift = newcomers; person >= 0; person--) {
    let place = places[person];
    if (place === end || slots[place] !== rows.slots[person]) {
      if (place < end) for (const column of people) column.copyWithin(place + shift, place, end);
      end = place;
      place += --shift;
      slots[place] = rows.slots[person];
    }
    starts[place] = space.used + rows.starts[person];
    ends[place] = space.used + rows.ends[person];
  }
  space.used += rows.ends.at(-1) ?? 0;
  return count + newcomers;
}
