import type { Cell } from "./database.ts";

// DuckDB reads and checkpoints a table 2,048 rows at a time, however long they are. So no cell may be long.

const PIECE_LENGTH = 4_096;

/** Text as cells that are short enough for a table. Joined in order, they give it back. */
export function piecesOf(text: string): string[] {
  const pieces: string[] = [];
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = start + PIECE_LENGTH;
    // Not between the two halves of a character.
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    pieces.push(text.slice(start, end));
  }
  return pieces;
}

/** The cell for an event's properties. */
export function propertiesCell(json: string, _key: readonly [batch: number, seq: number], _pieces: Cell[][]): Cell {
  return json;
}
