import type { ProfileWrite, Reject } from "../model/facts.ts";
import { storeValue } from "../model/values.ts";
import type { Cell } from "./database.ts";
import { LONG_CELL_BYTES, piecesOf } from "./long-properties.ts";

// The last columns of two tables that both imports and live traffic fill.

/** A row for each property: `time, name, text, number, kind`. */
export function profileCells({ time, properties }: ProfileWrite): Cell[][] {
  return [...properties].map(([name, value]) => {
    const stored = value === null ? null : storeValue(value);
    return [time, name, stored?.text ?? null, stored?.number ?? null, stored?.kind ?? null];
  });
}

/** `reason, raw, file, line, column_name, value, ids`. */
export function rejectCells({ reason, raw, file, line, column, value, ids }: Reject): Cell[] {
  return [
    reason,
    shortened(raw),
    file ?? null,
    line ?? null,
    column ?? null,
    value === undefined ? null : shortened(value),
    ids ? JSON.stringify(ids) : null,
  ];
}

/** The row is whole in its file, at the line that the reject names. */
function shortened(text: string): string {
  if (text.length <= LONG_CELL_BYTES / 3 || Buffer.byteLength(text) <= LONG_CELL_BYTES) return text;
  return `${piecesOf(text)[0]}…`;
}
