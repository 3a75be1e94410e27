import type { DuckDBBlobValue, DuckDBDataChunk } from "@duckdb/node-api";
import sql, { join, type Sql } from "sql-template-tag";
import type { Numbering } from "../../../identity/numbering.ts";
import { FootfallError } from "../../../model/errors.ts";
import { KINDS } from "../../../model/values.ts";
import type { EventFile } from "../../../store/catalog/event-file-folder.ts";
import { type EventRows, rowsWhere } from "../../../store/catalog/event-rows.ts";
import type { Snapshot } from "../../../store/catalog/snapshot.ts";
import { LIVE_BATCH } from "../../../store/catalog/state.ts";
import { type Connection, integer } from "../../../store/duckdb/database.ts";
import { MANY_ROWS, numberColumn, streamed } from "../../../store/duckdb/number-columns.ts";
import { watchProgress } from "../../../store/duckdb/watch-progress.ts";
import type { KeySpan, RowKeys } from "../blocks/keys.ts";
import { codeOf, gather } from "../blocks/rows.ts";
import { addCodes, addNumbers, newValueTable, type ValueTable } from "../blocks/value-table.ts";
import { NEEDS_SQL } from "../scan/key-space.ts";
import type { PersonIndex } from "./person-index.ts";
import { bytesOf, ENTRY_BYTES, type PropertyColumn } from "./property-column.ts";
import { isNamed } from "./read-rows.ts";

export interface ValuesWanted {
  readonly column: PropertyColumn;
  /** In order of `batch`, then `seq`. */
  readonly spans: readonly KeySpan[];
  readonly mostTextBytes: number;
  report(share: number): void;
}

export function keyCount(spans: readonly KeySpan[]): number {
  return spans.reduce((sum, { start, end }) => sum + end - start, 0);
}

/** Reads one property of the rows with these keys, in whatever order the store has them. */
export async function readValues(snapshot: Snapshot, index: PersonIndex, wanted: ValuesWanted): Promise<ValueTable> {
  const [{ db }, { source, keys, names }, { column, spans, report }] = [snapshot, index, wanted];
  const [{ dictionary, field }, size] = [column, keyCount(spans)];
  const { condition, isIn } = rowsWith(spans, keys);
  const isWanted = sql`${condition} and ${names.hasAll ? sql`true` : isNamed([...names.codes.keys()])}`;
  const sources = (await source.storedRows(snapshot, isIn)).map((rows) => rowsWhere(rows, isWanted));
  const valuesIn = (parts: readonly EventRows[]): Sql[] =>
    parts.map((rows) => {
      const { text, number, kind, isSet } = source.valueIn(rows, field);
      return dictionary
        ? sql`select batch, seq, ${text} as text, ${kind} as kind from ${rows.from} where ${isSet}`
        : sql`select batch, seq, ${number} as number from ${rows.from} where ${isSet} and ${number} is not null`;
    });

  let rows = 0;
  const keysIn = (chunk: DuckDBDataChunk): Float64Array => {
    rows += chunk.rowCount;
    report(rows / size);
    return keys.keysOf(numberColumn(chunk, 1, Int32Array), numberColumn(chunk, 2, Float64Array));
  };
  const places = sql`batch::integer, seq::double`;
  if (!dictionary) {
    const values = sql`(${join(valuesIn(sources), " union all ")})`;
    const table = newValueTable(spans, "numbers");
    let count = 0;
    for await (const chunk of streamed(db, sql`select number::double, ${places} from ${values}`, size))
      count = addNumbers(table, count, keysIn(chunk), numberColumn(chunk, 0, Float64Array));
    return table;
  }

  // Codes take three passes. Where the property has no column of its own, finding it is slow, so that is done once.
  const hasColumn = (rows: EventRows): boolean =>
    field.isSource ? rows.columns.size > 0 : rows.columns.has(field.property);
  const others = join(valuesIn(sources.filter((rows) => !hasColumn(rows))), " union all ");
  const find = (): Promise<number> => db.run(sql`create temp table found as ${others}`);
  await (size > MANY_ROWS && !sources.some(hasColumn) ? watchProgress(db, find, (share = 0) => report(share)) : find());
  const values = sql`(${join([sql`from found`, ...valuesIn(sources.filter(hasColumn))], " union all ")})`;
  const coded = await addTexts(db, values, dictionary, wanted.mostTextBytes);
  const table = newValueTable(spans, codeOf(dictionary.size - 1, true));
  for await (const { chunk, codes } of coded(places, size)) addCodes(table, keysIn(chunk), codes);
  return table;
}

