import type { ReactNode } from "react";
import { DAY_MS } from "../../../../src/model/duration.ts";
import type { BanditAnswer } from "../../../../src/query/kinds/bandit/present.ts";
import type { Experiment } from "../../../../src/query/kinds/experiment/definition.ts";
import { useProject } from "../../api/project.ts";
import { Chart, type ChartProps } from "../../charts/chart.tsx";
import { Legend } from "../../charts/marks.tsx";
import { bucketAxis } from "../../charts/series.ts";
import { Card } from "../../kit/layout.tsx";
import { bucketTicks, dateIn, formatClock, formatInstant } from "../../lib/dates.ts";
import { formatPercent, formatPercentAxis, shareOf } from "../../lib/format.ts";

const MOMENTS = 120;
const WHOLE = [0, 1];

/** The weights in force at evenly spaced moments of its run. While it was paused there are none. */
export function WeightsOverTime({
  experiment: { changes, endedAt },
  names,
}: {
  experiment: Experiment;
  names: readonly string[];
}): ReactNode {
  const { timezone } = useProject();
  const timed = changes.map((change) => ({ ...change, at: Date.parse(change.time) }));
  const start = timed[0].at;
  const end = endedAt ? Date.parse(endedAt) : Math.max(Date.now(), timed[timed.length - 1].at);
  const moments = Array.from({ length: MOMENTS }, (_, i) => start + ((end - start) * i) / (MOMENTS - 1));
  const weights = moments.map((moment) => {
    const past = timed.filter(({ at }) => at <= moment);
    const isPaused = past.findLast(({ what }) => what === "paused" || what === "resumed")?.what === "paused";
    return isPaused ? undefined : past.findLast((change) => change.what === "weights")?.weights;
  });
  return (
    <Shares
      subtitle="The share of newcomers that each arm was to get."
      ticks={
        end - start < 3 * DAY_MS
          ? moments.map((moment) => formatClock(moment, timezone).slice(0, 5))
          : bucketTicks(
              moments.map((moment) => dateIn(timezone, moment)),
              "day",
            )
      }
      titleAt={(position) => formatInstant(moments[position], timezone)}
      times={{ timezone, count: MOMENTS, edge: (position) => moments[position] ?? end + 1 }}
      series={names.map((label, colour) => ({
        label,
        colour,
        values: weights.map((shares) => shares?.[label] ?? null),
      }))}
    />
  );
}

/** For a bandit that another tool ran, whose weights are not known. */
export function NewcomersOverTime({
  answer: { query, arms, timeline: all = [] },
}: {
  answer: BanditAnswer;
}): ReactNode {
  const { interval } = query;
  const timeline = all.filter((point) => point.arms.some(({ people }) => people > 0));
  if (!interval || timeline.length < 2) return null;
  const starts = timeline.map(({ start }) => start);
  const newcomers = timeline.map((point, i) =>
    point.arms.map(({ people }, arm) => people - (timeline[i - 1]?.arms[arm].people ?? 0)),
  );
  const shares = newcomers.map((counts) =>
    counts.map((count) =>
      shareOf(
        count,
        counts.reduce((a, b) => a + b),
      ),
    ),
  );
  return (
    <Shares
      subtitle="The share of newcomers that each arm got."
      {...bucketAxis(starts, interval, query)}
      series={arms.map(({ name }, colour) => ({ label: name, colour, values: shares.map((row) => row[colour]) }))}
    />
  );
}

function Shares({
  subtitle,
  ...chart
}: { subtitle: string } & Pick<ChartProps, "ticks" | "titleAt" | "times" | "series">): ReactNode {
  return (
    <Card title="Allocation over time" subtitle={subtitle}>
      <Chart
        {...chart}
        label="Allocation over time"
        shape="stack"
        height={240}
        extent={WHOLE}
        format={formatPercent}
        formatAxis={formatPercentAxis}
      />
      <Legend entries={chart.series} />
    </Card>
  );
}
