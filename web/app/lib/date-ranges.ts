import type { Vocabulary } from "../../../src/library/project.ts";
import { type Dates, datesOfData, type Preset, presetDates } from "../../../src/query/date-ranges.ts";

export const PRESET_LABELS: Record<Preset, string> = {
  today: "Today",
  yesterday: "Yesterday",
  "7d": "Last 7 days",
  "30d": "Last 30 days",
  "90d": "Last 90 days",
  "12m": "Last 12 months",
  thisMonth: "This month",
  lastMonth: "Last month",
  thisYear: "This year",
};

export interface StartingRange {
  readonly range?: "30d";
  readonly dates: Dates;
}

/** The last 30 days, unless the data ended a while ago, as an imported file's may have. Then all of it. */
export function startingRange(vocabulary: Vocabulary, timezone: string): StartingRange {
  const dates = datesOfData(vocabulary, timezone);
  return dates.to >= presetDates("7d", timezone).from
    ? { range: "30d", dates: presetDates("30d", timezone) }
    : { dates };
}
