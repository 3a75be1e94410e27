import { counted } from "../../model/text.ts";
import type { ExpiryRun } from "./expire.ts";
import type { Expired } from "./removal.ts";

/** Such as `12 events, 3 events in the trash, 1 reject`. It is empty if there is nothing. */
export function describeExpired({ events, trashed, quarantined, rejects }: Expired): string {
  return [
    events > 0 && counted(events, "event"),
    trashed > 0 && `${counted(trashed, "event")} in the trash`,
    quarantined > 0 && counted(quarantined, "held event"),
    rejects > 0 && counted(rejects, "reject"),
  ]
    .filter(Boolean)
    .join(", ");
}

/** What a run removed, for the audit log too. */
export function describeRun(run: ExpiryRun): string {
  return `Removed what had expired, from before ${run.keepsFrom}: ${describeExpired(run) || "only repeats of events"}`;
}

export function describeDays(days: number | null): string {
  return days === null ? "for ever" : `for ${counted(days, "day")}`;
}
