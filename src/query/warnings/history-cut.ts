import { ALL_TIME, Calendar } from "../../model/calendar.ts";
import type { Warning } from "../warning.ts";

/** `earliest` is the time of the oldest event that could change the answer. Events before `cutAt` have expired. */
export function historyCut(earliest: number, cutAt: number | null, timezone: string): Warning[] {
  if (cutAt === null || earliest >= cutAt) return [];
  const calendar = new Calendar(timezone);
  const effect =
    earliest === ALL_TIME.start
      ? 'This answer depends on all of the past, so "first" and "ever" in it mean since that date.'
      : `This answer looks back to ${calendar.dateOf(earliest)}, and lacks the events of the days between.`;
  return [
    { code: "history_cut", message: `History is cut: events before ${calendar.dateOf(cutAt)} have expired. ${effect}` },
  ];
}