/** It may choose rows that lie between the spans. */
function rowsWith(spans: readonly KeySpan[], keys: RowKeys): { condition: Sql; isIn(eventFile: EventFile): boolean } {
  const [first, last] = [keys.rowOf(spans[0].start), keys.rowOf(spans[spans.length - 1].end - 1)];
  const batches = new Set(spans.map(({ start }) => keys.rowOf(start).batch));
  const [from, to] = [sql`seq >= ${integer(first.seq)}`, sql`seq <= ${integer(last.seq)}`];
  const inOneBatch = sql`batch = ${integer(first.batch)} and ${from} and ${to}`;
  const inSeveral = sql`batch between ${integer(first.batch)} and ${integer(last.batch)}`;
  return {
    condition: batches.size === 1 ? inOneBatch : inSeveral,
    isIn: ({ batches: own, lastLiveSeq }) =>
      own.some((batch) => batches.has(batch) && (batch !== LIVE_BATCH || lastLiveSeq >= first.seq)),
  };
}

/** Reads about so many rows, each with its code. `places` are the chunk's columns after the first. */
type CodedRows = (places: Sql, rows: number) => AsyncGenerator<{ chunk: DuckDBDataChunk; codes: Uint32Array }>;

/** `values` has `text`, which is set, and `kind`. Only the different texts leave DuckDB. */
export async function addTexts(
  db: Connection,
  values: Sql,
  dictionary: Numbering,
  mostTextBytes: number,
): Promise<CodedRows> {
  const refuseAbove = (bytes: number): void => {
    if (bytes > mostTextBytes) throw new FootfallError(NEEDS_SQL, "A property's texts are too large to index.");
  };
  // By length, since a mean would hide a few long texts among many short ones.
  refuseAbove(
    await db.value(sql`
      select coalesce(sum(bytes), 0) from (
        select approx_count_distinct(text) * (avg(strlen(text)) + ${integer(ENTRY_BYTES)}) as bytes
        from ${values} group by strlen(text) // 1024)`),
  );
  await db.run(sql`
    create temp table texts as
    select text, row_number() over (order by text) as entry from (select distinct text from ${values})`);
  /** By the code that the query below gives. */
  const codeOfEntry = [0, 0];
  // As bytes, because the driver drops a leading byte-order mark from a string.
  for await (const chunk of db.chunks(sql`select encode(text) from texts order by entry`)) {
    for (const { bytes } of chunk.getColumnValues(0) as DuckDBBlobValue[]) {
      const entry = dictionary.addBytes(bytes) - 1;
      codeOfEntry.push(codeOf(entry, false), codeOf(entry, true));
    }
    refuseAbove(bytesOf(dictionary));
  }
  const table = Uint32Array.from(codeOfEntry);
  const code = sql`(2 * entry + (kind = ${integer(KINDS.list)})::integer)::uinteger`;
  return async function* (places, rows) {
    if (table.length === 2) return;
    for await (const chunk of streamed(
      db,
      sql`select ${code}, ${places} from ${values} left join texts using (text)`,
      rows,
    )) {
      const codes = numberColumn(chunk, 0, Uint32Array);
      yield { chunk, codes: gather(table, codes, codes) };
    }
  };
}
