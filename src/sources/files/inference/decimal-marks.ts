import sql, { join, type Sql } from "sql-template-tag";
import { FootfallError } from "../../../model/errors.ts";
import { quoted } from "../../../model/text.ts";
import type { Job } from "../job/job.ts";
import { constant, mayBeNumber } from "../tables/cell-sql.ts";
import { type Column, columnSql, hasRows, type LoadedTable, type Table } from "../tables/table.ts";

type Mark = "." | ",";

/** The decimal mark of each column whose numbers are not already plain. */
export type DecimalMarks = ReadonlyMap<Column, Mark>;

/** An example of each way in which a column's numbers are written. */
type Evidence = Record<
  "point" | "comma" | "eitherPoint" | "eitherComma" | "grouped" | "spaced" | "short" | "list",
  string | null
>;

const GROUP_GAP = String.raw` \x{a0}\x{202f}'’`;
const numberWith = (mark: Mark): string =>
  String.raw`[-+−]?(?:\d+|[1-9]\d{0,2}(?:[${mark === "." ? "," : "."}${GROUP_GAP}]\d{3})+)(?:[${mark}]\d+)?`;
const NUMBER = { ".": numberWith("."), ",": numberWith(",") };

/**
 * Reads every cell. `1,5` decides a column's mark; with only cells such as `1,234`, the other columns decide. The `key`
 * of records need not be a number, so it decides nothing for the others, and stays text where its mark is in doubt.
 */
export async function chooseDecimalMarks(
  job: Job,
  table: Table,
  { from, money = new Set() }: LoadedTable,
  properties: readonly Column[],
  key?: Column,
): Promise<DecimalMarks> {
  const { delimiter } = table;
  const columns = properties.filter(({ holds }) => holds === "cell");
  if (delimiter === undefined || columns.length === 0) return new Map();
  const given = job.options.decimal;
  const isSemicolon = delimiter.trim() === ";";
  if (given !== "," && !isSemicolon && money.size === 0 && !(await hasLocalNumbers(job, from, columns)))
    return new Map();

  const { all } = await job.staging.db.row<{ all: Evidence[] }>(
    sql`select [${join(columns.map((column) => evidenceOf(columnSql(column))))}] as "all" from ${from}`,
  );
  const ofNumbers = all.filter((_, i) => columns[i] !== key);
  const shown = (mark: "point" | "comma"): boolean =>
    ofNumbers.some((found) => found[mark] !== null && found.list === null);
  // In a comma-separated file, a quoted `1,2` may be a list, so it says nothing about other columns.
  const byComma = delimiter.trim() === "," ? undefined : ",";
  const ofFile = shown("point") === shown("comma") ? undefined : shown("point") ? "." : byComma;
  const marks = new Map<Column, Mark>();
  for (const [i, column] of columns.entries()) {
    const { point, comma, eitherPoint, eitherComma, grouped, spaced, short, list } = all[i];
    const stop = (doubt: string): never => {
      const message = `${job.name}, column ${quoted(column.name)}: ${doubt}. Pass --decimal . or --decimal , to name the decimal mark.`;
      throw new FootfallError("ambiguous_number", message, { path: "decimal" });
    };
    if (list !== null) continue;
    let mark = given;
    if (mark === undefined) {
      if (column === key && ((point && comma) || !(point || comma || ofFile))) continue;
      if (point && comma) stop(`${quoted(point)} has a decimal point, but ${quoted(comma)} a decimal comma`);
      const either = eitherComma ?? (isSemicolon || money.has(column.index) || shown("comma") ? eitherPoint : null);
      mark = point ? "." : comma ? "," : ofFile;
      if (mark === undefined && either) stop(`${quoted(either)} could be a fraction or have a thousands mark`);
    }
    const changes = mark === "," ? (comma ?? eitherPoint) : null;
    // Alone, `555 123 456` is as likely a telephone number.
    if (changes ?? eitherComma ?? grouped ?? (short && spaced)) marks.set(column, mark ?? ".");
  }
  return marks;
}

/** Trimmed text, with a number that is written with this decimal mark made plain. */
export function withPlainNumber(text: Sql, mark: Mark): Sql {
  const ungrouped = sql`regexp_replace(replace(${text}, '−', '-'), ${constant(`[^-+0-9${mark}]`)}, '', 'g')`;
  return sql`if(regexp_full_match(${text}, ${constant(NUMBER[mark])}), replace(${ungrouped}, ',', '.'), ${text})`;
}

/** A cheap test for any number with a comma or a thousands mark, which spares most files the full scan. */
function hasLocalNumbers(job: Job, from: Sql, columns: readonly Column[]): Promise<boolean> {
  const local = constant(
    String.raw`^\s*(−\d|[-+]?\d[\d.]*(,\d|[${GROUP_GAP}]\d{3}([.,]\d|([${GROUP_GAP}]\d{3})*\s*$)))`,
  );
  const tests = columns.map((column) => {
    const cell = columnSql(column);
    return sql`case when not ${mayBeNumber(cell)} or strlen(${cell}) < 3 then false
      when contains(${cell}, ',') or contains(${cell}, ' ') or contains(${cell}, '''') or strlen(${cell}) <> length(${cell})
      then regexp_matches(${cell}, ${local}) end`;
  });
  return hasRows(job.staging.db, sql`${from} where ${join(tests, " or ")}`);
}

function evidenceOf(cell: Sql): Sql {
  const is = (pattern: string): Sql => sql`regexp_full_match(${cell}, ${constant(String.raw`\s*(?:${pattern})\s*`)})`;
  const [point, comma] = [is(NUMBER["."]), is(NUMBER[","])];
  const has = (mark: Mark): Sql => sql`contains(${cell}, ${constant(mark)})`;
  const example = (test: Sql): Sql => sql`min(case when ${mayBeNumber(cell)} then if(${test}, ${cell}, null) end)`;
  // `192.168.100.200` is no sign of a decimal comma.
  return sql`{
    point: ${example(sql`${has(".")} and ${point} and not ${comma}`)},
    comma: ${example(sql`${has(",")} and ${comma} and not ${point}`)},
    eitherPoint: ${example(sql`${has(".")} and ${point} and ${comma}`)},
    eitherComma: ${example(sql`${has(",")} and ${point} and ${comma}`)},
    grouped: ${example(sql`${point} and regexp_matches(${cell}, ${constant(String.raw`[,−]|\d[${GROUP_GAP}]\d+\.`)})`)},
    spaced: ${example(is(String.raw`[-+]?[1-9]\d{0,2}(?:[${GROUP_GAP}]\d{3})+`))},
    short: ${example(is(String.raw`[-+]?[1-9]\d{0,2}(?:[.,]\d+)?`))},
    list: ${example(sql`${has(",")} and ${is(String.raw`\d+(,\d+){2,}`)} and not ${point}`)}}`;
}
