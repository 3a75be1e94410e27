import { hash, randomUUID, timingSafeEqual } from "node:crypto";
import * as z from "zod";
import type { LakeOptions, LakeSettings } from "../lake/settings.ts";
import type { WeekStart } from "../model/calendar.ts";
import { FootfallError } from "../model/errors.ts";
import { quoted } from "../model/text.ts";
import { validate } from "../model/validation.ts";
import { type DeliveryOptions, resolveDelivery } from "../outbound/settings.ts";
import { durationSchema, timezoneSchema, weekStartSchema } from "../query/timeframe.ts";
import { type DiskUse, measureDiskUse } from "../store/catalog/disk-use.ts";
import type { AuditLog } from "../store/folder/audit-log.ts";
import { generateKey, type KeyKind, type Keys, type ProjectEntry, spoolPath } from "../store/folder/data-folder.ts";
import type { UpkeepRecord } from "../store/folder/upkeep-record.ts";
import type { StoreSize } from "../store/store.ts";
import { type BackupOptions, backUp, dropGeneration, forgetBackup } from "./backups/back-up.ts";
import { type Checked, checkFolder, type GiveUpOptions, giveUpDamaged, type LostEventFile } from "./backups/check.ts";
import type { BackedUp, BackupContents } from "./backups/restore.ts";
import { enterLake, type LeftLake, leaveLake, withdrawProject } from "./lake.ts";
import { Project } from "./project.ts";
import { describeContents, type ProjectContents } from "./project-contents.ts";
import { LockedFolder } from "./runtime/locked-folder.ts";
import { type CallControl, handleFor, type ProjectHandle } from "./runtime/project-handle.ts";
import type { Scheduler, StopTask } from "./runtime/scheduler.ts";
import { type FolderOptions, resolveSettings } from "./runtime/settings.ts";
import { Accounts } from "./team/accounts.ts";
import { Members } from "./team/members.ts";
import { Tokens } from "./team/tokens.ts";
import { EXPIRY_CHECK_MS, Uploads } from "./uploads.ts";

export type ProjectInfo = Omit<ProjectEntry, "id" | "keys" | "hasCatalog">;

export interface ProjectOptions {
  /** The zone of its calendar. Default: UTC. */
  readonly timezone?: string;
  readonly isDemo?: boolean;
}

const projectSchema = z.object({
  name: z.string().regex(/^[a-z0-9][\w-]{0,62}$/i, "use up to 63 letters, digits, dashes and underscores."),
  timezone: timezoneSchema.default("UTC"),
  isDemo: z.boolean().default(false),
});

const keySchema = z.string().regex(/^[!-9;-~]{8,200}$/, "use 8 to 200 ASCII characters, with no space or colon.");

/** A data folder: several projects, each with its own events, people, keys and time zone. */
export class Folder {
  /** @internal */
  readonly uploads: Uploads;
  /** @internal */
  readonly accounts = new Accounts(() => this.#open.data);
  /** @internal */
  readonly members = new Members(() => this.#open.data);
  /** @internal */
  readonly tokens = new Tokens(() => this.#open.data);
  /** @internal */
  readonly audit: AuditLog;
  #locked: LockedFolder | undefined;
  readonly #stopExpiry: StopTask;

  private constructor(locked: LockedFolder) {
    this.#locked = locked;
    this.audit = locked.data.audit;
    this.uploads = new Uploads(spoolPath(locked.data.path));
    this.#stopExpiry = locked.scheduler.every(EXPIRY_CHECK_MS, () => this.uploads.removeExpired());
  }

  /** Creates the folder if need be. One process at a time can have it open. */
  static async open(path: string, options: FolderOptions = {}): Promise<Folder> {
    return new Folder(await LockedFolder.acquire(path, resolveSettings(options)));
  }

  get path(): string {
    return this.#open.data.path;
  }

  /** How compaction, backups and the other jobs of each project last went. */
  get upkeep(): UpkeepRecord {
    return this.#open.data.upkeep;
  }

  /** @internal */
  get scheduler(): Scheduler {
    return this.#open.scheduler;
  }

  projects(): ProjectInfo[] {
    return this.#open.data.projects.map(({ name, timezone, weekStart, sessionTimeout, isDemo }) => ({
      name,
      timezone,
      isDemo,
      ...(weekStart && { weekStart }),
      ...(sessionTimeout && { sessionTimeout }),
    }));
  }

