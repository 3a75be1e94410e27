import { randomBytes, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { link, mkdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import type { WeekStart } from "../../model/calendar.ts";
import { FootfallError, messageOf } from "../../model/errors.ts";
import { quoted, suggestion } from "../../model/text.ts";
import { sync, writeWhole } from "../disk/files.ts";
import { Database } from "../duckdb/database.ts";
import { AttachedFile } from "../duckdb/shared-database.ts";
import { AuditLog } from "./audit-log.ts";
import { NO_TEAM, pruneTeam, type Team } from "./team.ts";
import { UpkeepRecord } from "./upkeep-record.ts";

/** Raise it, with a tested migration, whenever the catalog or the event files change their layout or meaning. */
export const FORMAT_VERSION = 2;
export const FOLDER_IN_USE = "folder_in_use";

/** `write` may be public and can read nothing; `read` can change nothing; `secret` can do anything to its project. */
export type KeyKind = "write" | "read" | "secret";
export type Keys = Readonly<Record<KeyKind, string>>;

export interface ProjectEntry {
  readonly name: string;
  /** Tells the project from an earlier or later one of the same name. One from format 1 has none. */
  readonly id?: string;
  readonly timezone: string;
  /** Unset, weeks start on Monday. */
  readonly weekStart?: WeekStart;
  /** The longest gap within a session, such as `45m`. Unset, it is the default. */
  readonly sessionTimeout?: string;
  /** Set on the project that holds generated traffic. */
  readonly isDemo: boolean;
  readonly keys: Keys;
  /** Set once it has been opened, so that a lost catalog does not pass for a new project. */
  readonly hasCatalog?: boolean;
}

export function generateKey(kind: KeyKind | "token" | "public" | "operator"): string {
  return `ff_${kind}_${randomBytes(20).toString("hex")}`;
}

/** A generated key has 160 random bits. One that somebody chose may be guessed. */
export function isGeneratedKey(key: string): boolean {
  return /^ff_[a-z]+_[\da-f]{40}$/.test(key);
}

/** Where a server keeps the dashboard's logins. */
export function loginsFilePath(folder: string): string {
  return join(folder, "sessions.json");
}

/** Where a running server leaves its address and token for the command line. */
export function serverFilePath(folder: string): string {
  return join(folder, "server.json");
}

/** For what is piped, uploaded, or on its way to or from a backup. It is emptied whenever the folder is opened. */
export function spoolPath(folder: string): string {
  return join(folder, "spool");
}

/** Identifies a backup, in the state in which a restore found it. */
interface BackupMark {
  readonly folderId: string;
  /** When its newest generation was taken. */
  readonly takenAt: string | null;
  /** The number of the generation that was restored. */
  readonly generation?: number;
}

interface Contents {
  /** Tells this folder's backups from another's. It is made at the first backup. */
  readonly id?: string;
  /** The backup that this folder was restored from. It may write further generations there. */
  readonly restoredFrom?: BackupMark;
  /** The backups that this folder has written to, or was restored from. Erasures are copied there. */
  readonly backups?: readonly string[];
  readonly projects: readonly ProjectEntry[];
  /** The names of projects that were removed, so that nothing makes them again unasked. */
  readonly removed?: readonly string[];
  /** The settings of the lake that holds its event files, if one does. */
  readonly lake?: object;
  readonly team?: Team;
}

/** What a restored folder takes from its backup, beside the projects. */
export type Origin = Required<Pick<Contents, "restoredFrom" | "backups" | "removed">> & Pick<Contents, "team">;

/** The top of a data folder: its format version, its projects and team, and the lock that keeps other processes out. */
export class DataFolder {
  readonly path: string;
  readonly upkeep: UpkeepRecord;
  readonly audit: AuditLog;
  readonly #lock: Database;
  readonly #changes = pLimit(1);
  #contents: Contents;

  private constructor(path: string, lock: Database, contents: Contents, upkeep: UpkeepRecord) {
    this.path = path;
    this.upkeep = upkeep;
    this.audit = new AuditLog(path, upkeep, () => this.projects);
    this.#lock = lock;
    this.#contents = contents;
  }

  /** The folder exists, and this process does not have it open. */
  static async open(path: string): Promise<DataFolder> {
    // Once before the lock, so that a folder of another format is left untouched, and once under it.
    await readManifest(path);
    const lock = await takeLock(path);
    try {
      const { format, ...contents } = (await readManifest(path)) ?? { format: undefined, projects: [] };
      const upkeep = await UpkeepRecord.open(path, (name) => folder.has(name));
      const folder: DataFolder = new DataFolder(path, lock, contents, upkeep);
      // Before any catalog is migrated, so that an old version never opens one that it would misread.
      if (format !== FORMAT_VERSION) await writeManifest(path, contents);
      if (await mkdir(join(path, "projects"), { recursive: true, mode: 0o700 })) await sync(path);
      await rm(serverFilePath(path), { force: true });
      await rm(spoolPath(path), { recursive: true, force: true });
      await mkdir(spoolPath(path), { mode: 0o700 });
      // Files that cannot be deleted must not keep the other projects from opening.
      await folder.clearRemoved().catch(() => {});
      return folder;
    } catch (error) {
      lock.close();
      throw error;
    }
  }

  get projects(): readonly ProjectEntry[] {
    return this.#contents.projects;
  }

  has(name: string): boolean {
    return this.projects.some((project) => project.name === name);
  }

  entry(name: string): ProjectEntry {
    const entry = this.projects.find((project) => project.name === name);
    if (entry) return entry;
    const names = this.projects.map((project) => project.name);
    const hint = this.removed.includes(name)
      ? ' It was removed. "footfall projects" lists the others, and --project chooses one.'
      : suggestion(name, names);
    throw new FootfallError("unknown_project", `There is no project ${quoted(name)}.${hint}`, { kind: "missing" });
  }

  get removed(): readonly string[] {
    return this.#contents.removed ?? [];
  }

  get backups(): readonly string[] {
    return this.#contents.backups ?? [];
  }

  /** Format 1 did not note where its backups are, but it gave a folder its id only for one. */
  get hasUnknownBackups(): boolean {
    const { id, restoredFrom, backups } = this.#contents;
    return backups === undefined && (id ?? restoredFrom) !== undefined;
  }

  get lake(): object | undefined {
    return this.#contents.lake;
  }

  get team(): Team {
    return this.#contents.team ?? NO_TEAM;
  }

  /** `edit` sees every earlier change, so it is the place for checks. */
  changeTeam(edit: (team: Team) => Team): Promise<void> {
    return this.#save((contents) => ({ ...contents, team: edit(this.team) }));
  }

  projectPath(name: string): string {
    return join(this.path, "projects", name);
  }

  change(edit: (projects: readonly ProjectEntry[]) => readonly ProjectEntry[]): Promise<void> {
    return this.#save(async (contents) => {
      const projects = edit(contents.projects);
      const names = new Set(projects.map(({ name }) => name));
      // A removal that broke off may have left files, which a new project of the name must not start with.
      for (const name of this.removed) if (names.has(name)) await this.#deleteProject(name);
      const removed = [...this.removed, ...contents.projects.map(({ name }) => name)].filter(
        (name) => !names.has(name),
      );
      return { ...contents, projects, removed };
    });
  }

  /** Deletes what is left of the projects that were removed. */
  clearRemoved(): Promise<void> {
    return this.#changes(async () => {
      for (const name of this.removed) await this.#deleteProject(name);
    });
  }

  changeBackups(edit: (paths: readonly string[]) => readonly string[]): Promise<void> {
    return this.#save((contents) => ({ ...contents, backups: edit(this.backups) }));
  }

  async setLake(lake: object | undefined): Promise<void> {
    await this.#save((contents) => ({ ...contents, lake }));
    if (!lake) await this.upkeep.forget(({ job }) => job === "publishing");
  }

  get restoredFrom(): BackupMark | undefined {
    return this.#contents.restoredFrom;
  }

  /** Registers the projects whose files a restore has put in place. */
  adopt(projects: readonly ProjectEntry[], origin: Origin): Promise<void> {
    return this.#save(() => ({ ...origin, projects }));
  }

  hasId(id: string): boolean {
    return this.#contents.id === id;
  }

  /** The folder's id, which is made on first use. */
  async id(): Promise<string> {
    if (!this.#contents.id)
      await this.#save((contents) => ({
        id: randomUUID(),
        ...(!this.hasUnknownBackups && { backups: [] }),
        ...contents,
      }));
    return this.#contents.id as string;
  }

  async #deleteProject(name: string): Promise<void> {
    await this.upkeep.forget(({ project }) => project === name);
    // Some file systems give one folder to names that differ only in letter case.
    if (this.projects.some((project) => project.name.toLowerCase() === name.toLowerCase())) return;
    await rm(this.projectPath(name), { recursive: true, force: true });
  }

  #save(edit: (contents: Contents) => Contents | Promise<Contents>): Promise<void> {
    return this.#changes(async () => {
      const edited = await edit(this.#contents);
      const contents = { ...edited, team: edited.team && pruneTeam(edited.team, edited.projects) };
      await writeManifest(this.path, contents);
      this.#contents = contents;
    });
  }

  async close(): Promise<void> {
    await this.audit.flush();
    await this.upkeep.save();
    await this.#changes(() => this.#lock.close());
  }
}

