import type { RowCell } from "../../../../src/query/csv.ts";
import type { CampaignAnswer, CampaignFigures } from "../../../../src/query/kinds/campaign/present.ts";
import { CAMPAIGN_LABELS } from "../../../../src/query/kinds/campaign/schema.ts";
import type { Download } from "../../answers/view.ts";
import { seriesRows } from "../../charts/series.ts";
import { dimensionName } from "../../lib/dimension-names.ts";
import { joinWithDots } from "../../lib/format.ts";
import { campaignSeries } from "./history.tsx";
import { belowDrillDown, hasUnattributed, linesOf, tableColumns } from "./lines.ts";

type Figures = Partial<CampaignFigures> | undefined;

export const campaignDownload: Download<CampaignAnswer> = (shown) => {
  const [{ query, buckets }, previous] = shown.answers;
  if (query.interval && buckets) return seriesRows(query.interval, campaignSeries(shown), buckets, previous?.buckets);

  const columns = tableColumns(query, shown.display.allColumns);
  const headings = columns.map((column) => CAMPAIGN_LABELS[column]);
  const cells = (figures: Figures): RowCell[] => columns.map((column) => figures?.[column] ?? null);
  const rowOf = (label: string, now: Figures, before: Figures): RowCell[] => [
    label,
    ...cells(now),
    ...(previous ? cells(before) : []),
  ];
  const { totals, rows } = linesOf(shown.answers);
  return [
    [
      belowDrillDown(query.by, query).map(dimensionName).join(" · "),
      ...headings,
      ...(previous ? headings.map((heading) => `${heading}, before`) : []),
    ],
    ...[...rows, ...totals].map((line) => rowOf(line.label, line.fields, line.previous?.fields)),
    ...(hasUnattributed(query) ? totals : []).map(({ segment, answer, previous: before }) =>
      rowOf(joinWithDots("Unattributed", segment), answer.unattributed, before?.answer.unattributed),
    ),
  ];
};
