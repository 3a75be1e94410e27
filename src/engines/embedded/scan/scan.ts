import { CHECKS_INVARIANTS } from "../../../model/invariant.ts";
import { numberIn } from "../../../model/values.ts";
import type { Dimension, Scope } from "../../../query/expr/dimension.ts";
import { conjunctsOf, type Filter, testsIn } from "../../../query/expr/filter.ts";
import type { Selector } from "../../../query/expr/selector.ts";
import type { GroupKey } from "../../../query/groups.ts";
import type { KeyCodec, Selection } from "../../kernels/kernel.ts";
import { clearScratch, scratchDoubles } from "../../kernels/scratch.ts";
import { checkOrder, type Timelines } from "../../kernels/timelines.ts";
import { merge } from "../blocks/merge.ts";
import { type Column, codesIn, entryOf, NO_ROWS, numbersIn, type Rows, TIME } from "../blocks/rows.ts";
import { keepPeople, type Mask } from "../blocks/select.ts";
import { Dictionary, SortedTexts } from "./dictionary.ts";
import { type Cells, masker } from "./filters.ts";
import {
  codesOf,
  type Field,
  fieldKey,
  fieldsBeside,
  type IndexedField,
  type Job,
  keyProperties,
  type SharedTexts,
  testedField,
} from "./job.ts";
import { KeySpace } from "./key-space.ts";
import { type ListSpec, Lists, type RowFilter, type WorkerState } from "./lists.ts";
import { type PersonValues, personValues } from "./person-values.ts";

/** Some rows of one block. */
interface Place {
  readonly rows: Rows;
  readonly block: number;
}

/** How a dimension's values are read. */
interface Values {
  dictionary(): Dictionary;
  /** Gives each row the entry of the table that its code names. */
  lookUp(place: Place, table: Float64Array): Float64Array;
  /** Gives a reader of each row's number, or NaN. */
  numbers(): (place: Place) => Float64Array;
}

/**
 * Turns a job's selections into the lists that its kernel reads, one block at a time, in this order: merge the log's
 * rows into the cached lists, derive what depends on the whole person, and filter. Texts then become numbers.
 */
export class Scan implements KeyCodec {
  readonly #job: Job;
  readonly #worker: WorkerState;
  readonly #specs: ListSpec[] = [];
  readonly #personValues = new Map<string, PersonValues>();
  readonly #keySpaces = new Map<string, KeySpace>();
  /** Both are made with the first block, since the tasks that only combine shares read none. */
  #readers: readonly ((block: number) => Timelines)[] | undefined;
  #lists: Lists | undefined;

  constructor(job: Job, worker: WorkerState) {
    this.#job = job;
    this.#worker = worker;
  }

  get groupKeys(): KeySpace {
    return this.#keySpace(this.#job.plan.breakdown?.properties ?? []);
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
    this.#lists ??= new Lists(this.#job.events, this.#specs, this.#worker);
    const lists = this.#readers.map((read) => read(block));
    if (CHECKS_INVARIANTS) lists.forEach(checkOrder);
    return lists;
  }

