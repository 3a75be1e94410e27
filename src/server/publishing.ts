import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { LakeSettings } from "../lake/settings.ts";
import type { Folder } from "../library/folder.ts";
import type { Project } from "../library/project.ts";
import { Rounds } from "./rounds.ts";

const LOOK_EVERY_MS = 1_000;

/**
 * While the folder has a lake, publishes each project on schedule, until the signal.
 * A failure is recorded, and tried again on schedule.
 */
export async function keepPublished(folder: Folder, log: Logger, signal: AbortSignal): Promise<void> {
  const { upkeep } = folder;
  const rounds = new Rounds(folder);
  const triedAt = new Map<string, number>();
  /** By project: when the grace period ends for the files that its last use replaced. Publishing then deletes them. */
  const graceEndsAt = new Map<string, number>();

  async function publish(project: Project, { graceMs, everyMs }: LakeSettings): Promise<void> {
    if (signal.aborted) return;
    const { name } = project;
    if (folder.lastUse(name) >= (triedAt.get(name) ?? 0)) graceEndsAt.set(name, Date.now() + graceMs + everyMs);
    else if (hasGraceEnded(name)) graceEndsAt.delete(name);
    triedAt.set(name, Date.now());
    await upkeep
      .watch(name, "publishing", () => project.lake.publish({ signal }), signal)
      .then(
        (status) => log.debug({ project: name, ...status }, "published"),
        // The record has the failure, and the log hears of it from there.
        () => {},
      );
  }

  function hasGraceEnded(name: string): boolean {
    return Date.now() >= (graceEndsAt.get(name) ?? Number.POSITIVE_INFINITY);
  }

  function look(name: string, lake: LakeSettings): void {
    const lastTry = triedAt.get(name);
    if (Date.now() - (lastTry ?? 0) >= lake.everyMs) {
      if (rounds.isDue(name, lastTry) || upkeep.isFailing(name, "publishing") || hasGraceEnded(name))
        void rounds.visit(name, (project) => publish(project, lake));
    } else if (folder.isInUse(name)) {
      // Publishing does this too, and records what is in the way.
      void rounds.visit(name, (project) => project.lake.releaseHeld().catch(() => {}));
    }
  }

  for (let { lake } = folder; lake && !signal.aborted; { lake } = folder) {
    for (const { name } of folder.projects()) look(name, lake);
    await sleep(Math.min(lake.everyMs, LOOK_EVERY_MS), undefined, { signal }).catch(() => {});
  }
  await rounds.idle();
}
