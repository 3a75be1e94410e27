import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Folder } from "../library/folder.ts";
import type { Project } from "../library/project.ts";

/** So many fresh events are sealed without waiting for the schedule, which keeps the catalog small. */
const SEAL_AT_EVENTS = 500_000;
const LOOK_EVERY_MS = 1_000;

/** Seals and merges every project in use, until the signal. A failure is logged, and tried again on schedule. */
export async function keepTidy(folder: Folder, everyMs: number, log: Logger, signal: AbortSignal): Promise<void> {
  const states = new Map<string, { dueAt: number; hasFailed: boolean }>();

  async function look(project: Project): Promise<void> {
    const { name } = project;
    const state = states.get(name) ?? { dueAt: performance.now() + everyMs, hasFailed: false };
    states.set(name, state);
    if (performance.now() < state.dueAt && (state.hasFailed || (await project.size()).freshEvents < SEAL_AT_EVENTS))
      return;
    state.dueAt = performance.now() + everyMs;
    state.hasFailed = true;
    const done = await project.tidy(signal);
    state.hasFailed = false;
    if (done.sealedEvents + done.mergedSegments > 0) log.info({ project: name, ...done }, "compacted");
  }

  while (await sleep(Math.min(everyMs, LOOK_EVERY_MS), true, { signal }).catch(() => false)) {
    for (const project of folder.projectsInUse()) {
      await look(project).catch(
        (err) => signal.aborted || log.error({ err, project: project.name }, "compaction failed"),
      );
    }
  }
}
