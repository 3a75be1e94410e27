import sql, { empty, type Sql } from "sql-template-tag";
import type { KeysFound, KeysSearchQuery } from "../../query/browse.ts";
import { type Connection, integer } from "../../store/duckdb/database.ts";
import { fromHex } from "./operation-fold.ts";
import { pageOfKeys } from "./record-pages.ts";
import { foldRecords, isAmong, type RecordWrites } from "./write-fold.ts";

/** The names under which any record is kept. */
export function readRecordUnits(db: Connection): Promise<string[]> {
  return db.column(sql`select distinct unit from record_writes order by unit`);
}

/** `inUse` has a `key` for those that events or people have. It is left out where only a property is searched. */
export async function searchKeys(
  db: Connection,
  records: RecordWrites,
  inUse: Sql | undefined,
  query: KeysSearchQuery,
): Promise<KeysFound> {
  const { unit, text, properties, limit, after } = query;
  const hasText = (column: Sql): Sql => (text === "" ? sql`true` : sql`contains(lower(${column}), lower(${text}))`);
  const matches = (key: Sql, value: Sql): Sql =>
    properties ? hasText(value) : sql`(${hasText(key)} or ${hasText(value)})`;
  const isNamed = properties ? isAmong(sql`${properties}`, sql`trait`, sql`write_operation`) : sql`true`;
  const writes = sql`(from ${records.writes} where record_unit in ${unit.names} and ${isNamed})`;

  // Folding is the slow part, so it is kept for the records in which a write that matches may no longer hold.
  // A record is sure if all the writes of some property match. Properties that share a bit only make it doubtful.
  const isMatch = matches(sql`record_key`, sql`write_text`);
  const couldMake = /^[-.\d]+$|[[\]",\\]/.test(text) ? sql`write_operation is not null` : sql`false`;
  await db.run(sql`
    create or replace temp table candidates as
    with matched as (
      select distinct record_key from ${writes} where ${isMatch} or ${couldMake}),
    bits as (
      select record_key, write_operation, coalesce(write_text is not null and ${isMatch}, false) as is_match, 1::ubigint << (hash(trait) % 64) as bit
      from ${writes} ${text === "" ? empty : sql`semi join matched using (record_key)`})
    select record_key as key, count(write_operation) = 0
      and (bit_or(if(is_match, bit, 0)) & ~bit_or(if(is_match, 0, bit))) <> 0 as is_sure
    from bits group by record_key`);
  const doubtful = sql`record_key in (select key from candidates where not is_sure)`;
  const folded = foldRecords(records, { names: unit.names, properties, wanted: doubtful });
  const isExact = text === "" || properties ? sql`false` : sql`key = ${text}`;
  await db.run(sql`
    create or replace temp table found_keys as
    select key from candidates where is_sure
    union select holder from ${folded} where ${matches(sql`holder`, sql`write_text`)}
    ${inUse ? sql`union select key from ${inUse} where ${hasText(sql`key`)}` : empty}`);

  // The exact key leads the first page, so after that one the others start from the beginning.
  const isAfterExact = after === text && text !== "" && !properties;
  const isLater =
    after === null ? sql`true` : sql`not (${isExact}) and ${isAfterExact ? sql`true` : sql`key > ${after}`}`;
  // In hexadecimal, because DuckDB's driver drops a leading byte-order mark from a string.
  const later = await db.column<string>(sql`
    select hex(key) from found_keys where ${isLater} order by if(${isExact}, 0, 1), key limit ${integer(limit + 1)}`);
  return pageOfKeys(
    later.map(fromHex),
    { total: await db.count(sql`found_keys`), limit },
    { writes: records, names: unit.names, properties: null, run: (query) => db.rows(query) },
  );
}
