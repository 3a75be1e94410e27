import { mkdtemp, rename, rm } from "node:fs/promises";
import { dirname, join, sep } from "node:path";
import { FootfallError } from "../../model/errors.ts";
import { type DataFolder, spoolPath } from "../data-folder.ts";
import { sync } from "../disk.ts";
import { type BackedUpProject, type Backup, type BackupFolder, placeChecked } from "./backup-folder.ts";
import { restoreTables } from "./tables.ts";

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
  const tables = files.filter(({ name }) => name.startsWith("tables/"));
  await restoreTables(
    path,
    tables.map(({ name }) => join(path, name)),
  );
  await rm(join(path, "tables"), { recursive: true });
  await sync(path);
}
