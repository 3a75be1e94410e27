import { CHECKS_INVARIANTS } from "../../../model/invariant.ts";
import type { Elements, Expression, GroupKey, Unit } from "../../../query/expr/plan.ts";
import { everyEvent } from "../../../query/expr/selectors.ts";
import type { KeyCodec, Selection } from "../../kernels/kernel.ts";
import { clearScratch } from "../../kernels/scratch.ts";
import { checkOrder, type Timelines } from "../../kernels/timelines.ts";
import { merge } from "../blocks/merge.ts";
import { type Column, codesIn, NAME, NO_ROWS, numbersIn, type Rows, TIME } from "../blocks/rows.ts";
import type { Steps } from "../time-slicer.ts";
import { listsOf, rowsBySession, sessionIdOf } from "./by-session.ts";
import { Dictionaries } from "./dictionaries.ts";
import { SortedTexts } from "./dictionary.ts";
import { keyParts, type ScanJob } from "./job.ts";
import { KeySpace } from "./key-space.ts";
import { comparedReader, elementsReader, keysReader } from "./keys.ts";
import type { WorkerState } from "./lists.ts";
import { RowReaders } from "./row-readers.ts";
import { SelectedRows } from "./selected-rows.ts";
import { markKeys } from "./unit-readers.ts";
import { rowsInWindow } from "./window.ts";

const [KEYS, VALUES, SPLIT] = ["numbers-keys", "numbers-values", "codes-split-"];

type ListReader = (block: number, firstList: Timelines | undefined) => Timelines;

/** Turns a job's selections into the lists that its kernel reads, one block at a time. Their texts have become numbers. */
export class Scan implements KeyCodec {
  readonly dictionaries: Dictionaries;
  readonly #job: ScanJob;
  readonly #worker: WorkerState;
  /** By the unit's id. Only a trend can have both people's and a unit's. */
  readonly #selected = new Map<string | undefined, SelectedRows>();
  readonly #keySpaces = new Map<object, KeySpace>();
  /** These are made with the first block, since the tasks that only combine shares read none. */
  #readers: readonly ListReader[] | undefined;
  #who: ((block: number) => Uint8Array) | undefined;

  constructor(job: ScanJob, worker: WorkerState) {
    this.dictionaries = new Dictionaries(job, worker);
    this.#job = job;
    this.#worker = worker;
  }

  get groupKeys(): KeySpace {
    return this.#keySpace(this.#job.breakdown?.properties ?? []);
  }

  get nameCodes(): ReadonlyMap<string, number> {
    return this.#job.events.nameCodes;
  }

  comparedTexts(value: number): GroupKey {
    return this.#keySpace(this.#job.selections[0].compared ?? []).textsOf(value);
  }

  splitText(split: number, key: number): string | null {
    return this.#splitSpace(split).textsOf(key)[0];
  }

  splitKey(split: number, text: string | null): number {
    return this.#splitSpace(split).keyOf([text]);
  }

  groupTexts(key: number): GroupKey {
    return this.groupKeys.textsOf(key);
  }

  keysStarting(texts: GroupKey): [low: number, high: number] {
    return this.groupKeys.keysStarting(texts);
  }

