import { realpath } from "node:fs/promises";
import { resolve } from "node:path";
import * as z from "zod";
import { changed } from "../../model/audit.ts";
import { FootfallError, messageOf } from "../../model/errors.ts";
import { quoted, suggestion } from "../../model/text.ts";
import { validate } from "../../model/validation.ts";
import { restoreAuditLog } from "../../store/backups/audit-copies.ts";
import { BackupFolder, pickGeneration } from "../../store/backups/backup-folder.ts";
import { writeDeclined } from "../../store/backups/erasure-copies.ts";
import type { Generation, Manifest, ProjectCopy } from "../../store/backups/manifest.ts";
import { moveProjects, refuseUnlessEmpty, restoreProject } from "../../store/backups/restore.ts";
import { withTempFolder } from "../../store/disk/files.ts";
import { explainFullDisk } from "../../store/duckdb/faults.ts";
import { repeatErasures } from "../../store/erasure/logging.ts";
import { spoolPath } from "../../store/folder/data-folder.ts";
import { NO_TEAM, type Team } from "../../store/folder/team.ts";
import { markAlertsRestored } from "../alerts/after-restore.ts";
import { dropOldMessages } from "../delivery/after-restore.ts";
import type { FailedProject } from "../runtime/each-project.ts";
import { LockedFolder } from "../runtime/locked-folder.ts";
import { handleFor } from "../runtime/project-handle.ts";
import { type FolderOptions, resolveSettings } from "../runtime/settings.ts";
import { wipeErased } from "../runtime/wipe.ts";

/** One generation of a backup. */
export interface BackupContents {
  /** Its number. They count up from 1, and none is used twice. */
  readonly generation: number;
  /** Everything that was stored before this ISO instant is in it, but for the projects in `failed`. */
  readonly takenAt: string;
  readonly projects: readonly {
    readonly name: string;
    readonly events: number;
    /** Set if the project could not be backed up: when the earlier copy that stands in for it was taken. */
    readonly lastGoodAt?: string;
  }[];
  readonly failed: readonly FailedProject[];
  /** Set if it has data that later generations lack. It is then kept until this ISO instant, whatever `keep` is. */
  readonly hold: { readonly until: string; readonly reasons: readonly string[] } | null;
  /** Including those that it shares with other generations. */
  readonly files: number;
  readonly bytes: number;
}

export interface BackedUp extends BackupContents {
  /** The files that no earlier generation had. */
  readonly copiedFiles: number;
  readonly copiedBytes: number;
  /** All that the backup now has, oldest first. */
  readonly generations: readonly BackupContents[];
  /** The numbers of the old generations that this backup deleted. */
  readonly dropped: readonly number[];
  readonly warnings: readonly string[];
}

export interface RestoreOptions extends FolderOptions {
  /** Default: the newest. */
  readonly generation?: number;
  /** The names of the projects to restore. Default: all. */
  readonly only?: readonly string[];
  /** `false` brings back the people and records that were erased after the generation was taken. */
  readonly repeatErasures?: boolean;
}

export interface Restored extends BackupContents {
  /** How many ids were erased again, with all their data. `projects` counts the events that are left. */
  readonly erasedIds: number;
  /** If there are any: how many records were erased again. */
  readonly erasedRecords?: number;
  readonly warnings: readonly string[];
}

const restoreSchema = z.object({
  generation: z.int().min(1).optional(),
  only: z.array(z.string()).min(1).optional(),
  repeatErasures: z.boolean().default(true),
});

/** The generations in a backup folder, oldest first. */
export async function listGenerations(backupPath: string): Promise<BackupContents[]> {
  return (await new BackupFolder(resolve(backupPath)).readWhole()).generations.map(contentsOf);
}

/**
 * Makes a new data folder out of a backup. It has no lake, whether or not the original had one.
 * The projects are made whole in a draft folder first, so a restore that breaks off leaves none, and can be repeated.
 */
export async function restore(backupPath: string, path: string, options: RestoreOptions = {}): Promise<Restored> {
  const { generation: _, only: __, repeatErasures: ___, ...folderOptions } = options;
  const asked = validate(restoreSchema, options, "options");
  const settings = resolveSettings(folderOptions);
  const backup = new BackupFolder(resolve(backupPath));
  const manifest = await backup.readWhole();
  const generation = withOnlyProjects(pickGeneration(backup, manifest, asked.generation), asked.only);
  const folder = await LockedFolder.acquire(path, settings);
  try {
    refuseUnlessEmpty(folder.data);
    return await withTempFolder(spoolPath(folder.data.path), async (draftPath) => {
      const draft = await LockedFolder.acquire(draftPath, settings);
      const restored = await restoreProjects(draft, backup, generation, asked.repeatErasures).finally(() =>
        draft.release(),
      );
      const ofLog = await restoreAuditLog(backup, manifest, folder.data.path);
      await moveProjects(draft.data, folder.data, {
        team: generation.team,
        removed: generation.removed,
        backups: [await realpath(backup.path)],
        restoredFrom: {
          folderId: manifest.folderId,
          takenAt: pickGeneration(backup, manifest).takenAt,
          generation: generation.number,
        },
      });
      const event = changed(`Restored generation ${generation.number} of a backup`);
      await folder.data.audit.add(null, "a restore", event);
      return {
        ...restored,
        warnings: [...restored.warnings, ...ofLog, ...describeRevived(folder.data.team, manifest)],
      };
    });
  } catch (error) {
    throw explainFullDisk(error);
  } finally {
    await folder.release();
  }
}

