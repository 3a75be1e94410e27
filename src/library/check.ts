import { resolve } from "node:path";
import { EmbeddedEngine } from "../engines/embedded/engine.ts";
import { FootfallError } from "../model/errors.ts";
import { BackupFolder } from "../store/backups/backup-folder.ts";
import { catalogFile } from "../store/catalog.ts";
import { findDamage } from "../store/disk.ts";
import { type Damage, readWholeCatalog, verifySegments } from "../store/verify.ts";
import type { HeldFolder } from "./held-folder.ts";

export interface Checked {
  readonly files: number;
  readonly damaged: readonly Damage[];
  /** Damaged index files. They are a cache, so they were thrown away. */
  readonly discarded: readonly string[];
}

const CATALOG_PROBLEMS: Readonly<Record<string, string>> = {
  catalog_missing: "is missing or empty",
  catalog_damaged: "is damaged, or its .wal file is",
  catalog_behind: "lacks its last commits: its .wal file is damaged or missing",
};

/** Reads all of every project, and holds each file to its checksum. */
export async function checkFolder(folder: HeldFolder, signal?: AbortSignal): Promise<Checked> {
  const checked = { files: 0, damaged: [] as Damage[], discarded: [] as string[] };
  for (const { name } of folder.data.projects) {
    checked.files++;
    try {
      await folder.using(name, async ({ store: { catalog }, engine }) => {
        await readWholeCatalog(catalog, signal);
        const { segments, damage } = await verifySegments(catalog, signal);
        checked.files += segments.length;
        checked.damaged.push(...damage.map(({ file, problem }) => ({ file, problem })));
        if (engine instanceof EmbeddedEngine) checked.discarded.push(...(await engine.verifyIndex()));
      });
    } catch (error) {
      const problem = error instanceof FootfallError && CATALOG_PROBLEMS[error.code];
      if (!problem) throw error;
      checked.damaged.push({ file: catalogFile(folder.data.projectPath(name)), problem });
    }
  }
  return checked;
}

export async function checkBackup(path: string): Promise<Checked> {
  const folder = new BackupFolder(resolve(path));
  const checked = { files: 0, damaged: [] as Damage[], discarded: [] };
  for (const { entry, files } of (await folder.readWhole()).projects) {
    for (const file of files) {
      checked.files++;
      const problem = await findDamage(folder.pathOf(entry.name, file), file);
      if (problem) checked.damaged.push({ file: folder.pathOf(entry.name, file), problem });
    }
  }
  return checked;
}

/** A segment that was given up, with the events that went with it. */
export interface LostSegment {
  readonly project: string;
  readonly file: string;
  readonly events: number;
  /** ISO instants. */
  readonly from: string;
  readonly to: string;
}

export async function giveUpDamaged(folder: HeldFolder): Promise<LostSegment[]> {
  const lost: LostSegment[] = [];
  for (const { name: project } of folder.data.projects) {
    for (const { file, rows, firstTime, lastTime } of await folder.using(project, ({ store }) => store.giveUpDamaged()))
      lost.push({ project, file, events: rows, from: new Date(firstTime).toJSON(), to: new Date(lastTime).toJSON() });
  }
  return lost;
}
