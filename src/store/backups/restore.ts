import { mkdir, rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import sql from "sql-template-tag";
import { FootfallError } from "../../model/errors.ts";
import { catalogFile } from "../catalog.ts";
import { writeManifest } from "../data-folder.ts";
import { Database, identifier } from "../database.ts";
import { sync } from "../disk.ts";
import { parquetFiles } from "../snapshot.ts";
import { type BackedUpProject, type Backup, type BackupFolder, isEmptyFolder, placeChecked } from "./backup-folder.ts";

const DRAFT = "restoring";

/** Makes a data folder where there is none. It becomes one only at the end, so a failed try can be repeated. */
export async function restoreFiles(from: BackupFolder, backup: Backup, path: string): Promise<void> {
  await mkdir(path, { recursive: true, mode: 0o700 });
  if (!(await isEmptyFolder(path, [DRAFT]))) {
    const message = `${path} is not empty, and a restore replaces nothing. Move it aside, or name another folder with --data.`;
    throw new FootfallError("not_empty", message);
  }
  const draft = join(path, DRAFT);
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft, { mode: 0o700 });
  try {
    for (const project of backup.projects) await restoreProject(from, project, join(draft, project.entry.name));
    await sync(draft);
    await rename(draft, join(path, "projects"));
    await writeManifest(path, { id: backup.folderId, projects: backup.projects.map(({ entry }) => entry) });
  } catch (error) {
    for (const own of [DRAFT, "projects", "footfall.json", "footfall.json.draft"])
      await rm(join(path, own), { recursive: true, force: true });
    throw error;
  }
}

async function restoreProject(from: BackupFolder, { entry, files }: BackedUpProject, path: string): Promise<void> {
  for (const file of files) {
    const source = from.pathOf(entry.name, file);
    await placeChecked(source, join(path, file.name), file, source);
  }
  const database = await Database.open(catalogFile(path), { force_compression: "uncompressed" });
  try {
    await database.using(async (db) => {
      for (const { name } of files.filter((file) => file.name.startsWith("tables/"))) {
        const table = identifier(basename(name).split("-")[0]);
        await db.run(sql`create table ${table} as from ${parquetFiles([join(path, name)])}`);
      }
      // The copy has no lake, and must not pass for the folder that has one.
      await db.run(sql`delete from documents where kind = 'lake'; checkpoint`);
    });
  } finally {
    database.close();
  }
  await rm(join(path, "tables"), { recursive: true });
  await sync(path);
}