function withOnlyProjects(generation: Generation, only: readonly string[] | undefined): Generation {
  if (!only) return generation;
  const names = generation.projects.map(({ entry }) => entry.name);
  const unknown = only.find((name) => !names.includes(name));
  if (unknown !== undefined) {
    const message = `Generation ${generation.number} has no project ${quoted(unknown)}.${suggestion(unknown, names)}`;
    throw new FootfallError("unknown_project", message, { kind: "missing" });
  }
  return {
    ...generation,
    projects: generation.projects.filter(({ entry }) => only.includes(entry.name)),
    failed: generation.failed.filter(({ project }) => only.includes(project)),
  };
}

async function restoreProjects(
  draft: LockedFolder,
  backup: BackupFolder,
  generation: Generation,
  repeatsErasures: boolean,
): Promise<Restored> {
  const projects: ProjectCopy[] = [];
  const warnings = generation.failed.map(({ project }) => describeStale(generation, project));
  let [erasedIds, erasedRecords] = [0, 0];
  await draft.data.change(() => generation.projects.map(({ entry }) => entry));
  for (const copy of generation.projects) {
    const { name } = copy.entry;
    await restoreProject(backup, copy, draft.data.projectPath(name));
    const handle = handleFor(() => draft, name);
    // Read last, so that it has the erasures that were made while the files were copied.
    const erasures = backup.erasuresOf(copy.entry);
    const log = repeatsErasures ? await erasures.read(copy.hasErasureLog) : undefined;
    if (!repeatsErasures) await writeDeclined(draft.data.projectPath(name), await erasures.decline());
    else if (!copy.hasErasureLog) warnings.push(describeUnlogged(copy, log !== undefined));
    const { ids = 0, records = 0 } = log ? await handle.using(({ store }) => repeatErasures(store, log)) : {};
    if (ids + records > 0) await wipeErased(handle);
    warnings.push(...(await dropOldMessages(handle)));
    await markAlertsRestored(handle);
    erasedIds += ids;
    erasedRecords += records;
    await handle.using(async ({ store, engine, timezone }) => {
      const { freshEvents, sealedEvents } = await store.size();
      projects.push({ ...copy, events: freshEvents + sealedEvents });
      // Rollups can be built again, so a failure here is only a warning.
      await engine.rollups
        .refresh(timezone)
        .catch((error) => warnings.push(`The rollups of ${quoted(name)} could not be built: ${messageOf(error)}`));
    });
    await draft.closeProject(name);
  }
  return {
    ...contentsOf({ ...generation, projects }),
    erasedIds,
    ...(erasedRecords > 0 && { erasedRecords }),
    warnings,
  };
}

/** An older generation brings back access that was taken away since. */
function describeRevived(team: Team, { generations }: Manifest): string[] {
  const grantsOf = ({ accounts, tokens }: Team): string[] => [
    ...accounts.flatMap(({ email, isOwner, roles }) =>
      isOwner ? `${email} as owner` : roles.map(({ project, role }) => `${email} as ${role} in ${quoted(project)}`),
    ),
    ...tokens.map(({ name, project }) => `the token ${quoted(name)} in ${quoted(project)}`),
  ];
  const latest = new Set(grantsOf(generations.at(-1)?.team ?? NO_TEAM));
  const revived = grantsOf(team).filter((grant) => !latest.has(grant));
  return revived.length > 0
    ? [`This access had ended by the newest generation, and is back: ${revived.join(", ")}.`]
    : [];
}

function describeStale({ number, projects }: Generation, project: string): string {
  const copy = projects.find(({ entry }) => entry.name === project);
  const outcome = copy ? `it is restored as of ${copy.takenAt}` : "it is not restored";
  return `The project ${quoted(project)} could not be backed up in generation ${number}, so ${outcome}.`;
}

/** For a copy from before erasures were logged. Any log that was added later starts at the upgrade. */
function describeUnlogged({ entry, takenAt }: ProjectCopy, hasLaterLog: boolean): string {
  const when = hasLaterLog ? `between ${takenAt} and the upgrade` : `after ${takenAt}`;
  return `An earlier version backed up the project ${quoted(entry.name)}, with no log of erasures. Anyone who was erased ${when} is back: erase them again.`;
}

export function contentsOf({ number, takenAt, projects, failed, hold }: Generation): BackupContents {
  const files = projects.flatMap((project) => project.files);
  const summaries = projects.map(({ entry: { name }, events, takenAt: lastGoodAt }) =>
    failed.some(({ project }) => project === name) ? { name, events, lastGoodAt } : { name, events },
  );
  return { generation: number, takenAt, projects: summaries, failed, hold, files: files.length, bytes: bytesOf(files) };
}

/** `undefined` unless the generation is on hold, because it has data that later ones lack. */
export function describeHold({ generation, hold }: BackupContents): string | undefined {
  if (!hold || Date.parse(hold.until) <= Date.now()) return undefined;
  return `Generation ${generation} is kept until ${hold.until.slice(0, 10)}, because ${hold.reasons.join(", and ")}.`;
}

export function bytesOf(files: readonly { bytes: number }[]): number {
  return files.reduce((sum, { bytes }) => sum + bytes, 0);
}
