import type { Range } from "../../../model/calendar.ts";
import { CHECKS_INVARIANTS } from "../../../model/invariant.ts";
import { type Basis, basisOf, conjunctsOf, leavesOf } from "../../../query/expr/conditions.ts";
import type { Condition, Elements, Expression, GroupKey, Selector, Sessions } from "../../../query/expr/plan.ts";
import { sortsOf } from "../../../query/expr/selectors.ts";
import type { KeyCodec, Selection } from "../../kernels/kernel.ts";
import { clearScratch } from "../../kernels/scratch.ts";
import { checkOrder, type Timelines } from "../../kernels/timelines.ts";
import { merge } from "../blocks/merge.ts";
import { NO_ROWS, numbersIn, type Rows, TIME, withUnset } from "../blocks/rows.ts";
import { keepPeople, keepRange, keepRows } from "../blocks/select.ts";
import { Dictionaries } from "./dictionaries.ts";
import { SortedTexts } from "./dictionary.ts";
import type { Masker } from "./filters.ts";
import { keyParts, type ScanJob } from "./job.ts";
import { KeySpace } from "./key-space.ts";
import { comparedReader, elementsReader, keysReader } from "./keys.ts";
import { type Derivation, type ListSpec, Lists, type RowFilter, type WorkerState } from "./lists.ts";
import { PeopleFilters } from "./people-filters.ts";
import { type People, RowReaders, type ScanContext } from "./row-readers.ts";
import { BlockSessions } from "./sessions.ts";
import { rowsInWindow } from "./window.ts";

/** What a kernel can do without. */
type Hints = Pick<Selection, "thinning" | "range">;

type ListReader = (block: number, firstList: Timelines | undefined) => Timelines;

/**
 * Turns a job's selections into the lists that its kernel reads, one block at a time, in this order: merge the log's
 * rows into the cached lists, derive what depends on the whole person, and filter. Texts then become numbers.
 */
export class Scan implements KeyCodec, ScanContext {
  readonly dictionaries: Dictionaries;
  readonly #job: ScanJob;
  readonly #worker: WorkerState;
  readonly #specs: ListSpec[] = [];
  readonly #peopleFilters: PeopleFilters;
  readonly #keySpaces = new Map<object, KeySpace>();
  /** These are made with the first block, since the tasks that only combine shares read none. */
  #readers: readonly ListReader[] | undefined;
  #who: ((block: number) => Uint8Array) | undefined;
  #lists: Lists | undefined;
  #sessions: BlockSessions | undefined;

  constructor(job: ScanJob, worker: WorkerState) {
    this.dictionaries = new Dictionaries(job, worker);
    this.#job = job;
    this.#worker = worker;
    this.#peopleFilters = new PeopleFilters(this, worker.blocks);
  }

  get groupKeys(): KeySpace {
    return this.#keySpace(this.#job.breakdown?.properties ?? []);
  }

  comparedTexts(value: number): GroupKey {
    return this.#keySpace(this.#job.selections[0].compared ?? []).textsOf(value);
  }

  groupTexts(key: number): GroupKey {
    return this.groupKeys.textsOf(key);
  }

  keysStarting(texts: GroupKey): [low: number, high: number] {
    return this.groupKeys.keysStarting(texts);
  }

