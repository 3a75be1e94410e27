import type { ReactNode } from "react";
import type { ExperimentAnswer } from "../../../../src/query/kinds/experiment/present.ts";
import { experimentMetricLabel } from "../../../../src/query/kinds/experiment/schema.ts";
import { useCounted } from "../../api/units.ts";
import { Chart } from "../../charts/chart.tsx";
import { Legend } from "../../charts/marks.tsx";
import { bucketAxis, type ChartSeries } from "../../charts/series.ts";
import { Select } from "../../forms/fields.tsx";
import { Card } from "../../kit/layout.tsx";
import { formatPercentAxis } from "../../lib/format.ts";
import { editAddress, useHref, useLocation } from "../../lib/location.ts";
import { formatLift } from "./format.ts";

/** How far past the latest band the axis may reach, in that band's widths. Early bands would flatten the rest. */
const HEADROOM = 0.5;

export function LiftHistory({ answer: { query, timeline = [], arms } }: { answer: ExperimentAnswer }): ReactNode {
  const counted = useCounted();
  const entered = counted.unit ? `all ${counted.plural} that` : "everyone who";
  const href = useHref();
  const { page, params } = useLocation();
  const chosen = Number(params.get("metric"));
  const metric = chosen in query.metrics ? chosen : 0;
  const { interval } = query;
  const sizes = timeline.map((point) => point.arms.reduce((sum, { people }) => sum + people, 0));
  const points = timeline.slice(sizes.findIndex(Boolean), sizes.indexOf(sizes[sizes.length - 1]) + 1);
  if (!interval || points.length < 2 || arms.length < 2) return null;

  const isStratified = (query.weightPeriods?.length ?? 0) > 1;
  const starts = points.map(({ start }) => start);
  const series = arms.slice(1).map(({ name }, i): ChartSeries => {
    const results = points.map((point) => point.arms[i + 1].metrics[metric]);
    return {
      label: name,
      colour: i + 1,
      values: results.map(({ lift }) => lift),
      band: results.map(({ liftInterval }) => liftInterval),
    };
  });
  return (
    <Card
      title="Lift over time"
      subtitle={`Against “${arms[0].name}”, for ${entered} had entered by each date${isStratified ? " while both arms ran" : ""}. The band is the likely range; early on it may run off the chart.`}
    >
      {query.metrics.length > 1 && (
        <div className="row">
          <Select
            label="Metric over time"
            hidesLabel
            options={query.metrics.map((one, i) => ({ value: String(i), label: experimentMetricLabel(one, counted) }))}
            value={String(metric)}
            onChange={(next) => editAddress(href(page, { ...Object.fromEntries(params), metric: next }))}
          />
        </div>
      )}
      <Chart
        label="Lift over time"
        height={260}
        {...bucketAxis(starts, interval, query)}
        series={series}
        extent={series.flatMap(extentOf)}
        format={formatLift}
        formatAxis={formatPercentAxis}
      />
      <Legend entries={series} />
    </Card>
  );
}

function extentOf({ values, band = [] }: ChartSeries): number[] {
  const all = [...values, ...band.flat()].filter((value) => value !== null);
  const latest = band.at(-1);
  if (!latest) return values.filter((value) => value !== null);
  const room = HEADROOM * (latest[1] - latest[0]);
  return all.map((value) => Math.max(latest[0] - room, Math.min(latest[1] + room, value)));
}
