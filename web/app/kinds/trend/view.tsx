import type { ReactNode } from "react";
import type { TrendAnswer } from "../../../../src/query/kinds/trend/present.ts";
import { Change } from "../../answers/change.tsx";
import { isSplit, slicesOf, wholesOf } from "../../answers/slices.ts";
import type { ViewProps } from "../../answers/view.ts";
import { Chart } from "../../charts/chart.tsx";
import { Legend } from "../../charts/marks.tsx";
import { bucketAxis } from "../../charts/series.ts";
import { Figure, Figures } from "../../kit/layout.tsx";
import { formatBucket } from "../../lib/dates.ts";
import { joinWithDots } from "../../lib/format.ts";
import { chartSeriesOf, rolls, type TrendRow, trendRows } from "./rows.ts";
import { drawnRows, toggled } from "./series-choices.ts";
import { BucketTable, SeriesTable, Value } from "./tables.tsx";
import { TotalsTable } from "./totals.tsx";

const MOST_FIGURES = 4;

export function TrendView(props: ViewProps<TrendAnswer>): ReactNode {
  const { answers, chart, display, isCompact, onEdit } = props;
  const [answer] = answers;
  const wholes = trendRows(answers, wholesOf(answer), display.formats);
  const rows = trendRows(answers, slicesOf(answer), display.formats);
  const drawn = drawnRows(rows, display.series);
  if (chart === "totals") return <TotalsTable {...props} />;
  if (chart === "number") {
    return (
      <div className="big-numbers">
        <Headlines rows={drawnRows(wholes)} isLatest={rolls(answer.query)} />
      </div>
    );
  }

  return (
    <>
      {wholes.length <= MOST_FIGURES && (
        <Headlines rows={wholes} isLatest={answer.query.metrics.some(({ rolling = 1 }) => rolling > 1)} />
      )}
      {chart === "table" ? (
        <BucketTable answers={answers} rows={rows} />
      ) : (
        <>
          <TrendChart
            answer={answer}
            rows={drawn}
            shape={chart === "bar" ? "bar" : "line"}
            height={isCompact ? 220 : 320}
          />
          {rows.length > 1 &&
            (isCompact ? (
              <Legend entries={drawn} outOf={isSplit(answer) ? rows.length : undefined} />
            ) : (
              <SeriesTable
                answers={answers}
                rows={rows}
                drawn={drawn}
                onToggle={(row) => onEdit?.({ display: { series: toggled(display.series, row, rows) } })}
              />
            ))}
        </>
      )}
    </>
  );
}

export function TrendChart({
  answer: { buckets, query },
  rows,
  ...look
}: {
  answer: TrendAnswer;
  rows: readonly TrendRow[];
  shape?: "line" | "bar";
  height?: number;
}): ReactNode {
  const sharesFormat = rows.every(({ format }) => format.id === rows[0].format.id);
  return (
    <Chart
      {...look}
      label={`Trend by ${query.interval}`}
      {...bucketAxis(buckets, query.interval)}
      series={rows.flatMap(chartSeriesOf)}
      formatAxis={sharesFormat ? rows[0]?.format.axis : undefined}
    />
  );
}

/**
 * Each row's total, or with `isLatest` its last whole day. A total takes no notice of a rolling window, so that of
 * DAU / MAU is always 100%.
 */
function Headlines({ rows, isLatest }: { rows: readonly TrendRow[]; isLatest: boolean }): ReactNode {
  return (
    <Figures>
      {rows.map((row) => {
        const { buckets, partial, query } = row.answer;
        const lastWhole = buckets.findLastIndex((bucket) => !partial.includes(bucket));
        const position = isLatest ? Math.max(0, lastWhole) : undefined;
        const day = position !== undefined && formatBucket(buckets[position], query.interval);
        const note = row.previous && <Versus row={row} previous={row.previous} position={position} />;
        return (
          <Figure key={row.id} label={joinWithDots(row.title, day)} note={note}>
            <Value row={row} position={position} />
          </Figure>
        );
      })}
    </Figures>
  );
}

function Versus({ row, previous, position }: { row: TrendRow; previous: TrendRow; position?: number }): ReactNode {
  const earlier = position === undefined ? undefined : Math.min(position, previous.values.length - 1);
  const at = ({ total, values }: TrendRow, i?: number): number | null => (i === undefined ? total : values[i]);
  return (
    <>
      <Change now={at(row, position)} before={at(previous, earlier)} inPoints={row.isShare} /> from{" "}
      <Value row={previous} position={earlier} />
    </>
  );
}