  /** @internal */
  has(name: string): boolean {
    return this.#open.data.has(name);
  }

  /** @internal Whether a project of this name was removed, and has not been added again. */
  wasRemoved(name: string): boolean {
    return this.#open.data.removed.includes(name);
  }

  /** @internal */
  isOpen(name: string): boolean {
    return this.#open.isOpen(name);
  }

  /** @internal When a call on the project last ended, by `performance.now`. Passive calls do not count. */
  lastUse(name: string): number {
    return this.#open.lastUse(name);
  }

  /** @internal When a commit last left messages to be sent, by `performance.now`. */
  lastQueued(name: string): number {
    return this.#open.lastQueued(name);
  }

  /** Sets how this process sends messages: its mail server, what webhooks may reach, and the address for links. */
  setDelivery(options: DeliveryOptions): void {
    this.#open.delivery = resolveDelivery(options);
  }

  /** `onClose` is what the project's `close` does; by default nothing, as the folder closes its projects. */
  project(name: string, onClose: () => Promise<void> = async () => {}): Project {
    return new Project({ ...this.#handle(name), close: onClose });
  }

  /** @internal For work that polls: its calls do not count as use, so they keep no idle project open. */
  passiveProject(name: string): Project {
    return new Project(this.#handle(name, { isPassive: true }));
  }

  /** Does nothing to a project that exists. Resolves to whether it is new. */
  async addProject(name: string, options: ProjectOptions = {}): Promise<boolean> {
    const info = validate(projectSchema, { ...options, name }, "project");
    if (this.has(name)) return false;
    await this.#open.data.change((projects) => {
      // Some file systems would give two such names one folder.
      const twin = projects.find((project) => project.name.toLowerCase() === name.toLowerCase());
      if (twin?.name === name) return projects;
      if (twin) throw new FootfallError("project_exists", `There is already a project ${quoted(twin.name)}.`);
      const keys = { write: generateKey("write"), read: generateKey("read"), secret: generateKey("secret") };
      return [...projects, { ...info, id: randomUUID(), keys }];
    });
    return true;
  }

  setTimezone(name: string, timezone: string): Promise<void> {
    validate(timezoneSchema, timezone, "time zone");
    return this.#edit(name, (project) => ({ ...project, timezone }));
  }

  setWeekStart(name: string, weekStart: WeekStart): Promise<void> {
    validate(weekStartSchema, weekStart, "week start");
    return this.#edit(name, (project) => ({ ...project, weekStart }));
  }

  /** The longest gap within a session, such as `45m`. It holds for all of history. */
  setSessionTimeout(name: string, sessionTimeout: string): Promise<void> {
    validate(durationSchema, sessionTimeout, "session timeout");
    return this.#edit(name, (project) => ({ ...project, sessionTimeout }));
  }

  /** Deletes the project and everything in it, for good. */
  async removeProject(name: string): Promise<void> {
    const locked = this.#open;
    this.#entry(name);
    await withdrawProject(locked, name, () =>
      locked.data.change((projects) => projects.filter((project) => project.name !== name)),
    );
    await locked.data.clearRemoved();
  }

  /** What `removeProject` would delete. */
  previewRemoval(name: string): Promise<ProjectContents> {
    return describeContents(this.passiveProject(name), this.#open.data.projectPath(name));
  }

  get lake(): LakeSettings | undefined {
    return this.#open.lake;
  }

  /** From now on, and in later processes too, every project publishes to the lake and is answered from there. */
  enterLake(options: LakeOptions): Promise<void> {
    return enterLake(this.#open, options);
  }

  /** Brings every event file back to this disk, deletes the lake's copies, and returns to the embedded engine. */
  leaveLake(): Promise<LeftLake> {
    return leaveLake(this.#open);
  }

  /**
   * Adds a generation to a backup folder: every project, each as of one commit. Only what the folder lacks is written.
   * If a project fails, the others are backed up, and the call rejects with a `ProjectsFailed`.
   */
  backup(path: string, options: BackupOptions = {}): Promise<BackedUp> {
    const locked = this.#open;
    return locked.backupQueue(() => backUp(locked, path, options));
  }

  /** The backup folders that it has written to, or was restored from. Each erasure is copied to them. */
  backups(): readonly string[] {
    return this.#open.data.backups;
  }

  /** Deletes one generation of a backup, held or not, for good. Resolves to those that are left. */
  dropGeneration(path: string, generation: number): Promise<BackupContents[]> {
    const locked = this.#open;
    return locked.backupQueue(() => dropGeneration(locked.data, path, generation));
  }

  /** Takes a backup that is gone for good off the list of `backups`. */
  forgetBackup(path: string): Promise<void> {
    return forgetBackup(this.#open.data, path);
  }

  /**
   * Reads every project's files, and lists those that are not as they were written, and the upkeep that is failing.
   * If a project cannot be checked, the others are, and the call rejects with a `ProjectsFailed`.
   */
  check({ signal }: CallControl = {}): Promise<Checked> {
    return checkFolder(this.#open, signal);
  }

  /** Goes on without the event files that `check` finds damaged or missing. Their events are then in no answer. */
  giveUpDamaged(options: GiveUpOptions = {}): Promise<LostEventFile[]> {
    return giveUpDamaged(this.#open, options);
  }

  /** How many events a project holds, and the room that it takes on disk. */
  async storage(name: string): Promise<StoreSize & DiskUse> {
    const size = await this.project(name).size();
    return { ...size, ...(await this.#handle(name).using(({ store }) => measureDiskUse(store.catalog))) };
  }

  keys(name: string): Keys {
    return this.#entry(name).keys;
  }

  /** Replaces a key with this one, or with a new random one. The old one stops working at once. */
  async setKey(name: string, kind: KeyKind, key: string = generateKey(kind)): Promise<void> {
    validate(keySchema, key, `${kind} key`);
    const holder = this.findKey(key);
    if (holder?.project === name && holder.kind === kind) return;
    if (holder)
      throw new FootfallError("key_in_use", `That is already the ${holder.kind} key of the project ${holder.project}.`);
    await this.#edit(name, (project) => ({ ...project, keys: { ...project.keys, [kind]: key } }));
  }

  findKey(key: string): { project: string; kind: KeyKind } | undefined {
    for (const { name, keys } of this.#open.data.projects) {
      for (const [kind, known] of Object.entries(keys)) {
        if (isSameSecret(key, known)) return { project: name, kind: kind as KeyKind };
      }
    }
    return undefined;
  }

  /** Waits for the running calls. */
  async close(): Promise<void> {
    const locked = this.#locked;
    this.#locked = undefined;
    await Promise.all([this.#stopExpiry(), locked?.release()]);
  }

  get #open(): LockedFolder {
    if (this.#locked) return this.#locked;
    throw new FootfallError("closed", "Footfall was closed.", { kind: "busy" });
  }

  #handle(name: string, options?: { isPassive: boolean }): ProjectHandle {
    this.#entry(name);
    return handleFor(() => this.#open, name, options);
  }

  #entry(name: string): ProjectEntry {
    return this.#open.data.entry(name);
  }

  #edit(name: string, edit: (project: ProjectEntry) => ProjectEntry): Promise<void> {
    this.#entry(name);
    return this.#open.data.change((projects) =>
      projects.map((project) => (project.name === name ? edit(project) : project)),
    );
  }
}

/** Compares in constant time. */
export function isSameSecret(a: string, b: string): boolean {
  return timingSafeEqual(hash("sha256", a, "buffer"), hash("sha256", b, "buffer"));
}
