import { join } from "node:path";
import type { Range } from "../../../model/calendar.ts";
import { scratchBytes, scratchWords, withScratch } from "../../kernels/scratch.ts";
import { PageDecoder, PageEncoder } from "./codec.ts";
import { keysOfParts } from "./keys.ts";
import {
  ACTOR,
  type Column,
  codesIn,
  KEY,
  NAME,
  numbersIn,
  OWN_COLUMNS,
  packedRows,
  type Rows,
  TIME,
  typeOf,
} from "./rows.ts";
import { SectionReader, SectionWriter } from "./section-file.ts";
import { splitByName } from "./select.ts";

// A block's timeline is cut into pages of whole people, so that one person can be read alone. Its files each have a
// section for each page: `.times` has the people, names and times, and then a summary; `.order` has the keys and
// actors; and each property has a file named for its column. No file ever changes.

const TIMES = "times";
const ORDER = "order";

/** Rows that the store no longer has: those with keys in these parts, and those of these times. */
export interface Removal {
  readonly parts: readonly number[];
  readonly times: readonly Range[];
}

/** The files of all blocks. */
export interface BlockFiles {
  readonly folder: string;
  /** What the names of each block's files start with; `null` if it has no rows. */
  readonly stems: readonly (string | null)[];
  /** What has been removed since they were written. */
  readonly removals: readonly Removal[];
}

export function blockFileNames(stem: string, propertyIds: readonly string[]): string[] {
  return [TIMES, ORDER, ...propertyIds].map((suffix) => `${stem}.${suffix}`);
}

/** Sets the name of each removed row to 0. */
export function blankRemoved(rows: Pick<Rows, "columns">, removals: readonly Removal[], names: Uint32Array): void {
  const [keys, times] = [numbersIn(rows, KEY), numbersIn(rows, TIME)];
  for (const removal of removals) {
    for (const { start, end } of keysOfParts(removal.parts)) blankBetween(keys, start, end, names);
    for (const { start, end } of removal.times) blankBetween(times, start, end, names);
  }
}

function blankBetween(values: Float64Array, start: number, end: number, names: Uint32Array): void {
  for (let row = 0; row < values.length; row++) if (values[row] >= start && values[row] < end) names[row] = 0;
}

/** Decodes a block's pages into scratch memory. Close it. */
export class BlockReader {
  /** Of each page. */
  readonly firstSlots: Uint32Array = new Uint32Array(0);
  /** By the name's code. This and `people` include what has been removed. */
  readonly rowsByName: Uint32Array = new Uint32Array(0);
  readonly people: number = 0;
  readonly #path: string;
  readonly #removals: readonly Removal[];
  readonly #files = new Map<string, SectionReader>();

