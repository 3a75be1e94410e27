import { MINUTE_MS } from "../../model/duration.ts";
import { UPKEEP_JOBS, type UpkeepJob } from "../../model/upkeep.ts";
import { pathOf } from "../../query/dashboard-paths.ts";
import type { CheckContext, Checked, StoredAlert } from "./documents.ts";
import { withFindings } from "./messages.ts";

/** Most jobs are tried again within this time, and a failure that mends itself is not worth a message. */
const UPKEEP_PATIENCE_MS = 5 * MINUTE_MS;

/** When the next failure will have lasted long enough. */
export function nextUpkeepCheck({ now, failing }: CheckContext): number {
  return Math.min(...failing.map(({ since }) => Date.parse(since) + UPKEEP_PATIENCE_MS).filter((time) => time > now));
}

/** It reads nothing of the project, so it also works when that cannot be opened. */
export function checkUpkeep(alert: StoredAlert, { now, failing }: Pick<CheckContext, "now" | "failing">): Checked {
  const isFiring = (job: UpkeepJob): boolean => alert.state.firing.some(({ key }) => key === job);
  const found = failing
    .filter(({ job, since }) => isFiring(job) || now - Date.parse(since) >= UPKEEP_PATIENCE_MS)
    .map(({ job, since }) => ({
      key: job,
      since,
      text: `The project's ${UPKEEP_JOBS[job]} is failing. The server's log has the cause.`,
    }));
  const link = { label: "See the upkeep", path: pathOf("data", { tab: "storage" }) };
  return withFindings(alert, found, link, ({ key }) => `The project's ${UPKEEP_JOBS[key as UpkeepJob]} works again.`);
}
