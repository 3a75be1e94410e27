import type { ProjectEngine } from "../../engines/project-engine.ts";
import { resetRollupFile } from "../../engines/rollups/tables.ts";
import type { LakeEngine } from "../../lake/engine.ts";
import { wipe } from "../../store/erasure/wipe.ts";
import type { Store } from "../../store/store.ts";

/** The parts of a project while it is open. */
export interface OpenProject {
  readonly store: Store;
  readonly engine: ProjectEngine;
  /** The same engine, if the folder has a lake. */
  readonly lake: LakeEngine | undefined;
  /** The time limit of a question. */
  readonly questionMs: number;
  /** Resolves when the calls that are running now have ended. */
  runningCalls(): Promise<unknown>;
}

/** Clears erased bytes off this disk, if an erasure has left any. */
export function wipeIfDue({ store, engine }: Pick<OpenProject, "store" | "engine">): Promise<void> {
  return wipe(
    store,
    async () => engine.index?.wipe(),
    () => resetRollupFile(store.catalog),
  );
}
