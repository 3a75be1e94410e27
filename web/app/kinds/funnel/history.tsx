import type { ReactNode } from "react";
import type { FunnelAnswer } from "../../../../src/query/kinds/funnel/present.ts";
import { openPeople } from "../../answers/people-sheet.tsx";
import { isSplit, type Slice, slicesOf, wholeOf } from "../../answers/slices.ts";
import type { Answers, ViewProps } from "../../answers/view.ts";
import { Chart } from "../../charts/chart.tsx";
import { Legend, MOST_GROUPS_DRAWN } from "../../charts/marks.tsx";
import { bucketAxis, type ChartSeries } from "../../charts/series.ts";
import { Skeleton } from "../../kit/states.tsx";
import { formatBucket } from "../../lib/dates.ts";
import { formatPercent, formatPercentAxis } from "../../lib/format.ts";
import { funnelWhy } from "./follow-ups.ts";
import { type FunnelFields, stagesOf, stepTitle } from "./stages.ts";

export function FunnelHistory({ answers, isCompact }: ViewProps<FunnelAnswer>): ReactNode {
  const [{ query, periods }] = answers;
  const { interval } = query;
  // Another chart's answer, which has no periods, stays until this chart's has loaded.
  if (!interval || !periods) return <Skeleton height="20rem" />;
  const starts = periods.map(({ start }) => start);
  const series = conversionSeries(answers, MOST_GROUPS_DRAWN);
  return (
    <>
      <Chart
        label={`Conversion by ${interval} of entry`}
        height={isCompact ? 220 : 320}
        {...bucketAxis(starts, interval, query)}
        series={series}
        format={formatPercent}
        formatAxis={formatPercentAxis}
        partialNote="Some can still convert"
      />
      <Legend entries={series} outOf={isSplit(answers[0]) ? slicesOf(answers[0]).length : undefined} />
    </>
  );
}

/** With a breakdown, each group's conversion to the last step. Without, everyone's to each step. */
export function conversionSeries([answer, previous]: Answers<FunnelAnswer>, mostGroups?: number): ChartSeries[] {
  const { steps, interval = "day" } = answer.query;
  const last = steps.length - 1;
  const toStep = (step: number): string => `To ${stepTitle(answer.query, step)}`;
  if (isSplit(answer)) {
    return slicesOf(answer)
      .slice(0, mostGroups)
      .map((slice) => ({ ...rates(answer, slice, last), label: slice.label, colour: slice.colour }));
  }
  const series: ChartSeries[] = steps
    .slice(Math.min(1, last))
    .map((_, back) => ({ ...rates(answer, wholeOf(answer), last - back), label: toStep(last - back), colour: back }));
  const { periods } = previous ?? {};
  if (!previous || !periods) return series;
  const titleAt = (position: number): string => formatBucket(periods[position].start, interval);
  const label = `${toStep(last)}, the period before`;
  return [...series, { ...rates(previous, wholeOf(previous), last), label, colour: 0, isPrevious: true, titleAt }];
}

function rates(answer: FunnelAnswer, slice: Slice<FunnelFields>, step: number): Omit<ChartSeries, "label" | "colour"> {
  const periods = (slice.fields.periods ?? []).map((_, position) => stagesOf(answer, slice, position));
  const why = funnelWhy(answer, slice, step);
  return {
    whyPath: why && ((position) => why({ bucket: slice.fields.periods?.[position].start })),
    values: periods.map((stages) => stages[step].ofFirst),
    isPartial: (position) => periods[position].slice(0, step + 1).some(({ pending }) => pending > 0),
    onOpen: (position) => openPeople(periods[position][step].peopleBehind("reached")),
  };
}
