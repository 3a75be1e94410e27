import { mkdir, realpath } from "node:fs/promises";
import { resolve, sep } from "node:path";
import * as z from "zod";
import { FootfallError, messageOf } from "../../model/errors.ts";
import { quoted } from "../../model/text.ts";
import { validate } from "../../model/validation.ts";
import { saveAuditLog, sweepAuditCopies } from "../../store/backups/audit-copies.ts";
import { BackupFolder, hasUsed, isUnused, mayWriteTo, pickGeneration } from "../../store/backups/backup-folder.ts";
import { type BackedUpFile, copyIn, type Manifest, type ProjectCopy } from "../../store/backups/manifest.ts";
import { DEFAULT_KEEP, findLosses, holdBefore, mostEventsAfter, rotate } from "../../store/backups/rotation.ts";
import { rereadSome, saveProject } from "../../store/backups/save-project.ts";
import { explainFullDisk } from "../../store/duckdb/faults.ts";
import type { DataFolder, ProjectEntry } from "../../store/folder/data-folder.ts";
import { eachProject, failedProjects, type ProjectError, ProjectsFailed } from "../runtime/each-project.ts";
import type { LockedFolder } from "../runtime/locked-folder.ts";
import type { ProjectHandle } from "../runtime/project-handle.ts";
import { reconcileErasures } from "./reconcile-erasures.ts";
import { type BackedUp, type BackupContents, bytesOf, contentsOf, describeHold } from "./restore.ts";

export const keepSchema = z.int().min(1).optional().describe("How many generations to keep.");

export interface BackupOptions {
  /** How many generations to keep. Default: 7, or as many as this backup was last told to keep, if that is more. */
  readonly keep?: number;
  readonly signal?: AbortSignal;
}

/** A backup folder that this data folder may write to. */
interface Target {
  readonly backup: BackupFolder;
  readonly manifest: Manifest;
  /** When the manifest was written. A file that was changed after that is checked again. */
  readonly writtenMs: number;
  /** Grows as the backup runs. */
  readonly warnings: string[];
}

/** Adds a generation. The earlier ones stay whole until the new one is. */
export async function backUp(folder: LockedFolder, path: string, { keep, signal }: BackupOptions): Promise<BackedUp> {
  validate(keepSchema, keep, "number of generations to keep");
  const { data } = folder;
  const backup = new BackupFolder(resolve(path));
  let target: Target;
  let outcome: Awaited<ReturnType<typeof addGeneration>>;
  try {
    target = await claimTarget(data, backup.path);
    outcome = await addGeneration(folder, target, { keep, signal });
  } catch (error) {
    // A mistyped path is not recorded as a failing backup.
    const isTypo = error instanceof FootfallError && error.kind === "input" && !backup.exists();
    if (!signal?.aborted && (!isTypo || data.backups.includes(backup.path)))
      for (const { name } of data.projects) await data.upkeep.failed(name, "backup", error);
    throw explainFullDisk(error);
  }
  const { result, errors } = outcome;
  for (const { name, lastGoodAt } of result?.projects ?? [])
    if (!lastGoodAt) await data.upkeep.succeeded(name, "backup");
  for (const { entry, error } of errors) await data.upkeep.failed(entry.name, "backup", error);
  if (result && errors.length === 0) return result;
  const failure = new ProjectsFailed(errors, "backed up", result);
  // The warnings may tell of an erasure that was repeated, which the user must hear of.
  if (!result) failure.message = [failure.message, ...target.warnings].join("\n");
  throw failure;
}

