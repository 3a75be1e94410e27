import type { DuckDBBlobValue } from "@duckdb/node-api";
import sql, { raw, type Sql } from "sql-template-tag";
import type { Connection } from "../../../store/database.ts";
import { numberColumn } from "../../../store/number-columns.ts";
import type { Snapshot } from "../../../store/snapshot.ts";
import type { Lanes } from "../lanes.ts";
import type { Layer } from "./layer.ts";
import { ListSql } from "./list-sql.ts";
import { blockOf, EXTRA_SECTIONS, type Part, partPath, sectionCount } from "./parts.ts";
import { SectionWriter } from "./section-file.ts";

type Column = Uint32Array | Float64Array;

/** Writes the files for parts of one list. DuckDB sorts, on disk if it must, and only one block is in memory here. */
export async function buildParts(
  snapshot: Snapshot,
  layer: Layer,
  parts: readonly Part[],
  lanes: Lanes,
): Promise<void> {
  const { db } = snapshot;
  const { blocks } = lanes;
  const list = await ListSql.prepare(snapshot, layer, parts[0].list);
  const files: SectionWriter[] = [];
  try {
    for (const [i, part] of parts.entries()) {
      const file = await SectionWriter.create(partPath(layer.path, part), sectionCount(blocks));
      files.push(file);
      await file.write(blocks + EXTRA_SECTIONS.part, Buffer.from(JSON.stringify(part)));
      if (part.holds !== "codes") continue;
      await db.run(sql`create temp table ${raw(`dictionary_${i}`)} as ${list.dictionary(part.property)}`);
      const { ends, bytes } = await readTexts(
        db,
        sql`select encode(text) from ${raw(`dictionary_${i}`)} order by entry`,
      );
      await file.write(blocks + EXTRA_SECTIONS.dictionaryEnds, ends);
      await file.write(blocks + EXTRA_SECTIONS.dictionaryBytes, bytes);
    }
    for await (const [slots, ...columns] of readBlocks(db, list.sortedRows(parts, blocks), parts, blocks)) {
      const block = blockOf(slots[0], blocks);
      const encoded = await lanes.runFor(block, "encode", { slots: slots as Uint32Array, columns, parts });
      for (const [i, file] of files.entries()) await file.write(block, encoded[i]);
    }
    for (const file of files) await file.finish();
  } finally {
    for (const file of files) await file.abandon();
  }
}

/** The columns of each block that has rows. */
async function* readBlocks(
  db: Connection,
  query: Sql,
  parts: readonly Part[],
  blocks: number,
): AsyncGenerator<Column[]> {
  const types = [Uint32Array, ...parts.map(({ holds }) => (holds === "codes" ? Uint32Array : Float64Array))];
  let pieces: Column[][] = [];
  const joined = (): Column[] =>
    types.map((Type, i) => {
      const whole = new Type(pieces.reduce((rows, piece) => rows + piece[i].length, 0));
      let row = 0;
      for (const piece of pieces) {
        whole.set(piece[i], row);
        row += piece[i].length;
      }
      return whole;
    });

  for await (const chunk of db.chunks(query)) {
    let columns = types.map((Type, i) => numberColumn<Column>(chunk, i, Type));
    while (columns[0].length > 0) {
      const [slots] = columns;
      const block = blockOf(slots[0], blocks);
      if (pieces.length > 0 && blockOf(pieces[0][0][0], blocks) !== block) {
        yield joined();
        pieces = [];
      }
      const isAllOneBlock = blockOf(slots[slots.length - 1], blocks) === block;
      const end = isAllOneBlock ? slots.length : slots.findIndex((slot) => blockOf(slot, blocks) !== block);
      pieces.push(columns.map((column) => column.subarray(0, end)));
      columns = columns.map((column) => column.subarray(end));
    }
  }
  if (pieces.length > 0) yield joined();
}

/**
 * Texts end to end: text `i` lies between `ends[i]` and `ends[i + 1]`.
 * They are read as blobs, because the driver drops a leading byte-order mark from a string.
 */
async function readTexts(db: Connection, query: Sql): Promise<{ ends: Uint32Array; bytes: Buffer }> {
  const ends = [0];
  const pieces: Buffer[] = [];
  for await (const chunk of db.chunks(query)) {
    const texts = (chunk.getColumnValues(0) as DuckDBBlobValue[]).map(({ bytes }) => bytes);
    for (const text of texts) ends.push(ends[ends.length - 1] + text.length);
    pieces.push(Buffer.concat(texts));
  }
  return { ends: Uint32Array.from(ends), bytes: Buffer.concat(pieces) };
}
