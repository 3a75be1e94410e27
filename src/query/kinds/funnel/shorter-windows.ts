import { durationMs } from "../../../model/duration.ts";
import type { FunnelAnswer } from "./present.ts";

const MILESTONES = ["1s", "10s", "1m", "5m", "15m", "1h", "6h", "1d", "3d", "7d", "14d", "30d", "90d", "180d", "365d"];
const MOST_MILESTONES = 8;

/** The same funnel within ever longer times, the last being its own window. */
export function withShorterWindows(query: FunnelAnswer["query"]): FunnelAnswer["query"][] {
  const shorter = MILESTONES.filter((window) => durationMs(window) < durationMs(query.window)).slice(-MOST_MILESTONES);
  return [...shorter, query.window].map((window) => ({ ...query, window, breakdown: [], interval: undefined }));
}
