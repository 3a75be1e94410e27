import { scratchDoubles, scratchWords } from "../../kernels/scratch.ts";
import { matchPeople, NOBODY } from "../../kernels/timelines.ts";
import { type Column, codesIn, gather, NAME, numbersIn, packedRows, type Rows, TIME, unsetIn } from "../blocks/rows.ts";

// The loops that cut sessions, give each its values, and give events those of their session.

/** Session `s` has the events from `firsts[s]` up to `ends[s]`. */
export interface Cut {
  readonly events: Rows;
  /** A row for each, with the time of its first event. */
  readonly sessions: Rows;
  readonly firsts: Uint32Array;
  readonly ends: Uint32Array;
}

export function cutAtGaps(events: Rows, timeoutMs: number): Cut {
  const [times, skipped] = [numbersIn(events, TIME), +(events.slots[0] === NOBODY)];
  const [slots, starts, ends] = [events.slots, events.starts, events.ends].map((column) => column.subarray(skipped));
  const [firsts, startTimes] = [scratchWords(times.length + 1), scratchDoubles(times.length + 1)];
  const offsets = scratchWords(slots.length + 1);
  let count = 0;
  offsets[0] = 0;
  for (let person = 0; person < slots.length; person++) {
    count = markStarts(times, starts[person] | 0, ends[person] | 0, timeoutMs, firsts, startTimes, count);
    offsets[person + 1] = count;
  }
  // Other rows may lie between two people's, so a person's last session does not end where the next begins.
  const sessionEnds = scratchWords(count);
  sessionEnds.set(firsts.subarray(1, count + 1));
  for (let person = 0; person < slots.length; person++) sessionEnds[offsets[person + 1] - 1] = ends[person];
  const rows = packedRows(slots, offsets, new Map([[TIME, startTimes.subarray(0, count)]]));
  return { events, sessions: rows, firsts: firsts.subarray(0, count), ends: sessionEnds };
}

/** It writes every row, and steps only after a gap, which avoids an unpredictable branch. Gives the new count. */
function markStarts(
  times: Float64Array,
  start: number,
  end: number,
  timeoutMs: number,
  firsts: Uint32Array,
  startTimes: Float64Array,
  count: number,
): number {
  for (let row = start, endsAt = Number.NEGATIVE_INFINITY; row < end; row++) {
    const time = times[row];
    firsts[count] = row;
    startTimes[count] = time;
    count = (count + +(time > endsAt)) | 0;
    endsAt = time + timeoutMs;
  }
  return count;
}

/** With numbers that no other block has. */
export function numberSessions(into: Float64Array, block: number, blocks: number): void {
  for (let session = 0; session < into.length; session++) into[session] = block + session * blocks;
}

export function measureDurations(into: Float64Array, { events, firsts, ends }: Cut): void {
  const times = numbersIn(events, TIME);
  for (let session = 0; session < firsts.length; session++)
    into[session] = times[ends[session] - 1] - times[firsts[session]];
}

export function countAll(into: Float64Array, { firsts, ends }: Cut): void {
  for (let session = 0; session < firsts.length; session++) into[session] = ends[session] - firsts[session];
}

export function countPassing(into: Float64Array, { firsts, ends }: Cut, mask: Uint32Array): void {
  for (let session = 0; session < firsts.length; session++) {
    let count = 0;
    for (let row = firsts[session] | 0, end = ends[session] | 0; row < end; row++) count = (count + mask[row]) | 0;
    into[session] = count;
  }
}

/** Each session's code from its earliest, or its latest, event that has one. `firstOf` settles a tie in time. */
export function pickAtEnd(
  into: Uint32Array,
  { events, firsts, ends }: Cut,
  codes: Uint32Array,
  isEntry: boolean,
  firstOf: (code: number, other: number) => number,
): void {
  const [times, step] = [numbersIn(events, TIME), isEntry ? 1 : -1];
  for (let session = 0; session < firsts.length; session++) {
    let row = isEntry ? firsts[session] | 0 : (ends[session] - 1) | 0;
    const last = isEntry ? (ends[session] - 1) | 0 : firsts[session] | 0;
    while (row !== last && codes[row] === 0) row += step;
    let code = codes[row];
    for (; row !== last && times[row + step] === times[row]; row += step)
      if (codes[row + step] !== 0 && codes[row + step] !== code) code = firstOf(code, codes[row + step]);
    into[session] = code;
  }
}

/** Gives each row its session's cell of the column. `isActive` goes by a name's code; without it, all are. */
export function spreadOverEvents<T extends Column>(
  column: T,
  sessions: Rows,
  rows: Rows,
  isActive: Uint8Array | undefined,
  into: T,
): void {
  if (column.length === 0) return void into.fill(unsetIn(into));
  const [places, outside] = [scratchWords(into.length).fill(0), scratchWords(into.length + 1)];
  const outsiders = findSessions(sessions, rows, isActive, places, outside);
  gather(column, places, into);
  for (const row of outside.subarray(0, outsiders)) into[row] = unsetIn(into);
}

/** Writes each row's session to `places`, and lists the rows that are in none. Gives how many those are. */
function findSessions(
  sessions: Rows,
  rows: Rows,
  isActive: Uint8Array | undefined,
  places: Uint32Array,
  outside: Uint32Array,
): number {
  const [times, startTimes, names] = [numbersIn(rows, TIME), numbersIn(sessions, TIME), codesIn(rows, NAME)];
  const [own, { starts, ends }] = [matchPeople(rows.slots, sessions), rows];
  let outsiders = 0;
  for (let person = 0; person < starts.length; person++) {
    const last = own.ends[person] - 1;
    for (let row = starts[person] | 0, end = ends[person] | 0, session = own.starts[person]; row < end; row++) {
      while (session < last && startTimes[session + 1] <= times[row]) session++;
      places[row] = session;
      if (session > last || (isActive !== undefined && isActive[names[row]] === 0)) {
        places[row] = 0;
        outside[outsiders++] = row;
      }
    }
  }
  return outsiders;
}
