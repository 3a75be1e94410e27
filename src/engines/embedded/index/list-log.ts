import { randomUUID } from "node:crypto";
import { Numbering, type PackedTexts } from "../../../identity/numbering.ts";
import type { Event, ProfileWrite } from "../../../model/facts.ts";
import { KINDS, storeValue } from "../../../model/values.ts";
import type { ListSql } from "./list-sql.ts";
import { type Column, codeOf, columnKey, columnType, type Part } from "./parts.ts";

/** A fact, and the slot that its person had when it came. */
export interface Arrival {
  readonly slot: number;
  readonly fact: Event | ProfileWrite;
}

/** The start of a log, which never changes. It is all shared memory, so a worker gets it without a copy. */
export interface LogRows {
  readonly logId: string;
  readonly slots: Uint32Array;
  /** Both by `columnKey`. The texts are in order of arrival. */
  readonly columns: ReadonlyMap<string, Column>;
  readonly texts: ReadonlyMap<string, PackedTexts>;
}

/** The rows of one list that the base lacks, in order of arrival, with the columns that questions have needed. */
export class ListLog {
  readonly parts: readonly Part[];
  readonly #mostTextBytes: number;
  readonly #id = randomUUID();
  readonly #texts: readonly (Numbering | undefined)[];
  /** Slots, then one for each part. */
  #columns: Column[];
  #length = 0;

  private constructor(parts: readonly Part[], mostTextBytes: number) {
    this.#mostTextBytes = mostTextBytes;
    this.parts = parts;
    this.#texts = parts.map(({ holds }) => (holds === "codes" ? new Numbering() : undefined));
    this.#columns = this.#newColumns(0);
  }

  static async read(list: ListSql, parts: readonly Part[], mostTextBytes: number): Promise<ListLog> {
    const log = new ListLog(parts, mostTextBytes);
    for (const [i, numbering] of log.#texts.entries()) {
      if (!numbering) continue;
      for await (const texts of list.dictionary(i, mostTextBytes))
        for (const text of texts) numbering.add(Buffer.from(text).toString());
    }
    for await (const columns of list.rowsByArrival()) {
      const first = log.#extend(columns[0].length);
      for (const [i, column] of columns.entries()) log.#columns[i].set(column, first);
    }
    return log;
  }

  get isOvergrown(): boolean {
    return this.#texts.some((numbering) => (numbering?.texts.bytes.length ?? 0) > this.#mostTextBytes);
  }

  has(wanted: Part): boolean {
    return this.parts.some((part) => columnKey(part) === columnKey(wanted));
  }

  append(arrivals: readonly Arrival[]): void {
    let row = this.#extend(arrivals.length);
    for (const { slot, fact } of arrivals) {
      this.#columns[0][row] = slot;
      for (let i = 0; i < this.parts.length; i++) this.#columns[i + 1][row] = this.#cellOf(fact, i);
      row++;
    }
  }

  /** These parts, without the last rows. */
  rowsBefore(lastRows: number, parts: readonly Part[]): LogRows {
    const [slots, ...all] = this.#columns.map((column) => column.subarray(0, this.#length - lastRows));
    const [columns, texts] = [new Map<string, Column>(), new Map<string, PackedTexts>()];
    for (const key of parts.map(columnKey)) {
      const i = this.parts.findIndex((part) => columnKey(part) === key);
      columns.set(key, all[i]);
      if (this.#texts[i]) texts.set(key, this.#texts[i].texts);
    }
    return { logId: this.#id, slots: slots as Uint32Array, columns, texts };
  }

  #cellOf({ time, properties }: Arrival["fact"], position: number): number {
    const { holds, property } = this.parts[position];
    if (holds === "times") return time;
    const value = properties.get(property) ?? null;
    const stored = value === null ? null : storeValue(value);
    if (holds === "numbers") return stored?.number ?? Number.NaN;
    return stored ? codeOf((this.#texts[position] as Numbering).add(stored.text) - 1, stored.kind === KINDS.list) : 0;
  }

  /** Gives the first of the new rows. */
  #extend(rows: number): number {
    const first = this.#length;
    if (first + rows > this.#columns[0].length) {
      const wider = this.#newColumns(Math.ceil(1.5 * (first + rows)));
      for (const [i, column] of wider.entries()) column.set(this.#columns[i]);
      this.#columns = wider;
    }
    this.#length += rows;
    return first;
  }

  #newColumns(rows: number): Column[] {
    return [Uint32Array, ...this.parts.map(columnType)].map(
      (Type) => new (Type as Uint32ArrayConstructor)(new SharedArrayBuffer(rows * Type.BYTES_PER_ELEMENT)),
    );
  }
}