  constructor({ folder, stems, removals }: BlockFiles, block: number) {
    this.#path = join(folder, `${stems[block]}`);
    this.#removals = removals;
    if (stems[block] === null) return;
    try {
      const summary = this.#decoder(TIMES, this.#file(TIMES).count - 1);
      [this.firstSlots, this.rowsByName] = [summary.words().slice(), summary.words().slice()];
      [this.people] = summary.words();
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** It has these columns, and may have more. */
  page(page: number, ids: readonly string[]): Rows {
    const rows = this.pageWithBlanks(page, ids);
    const names = codesIn(rows, NAME);
    if (this.#removals.length === 0 || !names.includes(0)) return rows;
    return splitByName(rows, new Uint8Array(this.rowsByName.length).fill(1, 1), [[...rows.columns.keys()]])[0];
  }

  /** For whoever picks rows by name anyway: the removed ones stay, with the name 0. */
  pageWithBlanks(page: number, ids: readonly string[]): Rows {
    const main = this.#decoder(TIMES, page);
    const [slots, offsets] = [main.words(), main.words()];
    const columns = new Map<string, Column>([
      [NAME, main.runsOfWords()],
      [TIME, main.steps()],
    ]);
    const hasRemovals = this.#removals.length > 0;
    if (hasRemovals || ids.includes(KEY) || ids.includes(ACTOR)) {
      const order = this.#decoder(ORDER, page);
      columns.set(KEY, order.steps());
      if (ids.includes(ACTOR)) columns.set(ACTOR, order.runsOfWords());
    }
    for (const id of ids) if (!columns.has(id)) columns.set(id, this.storedValues(page, id));
    const rows = packedRows(slots, offsets, columns);
    if (hasRemovals) blankRemoved(rows, this.#removals, codesIn(rows, NAME));
    return rows;
  }

  /** This and `storedValues` include the rows that have been removed. */
  storedKeys(page: number): Float64Array {
    return this.#decoder(ORDER, page).steps();
  }

  storedValues(page: number, id: string): Column {
    const decoder = this.#decoder(id, page);
    return typeOf(id) === Float64Array ? decoder.runsOfDoubles() : decoder.runsOfWords();
  }

  close(): void {
    for (const file of this.#files.values()) file.close();
  }

  #decoder(suffix: string, section: number): PageDecoder {
    return new PageDecoder(this.#file(suffix).read(section, scratchBytes));
  }

  #file(suffix: string): SectionReader {
    if (!this.#files.has(suffix)) this.#files.set(suffix, new SectionReader(`${this.#path}.${suffix}`));
    return this.#files.get(suffix) as SectionReader;
  }
}

/** Writes files of a block, each from its first page on. Close it, whether or not it was finished. */
export class BlockWriter {
  readonly #path: string;
  readonly #files = new Map<string, SectionWriter>();
  readonly #firstSlots: number[] = [];
  readonly #rowsByName: Uint32Array;
  #people = 0;

  /** No name's code is above `names`. */
  constructor(folder: string, stem: string, names: number) {
    this.#path = join(folder, stem);
    this.#rowsByName = new Uint32Array(names + 1);
  }

  get isEmpty(): boolean {
    return this.#people === 0;
  }

  /** There must be some people, and no rows between them. */
  addPage({ slots, starts, ends, columns }: Rows): void {
    const [first, end] = [starts[0], ends[ends.length - 1]];
    const page = { columns: new Map([...columns].map(([id, column]) => [id, column.subarray(first, end)])) };
    const [offsets, names] = [scratchWords(slots.length + 1), codesIn(page, NAME)];
    offsets[0] = 0;
    for (let person = 0; person < slots.length; person++) offsets[person + 1] = ends[person] - first;
    this.#add(TIMES, (bytes) => bytes.plain(slots).plain(offsets).runs(names).steps(numbersIn(page, TIME)));
    this.#add(ORDER, (bytes) => bytes.steps(numbersIn(page, KEY)).runs(codesIn(page, ACTOR)));
    for (const [id, values] of page.columns) if (!OWN_COLUMNS.some((own) => own === id)) this.addValues(id, values);
    countCodes(names, this.#rowsByName);
    this.#firstSlots.push(slots[0]);
    this.#people += slots.length;
  }

  /** A page of one property. */
  addValues(id: string, values: Column): void {
    this.#add(id, (bytes) => bytes.runs(values));
  }

  finish(): void {
    if (!this.isEmpty) {
      const [firstSlots, people] = [Uint32Array.from(this.#firstSlots), Uint32Array.of(this.#people)];
      this.#add(TIMES, (bytes) => bytes.plain(firstSlots).plain(this.#rowsByName).plain(people));
    }
    for (const file of this.#files.values()) file.finish();
  }

  close(): void {
    for (const file of this.#files.values()) file.close();
  }

  #add(suffix: string, encode: (bytes: PageEncoder) => PageEncoder): void {
    if (!this.#files.has(suffix)) this.#files.set(suffix, new SectionWriter(`${this.#path}.${suffix}`));
    // A bot's page is large, so each file's part of it uses the same memory.
    withScratch(() => this.#files.get(suffix)?.add(encode(new PageEncoder()).bytes()));
  }
}

function countCodes(codes: Uint32Array, counts: Uint32Array): void {
  for (let row = 0; row < codes.length; row++) counts[codes[row]]++;
}
