import type { Logger } from "pino";
import { MINUTE_MS, SECOND_MS } from "../../model/duration.ts";
import type { CheckContext } from "../alerts/documents.ts";
import { UpkeepFallback } from "../alerts/upkeep-fallback.ts";
import type { Folder } from "../folder.ts";
import type { ProjectJob } from "./job-runner.ts";

/** Checks alerts when they are due, also in an idle project, and soon after an edit or a change in how upkeep goes. */
export function alertJob({ upkeep }: Folder, log: Logger): ProjectJob {
  const fallbacks = new Map<string, UpkeepFallback>();
  /** By project: which jobs were failing at the last run. */
  const seen = new Map<string, string>();
  const failingIn = (name: string): CheckContext["failing"] =>
    upkeep.failing().flatMap(({ project, job, since }) => (project === name ? { job, since } : []));
  return {
    name: "alerts",
    checkEveryMs: 10 * SECOND_MS,
    // A server that fails at once must already know where to say so.
    startsAtOnce: true,
    isDue: ({ projectName, hasFailed, sinceRunMs, isTime, mayHaveChanged }) =>
      hasFailed
        ? sinceRunMs >= MINUTE_MS
        : isTime || mayHaveChanged || JSON.stringify(failingIn(projectName)) !== seen.get(projectName),
    run({ name, alerts }, clock) {
      const [fallback, failing] = [fallbacks.get(name) ?? new UpkeepFallback(), failingIn(name)];
      fallbacks.set(name, fallback);
      seen.set(name, JSON.stringify(failing));
      const onFault = (err: unknown): void => {
        if (!clock.signal?.aborted) log.error({ project: name, err }, "a question of an alert failed");
      };
      return alerts.check({ ...clock, onFault }, failing, fallback);
    },
  };
}
