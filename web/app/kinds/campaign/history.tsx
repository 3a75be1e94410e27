import type { ReactNode } from "react";
import type { CampaignAnswer } from "../../../../src/query/kinds/campaign/present.ts";
import { CAMPAIGN_LABELS, type CampaignColumn, campaignColumns } from "../../../../src/query/kinds/campaign/schema.ts";
import { openPeople } from "../../answers/people-sheet.tsx";
import type { Shown, ViewProps } from "../../answers/view.ts";
import { Chart } from "../../charts/chart.tsx";
import { COLOURS, Legend } from "../../charts/marks.tsx";
import { bucketAxis, type ChartSeries } from "../../charts/series.ts";
import { Select } from "../../forms/fields.tsx";
import { Skeleton } from "../../kit/states.tsx";
import { formatBucket } from "../../lib/dates.ts";
import { formatPercentAxis } from "../../lib/format.ts";
import { belowDrillDown, COLUMNS, isRate, type Line, linesOf, peopleBehind } from "./lines.ts";

const RESULTS: readonly CampaignColumn[] = ["revenue", "conversions", "clicks"];

/** One column over time: of the first rows, or of the total with its period before. */
export function CampaignHistory(props: ViewProps<CampaignAnswer>): ReactNode {
  const { answers, chart, isCompact, onEdit } = props;
  const [{ query, buckets, segments }] = answers;
  const { rows } = linesOf(answers);
  const { interval } = query;
  // The table's answer, which has no buckets, stays until this chart's has loaded.
  if (!interval || !buckets) return <Skeleton height="20rem" />;
  const columns = campaignColumns(query);
  const column = chartedColumn(props);
  const series = campaignSeries(props, COLOURS);
  const label = `${CAMPAIGN_LABELS[column]} by ${interval}`;
  return (
    <>
      <div className="row">
        {onEdit ? (
          <Select
            label="Column to chart"
            hidesLabel
            options={columns.map((value) => ({ value, label: CAMPAIGN_LABELS[value] }))}
            value={column}
            onChange={(next) => onEdit({ display: { column: next } })}
          />
        ) : (
          <span className="muted small">{label}</span>
        )}
        {chart !== "total" && !segments && rows.length > COLOURS && (
          <span className="muted small">
            The {COLOURS} rows with the {query.ascending ? "lowest" : "highest"} value under{" "}
            {CAMPAIGN_LABELS[query.sort]}
          </span>
        )}
      </div>
      <Chart
        label={label}
        height={isCompact ? 220 : 320}
        {...bucketAxis(buckets, interval, query)}
        series={series}
        format={COLUMNS[column].format}
        formatAxis={isRate(column) ? formatPercentAxis : undefined}
      />
      <Legend entries={series} outOf={segments && chart !== "total" ? rows.length : undefined} />
    </>
  );
}

export function campaignSeries(shown: Shown<CampaignAnswer>, mostRows?: number): ChartSeries[] {
  const column = chartedColumn(shown);
  const { totals, rows } = linesOf(shown.answers);
  if (shown.chart !== "total") return rows.slice(0, mostRows).map((line) => plot(line, column));
  return totals.flatMap((total) => {
    if (!total.previous) return plot(total, column);
    const { buckets = [], query } = total.previous.answer;
    const titleAt = (position: number): string => formatBucket(buckets[position], query.interval ?? "day");
    const label = total.segment ? `${total.segment}, before` : "The period before";
    return [plot(total, column), { ...plot(total.previous, column), label, isPrevious: true, titleAt }];
  });
}

/** Unless one was chosen, it is one that the rows have: a link has clicks, but no cost and no ROI. */
function chartedColumn({ answers: [{ query, rows }], chart, display }: Shown<CampaignAnswer>): CampaignColumn {
  const columns = campaignColumns(query);
  if (display.column && columns.includes(display.column)) return display.column;
  const named = rows.filter(({ key }) => key && !belowDrillDown(key, query).includes(null));
  const candidates = [query.sort, ...RESULTS, ...columns].filter((column) => columns.includes(column));
  return candidates.find((column) => chart === "total" || named.some((row) => row[column])) ?? candidates[0];
}

function plot(line: Line, column: CampaignColumn): ChartSeries {
  const { buckets = [], partial = [] } = line.answer;
  const open = (position: number): void => {
    const people = peopleBehind(line, column, position);
    if (people) openPeople(people);
  };
  return {
    label: line.label,
    colour: line.colour,
    values: (line.fields.periods ?? []).map((figures) => figures[column]),
    isPartial: (position) => partial.includes(buckets[position]),
    onOpen: COLUMNS[column].people && open,
  };
}
