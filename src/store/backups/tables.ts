import { basename, join } from "node:path";
import sql from "sql-template-tag";
import { catalogFile, tablesOf } from "../catalog.ts";
import { type Connection, Database, identifier } from "../database.ts";
import { type Measures, measure } from "../disk.ts";
import { parquetFiles } from "../snapshot.ts";

interface TableFile extends Measures {
  /** In the backup. */
  readonly name: string;
  readonly source: string;
}

/** A file is named for its content, so a table that has not changed is not copied again. */
export async function writeTables(db: Connection, scratch: string): Promise<TableFile[]> {
  const files: TableFile[] = [];
  for (const table of await tablesOf(db)) {
    const source = join(scratch, table);
    await db.run(sql`copy ${identifier(table)} to ${source} (format parquet, compression zstd)`);
    const { bytes, checksum } = await measure(source);
    files.push({ name: `tables/${table}-${bytes}-${checksum}.parquet`, bytes, checksum, source });
  }
  return files;
}

/** Makes a project's catalog out of the files that `writeTables` wrote, in any format so far. */
export async function restoreTables(projectPath: string, paths: readonly string[]): Promise<void> {
  const database = await Database.open(catalogFile(projectPath), { force_compression: "uncompressed" });
  try {
    await database.using(async (db) => {
      for (const path of paths) {
        const table = identifier(basename(path).split("-")[0]);
        await db.run(sql`create table ${table} as from ${parquetFiles([path])}`);
      }
      // The copy has no lake, and must not pass for the folder that has one.
      await db.run(sql`delete from documents where kind = 'lake'; checkpoint`);
    });
  } finally {
    database.close();
  }
}
