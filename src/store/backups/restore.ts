import { mkdtemp, rename, rm } from "node:fs/promises";
import { basename, dirname, join, sep } from "node:path";
import sql from "sql-template-tag";
import { FootfallError } from "../../model/errors.ts";
import { catalogFile } from "../catalog.ts";
import { type DataFolder, spoolPath } from "../data-folder.ts";
import { Database, identifier } from "../database.ts";
import { sync } from "../disk.ts";
import { parquetFiles } from "../snapshot.ts";
import { type BackedUpProject, type Backup, type BackupFolder, placeChecked } from "./backup-folder.ts";

/** Fills a data folder that has no projects. They are listed only at the end, so a failed try can be repeated. */
export async function restoreFiles(
  from: BackupFolder,
  { folderId, takenAt, projects }: Backup,
  to: DataFolder,
): Promise<void> {
  const refuseUnlessEmpty = (): void => {
    if (to.projects.length === 0) return;
    const message = `${to.path} has projects, and a restore replaces nothing. Move it aside, or name another folder with --data.`;
    throw new FootfallError("not_empty", message);
  };
  refuseUnlessEmpty();
  const draft = await mkdtemp(spoolPath(to.path) + sep);
  try {
    for (const project of projects) await restoreProject(from, project, join(draft, project.entry.name));
    refuseUnlessEmpty();
    for (const { name } of projects.map(({ entry }) => entry)) {
      await rm(to.projectPath(name), { recursive: true, force: true });
      await rename(join(draft, name), to.projectPath(name));
      await sync(dirname(to.projectPath(name)));
    }
    await to.adopt(
      projects.map(({ entry }) => entry),
      { folderId, takenAt },
    );
  } finally {
    await rm(draft, { recursive: true, force: true });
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
