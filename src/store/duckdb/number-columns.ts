import { setImmediate as nextTurn } from "node:timers/promises";
import type { DuckDBDataChunk } from "@duckdb/node-api";
import duckdb from "@duckdb/node-bindings";
import sql, { raw, type Sql } from "sql-template-tag";
import { type Connection, duckDbApi } from "./database.ts";

// Millions of numbers cross between DuckDB and typed arrays as whole buffers, never as row objects.

/** With fewer, a query is over before its buffer or its progress could matter. */
export const MANY_ROWS = 1 << 18;

interface ArrayType<T> {
  readonly BYTES_PER_ELEMENT: number;
  new (buffer: ArrayBuffer, byteOffset: number, length: number): T;
}

/** A chunk's column, which must have no NULL and the SQL type that matches `Type`. */
export function numberColumn<T>(chunk: DuckDBDataChunk, column: number, Type: ArrayType<T>): T {
  const vector = duckdb.data_chunk_get_vector(chunk.chunk, column);
  const bytes = duckdb.vector_get_data(vector, chunk.rowCount * Type.BYTES_PER_ELEMENT);
  return new Type(bytes.buffer as ArrayBuffer, bytes.byteOffset, chunk.rowCount);
}

/** The chunks of a query that reads about so many rows. Each is fetched while the one before is being used. */
export async function* streamed(db: Connection, query: Sql, rows: number): AsyncGenerator<DuckDBDataChunk> {
  // With the default, DuckDB's threads spend half their time waiting for each chunk to be fetched.
  if (rows > MANY_ROWS) await db.urgent.run(sql`set streaming_buffer_size = '16MB'`);
  const chunks = db.chunks(query);
  try {
    for (let next = await chunks.next(); !next.done; ) {
      const fetching = chunks.next();
      // A failure is thrown where it is awaited.
      fetching.catch(() => {});
      // Lets the fetch begin.
      await nextTurn();
      yield next.value;
      next = await fetching;
    }
  } finally {
    await chunks.return(undefined);
  }
}

/** Streams a query whose first column is a `uinteger`. */
export async function forEachId(db: Connection, query: Sql, visit: (id: number) => void): Promise<void> {
  for await (const chunk of db.chunks(query)) for (const id of numberColumn(chunk, 0, Uint32Array)) visit(id);
}

/** Creates, or replaces, a temporary table of columns of equal length. */
export async function createNumberTable(
  db: Connection,
  table: string,
  columns: Readonly<Record<string, Uint32Array>>,
): Promise<void> {
  const definitions = Object.keys(columns).map((name) => `${name} uinteger`);
  await db.urgent.run(sql`create or replace temp table ${raw(table)} (${raw(definitions.join(", "))})`);
  const arrays = Object.values(columns);
  const step = duckdb.vector_size();
  await db.appending(`temp.${table}`, (appender) => {
    const chunk = duckDbApi.DuckDBDataChunk.create(arrays.map(() => duckDbApi.UINTEGER));
    for (let start = 0; start < arrays[0].length; start += step) {
      chunk.rowCount = Math.min(step, arrays[0].length - start);
      arrays.forEach((array, column) => {
        const part = array.slice(start, start + step);
        const vector = duckdb.data_chunk_get_vector(chunk.chunk, column);
        duckdb.copy_data_to_vector(vector, 0, part.buffer, 0, part.byteLength);
      });
      appender.appendDataChunk(chunk);
    }
  });
}