function manifestPath(folder: string): string {
  return join(folder, "footfall.json");
}

function writeManifest(folder: string, contents: Contents): Promise<void> {
  return writeWhole(manifestPath(folder), `${JSON.stringify({ format: FORMAT_VERSION, ...contents }, null, 2)}\n`);
}

/** Every format so far can be read. */
export function isKnownFormat(format: unknown): format is number {
  return Number.isInteger(format) && (format as number) >= 1 && (format as number) <= FORMAT_VERSION;
}

export function unknownFormat(folder: string, format: unknown): FootfallError {
  const message = `${folder} has data of format ${format}, and this Footfall reads formats up to ${FORMAT_VERSION}. Upgrade Footfall; the folder is untouched.`;
  return new FootfallError("unknown_format", message, { kind: "fault" });
}

export async function hasProjects(folder: string): Promise<boolean> {
  return Boolean((await readManifest(folder))?.projects.length);
}

/** Whether the data folder with this id is at this path. */
export async function isFolderAt(folder: string, id: string): Promise<boolean> {
  return (await readManifest(folder).catch(() => undefined))?.id === id;
}

/** `undefined` for a new folder. */
async function readManifest(folder: string): Promise<(Contents & { format: unknown }) | undefined> {
  const path = manifestPath(folder);
  // Opening deletes the spool and the server file. So a folder with any of these paths must have a manifest.
  const ownPaths = [join(folder, "projects"), spoolPath(folder), serverFilePath(folder), path];
  if (!ownPaths.some((own) => existsSync(own))) return undefined;
  let manifest: Contents & { format: unknown };
  try {
    manifest = JSON.parse(await readFile(path, "utf8"));
  } catch (cause) {
    const message = `${folder} is not a Footfall data folder, or is damaged. Reading ${path} failed: ${messageOf(cause)}`;
    throw new FootfallError("bad_folder", message, { kind: "fault", cause });
  }
  if (isKnownFormat(manifest?.format)) return manifest;
  throw unknownFormat(folder, manifest?.format);
}