/** There is no result if every project failed: a generation with nothing new would only push out an older one. */
async function addGeneration(
  folder: LockedFolder,
  target: Target,
  { keep, signal }: BackupOptions,
): Promise<{ result?: BackedUp; errors: ProjectError[] }> {
  const { data } = folder;
  const { backup, manifest } = target;
  const takenAt = new Date().toISOString();
  const last = manifest.generations.at(-1);
  const projects: ProjectCopy[] = [];
  const copied: BackedUpFile[] = [];
  const errors = await eachProject(
    folder,
    async (handle, entry) => {
      try {
        const { copied: files, ...copy } = await copyProject(data, handle, entry, target, signal);
        projects.push({ ...copy, takenAt });
        copied.push(...files);
      } catch (error) {
        if (signal?.aborted) throw error;
        const lastGood = copyIn(last, entry);
        if (lastGood) projects.push({ ...lastGood, entry: entryOf(entry) });
        // Its partial copy may have filled the disk, and the other projects need the room.
        await backup.sweep([entry.name], manifest, data.projects).catch(() => {});
        throw error;
      }
    },
    signal,
  );
  if (errors.length > 0 && errors.length === data.projects.length) return { errors };

  const number = (last?.number ?? 0) + 1;
  const auditLog = await saveAuditLog(data.audit, backup).catch((error) => {
    target.warnings.push(`The audit log could not be backed up: ${messageOf(error)}`);
    return last?.auditLog;
  });
  const failed = failedProjects(errors);
  const next = { number, takenAt, projects, failed, removed: [...data.removed], team: data.team, auditLog, hold: null };
  const losses = findLosses(manifest.generations, next);
  const all = holdBefore(losses, [...manifest.generations, next], takenAt);
  const generations = rotate(all, keep ?? Math.max(DEFAULT_KEEP, manifest.keep ?? 0), takenAt);
  await replaceManifest(data, target, { ...manifest, dataPath: data.path, keep: keep ?? manifest.keep, generations });

  const holdWarnings = generations
    .filter(({ number }) => losses.some(({ generation }) => generation === number))
    .flatMap((generation) => describeHold(contentsOf(generation)) ?? []);
  const result = {
    ...contentsOf(next),
    copiedFiles: copied.length,
    copiedBytes: bytesOf(copied),
    generations: generations.map(contentsOf),
    dropped: all.filter((generation) => !generations.includes(generation)).map(({ number }) => number),
    warnings: [...target.warnings, ...holdWarnings],
  };
  return { result, errors };
}

async function copyProject(
  data: DataFolder,
  handle: ProjectHandle,
  entry: ProjectEntry,
  { backup, manifest: { folderId, generations }, writtenMs, warnings }: Target,
  signal?: AbortSignal,
): Promise<Omit<ProjectCopy, "takenAt"> & { copied: readonly BackedUpFile[] }> {
  const last = copyIn(generations.at(-1), entry);
  await handle.using(async ({ store: { catalog } }) => {
    // Format 1 could tell a project from an earlier one of its name only by its keys.
    const isSame = entry.id || last?.entry.keys.read === entry.keys.read || last?.entry.keys.write === entry.keys.write;
    if (last?.folderId === folderId && isSame && last.revision > catalog.state.revision)
      throw refusal(backup, `has a later state of the project ${quoted(entry.name)} than this data folder does`);
  });
  // Before the copy, so that older generations get the erasure log even if it fails. Later erasures copy their own.
  await reconcileErasures(data, handle, entry, backup, (message) => warnings.push(message));
  const pathOf = (file: BackedUpFile): string => backup.pathOf(entry.name, file);
  const damaged = await rereadSome(last?.files ?? [], pathOf, generations.at(-1)?.number ?? 0, signal);
  const saved = await saveProject(
    (work) => handle.using(({ store }) => work(store.catalog)),
    { dataPath: data.path, pathOf, writtenMs, damaged },
    signal,
  );
  const mostEvents = mostEventsAfter(last, saved.events);
  return { entry: entryOf(entry), folderId, ...saved, mostEvents, hasErasureLog: true };
}

/** Deletes one generation, and the files that no other shares. Resolves to those that are left. */
export async function dropGeneration(data: DataFolder, path: string, number: number): Promise<BackupContents[]> {
  const backup = new BackupFolder(resolve(path));
  const manifest = await backup.readWhole();
  if (!data.hasId(manifest.folderId))
    throw new FootfallError("bad_backup_folder", `${backup.path} was last written to by another data folder.`);
  const dropped = pickGeneration(backup, manifest, number);
  if (dropped === manifest.generations.at(-1))
    throw new FootfallError("newest_generation", `Generation ${number} is the newest. Back up again, then drop it.`);
  const generations = manifest.generations.filter((generation) => generation !== dropped);
  await replaceManifest(data, { backup, manifest }, { ...manifest, generations });
  return generations.map(contentsOf);
}

