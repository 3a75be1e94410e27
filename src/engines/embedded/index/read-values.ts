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
import { numberColumn } from "../../../store/duckdb/number-columns.ts";
import { watchProgress } from "../../../store/duckdb/watch-progress.ts";
import { type KeySpan, newValueTable, type RowKeys, setValues, type ValueTable } from "../blocks/keys.ts";
import { codeOf, entryOf, isListCode, typeOf } from "../blocks/rows.ts";
import { TOO_LARGE_TO_INDEX } from "../scan/key-space.ts";
import type { PersonIndex } from "./person-index.ts";
import { bytesOf, ENTRY_BYTES, type PropertyColumn } from "./property-column.ts";
import { isNamed, streamAhead } from "./read-rows.ts";

/** With fewer keys, a read is over before its progress or its buffer could matter. */
const MANY_KEYS = 1 << 18;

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
      const { text, number, kind } = source.valueIn(rows, field.property);
      return dictionary
        ? sql`select batch, seq, ${text} as text, ${kind} as kind from ${rows.from} where ${text} is not null`
        : sql`select batch, seq, ${number} as number from ${rows.from} where ${number} is not null`;
    });
  if (size > MANY_KEYS) await streamAhead(db);

  const table = newValueTable(spans, typeOf(column.id));
  let rows = 0;
  const take = (chunk: DuckDBDataChunk, values: Uint32Array | Float64Array): void => {
    setValues(table, keys.keysOf(numberColumn(chunk, 1, Int32Array), numberColumn(chunk, 2, Float64Array)), values);
    rows += chunk.rowCount;
    report(rows / size);
  };
  const places = sql`batch::integer, seq::double`;
  if (!dictionary) {
    const values = sql`(${join(valuesIn(sources), " union all ")})`;
    for await (const chunk of db.chunks(sql`select number::double, ${places} from ${values}`))
      take(chunk, numberColumn(chunk, 0, Float64Array));
    return table;
  }

  // Codes take three passes. Where the property has no column of its own, finding it is slow, so that is done once.
  const hasColumn = (rows: EventRows): boolean => rows.columns.has(field.property);
  const others = join(valuesIn(sources.filter((rows) => !hasColumn(rows))), " union all ");
  const find = (): Promise<number> => db.run(sql`create temp table found as ${others}`);
  await (size > MANY_KEYS && !sources.some(hasColumn) ? watchProgress(db, find, (share = 0) => report(share)) : find());
  const values = sql`(${join([sql`from found`, ...valuesIn(sources.filter(hasColumn))], " union all ")})`;
  await readCodes(db, { values, places, dictionary, mostTextBytes: wanted.mostTextBytes }, take);
  return table;
}

/** It may choose more rows than the spans have. */
function rowsWith(spans: readonly KeySpan[], keys: RowKeys): { condition: Sql; isIn(eventFile: EventFile): boolean } {
  const [first, last] = [keys.rowOf(spans[0].start), keys.rowOf(spans[spans.length - 1].end - 1)];
  const batches = new Set(spans.map(({ start }) => keys.rowOf(start).batch));
  const [from, to] = [sql`seq >= ${integer(first.seq)}`, sql`seq <= ${integer(last.seq)}`];
  const inOneBatch = sql`batch = ${integer(first.batch)} and ${from} and ${to}`;
  const inSeveral = sql`batch in (${join([...batches].map(integer))}) and (batch > ${integer(first.batch)} or ${from})`;
  return {
    condition: batches.size === 1 ? inOneBatch : inSeveral,
    isIn: ({ batches: own, lastLiveSeq }) =>
      own.some((batch) => batches.has(batch) && (batch !== LIVE_BATCH || lastLiveSeq >= first.seq)),
  };
}

interface CodesWanted {
  /** A relation with `text`, which is set, and `kind`. */
  readonly values: Sql;
  /** What to select of it after the code. */
  readonly places: Sql;
  readonly dictionary: Numbering;
  readonly mostTextBytes: number;
}

/** Adds the texts to the dictionary, and then gives the rows with their codes. Only the different texts leave DuckDB. */
export async function readCodes(
  db: Connection,
  { values, places, dictionary, mostTextBytes }: CodesWanted,
  take: (chunk: DuckDBDataChunk, codes: Uint32Array) => void,
): Promise<void> {
  const refuseAbove = (bytes: number): void => {
    if (bytes > mostTextBytes)
      throw new FootfallError(TOO_LARGE_TO_INDEX, "A property's texts are too large to index.");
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
  const entries: number[] = [];
  // As bytes, because the driver drops a leading byte-order mark from a string.
  for await (const chunk of db.chunks(sql`select encode(text) from texts order by entry`)) {
    for (const { bytes } of chunk.getColumnValues(0) as DuckDBBlobValue[]) entries.push(dictionary.addBytes(bytes) - 1);
    refuseAbove(bytesOf(dictionary));
  }
  if (entries.length === 0) return;
  const code = sql`(2 * entry + (kind = ${integer(KINDS.list)})::integer)::uinteger`;
  for await (const chunk of db.chunks(sql`select ${code}, ${places} from ${values} join texts using (text)`)) {
    const codes = numberColumn(chunk, 0, Uint32Array);
    for (let row = 0; row < codes.length; row++)
      codes[row] = codeOf(entries[entryOf(codes[row])], isListCode(codes[row]));
    take(chunk, codes);
  }
}
