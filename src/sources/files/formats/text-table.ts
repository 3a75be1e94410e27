import { createWriteStream } from "node:fs";
import { rm, stat } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import sql, { join, raw, type Sql } from "sql-template-tag";
import { FootfallError, messageOf } from "../../../model/errors.ts";
import { counted, quoted } from "../../../model/text.ts";
import { exactPath } from "../../../store/duckdb/database.ts";
import { withAmountsAsNumbers } from "../inference/amounts.ts";
import type { Job } from "../job/job.ts";
import { locateRow } from "../tables/bad-rows.ts";
import { constant } from "../tables/cell-sql.ts";
import { type Column, columnSql, type LoadedTable, pickOrigins, sampleOf, type Table } from "../tables/table.ts";
import type { PlainFile } from "./plain-file.ts";
import { findLayout, fits, type TextLayout } from "./text-layout.ts";
import { filledWidth, GAPS, MAX_ROW_LENGTH, SPACES, type TextRow, textRows } from "./text-rows.ts";

const FORMATS: Readonly<Record<string, string>> = {
  ",": "CSV",
  ", ": "CSV",
  "\t": "TSV",
  [SPACES]: "space-aligned text",
  [GAPS]: "space-aligned text",
};

/** Room for the longest row that `textRows` gives, in bytes and with its quotes doubled. */
const REWRITTEN_LINE_BYTES = 16 << 20;

const STARTS_AS_TIME = constant(/^\s*(\d{1,4}[-/.]\d\d?[-/.]\d|\d{8})/);

export function textTable(job: Job, file: PlainFile): Table {
  const layout = findLayout(job, file);
  const { delimiter, names, sample } = layout;
  const { hasPlainSpaces } = file;
  // The cells of any other row may be under the wrong names.
  const fitting = sample.filter((row) => fits(row, names.length));
  const shown = job.options.records === undefined ? sample : fitting;
  const columns = names.map((name, index): Column => {
    return { index, name, holds: "cell", hasPlainSpaces, sample: sampleOf(shown.map(({ cells }) => cells[index])) };
  });
  const format = FORMATS[delimiter] ?? `text split at ${quoted(delimiter.trim())}`;
  const loadChecked = async (withRoles: readonly Column[]): Promise<LoadedTable> => {
    const loaded = await load(job, file.path, layout);
    if (file.mayHaveQuotes && job.options.quotes === undefined)
      await refuseSwallowedRows(job, loaded, columns, delimiter);
    const others = columns.filter((column) => !withRoles.includes(column));
    return withAmountsAsNumbers(job, loaded, others);
  };
  return { format, delimiter, columns, load: loadChecked };
}

/** DuckDB reads a well-formed file directly, in strict mode. Any other is first rewritten as well-formed CSV. */
async function load(job: Job, path: string, layout: TextLayout): Promise<LoadedTable> {
  const { delimiter, names, header, firstLine } = layout;
  const { db } = job.staging;
  const table = job.scratchTable();
  const cells = names.map((_, index) => `c${index}`);
  const rows = (): AsyncGenerator<TextRow[]> => textRows(job, path, delimiter, firstLine);
  const origins: LoadedTable["origins"] = (positions) => pickOrigins(rows(), positions);

  const startsAtTop = firstLine === (header ? 2 : 1);
  if (startsAtTop && job.options.quotes !== "off" && names.length > 1 && delimiter !== SPACES && delimiter !== GAPS) {
    const dialect = sql`delim = ${delimiter}, header = ${header !== undefined}, buffer_size = ${await bufferBytes(job, path)},
      max_line_size = ${MAX_ROW_LENGTH}`;
    const csv = readCsv(path, cells, dialect);
    try {
      await job.watch("reading", () => db.run(sql`create temp table ${table} as from ${csv}`));
      return { from: sql`(select rowid as position, null::varchar as flaw, * from ${table})`, origins };
    } catch (error) {
      if (!/CSV/.test(messageOf(error))) throw error;
    }
  }
  const rewritten = job.scratchFile();
  await pipeline(wellFormedLines(rows(), names.length), createWriteStream(rewritten));
  const dialect = sql`delim = ',', header = false, parallel = false, max_line_size = ${REWRITTEN_LINE_BYTES},
    buffer_size = ${2 * REWRITTEN_LINE_BYTES}`;
  const csv = readCsv(rewritten, ["flaw", ...cells], dialect);
  await job.watch("reading", () => db.run(sql`create temp table ${table} as from ${csv}`));
  await rm(rewritten);
  return { from: sql`(select rowid as position, * from ${table})`, origins };
}