  /** In the order of the job's selections. They last until the next pause. */
  *listsIn(block: number): Steps<Timelines[]> {
    this.#readers ??= this.#job.selections.map((selection) => this.#reader(selection));
    yield* this.#prepare(block);
    const lists: Timelines[] = [];
    for (const read of this.#readers) lists.push(read(block, lists[0]));
    if (CHECKS_INVARIANTS) lists.forEach(checkOrder);
    return lists;
  }

  /** For each number in the block, 1 if it passes the job's `who`. Some are no person's slot. */
  *verdictsIn(block: number): Steps<Uint8Array> {
    const { who, unit } = this.#job;
    this.#who ??= this.#rowsBy(unit).peopleFilters.verdicts(who as NonNullable<typeof who>);
    yield* this.#prepare(block);
    return this.#who(block);
  }

  /** Sets a 1 for each key that an event of the worker's people has. */
  *markKeys(unit: Unit, isUsed: Uint8Array): Steps<void> {
    const people = this.#rowsBy(undefined);
    const readers = new RowReaders(people);
    const [readCells, readRows] = [
      readers.cells(unit, "stored"),
      people.rowsOf(everyEvent("stored", undefined), readers),
    ];
    for (const block of this.#worker.ownBlocks) {
      yield* this.#prepare(block);
      const rows = readRows(block);
      markKeys(this.dictionaries.table(unit), readCells({ rows, block }), rows, isUsed);
      yield;
    }
  }

  *#prepare(block: number): Steps<void> {
    for (const selected of this.#selected.values()) yield* selected.load(block);
    clearScratch();
    for (const selected of this.#selected.values()) selected.derive(block);
  }

  #rowsBy(unit: Unit | undefined): SelectedRows {
    if (!this.#selected.has(unit?.id))
      this.#selected.set(unit?.id, new SelectedRows(unit, this.dictionaries, this.#worker));
    return this.#selected.get(unit?.id) as SelectedRows;
  }

  #reader(selection: Selection): ListReader {
    const [{ amount, compared, window, needsNobody = false }, keyed] = [selection, keyParts(this.#job, selection)];
    const selected = this.#rowsBy(listsOf(selection.selectors[0]));
    const readers = new RowReaders(selected);
    const readKeys = keyed.length > 0 ? keysReader(keyed, this.groupKeys, readers, false) : undefined;
    const withElements = readKeys && elementsReader(keyed, this.groupKeys, readers, this.dictionaries);
    const readValues = amount
      ? readers.numbers(amount)
      : compared && comparedReader(compared, (parts) => this.#keySpace(parts), readers);
    const splits = selection.splits?.map((part, i) => ({
      read: readers.codes(part),
      keys: this.#splitSpace(i).termsOf(0, false),
    }));
    const readNames = selection.isNamed ? readers.names() : undefined;
    const sessionId = sessionIdOf(selection.selectors[0]?.unit);
    const readSessions = sessionId && readers.ofSession(sessionId).numbers(sessionId.value);
    const parts = selection.selectors.map((selector) => selected.rowsOf(selector, readers, selection));
    const ids = [TIME, ...readers.ids];
    const listOf = (rows: Rows, block: number): Timelines => {
      const [{ slots, starts, ends }, times, place] = [rows, numbersIn(rows, TIME), { rows, block }];
      if (rows === NO_ROWS) return { slots, starts, ends, times, keys: readKeys && times, values: readValues && times };
      const list = { slots, starts, ends, times, keys: readKeys?.(place), values: readValues?.(place) };
      if (readNames) return { ...list, names: readNames(place) };
      if (splits) return { ...list, splits: splits.map(({ read, keys }) => ({ codes: read(place), keys })) };
      return withElements?.(list, place) ?? list;
    };
    return (block, firstList) => {
      const [first = NO_ROWS, ...others] = parts.map((read) => read(block));
      const all = others.reduce((merged, more) => merge(merged, more, ids), first);
      const inWindow = (rows: Rows, own: readonly string[]): Rows =>
        window ? rowsInWindow(rows, own, window, firstList) : rows;
      if (!readSessions) return listOf(inWindow(all, ids), block);
      // Keys and values may depend on the person, and so are read first.
      const list = listOf(all, block);
      const cut = rowsBySession(asRows(list), readSessions({ rows: all, block }), needsNobody);
      return asList(inWindow(cut, [...cut.columns.keys()]), list.splits);
    };
  }

  #splitSpace(split: number): KeySpace {
    const part = this.#job.selections[0].splits?.[split] as Expression;
    return this.#keySpace([part], part);
  }

  #keySpace(parts: readonly (Expression | Elements)[], owner: object = parts): KeySpace {
    if (!this.#keySpaces.has(owner)) {
      const texts = parts.map((part) => SortedTexts.of(this.dictionaries.of(part), this.#worker.cache));
      this.#keySpaces.set(owner, new KeySpace(texts));
    }
    return this.#keySpaces.get(owner) as KeySpace;
  }
}

function asRows({ slots, starts, ends, times, keys, values, names, splits = [] }: Timelines): Rows {
  const columns = new Map<string, Column>([[TIME, times]]);
  if (names) columns.set(NAME, names);
  if (keys) columns.set(KEYS, keys);
  if (values) columns.set(VALUES, values);
  for (const [i, { codes }] of splits.entries()) columns.set(`${SPLIT}${i}`, codes);
  return { slots, starts, ends, columns };
}

function asList(rows: Rows, splits: Timelines["splits"]): Timelines {
  const { slots, starts, ends } = rows;
  return {
    slots,
    starts,
    ends,
    times: numbersIn(rows, TIME),
    keys: numbersIn(rows, KEYS),
    values: numbersIn(rows, VALUES),
    ...(rows.columns.has(NAME) && { names: codesIn(rows, NAME) }),
    ...(splits && { splits: splits.map(({ keys }, i) => ({ codes: codesIn(rows, `${SPLIT}${i}`), keys })) }),
  };
}
