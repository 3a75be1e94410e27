import { FootfallError } from "../../../model/errors.ts";
import { compareText } from "../../../model/text.ts";
import { elementsOf } from "../../../query/expr/checks.ts";
import { ALWAYS } from "../../../query/expr/conditions.ts";
import type { Expression, Sessions, SessionValue } from "../../../query/expr/plan.ts";
import { scratchDoubles, scratchWords, withScratch } from "../../kernels/scratch.ts";
import { matchPeople, NOBODY } from "../../kernels/timelines.ts";
import {
  type Column,
  codeOf,
  codesIn,
  entryOf,
  gather,
  isListCode,
  NAME,
  NO_ROWS,
  numbersIn,
  packedRows,
  type Rows,
  TIME,
} from "../blocks/rows.ts";
import { MOST_KEYED_COUNT } from "./dictionaries.ts";
import type { Dictionary } from "./dictionary.ts";
import { NEEDS_SQL } from "./key-space.ts";
import { type Place, type Reader, RowReaders, type ScanContext, type SessionReaders } from "./row-readers.ts";

/** A block's sessions. Session `s` has the active events from `firsts[s]` up to `ends[s]`. */
interface Cut {
  /** One for each session, at the time of its first event. */
  readonly rows: Rows;
  readonly firsts: Uint32Array;
  readonly ends: Uint32Array;
}

/** Fills in a cell for each session. `events` are the block's active ones. */
type Derive<T extends Column> = (into: T, cut: Cut, events: Place) => void;

interface Derived {
  readonly update: (cut: Cut, events: Place) => Column;
  /** By session, and then one cell that is unset. */
  column: Column;
}

/**
 * One job's sessions. Each block is cut once, and each value is derived once for each session, whichever lists read it.
 * That happens before any list is read, so the columns outlast the scratch memory that a filter gives back.
 */
export class BlockSessions implements SessionReaders {
  readonly ids: readonly string[];
  readonly #sessions: Sessions;
  readonly #context: ScanContext;
  readonly #blocks: number;
  readonly #eventReaders: RowReaders;
  /** A value comes after those that it is made of. */
  readonly #derived = { codes: new Map<SessionValue, Derived>(), numbers: new Map<SessionValue, Derived>() };
  readonly #inOrder: Derived[] = [];
  /** By a name's code, 1 if its events are in sessions. The code 0 is that of a session's own event. */
  readonly #isActive: Uint8Array | undefined;
  #readEvents: ((block: number) => Rows) | undefined;
  #rows = NO_ROWS;

