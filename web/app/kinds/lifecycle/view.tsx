import { Coins } from "lucide-react";
import type { ReactNode } from "react";
import type { LifecycleAnswer } from "../../../../src/query/kinds/lifecycle/present.ts";
import { openPeople } from "../../answers/people-sheet.tsx";
import { EachSide, type Side } from "../../answers/sides.tsx";
import type { ViewProps } from "../../answers/view.ts";
import { useCounted } from "../../api/units.ts";
import { Chart } from "../../charts/chart.tsx";
import { Legend } from "../../charts/marks.tsx";
import { bucketAxis, type ChartSeries, stackExtent } from "../../charts/series.ts";
import { Empty } from "../../kit/states.tsx";
import { formatBucket } from "../../lib/dates.ts";
import { dimensionName } from "../../lib/dimension-names.ts";
import { capitalised, formatAmount, formatNumber } from "../../lib/format.ts";
import { partsOf } from "./parts.ts";
import { PeriodsTable } from "./table.tsx";

export function LifecycleView(props: ViewProps<LifecycleAnswer>): ReactNode {
  const { answers, chart } = props;
  const { value, interval } = answers[0].query;
  if (chart === "value" && !value) {
    return (
      <Empty icon={Coins} title="Choose what to add up">
        Under Value, pick a property such as revenue. This chart then shows how it grew and shrank from each {interval}{" "}
        to the next.
      </Empty>
    );
  }
  return <EachSide answers={answers}>{(side) => <SideLifecycle {...props} {...side} />}</EachSide>;
}

function SideLifecycle(props: ViewProps<LifecycleAnswer> & Side<LifecycleAnswer>): ReactNode {
  const { label: side, answer, previous, chart, isCompact } = props;
  const { interval, value } = answer.query;
  const counted = useCounted();
  const summed = chart === "value" ? value?.property : undefined;
  const what = summed ? `Total ${dimensionName(summed)}` : chart === "value" ? "Events" : capitalised(counted.plural);
  const format = summed ? formatAmount : formatNumber;

  function seriesOf(one: LifecycleAnswer, isPrevious?: true): ChartSeries[] {
    const partial = new Set(one.partial);
    return partsOf(one, chart, counted, side).map(({ label, colour, isLoss, values, peopleBehind }) => {
      const signed = (amount: number | null): number | null => (isLoss && amount ? -amount : amount);
      return {
        ...{ label, colour, isPrevious, values: values.map(signed) },
        format: (amount) => format(signed(amount)),
        isPartial: (position) => partial.has(one.buckets[position]),
        titleAt: isPrevious && ((position) => `${label}, ${formatBucket(one.buckets[position], interval)}`),
        onOpen: (position) => openPeople(peopleBehind(position)),
      };
    });
  }

  const own = seriesOf(answer);
  const series = previous ? [...own, ...seriesOf(previous, true)] : own;
  return (
    <>
      {chart === "value" && <p className="muted small">{what}</p>}
      <Chart
        label={`${what} by ${interval}`}
        shape="stackedBar"
        height={isCompact ? 220 : 320}
        {...bucketAxis(answer.buckets, interval, answer.query)}
        series={series}
        extent={series.flatMap(({ values }, i) => values.flatMap((_, position) => stackExtent(series, i, position)))}
        partialNote={`This ${interval} is not over, so its losses are not known yet`}
      />
      <Legend entries={previous ? [...own, { label: "The period before", colour: "other", isPrevious: true }] : own} />
      {!isCompact && <PeriodsTable {...{ side, answer, chart, format }} label={capitalised(interval)} />}
      {!isCompact && previous && (
        <PeriodsTable {...{ side, chart, format }} answer={previous} label="The period before" />
      )}
    </>
  );
}
