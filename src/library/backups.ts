import { mkdir, realpath } from "node:fs/promises";
import { resolve, sep } from "node:path";
import { FootfallError, messageOf } from "../model/errors.ts";
import { quoted } from "../model/text.ts";
import { type BackedUpProject, type Backup, BackupFolder, isUnused } from "../store/backups/backup-folder.ts";
import { restoreFiles } from "../store/backups/restore.ts";
import { saveProject } from "../store/backups/save-project.ts";
import type { DataFolder } from "../store/data-folder.ts";
import { explainFullDisk } from "../store/faults.ts";
import { HeldFolder } from "./held-folder.ts";
import { type FolderOptions, settle } from "./settings.ts";

export interface BackupContents {
  /** Everything that was stored before this ISO instant is in it. */
  readonly takenAt: string;
  readonly projects: readonly { readonly name: string; readonly events: number }[];
  readonly files: number;
  readonly bytes: number;
}

export interface BackedUp extends BackupContents {
  /** What the last backup there lacked. */
  readonly copiedFiles: number;
  readonly copiedBytes: number;
}

/** The earlier backup stays whole until the new one is. */
export async function backUp(folder: HeldFolder, path: string, signal?: AbortSignal): Promise<BackedUp> {
  const takenAt = new Date().toISOString();
  const target = await prepareTarget(folder.data.path, path);
  const last = await claim(target, folder.data);
  const lastWrittenMs = await target.writtenMs();
  const projects: BackedUpProject[] = [];
  const copied: { bytes: number }[] = [];
  for (const { name, timezone, isDemo, keys } of folder.data.projects) {
    const { copied: own, ...saved } = await folder.using(name, ({ store: { catalog } }) => {
      const earlier = last.projects.find(
        ({ entry }) => entry.name === name && (entry.keys.read === keys.read || entry.keys.write === keys.write),
      );
      if (earlier && earlier.revision > catalog.state.revision)
        throw refusal(target, `has a later state of the project ${quoted(name)} than this data folder does`);
      return saveProject(catalog, (file) => target.pathOf(name, file), lastWrittenMs, signal);
    });
    projects.push({ entry: { name, timezone, isDemo, keys }, ...saved });
    copied.push(...own);
  }
  const backup = { ...last, takenAt, projects };
  await target.write(backup);
  await target.sweep([...new Set([...last.projects, ...projects].map(({ entry }) => entry.name))], backup);
  return { ...contentsOf(backup), copiedFiles: copied.length, copiedBytes: bytesOf(copied) };
}

/** Makes a new data folder out of a backup. It has no lake, whether or not the original had one. */
export async function restore(backupPath: string, path: string, options: FolderOptions = {}): Promise<BackupContents> {
  const from = new BackupFolder(resolve(backupPath));
  const backup = await from.readWhole();
  const folder = await HeldFolder.hold(path, settle(options));
  try {
    await restoreFiles(from, backup, folder.data).catch((error) => Promise.reject(explainFullDisk(error)));
    for (const { name, timezone } of folder.data.projects)
      await folder.using(name, ({ engine }) => engine.rollups.refresh(timezone));
  } finally {
    await folder.release();
  }
  return contentsOf(backup);
}

async function prepareTarget(dataPath: string, path: string): Promise<BackupFolder> {
  await mkdir(path, { recursive: true, mode: 0o700 }).catch((cause) => {
    throw new FootfallError("bad_backup_folder", `Cannot use ${path} for a backup: ${messageOf(cause)}`, { cause });
  });
  const target = new BackupFolder(await realpath(path));
  if ((target.path + sep).startsWith(dataPath + sep)) throw refusal(target, "is inside the data folder");
  return target;
}

/** A backup replaces the one before, so a data folder that was lost and started afresh must not write over its own. */
async function claim(target: BackupFolder, data: DataFolder): Promise<Backup> {
  const [last, folderId, origin] = [await target.read(), await data.id(), data.restoredFrom];
  if (last?.folderId === folderId) return last;
  if (last && last.folderId === origin?.folderId && last.takenAt === origin.takenAt) return { ...last, folderId };
  if (last) throw refusal(target, "has a backup that this data folder neither made nor was restored from");
  if (!(await isUnused(target))) throw refusal(target, "has other files in it");
  const none = { folderId, takenAt: null, projects: [] };
  await target.write(none);
  return none;
}

function refusal({ path }: BackupFolder, reason: string): FootfallError {
  return new FootfallError("bad_backup_folder", `${path} ${reason}. Back up to a new folder.`);
}

function contentsOf({ takenAt, projects }: Backup & { takenAt: string }): BackupContents {
  const files = projects.flatMap((project) => project.files);
  const summaries = projects.map(({ entry, events }) => ({ name: entry.name, events }));
  return { takenAt, projects: summaries, files: files.length, bytes: bytesOf(files) };
}

function bytesOf(files: readonly { bytes: number }[]): number {
  return files.reduce((sum, { bytes }) => sum + bytes, 0);
}
