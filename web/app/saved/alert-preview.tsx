import type { ReactNode } from "react";
import type { AlertPreview as Preview } from "../../../src/library/alerts/question-alerts.ts";
import type { QuestionRule } from "../../../src/library/alerts/schema.ts";
import { valueText } from "../../../src/library/alerts/wording.ts";
import { HOUR_MS } from "../../../src/model/duration.ts";
import { counted } from "../../../src/model/text.ts";
import { useRead } from "../api/hooks.ts";
import { Chart } from "../charts/chart.tsx";
import { Legend } from "../charts/marks.tsx";
import type { ChartSeries } from "../charts/series.ts";
import { Notice, Skeleton } from "../kit/states.tsx";
import { bucketTicks, formatBucket } from "../lib/dates.ts";
import { explainAtField } from "../lib/error-wording.ts";
import { formatDuration, formatPercentAxis, NONE } from "../lib/format.ts";
import { useDebounced } from "../lib/use-debounced.ts";

const HEIGHT = 170;
const FIRING_COLOUR = 5;
const MOST_NAMED = 3;

/** When the rule would have fired, as the server judges it. */
export function AlertPreview({ rule }: { rule: QuestionRule }): ReactNode {
  const settled: QuestionRule = JSON.parse(useDebounced(JSON.stringify(rule)));
  const { data, error, isPlaceholderData } = useRead(
    "POST /api/alerts/preview",
    { rule: settled },
    { keepsLast: true },
  );
  if (error) return <Notice tone="warning">{explainAtField(error)}</Notice>;
  if (!data || (isPlaceholderData && data.interval !== settled.interval))
    return <Skeleton height={`${HEIGHT + 64}px`} />;
  const { periods, interval, delayMs, format } = data;
  const labels = periods.map(({ label }) => label);
  const series = seriesOf(data);
  return (
    <div className="stack tight" aria-busy={isPlaceholderData}>
      <p role="status">{summaryOf(data)}</p>
      {periods.some(({ value }) => value !== null) && (
        <>
          <Chart
            label="When it would have fired"
            height={HEIGHT}
            ticks={bucketTicks(labels, interval)}
            titleAt={(position) => formatBucket(labels[position], interval)}
            series={series}
            extent={periods.flatMap(({ value, low, high }) => [value ?? 0, low ?? 0, high ?? 0])}
            format={(value) => (value === null ? NONE : valueText(value, format))}
            formatAxis={format.format === "percent" ? formatPercentAxis : undefined}
          />
          <Legend entries={series} />
        </>
      )}
      {delayMs > HOUR_MS && (
        <p className="muted small">
          Each {interval} is judged {formatDuration(delayMs)} after its end, when its number is final.
        </p>
      )}
    </div>
  );
}

function summaryOf({ periods, interval, leastWeeks }: Preview): string {
  const judged = periods.filter(({ verdict }) => verdict !== "unknown").length;
  if (judged === 0) {
    const needs = leastWeeks > 0 ? ` It needs ${leastWeeks} weeks of history.` : "";
    return `There is nothing to judge yet.${needs}`;
  }
  const fired = periods.filter(({ turn }) => turn === "fired").map(({ label }) => formatBucket(label, interval));
  const span = `in the last ${counted(periods.length, interval)}`;
  const unjudged = judged < periods.length ? ` Only ${judged} of them had enough to go by.` : "";
  if (fired.length === 0) return `It would not have fired ${span}.${unjudged}`;
  const times = fired.length === 1 ? "once" : `${fired.length} times`;
  const when = fired.length <= MOST_NAMED ? `: ${fired.join("; ")}` : "";
  return `It would have fired ${times} ${span}${when}.${unjudged}${periods.at(-1)?.isFiring ? " It would be firing now." : ""}`;
}

/** Two limits are a band around the value, and one alone is a line. */
function seriesOf({ periods, label }: Preview): ChartSeries[] {
  const band = periods.map(({ low, high }) => (low === null || high === null ? null : ([low, high] as const)));
  const limits = periods.map(({ low, high }, i) => (band[i] ? null : (low ?? high)));
  const firing = periods.map(({ value, isFiring }) => (isFiring ? value : null));
  const series: ChartSeries[] = [
    { label: "Firing", colour: FIRING_COLOUR, values: firing, isMarked: (i) => periods[i].turn === "fired" },
    { label, colour: 0, values: periods.map(({ value }) => value), band, isMarked: () => false },
    { label: "Limit", colour: "other", values: limits, isMarked: () => false },
  ];
  return series.filter(({ values }) => values.some((value) => value !== null));
}
