import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { findDamage, type Measures, measure } from "../disk/files.ts";
import { type AuditLog, auditLogPath } from "../folder/audit-log.ts";
import { type BackupFolder, placeChecked } from "./backup-folder.ts";
import type { Manifest } from "./manifest.ts";

/** No project's name starts with an underscore. */
const FOLDER = "_audit";

export function auditCopyPath({ path }: BackupFolder, { bytes, checksum }: Measures): string {
  return join(path, FOLDER, `${bytes}-${checksum}.jsonl`);
}

/** Resolves to the copy's measures, unless nothing has been logged yet. */
export function saveAuditLog(log: AuditLog, backup: BackupFolder): Promise<Measures | undefined> {
  return log.whileStill(async (path) => {
    if (!existsSync(path)) return undefined;
    const measures = await measure(path);
    const copy = auditCopyPath(backup, measures);
    if (await findDamage(copy, measures)) await placeChecked(path, copy, measures, "The copy of the audit log");
    return measures;
  });
}

/** Deletes the copies that no generation lists. */
export async function sweepAuditCopies(backup: BackupFolder, { generations }: Manifest): Promise<void> {
  const listed = generations.flatMap(({ auditLog }) => (auditLog ? basename(auditCopyPath(backup, auditLog)) : []));
  for (const file of await readdir(join(backup.path, FOLDER)).catch(() => []))
    if (!listed.includes(file)) await rm(join(backup.path, FOLDER, file), { force: true });
}

/**
 * Takes the newest copy that is whole, whichever generation is restored, so that going back hides no entry. Resolves to
 * a warning for each that was passed over.
 */
export async function restoreAuditLog(backup: BackupFolder, { generations }: Manifest, to: string): Promise<string[]> {
  const warnings: string[] = [];
  for (const { number, auditLog } of generations.toReversed()) {
    if (!auditLog) continue;
    const copy = auditCopyPath(backup, auditLog);
    const damage = await findDamage(copy, auditLog);
    if (!damage) return placeChecked(copy, auditLogPath(to), auditLog, copy).then(() => warnings);
    warnings.push(`The audit log of generation ${number} ${damage}, so its latest entries are lost.`);
  }
  return warnings;
}
