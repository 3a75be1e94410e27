import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Folder } from "../library/folder.ts";

const LOOK_EVERY_MS = 1_000;

/** While the folder has a lake, publishes every project on schedule, until the signal. A failure is logged, and tried again. */
export async function keepPublished(folder: Folder, log: Logger, signal: AbortSignal): Promise<void> {
  const dueAt = new Map<string, number>();

  async function look(name: string, everyMs: number): Promise<void> {
    const { lake } = folder.project(name);
    // Publishing does this too, and reports what is in the way.
    if (performance.now() < (dueAt.get(name) ?? 0)) return lake.releaseHeld().catch(() => {});
    dueAt.set(name, performance.now() + everyMs);
    log.debug({ project: name, ...(await lake.publish({ signal })) }, "published");
  }

  do {
    for (const { name } of folder.projects()) {
      if (!folder.lake || signal.aborted) return;
      await look(name, folder.lake.everyMs).catch(
        (err) => signal.aborted || log.error({ err, project: name }, "publishing failed"),
      );
    }
  } while (await sleep(Math.min(folder.lake?.everyMs ?? 0, LOOK_EVERY_MS), true, { signal }).catch(() => false));
}
