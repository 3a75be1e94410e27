import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Folder } from "../library/folder.ts";

const LOOK_EVERY_MS = 1_000;

/**
 * While the folder has a lake, publishes every project on schedule, until the signal. No project waits for another.
 * A failure is logged, and tried again.
 */
export async function keepPublished(folder: Folder, log: Logger, signal: AbortSignal): Promise<void> {
  const dueAt = new Map<string, number>();
  const inHand = new Map<string, Promise<unknown>>();

  async function look(name: string, everyMs: number): Promise<void> {
    const { lake } = folder.project(name);
    // Publishing does this too, and reports what is in the way.
    if (performance.now() < (dueAt.get(name) ?? 0)) return lake.releaseHeld().catch(() => {});
    dueAt.set(name, performance.now() + everyMs);
    log.debug({ project: name, ...(await lake.publish({ signal })) }, "published");
  }

  for (let { lake } = folder; lake && !signal.aborted; { lake } = folder) {
    for (const { name } of folder.projects().filter(({ name }) => !inHand.has(name))) {
      const looking = look(name, lake.everyMs)
        .catch((err) => signal.aborted || log.error({ err, project: name }, "publishing failed"))
        .finally(() => inHand.delete(name));
      inHand.set(name, looking);
    }
    await sleep(Math.min(lake.everyMs, LOOK_EVERY_MS), undefined, { signal }).catch(() => {});
  }
  await Promise.all(inHand.values());
}
