import { readdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import * as z from "zod";
import { FootfallError } from "../../model/errors.ts";
import { counted } from "../../model/text.ts";
import { validate } from "../../model/validation.ts";
import { auditCopyPath } from "../../store/backups/audit-copies.ts";
import { BackupFolder } from "../../store/backups/backup-folder.ts";
import type { Generation, Manifest } from "../../store/backups/manifest.ts";
import { catalogFile } from "../../store/catalog/catalog-file.ts";
import type { Measures } from "../../store/disk/files.ts";
import { type Damage, findDamage } from "../../store/disk/files.ts";
import { SET_ASIDE_KINDS } from "../../store/erasure/set-aside.ts";
import { findLostEventFiles, isTrashed, readWholeCatalog, verifyEventFiles } from "../../store/event-files/verify.ts";
import type { FailingJob } from "../../store/folder/upkeep-record.ts";
import { eachProject, type FailedProject, failedProjects, ProjectsFailed } from "../runtime/each-project.ts";
import type { LockedFolder } from "../runtime/locked-folder.ts";
import type { ProjectHandle } from "../runtime/project-handle.ts";

export interface DamagedFile extends Damage {
  /** In a backup: the generations that need the file. */
  readonly generations?: readonly number[];
}

/** A file in a project's folder that no answer uses. No backup has it, and the project's next erasure deletes it if it is damaged. */
export interface SetAsideFile {
  readonly file: string;
  /** The rest of a sentence that starts with the file's name. */
  readonly description: string;
}

export interface Checked {
  readonly files: number;
  readonly damaged: readonly DamagedFile[];
  /** Damaged index files. They are a cache, so they were thrown away. */
  readonly discarded: readonly string[];
  readonly setAside: readonly SetAsideFile[];
  /** The projects that could not be checked. */
  readonly failed: readonly FailedProject[];
  /** The jobs of upkeep whose last try failed. In a backup: the projects that its newest generation failed to copy. */
  readonly failing: readonly FailingJob[];
}

const CATALOG_PROBLEMS: Readonly<Record<string, string>> = {
  catalog_missing: "is missing or empty",
  catalog_damaged: "is damaged, or its .wal file is",
  catalog_behind: "lacks its last commits: its .wal file is damaged or missing",
};

/** Reads all of every project, and compares each file with its checksum. */
export async function checkFolder(folder: LockedFolder, signal?: AbortSignal): Promise<Checked> {
  const checked = { files: 0, damaged: [] as Damage[], discarded: [] as string[] };
  async function checkProject(handle: ProjectHandle, { name }: { name: string }): Promise<void> {
    checked.files++;
    try {
      await handle.using(async ({ store: { catalog }, engine }) => {
        await readWholeCatalog(catalog, signal);
        const { eventFiles, damage } = await verifyEventFiles(catalog, signal);
        checked.files += eventFiles.length;
        checked.damaged.push(...damage.map(({ file, problem }) => ({ file, problem })));
        checked.discarded.push(...((await engine.index?.verify()) ?? []));
      });
    } catch (error) {
      const problem = error instanceof FootfallError && CATALOG_PROBLEMS[error.code];
      if (!problem) throw error;
      checked.damaged.push({ file: catalogFile(folder.data.projectPath(name)), problem });
    }
  }
  const errors = await eachProject(folder, checkProject, signal);
  // Afterwards, since opening a project may set files aside.
  const setAside = await Promise.all(folder.data.projects.map(({ name }) => setAsideIn(folder.data.projectPath(name))));
  const result = {
    ...checked,
    setAside: setAside.flat(),
    failed: failedProjects(errors),
    failing: folder.data.upkeep.failing(),
  };
  if (errors.length > 0) throw new ProjectsFailed(errors, "checked", result);
  return result;
}

async function setAsideIn(path: string): Promise<SetAsideFile[]> {
  // If the folder cannot be read, the project's own check has reported that.
  const names = await readdir(path).catch(() => []);
  return Object.entries(SET_ASIDE_KINDS).flatMap(([start, description]) =>
    names.filter((name) => name.startsWith(start)).map((name) => ({ file: join(path, name), description })),
  );
}

/** Reads every file of every generation, once however many share it. */
export async function checkBackup(path: string): Promise<Checked> {
  const backup = new BackupFolder(resolve(path));
  const checks = new Map<string, Damage[]>();
  /** The damage that a restore of the generation would meet. */
  async function damageIn({ projects, auditLog }: Generation): Promise<Damage[]> {
    const damage: Damage[] = [];
    const check = async (key: string, look: () => Promise<Damage[]>): Promise<void> => {
      if (!checks.has(key)) checks.set(key, await look());
      damage.push(...(checks.get(key) as Damage[]));
    };
    const checkFile = (file: string, written: Measures): Promise<void> =>
      check(file, () => findDamage(file, written).then((problem) => (problem ? [{ file, problem }] : [])));
    if (auditLog) await checkFile(auditCopyPath(backup, auditLog), auditLog);
    for (const { entry, files, hasErasureLog } of projects) {
      for (const written of files) await checkFile(backup.pathOf(entry.name, written), written);
      await check(
        `${entry.name} ${entry.id} ${hasErasureLog}`,
        async () => (await backup.erasuresOf(entry).inspect(hasErasureLog)).damage,
      );
    }
    return damage;
  }

  const found = new Map<number, Damage[]>();
  for (const generation of (await backup.readWhole()).generations)
    found.set(generation.number, await damageIn(generation));
  // A backup may have dropped a generation meanwhile, and deleted its files.
  const manifest = await backup.readWhole();
  const damaged = new Map<string, DamagedFile>();
  for (const { number } of manifest.generations)
    for (const damage of found.get(number) ?? [])
      damaged.set(damage.file, { ...damage, generations: [...(damaged.get(damage.file)?.generations ?? []), number] });
  return {
    files: checks.size,
    damaged: [...damaged.values()],
    discarded: [],
    setAside: [],
    failed: [],
    failing: failingIn(manifest),
  };
}

function failingIn({ generations }: Manifest): FailingJob[] {
  const hasFailed = ({ failed }: Generation, name: string): boolean => failed.some(({ project }) => project === name);
  return (generations.at(-1)?.failed ?? []).map(({ project, cause }) => {
    const { takenAt: since } = generations[generations.findLastIndex((one) => !hasFailed(one, project)) + 1];
    return { project, job: "backup", since, cause };
  });
}

/** An event file that was given up, with the events that went with it. */
export interface LostEventFile {
  readonly project: string;
  readonly file: string;
  readonly events: number;
  /** ISO instants. */
  readonly from: string;
  readonly to: string;
  /** Set if its events had been deleted already, and were kept only for an undo. */
  readonly wasTrashed?: true;
}

export const giveUpSchema = z.strictObject({
  dryRun: z.boolean().default(false).describe("Changes nothing, and gives what would be lost."),
});

export type GiveUpOptions = z.input<typeof giveUpSchema>;

export async function giveUpDamaged(folder: LockedFolder, options: GiveUpOptions): Promise<LostEventFile[]> {
  const { dryRun } = validate(giveUpSchema, options, "options");
  const lost: LostEventFile[] = [];
  const errors = await eachProject(folder, async (handle, { name: project }) => {
    const eventFiles = await handle.using(({ store }) =>
      dryRun ? findLostEventFiles(store.catalog) : store.giveUpDamaged(),
    );
    for (const eventFile of eventFiles) {
      const { file, rows: events, firstTime, lastTime } = eventFile;
      const [from, to] = [new Date(firstTime).toJSON(), new Date(lastTime).toJSON()];
      lost.push({ project, file, events, from, to, ...(isTrashed(eventFile) && { wasTrashed: true }) });
    }
  });
  if (errors.length === 0) return lost;
  const error = new ProjectsFailed(errors, "checked", lost);
  // The command line and HTTP show only the message, so it must say what was lost.
  for (const eventFile of lost) error.message += `\n${describeLost(eventFile, dryRun)}`;
  throw error;
}

export function describeLost(
  { project, file, events, from, to, wasTrashed }: LostEventFile,
  isDryRun: boolean,
): string {
  return `${isDryRun ? "Would give" : "Gave"} up ${file} of "${project}": ${counted(events, wasTrashed ? "deleted event" : "event")} from ${from} to ${to}.`;
}