  constructor(sessions: Sessions, context: ScanContext, blocks: number) {
    const [{ nameCodes, nameCount }, { events }] = [context.dictionaries.job.events, sessions.active];
    this.ids = events ? [NAME] : [];
    this.#sessions = sessions;
    this.#context = context;
    this.#blocks = blocks;
    this.#eventReaders = new RowReaders(context);
    this.#isActive = events ? new Uint8Array(nameCount + 1).fill(1, 0, 1) : undefined;
    for (const name of events ?? []) (this.#isActive as Uint8Array)[nameCodes.get(name) ?? 0] = 1;
  }

  /** The `$session` events of the block that was last cut. */
  get rows(): Rows {
    return this.#rows;
  }

  /** Every reader must have been made by now. */
  cut(block: number): void {
    this.#readEvents ??= this.#context.rowsOf(this.#sessions.active, this.#eventReaders);
    const events = { rows: this.#readEvents(block), block };
    const cut = cutAtGaps(events.rows, this.#sessions.timeoutMs);
    this.#rows = cut.rows;
    for (const derived of this.#inOrder) derived.column = derived.update(cut, events);
  }

  codes(value: SessionValue): Reader<Uint32Array> {
    return this.#reader(value, "codes", () => this.#deriveCodes(value));
  }

  numbers(value: SessionValue): Reader<Float64Array> {
    return this.#reader(value, "numbers", () => this.#deriveNumbers(value));
  }

  #reader<T extends Column>(value: SessionValue, holds: "codes" | "numbers", plan: () => Derive<T>): Reader<T> {
    const scratch = (length: number): T => (holds === "codes" ? scratchWords(length) : scratchDoubles(length)) as T;
    if (!this.#derived[holds].has(value)) {
      const derive = plan();
      const update = (cut: Cut, events: Place): Column => {
        const column = scratch(cut.firsts.length + 1);
        withScratch(() => derive(column, cut, events));
        column[cut.firsts.length] = holds === "codes" ? 0 : Number.NaN;
        return column;
      };
      const derived = { update, column: new Uint32Array(0) };
      this.#derived[holds].set(value, derived);
      this.#inOrder.push(derived);
    }
    const derived = this.#derived[holds].get(value) as Derived;
    return ({ rows }) => {
      const [column, times] = [derived.column as T, numbersIn(rows, TIME)];
      if (times === numbersIn(this.#rows, TIME)) return column.subarray(0, times.length) as T;
      const into = scratch(times.length);
      withScratch(() => gather(column, sessionOfEach(rows, this.#rows, this.#isActive), into));
      return into;
    };
  }

  #deriveCodes(value: SessionValue): Derive<Uint32Array> {
    if (value.type === "entry" || value.type === "exit") return this.#atEnd(value.of, value.type === "entry");
    if (value.type === "derived") {
      const read = new RowReaders(this.#context).codes(value.of);
      return (into, { rows }, { block }) => into.set(read({ rows: asOneStretch(rows), block }));
    }
    const read = this.numbers(value);
    return (into, { rows }, { block }) => {
      for (const [session, count] of read({ rows, block }).entries()) {
        if (count > MOST_KEYED_COUNT) throw new FootfallError(NEEDS_SQL, "A session has too many events for a key.");
        into[session] = codeOf(count, false);
      }
    };
  }

  #deriveNumbers(value: SessionValue): Derive<Float64Array> {
    if (value.type === "id") return (into, _, { block }) => numberSessions(into, block, this.#blocks);
    if (value.type !== "count") return (into, cut, { rows }) => measureDurations(into, cut, numbersIn(rows, TIME));
    if (value.of === ALWAYS) return countAll;
    const maskOf = this.#eventReaders.mask(value.of);
    return (into, cut, events) => countPassing(into, cut, maskOf(events));
  }

  #atEnd(of: Expression, isEntry: boolean): Derive<Uint32Array> {
    const [read, dictionary] = [this.#eventReaders.codes(of), this.#context.dictionaries.of(of)];
    const firstOf = (code: number, other: number): number => (compareKeys(dictionary, code, other) <= 0 ? code : other);
    return (into, cut, events) => pickAtEnd(into, cut, numbersIn(events.rows, TIME), read(events), isEntry, firstOf);
  }
}

function cutAtGaps(events: Rows, timeoutMs: number): Cut {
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
  return { rows, firsts: firsts.subarray(0, count), ends: sessionEnds };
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

/** For each row the place of its session, or the number of sessions if it is in none. */
function sessionOfEach(rows: Rows, sessions: Rows, isActive: Uint8Array | undefined): Uint32Array {
  const [times, startTimes] = [numbersIn(rows, TIME), numbersIn(sessions, TIME)];
  const [places, { starts, ends }] = [scratchWords(times.length), matchPeople(rows.slots, sessions)];
  const names = codesIn(rows, NAME);
  places.fill(startTimes.length);
  for (let person = 0; person < starts.length; person++) {
    const last = ends[person] - 1;
    for (let row = rows.starts[person] | 0, session = starts[person]; last >= 0 && row < rows.ends[person]; row++) {
      while (session < last && startTimes[session + 1] <= times[row]) session++;
      if (!isActive || isActive[names[row]] === 1) places[row] = session;
    }
  }
  return places;
}

/** For readers that never ask whose a row is. Their loops then run unbroken. */
function asOneStretch(rows: Rows): Rows {
  return packedRows(new Uint32Array(1), Uint32Array.of(0, numbersIn(rows, TIME).length), rows.columns);
}

/** With numbers that no other block has. */
function numberSessions(into: Float64Array, block: number, blocks: number): void {
  for (let session = 0; session < into.length; session++) into[session] = block + session * blocks;
}

function measureDurations(into: Float64Array, { firsts, ends }: Cut, times: Float64Array): void {
  for (let session = 0; session < firsts.length; session++)
    into[session] = times[ends[session] - 1] - times[firsts[session]];
}

function countAll(into: Float64Array, { firsts, ends }: Cut): void {
  for (let session = 0; session < firsts.length; session++) into[session] = ends[session] - firsts[session];
}

function countPassing(into: Float64Array, { firsts, ends }: Cut, mask: Uint32Array): void {
  for (let session = 0; session < firsts.length; session++) {
    let count = 0;
    for (let row = firsts[session] | 0, end = ends[session] | 0; row < end; row++) count = (count + mask[row]) | 0;
    into[session] = count;
  }
}

/** Each session's code from its earliest, or its latest, event that has one. `firstOf` settles a tie in time. */
function pickAtEnd(
  into: Uint32Array,
  { firsts, ends }: Cut,
  times: Float64Array,
  codes: Uint32Array,
  isEntry: boolean,
  firstOf: (code: number, other: number) => number,
): void {
  const step = isEntry ? 1 : -1;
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

/** A list of one is its element, and comes just after that. */
function compareKeys(dictionary: Dictionary, code: number, other: number): number {
  if (!isListCode(code) && !isListCode(other)) return dictionary.compare(entryOf(code), entryOf(other));
  const [key, otherKey] = [code, other].map((one) => {
    const text = dictionary.textAt(entryOf(one));
    const elements = isListCode(one) ? elementsOf(text) : [];
    return elements.length === 1 ? elements[0] : text;
  });
  return compareText(key, otherKey) || +isListCode(code) - +isListCode(other);
}
