import type { TrendQuestion } from "../../../../src/query/kinds/trend/schema.ts";
import type { Report, ReportInput } from "../../../../src/query/report.ts";
import type { Names } from "../../api/vocabulary.ts";

export const ROWS_SHOWN = 8;

/** Properties that tell where people came from, the most telling first. */
export const SOURCE_PROPERTIES = [
  "utm_source",
  "source",
  "referrer_domain",
  "$referring_domain",
  "channel",
  "utm_medium",
  "utm_campaign",
  "campaign",
];

/** What the home page gives its lists of top events and top sources. */
export interface TopListProps {
  readonly names: Names;
  readonly report: Report;
  readonly timeframe: Pick<TrendQuestion, "from" | "to" | "timezone">;
  readonly everyMs: number;
}

/** Another trend over the home page's dates. */
export function trendOverSameDates(
  { question, display: { range } }: Report,
  fields: Pick<TrendQuestion, "metrics" | "filters">,
): ReportInput {
  return { question: { ...(question as TrendQuestion), formulas: [], ...fields }, display: { range } };
}
