import { writeFile } from "node:fs/promises";
import Papa from "papaparse";
import readWorkbook from "read-excel-file/node";
import { DAY_MS, SECOND_MS } from "../../model/duration.ts";

export interface Conversion {
  readonly path: string;
  readonly outPrefix: string;
  /** Numbers are written with it, so that they agree with any that were typed as text. */
  readonly decimal: string;
  /** The library knows dates counted from 1904 only by Excel's own spelling of that setting. */
  readonly missedDays: number;
}

export interface SheetFile {
  readonly sheet: string;
  readonly path: string;
  readonly isEmpty: boolean;
}

type Row = readonly unknown[];

const ROWS_AT_ONCE = 10_000;
/** A spreadsheet keeps 15 digits. With its exponent, a longer id shows that it was rounded. */
const LEAST_ROUNDED = 1e15;

/** Writes each sheet as CSV, with the values of its cells and not as they are shown. */
export default async function convert(conversion: Conversion): Promise<SheetFile[]> {
  const files: SheetFile[] = [];
  for (const { sheet, data } of await readWorkbook(conversion.path, { trim: false })) {
    const path = `${conversion.outPrefix}-${files.length}`;
    await writeFile(path, linesOf(data, conversion));
    files.push({ sheet, path, isEmpty: data.length === 0 });
  }
  return files;
}

function* linesOf(rows: readonly Row[], { decimal, missedDays }: Conversion): Generator<string> {
  // A date is a fraction of days that the library rounds down, so 10:00 may come as a millisecond before.
  const isWhole = (cell: unknown): boolean => !(cell instanceof Date) || [0, 999].includes(cell.getUTCMilliseconds());
  const inSeconds = (rows[0] ?? []).map((_, column) => rows.every((row) => isWhole(row[column])));
  const textOf = (cell: unknown, column: number): string => {
    if (typeof cell === "number") return numberText(cell).replace(".", decimal);
    if (!(cell instanceof Date)) return String(cell ?? "");
    return dateText(inSeconds[column] ? Math.round(+cell / SECOND_MS) * SECOND_MS : +cell, missedDays);
  };
  for (let first = 0; first < rows.length; first += ROWS_AT_ONCE) {
    const cells = rows.slice(first, first + ROWS_AT_ONCE).map((row) => row.map(textOf));
    yield `${Papa.unparse(cells, { newline: "\n" })}\n`;
  }
}

/** Past 15 digits lies only the noise of a formula, as in 0.1 + 0.2. */
function numberText(number: number): string {
  return Math.abs(number) >= LEAST_ROUNDED ? number.toExponential() : String(Number(number.toPrecision(15)));
}

function dateText(time: number, missedDays: number): string {
  const isClock = time < Date.UTC(1900, 0) || (missedDays === 0 && new Date(time).toJSON()?.startsWith("1904-01-01"));
  const [date, clock = ""] = (new Date(time + missedDays * DAY_MS).toJSON() ?? "").split(/T|(?:\.000)?Z/);
  if (isClock) return clock;
  return clock === "00:00:00" ? date : `${date} ${clock}`;
}
