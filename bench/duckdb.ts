import { join } from "node:path";
import { type DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";
import type { Workspace } from "./workspace.ts";

/** An in-memory DuckDB that shares nothing with Footfall's own, and lives as long as `work`. */
export async function withDuckDb<T>(
  { threads, folder }: Workspace,
  work: (db: DuckDBConnection) => Promise<T>,
): Promise<T> {
  const instance = await DuckDBInstance.create(":memory:", {
    threads: String(threads),
    temp_directory: join(folder, "spill"),
    allocator_background_threads: "true",
    autoinstall_known_extensions: "false",
    autoload_known_extensions: "false",
  });
  const db = await instance.connect();
  try {
    return await work(db);
  } finally {
    db.closeSync();
    instance.closeSync();
  }
}

/** The rows of a query whose columns are all numbers. */
export async function numberRows(db: DuckDBConnection, query: string): Promise<number[][]> {
  const reader = await db.runAndReadAll(query);
  return reader.getRows().map((row) => row.map(Number));
}
