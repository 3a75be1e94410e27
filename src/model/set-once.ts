import type { ProfileWrite } from "./facts.ts";

/**
 * A set-once write is stored at this time minus its own. That is before every real time, and falls as the real time
 * rises. So, as the latest write wins, the earliest set-once beats the others, and any plain write beats them all.
 */
export const SET_ONCE_MIRROR = -2e14;

export function isSetOnce({ time }: Pick<ProfileWrite, "time">): boolean {
  return time < SET_ONCE_MIRROR / 2;
}
