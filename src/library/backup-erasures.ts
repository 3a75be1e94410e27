import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND_MS } from "../model/duration.ts";
import { quoted } from "../model/text.ts";
import { BackupFolder, mayWriteTo } from "../store/backups/backup-folder.ts";
import type { Manifest } from "../store/backups/manifest.ts";
import { type DataFolder, isFolderAt, type ProjectEntry } from "../store/data-folder.ts";
import type { ErasureLog } from "../store/erasure/erasure-log.ts";

/** A network disk that has gone may never answer. */
const PATIENCE_MS = 10 * SECOND_MS;

export const UNKNOWN_BACKUPS_WARNING =
  'This data folder has a backup from before the upgrade, and does not know where, so a restore from it would not repeat this erasure. Run "footfall backup DIR" once for each backup folder, or "footfall backups forget DIR" if none is left.';

/**
 * Gives a project's log to each of the data folder's backups, so that a restore repeats an erasure even if the data
 * folder is lost before the next backup. Resolves to a warning for each that did not get it.
 */
export async function copyErasureLog(data: DataFolder, project: ProjectEntry, log: ErasureLog): Promise<string[]> {
  /** Resolves to what was in the way. */
  async function copyTo(backup: BackupFolder): Promise<string | undefined> {
    const manifest = await backup.read();
    if (!manifest) return "cannot be reached";
    if (await isCopyBesideOriginal(data, manifest)) return undefined;
    if (!mayWriteTo(manifest, data)) return "is now written to by another data folder";
    await backup.erasuresOf(project).write(await data.id(), log);
    return undefined;
  }

  const warnings = data.backups.map(async (path) => {
    const problem = await Promise.race([
      copyTo(new BackupFolder(path)).catch((error) => `cannot be written to (${error.code ?? "unknown cause"})`),
      sleep(PATIENCE_MS, "does not answer", { ref: false }),
    ]);
    // A secret key can erase, and is not shown the server's paths.
    const warning = `The backup folder ${quoted(basename(path))} ${problem}, so a restore from it would not repeat this erasure. Back up to it again, or if it is gone for good, see "footfall backups forget".`;
    return problem ? [warning] : [];
  });
  return (await Promise.all(warnings)).flat();
}

/** Such a folder is for trying things out, and whoever is erased there is still wanted in the original's backup. */
async function isCopyBesideOriginal({ restoredFrom }: DataFolder, { folderId, dataPath }: Manifest): Promise<boolean> {
  return restoredFrom?.folderId === folderId && dataPath !== undefined && isFolderAt(dataPath, folderId);
}
