import { existsSync } from "node:fs";
import { mkdir, realpath } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { isMainThread } from "node:worker_threads";
import pLimit, { type LimitFunction } from "p-limit";
import { EmbeddedEngine } from "../engines/embedded/engine.ts";
import { Lanes } from "../engines/embedded/lanes.ts";
import type { LakeEngine } from "../lake/engine.ts";
import type { LakeSettings } from "../lake/settings.ts";
import { FootfallError, messageOf } from "../model/errors.ts";
import { catalogFile, catalogMissing, type StoreSettings } from "../store/catalog.ts";
import { DataFolder } from "../store/data-folder.ts";
import { explainDamagedCatalog, explainFullDisk, needsReopening } from "../store/faults.ts";
import { Store } from "../store/store.ts";
import { ExperimentDesk } from "./experiment-desk.ts";
import type { Settings } from "./settings.ts";

/** An open project. */
export interface Machinery {
  readonly store: Store;
  readonly engine: EmbeddedEngine | LakeEngine;
  readonly desk: ExperimentDesk;
  /** The time limit of a question. */
  readonly questionMs: number;
}

interface OpenProject {
  readonly machinery: Promise<Machinery>;
  readonly calls: Set<Promise<unknown>>;
  closing?: Promise<void>;
  pause?: Promise<unknown>;
}

const PAUSE_MS = 500;
const MOST_PAUSES = 20;

// The lock cannot tell one opener in a process from another, and two would lose commits. So they share one, by real
// path, even across two installed copies of this package.
const SHARED = Symbol.for("footfall.folders");
const scope = globalThis as { [SHARED]?: { turns: LimitFunction; held: Map<string, HeldFolder> } };
scope[SHARED] ??= { turns: pLimit(1), held: new Map() };
const { turns, held } = scope[SHARED];

/** A data folder that this process has locked, with the projects opened in it so far. */
export class HeldFolder {
  readonly data: DataFolder;
  /** Two at once would delete each other's files. */
  readonly backups: LimitFunction = pLimit(1);
  readonly #settings: Settings;
  readonly #lanes: Lanes;
  readonly #projects = new Map<string, OpenProject>();
  #holders = 0;

  private constructor(data: DataFolder, settings: Settings) {
    this.data = data;
    this.#settings = settings;
    this.#lanes = new Lanes({
      threads: settings.threads,
      cacheBytes: settings.cacheBytes,
      questionBytes: settings.questionBytes,
      blocks: settings.tuning.blocks,
    });
  }

  /** The first holder's settings stay until the last one lets go. */
  static async hold(path: string, settings: Settings): Promise<HeldFolder> {
    if (!isMainThread) throw new FootfallError("not_main_thread", "Open Footfall on the main thread, not in a worker.");
    const realPath = await mkdir(path, { recursive: true, mode: 0o700 }).then(
      () => realpath(path),
      (cause) =>
        Promise.reject(
          new FootfallError("bad_folder", `Cannot use ${path} as a data folder: ${messageOf(cause)}`, { cause }),
        ),
    );
    return turns(async () => {
      const folder = held.get(realPath) ?? new HeldFolder(await DataFolder.open(realPath), settings);
      held.set(realPath, folder);
      folder.#holders++;
      return folder;
    });
  }

  /** Opens the project if need be. It is not closed while `work` runs. */
  async using<T>(name: string, work: (machinery: Machinery) => Promise<T>): Promise<T> {
    const obstacle = (): Promise<unknown> | undefined =>
      this.#projects.get(name)?.closing ?? this.#projects.get(name)?.pause;
    while (obstacle()) await obstacle();
    if (this.#holders === 0) throw new FootfallError("closed", "Footfall was closed.", { kind: "busy" });
    const project: OpenProject = this.#projects.get(name) ?? { machinery: this.#open(name), calls: new Set() };
    this.#projects.set(name, project);
    const call = project.machinery.then(work, (error) => {
      if (!project.closing) this.#projects.delete(name);
      throw error;
    });
    project.calls.add(call);
    try {
      return await call;
    } catch (error) {
      // The next call opens it again, and finds every commit that was acknowledged.
      if (needsReopening(error)) void this.closeProject(name);
      throw explainFullDisk(explainDamagedCatalog(error, catalogFile(this.data.projectPath(name))));
    } finally {
      project.calls.delete(call);
    }
  }

  get lake(): LakeSettings | undefined {
    return this.data.lake as LakeSettings | undefined;
  }

  /** Projects open again, with the engine that fits. */
  async setLake(lake: LakeSettings | undefined): Promise<void> {
    await this.data.setLake(lake);
    for (const name of this.openProjects) await this.closeProject(name);
  }

  get openProjects(): string[] {
    return [...this.#projects.keys()];
  }

  /** Waits for the calls in hand. Later calls wait in turn, then open the project again. */
  async closeProject(name: string): Promise<void> {
    const project = this.#projects.get(name);
    if (!project) return;
    project.closing ??= (async () => {
      await Promise.allSettled(project.calls);
      const machinery = await project.machinery.catch(() => undefined);
      await machinery?.engine.close();
      await machinery?.store.close();
      this.#projects.delete(name);
    })();
    await project.closing;
  }

  /** As `closeProject`, but new calls are held up only for a moment at a time, until those in hand happen to end. */
  async closeProjectSoon(name: string): Promise<void> {
    const project = this.#projects.get(name);
    for (let tries = 0, isIdle = false; project && !isIdle && tries < MOST_PAUSES; tries++) {
      await Promise.allSettled(project.calls);
      const pause = Promise.race([Promise.allSettled(project.calls).then(() => true), sleep(PAUSE_MS, false)]);
      project.pause = pause;
      isIdle = await pause;
      project.pause = undefined;
    }
    await this.closeProject(name);
  }

  release(): Promise<void> {
    return turns(async () => {
      if (--this.#holders > 0) return;
      held.delete(this.data.path);
      for (const name of this.openProjects) await this.closeProject(name);
      await this.#lanes.close();
      await this.data.close();
    });
  }

  async #open(name: string): Promise<Machinery> {
    const { threads, tuning, questionMs } = this.#settings;
    const store = await this.#openStore(name, { threads, ...tuning });
    try {
      const { lake } = this;
      // A folder that was restored without its lake has every segment at hand.
      if (!lake) await store.releaseHeld();
      // Loaded on use, as most folders have no lake.
      const engine = lake
        ? await (await import("../lake/engine.ts")).LakeEngine.open(store, name, lake)
        : await EmbeddedEngine.open(store.catalog, this.#lanes, tuning.foldRows);
      return { store, engine, desk: new ExperimentDesk(store), questionMs };
    } catch (error) {
      await store.close();
      throw error;
    }
  }

  async #openStore(name: string, settings: StoreSettings): Promise<Store> {
    const path = this.data.projectPath(name);
    const hasCatalog = this.data.projects.some((project) => project.name === name && project.hasCatalog);
    if (hasCatalog && !existsSync(catalogFile(path))) throw catalogMissing(path);
    const store = await Store.open(path, settings);
    if (hasCatalog) return store;
    // On a full disk the next opening makes up for it.
    await this.data
      .change((projects) => projects.map((one) => (one.name === name ? { ...one, hasCatalog: true } : one)))
      .catch(() => {});
    return store;
  }
}
