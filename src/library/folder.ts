import { hash, timingSafeEqual } from "node:crypto";
import { rm } from "node:fs/promises";
import * as z from "zod";
import type { LakeOptions, LakeSettings } from "../lake/settings.ts";
import { FootfallError } from "../model/errors.ts";
import { quoted, suggestion } from "../model/text.ts";
import { validate } from "../model/validation.ts";
import { timezoneSchema } from "../query/timeframe.ts";
import { generateKey, type KeyKind, type Keys, type ProjectEntry } from "../store/data-folder.ts";
import { type DiskUse, measureDiskUse } from "../store/disk-use.ts";
import { explainFullDisk } from "../store/faults.ts";
import type { StoreSize } from "../store/store.ts";
import type { UpkeepRecord } from "../store/upkeep-record.ts";
import { usingProject } from "./access.ts";
import { type BackedUp, backUp } from "./backups.ts";
import { type Checked, checkFolder, giveUpDamaged, type LostSegment } from "./check.ts";
import { HeldFolder } from "./held-folder.ts";
import { enterLake, type LeftLake, leaveLake, withdrawProject } from "./lake.ts";
import { type CallControl, Project } from "./project.ts";
import { type FolderOptions, settle } from "./settings.ts";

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
  #held: HeldFolder | undefined;

  private constructor(held: HeldFolder) {
    this.#held = held;
  }

  /** Creates the folder if need be. One process at a time can have it open. */
  static async open(path: string, options: FolderOptions = {}): Promise<Folder> {
    return new Folder(await HeldFolder.hold(path, settle(options)));
  }

  get path(): string {
    return this.#open.data.path;
  }

  /** How compaction, backups and the other jobs of each project last went. */
  get upkeep(): UpkeepRecord {
    return this.#open.data.upkeep;
  }

  projects(): ProjectInfo[] {
    return this.#open.data.projects.map(({ name, timezone, isDemo }) => ({ name, timezone, isDemo }));
  }

  /** @internal The projects that have been used since the folder was opened. */
  projectsInUse(): Project[] {
    const inUse = this.#open.openProjects;
    return this.projects().flatMap(({ name }) => (inUse.includes(name) ? this.project(name) : []));
  }

  /** `onClose` is what the project's `close` does; by default nothing, as the folder closes its projects. */
  project(name: string, onClose: () => Promise<void> = async () => {}): Project {
    this.#entry(name);
    return new Project({
      info: () => this.#entry(name),
      using: async (work) => {
        const { timezone } = this.#entry(name);
        return usingProject(this.#open, name, (machinery) => work({ ...machinery, timezone }));
      },
      watch: async (job, work, signal) => this.upkeep.watch(name, job, work, signal),
      reopen: () => this.#open.closeProjectSoon(name),
      afterErasure: async () => [],
      close: onClose,
    });
  }

  /** Does nothing to a project that exists. Resolves to whether it is new. */
  async addProject(name: string, options: ProjectOptions = {}): Promise<boolean> {
    const info = validate(projectSchema, { ...options, name }, "project");
    if (this.projects().some((project) => project.name === name)) return false;
    await this.#open.data.change((projects) => {
      // Some file systems would give two such names one folder.
      const twin = projects.find((project) => project.name.toLowerCase() === name.toLowerCase());
      if (twin?.name === name) return projects;
      if (twin) throw new FootfallError("project_exists", `There is already a project ${quoted(twin.name)}.`);
      const keys = { write: generateKey("write"), read: generateKey("read"), secret: generateKey("secret") };
      return [...projects, { ...info, keys }];
    });
    return true;
  }

  setTimezone(name: string, timezone: string): Promise<void> {
    validate(timezoneSchema, timezone, "time zone");
    return this.#edit(name, (project) => ({ ...project, timezone }));
  }

  /** Deletes the project and everything in it, for good. */
  async removeProject(name: string): Promise<void> {
    const held = this.#open;
    this.#entry(name);
    await withdrawProject(held, name, () =>
      held.data.change((projects) => projects.filter((project) => project.name !== name)),
    );
    await rm(held.data.projectPath(name), { recursive: true, force: true });
  }

  get lake(): LakeSettings | undefined {
    return this.#open.lake;
  }

  /** From now on, and in later processes too, every project publishes to the lake and is answered from there. */
  enterLake(options: LakeOptions): Promise<void> {
    return enterLake(this.#open, options);
  }

  /** Brings every segment back to this disk, deletes the lake's copies, and returns to the embedded engine. */
  leaveLake(): Promise<LeftLake> {
    return leaveLake(this.#open);
  }

  /** Copies every project to a folder, each as of one commit. Only what the last backup there lacks is written. */
  backup(path: string, { signal }: CallControl = {}): Promise<BackedUp> {
    const held = this.#open;
    return held.backups(() => backUp(held, path, signal).catch((error) => Promise.reject(explainFullDisk(error))));
  }

  /** Reads every project's files, and lists those that are not as they were written. */
  check({ signal }: CallControl = {}): Promise<Checked> {
    return checkFolder(this.#open, signal);
  }

  /** Goes on without the segments that `check` finds damaged or missing. Their events are then in no answer. */
  giveUpDamaged(): Promise<LostSegment[]> {
    return giveUpDamaged(this.#open);
  }

  /** How many events a project holds, and the room that it takes on disk. */
  async storage(name: string): Promise<StoreSize & DiskUse> {
    const size = await this.project(name).size();
    return { ...size, ...(await measureDiskUse(this.#open.data.projectPath(name))) };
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

  /** Waits for the calls in hand. */
  async close(): Promise<void> {
    const held = this.#held;
    this.#held = undefined;
    await held?.release();
  }

  get #open(): HeldFolder {
    if (this.#held) return this.#held;
    throw new FootfallError("closed", "Footfall was closed.", { kind: "busy" });
  }

  #entry(name: string): ProjectEntry {
    const { projects } = this.#open.data;
    const entry = projects.find((project) => project.name === name);
    if (entry) return entry;
    const hint = suggestion(
      name,
      projects.map((project) => project.name),
    );
    throw new FootfallError("unknown_project", `There is no project ${quoted(name)}.${hint}`, { kind: "missing" });
  }

  #edit(name: string, edit: (project: ProjectEntry) => ProjectEntry): Promise<void> {
    this.#entry(name);
    return this.#open.data.change((projects) =>
      projects.map((project) => (project.name === name ? edit(project) : project)),
    );
  }
}

/** Takes as long however many characters match. */
export function isSameSecret(a: string, b: string): boolean {
  return timingSafeEqual(hash("sha256", a, "buffer"), hash("sha256", b, "buffer"));
}