/** Erasures are no longer copied to that folder, until the next backup there. Nothing in it is touched. */
export async function forgetBackup(data: DataFolder, path: string): Promise<void> {
  const spellings = [resolve(path), await realpath(path).catch(() => undefined)];
  if (!data.hasUnknownBackups && !data.backups.some((known) => spellings.includes(known))) {
    const message = `${resolve(path)} is not one of this data folder's backups. "footfall backups" lists them.`;
    throw new FootfallError("unknown_backup", message, { kind: "missing" });
  }
  await data.changeBackups((paths) => paths.filter((known) => !spellings.includes(known)));
  if (data.backups.length === 0) await data.upkeep.forget(({ job }) => job === "backup");
}

async function replaceManifest(
  data: DataFolder,
  { backup, manifest }: Pick<Target, "backup" | "manifest">,
  next: Manifest,
): Promise<void> {
  await backup.write(next);
  const entries = [
    ...manifest.generations.flatMap(({ projects }) => projects.map(({ entry }) => entry)),
    ...data.projects,
  ];
  await backup.sweep(new Set([...entries.map(({ name }) => name), ...data.removed]), next, data.projects);
  await sweepAuditCopies(backup, next);
}

/** Refuses another data folder's backup: a folder started anew after a loss must not rotate away the lost one's. */
async function claimTarget(data: DataFolder, path: string): Promise<Target> {
  await mkdir(path, { recursive: true, mode: 0o700 }).catch((cause) => {
    throw new FootfallError("bad_backup_folder", `Cannot use ${path} for a backup: ${messageOf(cause)}`, { cause });
  });
  const backup = new BackupFolder(await realpath(path));
  if ((backup.path + sep).startsWith(data.path + sep)) throw refusal(backup, "is inside the data folder");
  const found = await backup.read();
  if (found && !mayWriteTo(found, data))
    throw refusal(
      backup,
      hasUsed(backup, found, data)
        ? "is taken: another data folder now backs up there"
        : "has a backup that this data folder neither made nor was restored from",
    );
  if (!found && !(await isUnused(backup))) throw refusal(backup, "has other files in it");

  const writtenMs = found ? await backup.writtenMs() : 0;
  const folderId = await data.id();
  const manifest = found?.folderId === folderId ? found : { ...takeOver(found, data), folderId };
  if (manifest !== found) await backup.write(manifest);
  const isKnown = data.backups.includes(backup.path);
  if (!isKnown) await data.changeBackups((paths) => [...paths, backup.path]);
  const vanished = `The earlier backup in ${backup.path} is gone, so this one starts afresh. Is its disk mounted?`;
  return { backup, manifest, writtenMs, warnings: isKnown && !found ? [vanished] : [] };
}

/** If an older generation was restored, the newest is put on hold: it has events that later ones will lack. */
function takeOver(found: Manifest | undefined, { restoredFrom }: DataFolder): Omit<Manifest, "folderId"> {
  const newest = found?.generations.at(-1);
  if (!found || !newest) return { generations: [] };
  const restored = restoredFrom?.generation ?? newest.number;
  const reason = `the data folder then went back to generation ${restored}`;
  const losses = restored === newest.number ? [] : [{ generation: newest.number, reason }];
  return { ...found, generations: holdBefore(losses, found.generations, new Date().toISOString()) };
}

function entryOf({ name, id, timezone, weekStart, sessionTimeout, isDemo, keys }: ProjectEntry): ProjectCopy["entry"] {
  return { name, id, timezone, weekStart, sessionTimeout, isDemo, keys };
}

function refusal({ path }: BackupFolder, reason: string): FootfallError {
  return new FootfallError("bad_backup_folder", `${path} ${reason}. Back up to a new folder.`);
}
