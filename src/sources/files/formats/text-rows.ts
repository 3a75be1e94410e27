import Papa from "papaparse";
import { FootfallError } from "../../../model/errors.ts";
import type { Job } from "../job/job.ts";
import type { Origin } from "../tables/table.ts";
import { countLineFeeds, textOf } from "./plain-file.ts";

export interface TextRow extends Origin {
  readonly cells: readonly string[];
}

/** `SPACES` splits at any run of spaces. `GAPS` splits at two or more, so that a cell may hold single spaces. */
export const SPACES = " ";
export const GAPS = "  ";

export const MAX_ROW_LENGTH = 2 << 20;
/** A cell between spaces: quoted text, a log's time in brackets, a date with its time of day, or a word. */
const SPACED_CELL = /"[^"]*"|\[[^\]]*\](?!\S)|[\d/.-]{8,10}\s\d\d?:\d\S*(?:\s(?:UTC|[AP]M)\b)?|\S+/g;
const RULER = /^[-=+\s]+$/;

/** The rows from `firstLine` on, some at a time. An empty line is no row. */
export async function* textRows(
  job: Job,
  path: string,
  delimiter: string,
  firstLine: number,
): AsyncGenerator<TextRow[]> {
  let rest = { text: "", line: 1 };
  const take = (isLast: boolean): TextRow[] => {
    const split = splitRows(job, rest.text, delimiter, rest.line, isLast);
    rest = split.rest;
    return split.rows.filter(({ line }) => line >= firstLine);
  };
  for await (const piece of textOf(job, path, "reading rows")) {
    rest.text += piece;
    yield take(false);
    if (rest.text.length > 2 * MAX_ROW_LENGTH) {
      throw new FootfallError("too_long", `${job.name}, line ${rest.line}: the row is over 2 MB.`);
    }
  }
  yield take(true);
}

/** The whole rows in a text that starts at `line`, and what is left for when more has come. */
export function splitRows(
  { options }: Job,
  text: string,
  delimiter: string,
  line: number,
  isLast: boolean,
): { rows: TextRow[]; rest: { text: string; line: number } } {
  const end = isLast ? text.length : text.lastIndexOf("\n") + 1;
  const rows: TextRow[] = [];
  let at = 0;
  const add = (cells: readonly string[], next: number): void => {
    const raw = text.slice(at, text[next - 1] === "\n" ? next - 1 : next);
    if (raw !== "") rows.push({ line, raw, cells });
    line += 1 + countLineFeeds(raw);
    at = next;
  };
  const addLine = (cellsOf: (line: string) => string[]): void => {
    const next = text.indexOf("\n", at) + 1 || end;
    add(cellsOf(text.slice(at, next).replace(/\n$/, "")), next);
  };

  while (at < end) {
    if (delimiter === SPACES || delimiter === GAPS) {
      addLine((one) => splitAtSpaces(one, delimiter));
      continue;
    }
    if (options.quotes === "off") {
      addLine((one) => one.split(delimiter));
      continue;
    }
    const errorCode = parseUntilError(text.slice(at, end), delimiter, at, add);
    if (errorCode === undefined) break;
    if (errorCode === "MissingQuotes" && !isLast && end - at < MAX_ROW_LENGTH) break;
    // Only this line is lost to a stray quote. Tab-separated files often have no quoting at all.
    addLine((one) => (delimiter === "\t" ? one.split(delimiter) : []));
  }
  return { rows, rest: { text: text.slice(at), line } };
}

function parseUntilError(
  text: string,
  delimiter: string,
  start: number,
  add: (cells: string[], next: number) => void,
): string | undefined {
  let errorCode: string | undefined;
  let done = 0;
  // Papa Parse drops a leading BOM and counts from after it, so it is given one to drop.
  Papa.parse<string[]>(`\ufeff${text}`, {
    delimiter,
    newline: "\n",
    step: ({ data, errors, meta }, parser) => {
      errorCode = errors[0]?.code;
      if (errorCode !== undefined) return parser.abort();
      if (done === text.length) return;
      done = Math.min(meta.cursor, text.length);
      add(data, start + done);
    },
  });
  return errorCode;
}

function splitAtSpaces(line: string, delimiter: string): string[] {
  if (RULER.test(line) || line === "") return [""];
  const cells = delimiter === GAPS ? line.trim().split(/\s{2,}/) : [...(line.match(SPACED_CELL) ?? [])];
  return cells.map((cell) => cell.replace(/^"(.*)"$|^\[(\d.*:\d\d.*)\]$/, "$1$2"));
}

/** The number of cells up to the last that is not blank. */
export function filledWidth({ cells }: TextRow): number {
  return cells.findLastIndex((cell) => cell.trim() !== "") + 1;
}
