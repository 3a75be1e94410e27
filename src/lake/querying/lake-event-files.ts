import sql, { join, type Sql } from "sql-template-tag";
import { fromHex } from "../../engines/readers/operation-fold.ts";
import { firstSet, type KeyValue } from "../../engines/readers/unit-values.ts";
import { NO_NUMBER, whole } from "../../engines/sql/expressions.ts";
import { checkSql } from "../../engines/sql/filters.ts";
import type { Range } from "../../model/calendar.ts";
import { DAY_MS } from "../../model/duration.ts";
import type { EventFile, PropertyColumn, RemoteEventFiles } from "../../store/catalog/event-file-folder.ts";
import type { Listing } from "../storage/bucket.ts";
import { fileNameOf, isListed, type LakeFile, missingFile, refuseMissing, unknownKey } from "../storage/lake-files.ts";
import type { Manifest } from "../storage/manifest.ts";
import type { Lake } from "./lake.ts";
import { eventValue } from "./published-tables.ts";

const IDS_PER_WORD = 32;

/** The lake, as the place from which the store gets back the event files that it no longer keeps. */
export class LakeEventFiles implements RemoteEventFiles {
  readonly cacheBytes: number;
  readonly #lake: Lake;
  readonly #closing: AbortSignal;
  #kept: readonly Pick<EventFile, "file" | "bytes">[] = [];
  #keys = new Map<string, string>();

  constructor(lake: Lake, cacheBytes: number, closing: AbortSignal) {
    this.cacheBytes = cacheBytes;
    this.#lake = lake;
    this.#closing = closing;
  }

  update(manifest: Manifest | undefined, listing: Listing): void {
    this.#learnKeys(listing);
    this.#kept = (manifest?.segments ?? [])
      .filter((file) => isListed(file, listing))
      .sort((a, b) => a.lastTime - b.lastTime)
      .map(({ key, bytes }) => ({ file: fileNameOf(key), bytes }));
  }

  kept(): readonly Pick<EventFile, "file" | "bytes">[] {
    return this.#kept;
  }

  async fetch(eventFile: EventFile, path: string): Promise<void> {
    if (!this.#keys.has(eventFile.file)) await this.#list();
    await this.#lake.bucket.download(this.#fileOf(eventFile).key, path, this.#closing);
  }

  /** As a bitmap, since there may be a hundred million. */
  async idsIn(eventFiles: readonly EventFile[]): Promise<Iterable<number>> {
    const size = whole(IDS_PER_WORD);
    const word = this.#lake.warehouse.dialect.quotient(sql`actor`, size);
    const words = await this.#ask<{ word: number; bits: number }>(
      eventFiles,
      (rows) =>
        sql`select ${word} as word, sum(power(2, actor % ${size})) as bits from (select distinct actor ${rows}) group by 1`,
    );
    return (function* (): Generator<number> {
      for (const { word, bits } of words)
        for (let bit = 0; bit < IDS_PER_WORD; bit++) if ((bits >>> bit) & 1) yield word * IDS_PER_WORD + bit;
    })();
  }

  timesOf(ids: readonly number[], eventFiles: readonly EventFile[]): Promise<Range[]> {
    return this.#timesWhere(sql`actor in (${join(ids.map(whole))})`, eventFiles);
  }

  async valuesIn(
    properties: readonly PropertyColumn[],
    eventFiles: readonly EventFile[],
  ): Promise<{ text: string; kind: number }[]> {
    const { text, kind } = this.#valueOf(properties, eventFiles);
    const values = await this.#ask<{ bytes: string; kind: number }>(
      eventFiles,
      (rows) => sql`
        select ${this.#lake.warehouse.dialect.hex(sql`own_text`)} as bytes, own_kind as kind
        from (select distinct ${text} as own_text, ${kind} as own_kind ${rows}) where own_text is not null`,
    );
    return values.map(({ bytes, kind }) => ({ text: fromHex(bytes), kind }));
  }

  timesOfKey(properties: readonly PropertyColumn[], key: string, eventFiles: readonly EventFile[]): Promise<Range[]> {
    const value = { ...this.#valueOf(properties, eventFiles), number: NO_NUMBER };
    return this.#timesWhere(checkSql(this.#lake.warehouse.dialect, { op: "in", texts: [key] }, value), eventFiles);
  }

  #valueOf(properties: readonly PropertyColumn[], eventFiles: readonly EventFile[]): KeyValue {
    return firstSet(properties.map((property) => eventValue(this.#lake.warehouse.dialect, eventFiles, property)));
  }

  #timesWhere(condition: Sql, eventFiles: readonly EventFile[]): Promise<Range[]> {
    return this.#ask<Range>(
      eventFiles,
      (rows) => sql`
        select min(time) as start, max(time) + 1 as "end" ${rows} and ${condition}
        group by floor(time / ${whole(DAY_MS)})`,
    );
  }

  /** `query` gets the event files as `from … where …`. */
  async #ask<Row>(eventFiles: readonly EventFile[], query: (rows: Sql) => Sql): Promise<Row[]> {
    const { warehouse, url } = this.#lake;
    const listing = await this.#list();
    const files = eventFiles.map((eventFile) => this.#fileOf(eventFile));
    await warehouse.createTables(["segments"], this.#closing);
    const { table, condition } = warehouse.source(files, listing);
    const rows = await warehouse.rows<Row>(query(sql`from ${table} where ${condition}`), this.#closing);
    refuseMissing(url, files, await this.#list());
    return rows;
  }

  async #list(): Promise<Listing> {
    const listing = await this.#lake.bucket.list(this.#closing);
    this.#learnKeys(listing);
    return listing;
  }

  #learnKeys(listing: Listing): void {
    this.#keys = new Map([...listing.keys()].map((key) => [fileNameOf(key), key]));
  }

  #fileOf({ file, bytes, rows }: EventFile): LakeFile {
    const key = this.#keys.get(file);
    if (key === undefined) throw missingFile(this.#lake.url, unknownKey(file));
    return { key, bytes, rows };
  }
}