/** Node has no file locks, but DuckDB holds one on an open database, and the system frees it if the process dies. */
async function takeLock(folder: string): Promise<Database> {
  const holder = await Database.open(":memory:", { threads: "1" });
  try {
    const path = join(folder, "lock");
    if (!existsSync(path)) await createLock(holder, path);
    await new AttachedFile(holder, path).attach();
    return holder;
  } catch (cause) {
    holder.close();
    if (!/set lock on file|used by another process/.test(messageOf(cause))) throw cause;
    const pid = /PID (\d+)/.exec(messageOf(cause))?.[1];
    const message = `Another process${pid ? ` (${pid})` : ""} is using ${folder}. Wait for it to end, or run "footfall serve" and go through that.`;
    throw new FootfallError(FOLDER_IN_USE, message, { kind: "busy", cause });
  }
}

/** Creates the file atomically, since DuckDB would refuse for good one that a crash has cut short. */
async function createLock(holder: Database, path: string): Promise<void> {
  const draft = new AttachedFile(holder, `${path}-${randomUUID()}.draft`);
  try {
    await draft.attach();
    await draft.detach();
    await sync(draft.path);
    // Another process may have been quicker. Without hard links, attaching creates it.
    await link(draft.path, path).catch(() => {});
  } finally {
    await rm(draft.path, { force: true });
  }
}