/** Rows from a small buffer are copied again to fill DuckDB's row groups, which makes loading a third slower. */
async function bufferBytes({ settings: { threads, sqlMemoryBytes } }: Job, path: string): Promise<number> {
  const { size } = await stat(path);
  return Math.round(Math.max(4 * MAX_ROW_LENGTH, Math.min(128 << 20, size / threads, sqlMemoryBytes / threads / 8)));
}

/** Databases write `\N` for null in their dumps. */
function readCsv(path: string, columns: readonly string[], dialect: Sql): Sql {
  return sql`read_csv(
    ${exactPath(path)}, columns = {${raw(columns.map((column) => `${column}: 'varchar'`).join(", "))}}, ${dialect},
    quote = '"', escape = '"', comment = '', compression = 'none', auto_detect = false, strict_mode = true,
    nullstr = ['', '\\N'], hive_partitioning = false)`;
}

/** One line for each row, so that positions agree: its flaw, if any, then exactly `width` cells. */
async function* wellFormedLines(batches: AsyncIterable<TextRow[]>, width: number): AsyncGenerator<string> {
  const quote = (cell: string): string => (/[",\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const noCells = ",".repeat(width);
  const lineOf = (row: TextRow): string => {
    if (fits(row, width)) return `,${row.cells.slice(0, width).map(quote).join(",")}\n`;
    if (row.cells.length > 0 && filledWidth(row) === 0) return `${noCells}\n`;
    const flaw =
      row.cells.length === 0
        ? "has a quote that is not closed, or not doubled"
        : `has ${counted(row.cells.length, "cell")}, but the table has ${counted(width, "column")}`;
    return `${quote(`The row ${quoted(row.raw)} ${flaw}.`)}${noCells}\n`;
  };
  for await (const rows of batches) yield rows.map(lineOf).join("");
}

/**
 * In a file written without quoting, `"red shoes` and a later `tv 32"` make one well-formed cell of all that lies
 * between them. Such a cell has a line break, a row's worth of delimiters, and a time between two of them.
 */
async function refuseSwallowedRows(
  job: Job,
  loaded: LoadedTable,
  columns: readonly Column[],
  delimiter: string,
): Promise<void> {
  const suspects = columns.map((column) => {
    const cell = columnSql(column);
    const pieces = sql`string_split(replace(${cell}, chr(10), ${delimiter}), ${delimiter})`;
    return sql`case when contains(${cell}, chr(10)) then if(
      len(${pieces}) > ${columns.length} and len(string_split(${cell}, ${delimiter})) >= ${columns.length}
        and len(list_filter(${pieces}, lambda piece: regexp_matches(piece, ${STARTS_AS_TIME}))) > 0,
      ${cell}, null) end`;
  });
  const [found] = await job.staging.db.rows<{ position: number; cell: string }>(sql`
    select position, coalesce(${join(suspects)}) as cell from ${loaded.from} where cell is not null order by position limit 1`);
  if (!found) return;
  throw new FootfallError(
    "ambiguous_quotes",
    `${await locateRow(job, loaded, found.position)}: a quote opens a cell that seems to hold whole rows, ${quoted(found.cell)}. ` +
      "Pass --quotes off if quotes in this file are plain text, or --quotes on if the cell is right.",
    { path: "quotes" },
  );
}
