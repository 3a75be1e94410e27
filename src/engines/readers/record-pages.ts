import sql, { join, type Sql } from "sql-template-tag";
import { compareText } from "../../model/text.ts";
import { restoreValue, type Value } from "../../model/values.ts";
import { cursorOfKey, type ListedKey, type PeopleResult } from "../../query/people.ts";
import { DUCKDB_LISTS, fromHex, type ListDialect } from "./operation-fold.ts";
import { foldRecords, type RecordWrites } from "./write-fold.ts";

// Keys with their records, for every engine. Texts come in hexadecimal, because DuckDB's driver drops a leading byte-order mark.

/** Keeps a statement well under Trino's default limit of a million characters, which spells some as six. */
const CHARACTERS_PER_STATEMENT = 50_000;

/** Which records to read, and where. */
interface RecordsQuery {
  readonly writes: RecordWrites;
  readonly names: readonly string[];
  /** `null` for all. */
  readonly properties: readonly string[] | null;
  /** DuckDB's by default. */
  readonly dialect?: ListDialect;
  run<Row>(query: Sql): Promise<Row[]>;
}

/** These keys, each with the properties of its record. */
export async function readRecords(keys: readonly string[], query: RecordsQuery): Promise<ListedKey[]> {
  const { writes, names, properties, dialect = DUCKDB_LISTS, run } = query;
  const found = new Map(keys.map((key): [string, [string, Value][]] => [key, []]));
  for (const some of inStatements(keys)) {
    const values = foldRecords(writes, { names, properties, wanted: sql`record_key in (${some})` }, dialect);
    const rows = await run<{ holder: string; trait: string; bytes: string; kind: number }>(sql`
      select ${dialect.hex(sql`holder`)} as holder, trait, ${dialect.hex(sql`write_text`)} as bytes, write_kind as kind from ${values}`);
    for (const { holder, trait, bytes, kind } of rows)
      found.get(fromHex(holder))?.push([trait, restoreValue({ text: fromHex(bytes), kind })]);
  }
  return Array.from(found, ([key, own]) => ({
    key,
    properties: Object.fromEntries(own.sort(([a], [b]) => compareText(a, b))),
  }));
}

/** `later` has the keys after the page before, in order: at least one more than fit, if there are so many. */
export async function pageOfKeys(
  later: readonly string[],
  { total, limit }: { total: number; limit: number },
  query: RecordsQuery,
): Promise<PeopleResult<ListedKey>> {
  const people = await readRecords(later.slice(0, limit), query);
  return { total, people, cursor: later.length > limit && limit > 0 ? cursorOfKey(later[limit - 1]) : null };
}

export function* inStatements(keys: readonly string[]): Generator<Sql> {
  for (let first = 0, end = 0; first < keys.length; first = end) {
    for (let size = 0; end < keys.length && size < CHARACTERS_PER_STATEMENT; end++) size += keys[end].length + 4;
    yield join(keys.slice(first, end));
  }
}
