import { existsSync } from "node:fs";
import { readdir, rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import sql from "sql-template-tag";
import { type Catalog, catalogFile, type StoreSettings } from "../catalog.ts";
import { Database, textLiteral } from "../database.ts";
import { sync } from "../disk.ts";

// Deleted rows linger in the catalog's free blocks, and in the caches beside it. An erasure leaves a row in `unwiped`
// until those files are gone too, so a crash cannot leave the job half done.

export async function needsWiping(catalog: Catalog): Promise<boolean> {
  return (await catalog.read(({ db }) => db.urgent.rows(sql`from unwiped`))).length > 0;
}

/** Deletes the caches, and swaps the catalog for a copy of its living rows. The project is closed. */
export async function wipe(projectPath: string, { threads, sqlMemoryBytes }: StoreSettings): Promise<void> {
  const file = catalogFile(projectPath);
  const draft = catalogFile(join(projectPath, "scratch"));
  if (existsSync(`${file}.wal`)) throw new Error(`${file}.wal could not be emptied.`);
  for (const name of await readdir(projectPath))
    if (![basename(file), "segments", "scratch"].includes(name)) await rm(join(projectPath, name), { recursive: true });

  const database = await Database.open(":memory:", {
    threads: String(threads),
    memory_limit: `${sqlMemoryBytes}B`,
    force_compression: "uncompressed",
    temp_directory: join(projectPath, "scratch", "spill"),
  });
  try {
    await database.using(async (db) => {
      await db.run(sql`attach ${textLiteral(file)} as old (read_only); attach ${textLiteral(draft)} as wiped`);
      await db.run(sql`copy from database old to wiped`);
      await db.run(sql`delete from wiped.unwiped; checkpoint wiped`);
    });
  } finally {
    database.close();
  }
  for (const path of [draft, join(projectPath, "segments"), projectPath]) await sync(path);
  await rename(draft, file);
  await sync(projectPath);
}
