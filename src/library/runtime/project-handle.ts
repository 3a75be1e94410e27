import type { UpkeepJob } from "../../model/upkeep.ts";
import type { DeliverySettings } from "../../outbound/settings.ts";
import type { Connection } from "../../store/duckdb/database.ts";
import type { ProjectEntry } from "../../store/folder/data-folder.ts";
import { copyErasureLog, UNKNOWN_BACKUPS_WARNING } from "./copy-erasure-log.ts";
import type { LockedFolder } from "./locked-folder.ts";
import type { OpenProject } from "./open-project.ts";

export interface CallControl {
  /** Stops the work, which then leaves nothing behind. */
  readonly signal?: AbortSignal;
}

export type ProjectInUse = OpenProject & { readonly timezone: string };

/** How the library reaches one project, which may be open or closed. */
export interface ProjectHandle {
  info(): Pick<ProjectEntry, "name" | "timezone" | "weekStart" | "sessionTimeout">;
  /** Opens the project if need be, and keeps it open while `work` runs. */
  using<T>(work: (project: ProjectInUse) => Promise<T>): Promise<T>;
  /** Runs a job of upkeep, whose failure then shows everywhere until it next succeeds. See `UpkeepRecord.watch`. */
  watch<T>(job: UpkeepJob, work: () => Promise<T>, signal?: AbortSignal): Promise<T>;
  /** Copies the project's log of erasures to the folder's backups. Resolves to a warning for each that is out of reach. */
  afterErasure(): Promise<string[]>;
  delivery(): DeliverySettings;
  close(): Promise<void>;
}

/** The base of `Project`, and of the groups of methods on it, such as `project.saved`. */
export abstract class ProjectMethods {
  /** @internal */
  protected readonly handle: ProjectHandle;

  constructor(handle: ProjectHandle) {
    this.handle = handle;
  }

  /** @internal Reads the catalog as of its last commit. */
  protected read<T>(read: (db: Connection) => Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.handle.using(({ store }) => store.catalog.read(({ db }) => read(db), signal));
  }
}

/** `folder` throws once the folder is closed. A passive call does not count as use of the project. */
export function handleFor(folder: () => LockedFolder, name: string, options?: { isPassive: boolean }): ProjectHandle {
  const info = (): ProjectEntry => folder().data.entry(name);
  const handle: ProjectHandle = {
    info,
    async using(work) {
      const { timezone } = info();
      const { upkeep } = folder().data;
      let isOpen = false;
      const run = async (open: OpenProject) => {
        isOpen = true;
        if (upkeep.isFailing(name, "opening")) await upkeep.succeeded(name, "opening");
        return work({ ...open, timezone });
      };
      try {
        return await folder().using(name, run, options);
      } catch (error) {
        // A project that cannot be opened shows as failing until it can.
        if (!isOpen) await upkeep.failed(name, "opening", error);
        throw error;
      }
    },
    watch: async (job, work, signal) => folder().data.upkeep.watch(name, job, work, signal),
    async afterErasure() {
      const { data } = folder();
      if (data.hasUnknownBackups) return [UNKNOWN_BACKUPS_WARNING];
      if (data.backups.length === 0) return [];
      return handle.using(({ store }) => copyErasureLog(data, info(), store.catalog));
    },
    delivery: () => folder().delivery,
    close: async () => {},
  };
  return handle;
}
