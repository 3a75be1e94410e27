import sql, { join, raw, type Sql } from "sql-template-tag";
import type { Connection } from "../../../store/duckdb/database.ts";

/** Where a row is in its file, and its text there. */
export interface Origin {
  /** From 1. A file without lines counts its rows instead. */
  readonly line: number;
  readonly unit?: "row" | "result row";
  readonly raw: string;
  /** Only in a text table. None if the row's quotes are broken. */
  readonly cells?: readonly string[];
}

export interface Column {
  readonly index: number;
  readonly name: string;
  /** Some of its first values, trimmed, without empty ones. */
  readonly sample: readonly string[];
  /**
   * What its text stands for. A `cell` is of a text table and has no type until `readCell` gives it one;
   * `words` are cells known to be text that is stored as it stands, and a `version` is a cell that stays text.
   * A `json` column's properties come in `LoadedTable.propertiesJson`, and it is loaded only if it has a role.
   */
  readonly holds: "cell" | "words" | "version" | "text" | "number" | "boolean" | "list" | "json";
  /** Known to have no white space but spaces and line feeds, which is quicker to trim. */
  readonly hasPlainSpaces?: boolean;
  /** Selects the keys of the records that its cells name. */
  readonly recordKeys?: Sql;
  /** Named by a folder above the file. */
  readonly isPartition?: boolean;
}

/** Any file of rows and columns. */
export interface Table {
  readonly format: string;
  /** Set for a text table, whose numbers may be written in a local way. */
  readonly delimiter?: string;
  readonly columns: readonly Column[];
  load(withRoles: readonly Column[]): Promise<LoadedTable>;
}

export interface LoadedTable {
  /** A relation with `position` (from 0), `flaw` (why a row has no cells, or NULL) and each column as text. */
  readonly from: Sql;
  readonly propertiesJson?: Sql;
  /** The indexes of the columns that had a currency sign. In those, `1.234` may well mean 1,234. */
  readonly money?: ReadonlySet<number>;
  /** The rows at these ascending positions, in batches. It may read the file again, so use it only for errors. */
  origins(positions: ArrayLike<number>): AsyncIterable<Origin[]>;
}

export const SAMPLE_ROWS = 200;

/** The name of a column in `LoadedTable.from` (`c`), or of something derived from it. */
export function columnSql({ index }: Pick<Column, "index">, prefix = "c"): Sql {
  return raw(`${prefix}${index}`);
}

/** The columns for which `test`, an aggregate over the rows of `from`, is true. All are tested in one scan. */
export async function columnsWhere(
  db: Connection,
  from: Sql,
  columns: readonly Column[],
  test: (cell: Sql, column: Column) => Sql,
): Promise<Column[]> {
  if (columns.length === 0) return [];
  const tests = columns.map((column) => test(columnSql(column), column));
  const { found } = await db.row<{ found: (boolean | null)[] }>(sql`select [${join(tests)}] as found from ${from}`);
  return columns.filter((_, i) => found[i]);
}

export function describeColumns(db: Connection, from: Sql): Promise<{ name: string; type: string }[]> {
  return db.rows(sql`select column_name as name, column_type as type from (describe from ${from})`);
}

export async function hasRows(db: Connection, from: Sql): Promise<boolean> {
  return (await db.rows(sql`select 1 from ${from} limit 1`)).length > 0;
}

export function sampleOf(values: readonly (string | null | undefined)[]): string[] {
  return values.map((value) => value?.trim() ?? "").filter((value) => value !== "");
}

/** `LoadedTable.origins` for a file that can only be read from its start. */
export async function* pickOrigins(
  rows: AsyncIterable<Origin[]>,
  positions: ArrayLike<number>,
): AsyncIterable<Origin[]> {
  let [passed, next] = [0, 0];
  for await (const some of rows) {
    const picked: Origin[] = [];
    while (next < positions.length && positions[next] < passed + some.length) {
      picked.push(some[positions[next++] - passed]);
    }
    if (picked.length > 0) yield picked;
    if (next === positions.length) return;
    passed += some.length;
  }
  throw new Error("The file changed while it was read.");
}