  /** In the order of the job's selections. They last until the next block is read. */
  listsIn(block: number): Timelines[] {
    clearScratch();
    this.#readers ??= this.#job.selections.map((selection) => this.#reader(selection));
    this.#sessions?.prepare(block);
    const lists: Timelines[] = [];
    for (const read of this.#readers) lists.push(read(block, lists[0]));
    if (CHECKS_INVARIANTS) lists.forEach(checkOrder);
    return lists;
  }

  /** For each number in the block, 1 if it passes the job's `who`. Some are no person's slot. */
  verdictsIn(block: number): Uint8Array {
    clearScratch();
    this.#who ??= this.#peopleFilters.verdicts(this.#job.who as Condition);
    this.#sessions?.prepare(block);
    return this.#who(block);
  }

  peopleMask(condition: Condition): Masker<People> {
    return this.#peopleFilters.mask(condition);
  }

  sessionReaders(sessions: Sessions): BlockSessions {
    // A job has one planner behind it, and so one way to cut sessions.
    this.#sessions ??= new BlockSessions(sessions, this, this.#worker.blocks);
    return this.#sessions;
  }

  /** Every reader must be made before the first block is read, since the lists of a block are cut out together. */
  rowsOf(selector: Selector, readers = new RowReaders(this), hints: Hints = {}): (block: number) => Rows {
    const [readFirst, readSecond] = sortsOf(selector).map((sort) =>
      sort === "stored" ? this.#storedRows(selector, readers, hints) : this.#sessionRows(selector, readers),
    );
    const ids = [TIME, ...readers.ids];
    return readSecond ? (block) => merge(readFirst(block), readSecond(block), ids) : readFirst;
  }

  derivedRowsOf(selector: Selector, readers: RowReaders, derivation: Derivation): (block: number) => Rows {
    // A filter about people gives the same after the derivation as before, and one about events is part of the list.
    if (derivation.key !== null && conjunctsOf(selector.filter).every((part) => commonBasis(part) !== "history"))
      return this.#storedRows(selector, readers, { derivation });
    const read = this.#storedRows(selector, readers, {});
    return (block) => derivation.derive(read(block), block);
  }

  #storedRows(
    { events, filter }: Selector,
    readers: RowReaders,
    { thinning, range, derivation }: Hints & Pick<ListSpec, "derivation">,
  ): (block: number) => Rows {
    const isOfEvent = (conjunct: Condition): boolean => commonBasis(conjunct) === "event";
    const [conjuncts, later] = [conjunctsOf(filter), new RowReaders(this)];
    const others = conjuncts.filter((conjunct) => !isOfEvent(conjunct));
    const keepPassing = this.#filter(others, readers, later);
    const spec: ListSpec = {
      names: events?.filter((name) => this.#job.events.nameCodes.has(name)) ?? null,
      ids: [...readers.ids, ...later.ids],
      filter: this.#rowFilter(conjuncts.filter(isOfEvent)),
      thinning: readers.readsRows || later.readsRows ? undefined : thinning,
      derivation,
    };
    this.#specs.push(spec);
    const worthCuttingTo = readers.readsSessions || later.readsRows ? range : undefined;
    return (block) => {
      this.#lists ??= new Lists(this.#job.events, this.#specs, this.#worker);
      return keepPassing(this.#lists.rowsOf(spec, block), block, worthCuttingTo);
    };
  }

  /** A session's event has only a time. Its other columns are unset. */
  #sessionRows({ sessions: own }: Selector, readers: RowReaders): (block: number) => Rows {
    const { of, filter } = own as NonNullable<Selector["sessions"]>;
    const [sessions, later] = [this.sessionReaders(of), new RowReaders(this)];
    const keepPassing = this.#filter(conjunctsOf(filter), readers, later);
    return (block) => keepPassing(withUnset(sessions.rows, [TIME, ...readers.ids, ...later.ids]), block);
  }

  /** For conditions whose results are not cached. They read through `later`, and the rows keep the columns of `readers`. */
  #filter(
    parts: readonly Condition[],
    readers: RowReaders,
    later: RowReaders,
  ): (rows: Rows, block: number, range?: Range) => Rows {
    const [ofPeople, ofRows] = [true, false].map((wanted) =>
      parts.filter((part) => (commonBasis(part) === "person") === wanted),
    );
    const maskOfPeople = ofPeople.length > 0 && this.peopleMask({ type: "all", parts: ofPeople });
    const maskOfRows = ofRows.length > 0 && later.mask({ type: "all", parts: ofRows });
    const ids = [TIME, ...readers.ids];
    return (all, block, range) => {
      let rows = maskOfPeople ? keepPeople(all, maskOfPeople({ slots: all.slots, block })) : all;
      if (range) rows = keepRange(rows, [...new Set([...ids, ...later.ids])], range);
      return maskOfRows ? keepRows(rows, ids, maskOfRows({ rows, block })) : rows;
    };
  }

  #reader(selection: Selection): ListReader {
    const [{ amount, compared, window }, keyed] = [selection, keyParts(this.#job, selection)];
    const readers = new RowReaders(this);
    const readKeys = keyed.length > 0 ? keysReader(keyed, this.groupKeys, readers, false) : undefined;
    const withElements = readKeys && elementsReader(keyed, this.groupKeys, readers, this.dictionaries);
    const readValues = amount
      ? readers.numbers(amount)
      : compared && comparedReader(compared, (parts) => this.#keySpace(parts), readers);
    const parts = selection.selectors.map((selector) => this.rowsOf(selector, readers, selection));
    const ids = [TIME, ...readers.ids];
    return (block, firstList) => {
      const [first = NO_ROWS, ...others] = parts.map((read) => read(block));
      const all = others.reduce((merged, more) => merge(merged, more, ids), first);
      const rows = window ? rowsInWindow(all, ids, window, firstList) : all;
      const [{ slots, starts, ends }, times, place] = [rows, numbersIn(rows, TIME), { rows, block }];
      if (rows === NO_ROWS) return { slots, starts, ends, times, keys: readKeys && times, values: readValues && times };
      const list = { slots, starts, ends, times, keys: readKeys?.(place), values: readValues?.(place) };
      return withElements?.(list, place) ?? list;
    };
  }

  #rowFilter(parts: readonly Condition[]): RowFilter | undefined {
    if (parts.length === 0) return undefined;
    const readers = new RowReaders(this);
    const [maskOf, ids] = [readers.mask({ type: "all", parts }), [...readers.ids]];
    // It looks at the rows alone, so it needs no block.
    return { key: JSON.stringify([parts, ids]), ids, maskOf: (rows) => maskOf({ rows, block: -1 }) };
  }

  #keySpace(parts: readonly (Expression | Elements)[]): KeySpace {
    if (!this.#keySpaces.has(parts)) {
      const texts = parts.map((part) => SortedTexts.of(this.dictionaries.of(part), this.#worker.cache));
      this.#keySpaces.set(parts, new KeySpace(texts));
    }
    return this.#keySpaces.get(parts) as KeySpace;
  }
}

/** A mix needs both the row and its person, as history does. */
function commonBasis(condition: Condition): Basis {
  const [first = "person", ...others] = new Set(leavesOf(condition).map(basisOf));
  return others.length === 0 ? first : "history";
}
