import type { Sql } from "sql-template-tag";
import sql from "sql-template-tag";
import type { Reject, Write } from "../../model/facts.ts";
import { storeValue } from "../../model/values.ts";
import { OPERATIONS, SET_ONCE_MIRROR } from "../../model/writes.ts";
import { type Cell, integer } from "../duckdb/database.ts";
import { LONG_CELL_BYTES, piecesOf } from "./long-properties.ts";

// How writes and rejects are stored: the trailing columns of the tables that both imports and live traffic fill.

/** A row for each property: `event_id, time, name, text, number, kind, operation`. */
export function writeCells({ eventId, time, operation, properties }: Write): Cell[][] {
  return [...properties].map(([name, value], i) => {
    const stored = value === null ? null : storeValue(value);
    // The repeat check needs the event id on only one row. An operation has it on all, so that copies count once.
    const id = i === 0 || operation ? (eventId ?? null) : null;
    const code = operation ? OPERATIONS[operation] : null;
    return [id, time, name, stored?.text ?? null, stored?.number ?? null, stored?.kind ?? null, code];
  });
}

/** `reason, raw, file, line, column_name, value, ids`. The last is a JSON list of person ids, and then a `[unit, key]` for each record. */
export function rejectCells({ reason, raw, file, line, column, value, ids, records = [] }: Reject): Cell[] {
  const names = records.map(({ unit, key }) => [unit, key]);
  return [
    reason,
    shortened(raw),
    file ?? null,
    line ?? null,
    column ?? null,
    value === undefined ? null : shortened(value),
    ids || names.length > 0 ? JSON.stringify([...(ids ?? []), ...names]) : null,
  ];
}

/** A condition on rejects. */
export function isOfRecord(unit: Sql, key: Sql): Sql {
  return sql`coalesce(list_contains(from_json(ids, '[["varchar"]]'), [${unit}, ${key}]), false)`;
}

/** A condition on rejects. */
export function isOfAnyRecord(): Sql {
  return sql`coalesce(suffix(ids, ']]'), false)`;
}

/** The `ids` of a reject of no person, and of the records with this list of keys. */
export function recordIdsSql(unit: Sql, keys: Sql): Sql {
  return sql`to_json(list_transform(${keys}, lambda one: [${unit}, one]))::varchar`;
}

/** Nothing is lost: the whole row is in its file, at the line that the reject names. */
function shortened(text: string): string {
  if (text.length <= LONG_CELL_BYTES / 3 || Buffer.byteLength(text) <= LONG_CELL_BYTES) return text;
  return `${piecesOf(text)[0]}…`;
}

export function isSetOnceSql(storedTime: Sql): Sql {
  return sql`(${storedTime} < ${integer(SET_ONCE_MIRROR / 2)})`;
}

/** `realTime` in SQL. */
export function realTimeSql(storedTime: Sql): Sql {
  return sql`if(${isSetOnceSql(storedTime)}, ${integer(SET_ONCE_MIRROR)} - ${storedTime}, ${storedTime})`;
}

/** About what a row costs beyond its text. */
export const ROW_BYTES = 100;

export function bytesOfRow(cells: readonly Cell[]): number {
  return cells.reduce<number>((sum, cell) => sum + (typeof cell === "string" ? Buffer.byteLength(cell) : 0), ROW_BYTES);
}
