import { CHECKS_INVARIANTS } from "../../../model/invariant.ts";
import { type Basis, basisOf, conjunctsOf, leavesOf } from "../../../query/expr/conditions.ts";
import type { Condition, Elements, Expression, GroupKey, Selector } from "../../../query/expr/plan.ts";
import type { KeyCodec, Selection } from "../../kernels/kernel.ts";
import { clearScratch } from "../../kernels/scratch.ts";
import type { Thinning } from "../../kernels/thinning.ts";
import { checkOrder, type Timelines } from "../../kernels/timelines.ts";
import { merge } from "../blocks/merge.ts";
import { NO_ROWS, numbersIn, type Rows, TIME } from "../blocks/rows.ts";
import { keepPeople, keepRows } from "../blocks/select.ts";
import { Dictionaries } from "./dictionaries.ts";
import { SortedTexts } from "./dictionary.ts";
import type { Masker } from "./filters.ts";
import { keyParts, type ScanJob } from "./job.ts";
import { KeySpace } from "./key-space.ts";
import { elementsReader, keysReader } from "./keys.ts";
import { type ListSpec, Lists, type RowFilter, type WorkerState } from "./lists.ts";
import { PeopleFilters } from "./people-filters.ts";
import { type People, RowReaders, type ScanContext } from "./row-readers.ts";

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
  #readers: readonly ((block: number) => Timelines)[] | undefined;
  #who: ((block: number) => Uint8Array) | undefined;
  #lists: Lists | undefined;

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

  keysStarting(texts: GroupKey): [low: number, high: number] {
    return this.groupKeys.keysStarting(texts);
  }

  /** In the order of the job's selections. They last until the next block is read. */
  listsIn(block: number): Timelines[] {
    clearScratch();
    this.#readers ??= this.#job.selections.map((selection) => this.#reader(selection));
    const lists = this.#readers.map((read) => read(block));
    if (CHECKS_INVARIANTS) lists.forEach(checkOrder);
    return lists;
  }

  /** For each number in the block, 1 if it passes the job's `who`. Some are no person's slot. */
  verdictsIn(block: number): Uint8Array {
    clearScratch();
    this.#who ??= this.#peopleFilters.verdicts(this.#job.who as Condition);
    return this.#who(block);
  }

  peopleMask(condition: Condition): Masker<People> {
    return this.#peopleFilters.mask(condition);
  }

  /** Every reader must be made before the first block is read, since the lists of a block are cut out together. */
  rowsOf({ events, filter }: Selector, readers?: RowReaders, thinning?: Thinning): (block: number) => Rows {
    const conjuncts: Record<Basis, Condition[]> = { event: [], person: [], history: [] };
    for (const conjunct of conjunctsOf(filter)) conjuncts[commonBasis(conjunct)].push(conjunct);
    const later = new RowReaders(this);
    const maskOfPeople = conjuncts.person.length > 0 && this.peopleMask({ type: "all", parts: conjuncts.person });
    const maskOfRows = conjuncts.history.length > 0 && later.mask({ type: "all", parts: conjuncts.history });
    const kept = [...(readers?.ids ?? [])];
    const spec: ListSpec = {
      names: events?.filter((name) => this.#job.events.nameCodes.has(name)) ?? null,
      ids: [...kept, ...later.ids],
      filter: this.#rowFilter(conjuncts.event),
      thinning: readers?.readsRows || later.readsRows ? undefined : thinning,
    };
    this.#specs.push(spec);
    return (block) => {
      this.#lists ??= new Lists(this.#job.events, this.#specs, this.#worker);
      let rows = this.#lists.rowsOf(spec, block);
      if (maskOfPeople) rows = keepPeople(rows, maskOfPeople({ slots: rows.slots, block }));
      return maskOfRows ? keepRows(rows, [TIME, ...kept], maskOfRows({ rows, block })) : rows;
    };
  }

  #reader(selection: Selection): (block: number) => Timelines {
    const [{ amount, compared }, keyed, readers] = [selection, keyParts(this.#job, selection), new RowReaders(this)];
    const readKeys = keyed.length > 0 ? keysReader(keyed, this.groupKeys, readers, false) : undefined;
    const withElements = readKeys && elementsReader(keyed, this.groupKeys, readers, this.dictionaries);
    const readValues = amount
      ? readers.numbers(amount)
      : compared && keysReader(compared, this.#keySpace(compared), readers, true);
    const parts = selection.selectors.map((selector) => this.rowsOf(selector, readers, selection.thinning));
    return (block) => {
      const [first = NO_ROWS, ...others] = parts.map((read) => read(block));
      const rows = others.reduce((merged, more) => merge(merged, more, [TIME, ...readers.ids]), first);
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