  #reader(selection: Selection): (block: number) => Timelines {
    const { amount, compared = [] } = selection;
    const beside = fieldsBeside(this.#job, selection).filter(({ scope }) => scope === "event");
    const ids = beside.map((field) => this.#column(field).id);
    const thinning = ids.length === 0 ? selection.thinning : undefined;
    const parts = selection.selectors.map((selector) => this.#selectorReader(selector, { ids, thinning }));
    const readKeys = this.#keysReader(keyProperties(this.#job, selection), false);
    const readValues = amount ? this.#valuesOf(amount).numbers() : this.#keysReader(compared, true);
    return (block) => {
      const [first = NO_ROWS, ...others] = parts.map((read) => read(block));
      const rows = others.reduce((merged, more) => merge(merged, more, [TIME, ...ids]), first);
      const [{ slots, starts, ends }, times, place] = [rows, numbersIn(rows, TIME), { rows, block }];
      if (rows === NO_ROWS) return { slots, starts, ends, times, keys: readKeys && times, values: readValues && times };
      return { slots, starts, ends, times, keys: readKeys?.(place), values: readValues?.(place) };
    };
  }

  #selectorReader({ events, filter }: Selector, kept: Pick<ListSpec, "ids" | "thinning">): (block: number) => Rows {
    const conjuncts: Record<Scope, Filter[]> = { event: [], person: [] };
    for (const conjunct of conjunctsOf(filter)) conjuncts[conjunct.scope].push(conjunct);
    const spec = { ...kept, names: events, filter: this.#rowFilter(conjuncts.event) };
    const maskOfPeople = this.#peopleFilter(conjuncts.person);
    this.#specs.push(spec);
    return (block) => {
      const rows = (this.#lists as Lists).rowsOf(spec, block);
      return maskOfPeople ? keepPeople(rows, maskOfPeople({ rows, block })) : rows;
    };
  }

  #rowFilter(all: readonly Filter[]): RowFilter | undefined {
    if (all.length === 0) return undefined;
    const maskOf = masker<Rows>({ all }, (test) => {
      const { id, texts } = this.#column(testedField(this.#job, test));
      const read = ({ starts, ends, columns }: Rows): Cells => ({ starts, ends, column: columns.get(id) as Column });
      return { texts: texts && new Dictionary(texts), read };
    });
    const ids = testsIn({ all }).map((test) => this.#column(testedField(this.#job, test)).id);
    return { key: JSON.stringify([all, ids]), ids, maskOf };
  }

  #peopleFilter(all: readonly Filter[]): ((place: Place) => Mask) | undefined {
    if (all.length === 0) return undefined;
    return masker<Place>({ all }, ({ property }) => {
      const values = this.#person(property);
      const read = ({ rows: { slots }, block }: Place): Cells => ({
        starts: Uint32Array.of(0),
        ends: Uint32Array.of(slots.length),
        column: values.codesOf(slots, block),
      });
      return { texts: values.dictionary, read };
    });
  }

  /** With `needsAll`, a row with any of the dimensions unset gets NaN. */
  #keysReader(dimensions: readonly Dimension[], needsAll: boolean): ((place: Place) => Float64Array) | undefined {
    if (dimensions.length === 0) return undefined;
    const space = this.#keySpace(dimensions);
    const terms = dimensions.map((_, position) => space.termsOf(position, needsAll));
    const values = dimensions.map((dimension) => this.#valuesOf(dimension));
    return (place) => values.map(({ lookUp }, position) => lookUp(place, terms[position])).reduce(addedUp);
  }

  #keySpace(dimensions: readonly Dimension[]): KeySpace {
    const key = JSON.stringify(dimensions);
    if (!this.#keySpaces.has(key)) {
      const dictionaries = dimensions.map((dimension) => this.#valuesOf(dimension).dictionary());
      this.#keySpaces.set(key, new KeySpace(dictionaries.map((one) => SortedTexts.of(one, this.#worker.cache))));
    }
    return this.#keySpaces.get(key) as KeySpace;
  }

  #valuesOf({ scope, property }: Dimension): Values {
    const byScope: Record<Scope, () => Values> = {
      event: () => {
        const codes = this.#column(codesOf({ property }));
        return {
          dictionary: () => new Dictionary(codes.texts as SharedTexts),
          lookUp: ({ rows }, table) => lookedUp(codesIn(rows, codes.id), table),
          numbers: () => {
            const { id } = this.#column({ property, holds: "numbers" });
            return ({ rows }) => numbersIn(rows, id);
          },
        };
      },
      person: () => {
        const { dictionary, codesOf } = this.#person(property);
        const forRows = ({ rows, block }: Place, of: (code: number) => number): Float64Array =>
          spread(rows, codesOf(rows.slots, block), of);
        return {
          dictionary: () => dictionary,
          lookUp: (place, table) => forRows(place, (code) => table[code]),
          numbers: () => (place) =>
            forRows(place, (code) => (code === 0 ? Number.NaN : numberIn(dictionary.textAt(entryOf(code))))),
        };
      },
    };
    return byScope[scope]();
  }

  #column(field: Field): IndexedField {
    return this.#job.events.fields.get(fieldKey(field)) as IndexedField;
  }

  #person(property: string): PersonValues {
    if (!this.#personValues.has(property))
      this.#personValues.set(property, personValues(property, this.#job, this.#worker));
    return this.#personValues.get(property) as PersonValues;
  }
}

function lookedUp(codes: Uint32Array, table: Float64Array): Float64Array {
  const values = scratchDoubles(codes.length);
  for (let row = 0; row < codes.length; row++) values[row] = table[codes[row]];
  return values;
}

/** Gives each row the value of its person's code. */
function spread(rows: Rows, codes: Uint32Array, of: (code: number) => number): Float64Array {
  const { starts, ends } = rows;
  const values = scratchDoubles(numbersIn(rows, TIME).length);
  for (let person = 0; person < starts.length; person++) {
    const value = of(codes[person]);
    for (let row = starts[person] | 0, end = ends[person] | 0; row < end; row++) values[row] = value;
  }
  return values;
}

function addedUp(sums: Float64Array, terms: Float64Array): Float64Array {
  for (let row = 0; row < sums.length; row++) sums[row] += terms[row];
  return sums;
}
