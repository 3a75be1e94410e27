import { mkdir, realpath } from "node:fs/promises";
import { isMainThread } from "node:worker_threads";
import pLimit, { type LimitFunction } from "p-limit";
import { EmbeddedEngine } from "../engines/embedded/engine.ts";
import { Lanes } from "../engines/embedded/lanes.ts";
import type { LakeEngine } from "../lake/engine.ts";
import type { LakeSettings } from "../lake/settings.ts";
import { FootfallError, messageOf } from "../model/errors.ts";
import { DataFolder } from "../store/data-folder.ts";
import { explainFullDisk, needsReopening } from "../store/faults.ts";
import { Store } from "../store/store.ts";
import { ExperimentDesk } from "./experiment-desk.ts";
import type { Settings } from "./settings.ts";

/** An open project. */
export interface Machinery {
  readonly store: Store;
  readonly engine: EmbeddedEngine | LakeEngine;
  readonly desk: ExperimentDesk;
}

interface OpenProject {
  readonly machinery: Promise<Machinery>;
  readonly calls: Set<Promise<unknown>>;
  closing?: Promise<void>;
}

// The lock cannot tell one opener in a process from another, and two would lose commits. So they share one, by real
// path, even across two installed copies of this package.
const SHARED = Symbol.for("footfall.folders");
const scope = globalThis as { [SHARED]?: { turns: LimitFunction; held: Map<string, HeldFolder> } };
scope[SHARED] ??= { turns: pLimit(1), held: new Map() };
const { turns, held } = scope[SHARED];

/** A data folder that this process has locked, with the projects opened in it so far. */
export class HeldFolder {
  readonly data: DataFolder;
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
    while (this.#projects.get(name)?.closing) await this.#projects.get(name)?.closing;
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
      throw explainFullDisk(error);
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
    const { threads, tuning } = this.#settings;
    const store = await Store.open(this.data.projectPath(name), { threads, ...tuning });
    try {
      const { lake } = this;
      // Loaded on use, as most folders have no lake.
      const engine = lake
        ? await (await import("../lake/engine.ts")).LakeEngine.open(store, name, lake)
        : await EmbeddedEngine.open(store.catalog, this.#lanes, tuning.foldRows);
      return { store, engine, desk: new ExperimentDesk(store) };
    } catch (error) {
      await store.close();
      throw error;
    }
  }
}
