import type { ReactNode } from "react";
import { drawnRows } from "../../../../src/query/kinds/trend/drawn-series.ts";
import type { TrendAnswer } from "../../../../src/query/kinds/trend/present.ts";
import { isSplit, slicesOf, wholesOf } from "../../answers/slices.ts";
import type { ViewProps } from "../../answers/view.ts";
import { useCounted } from "../../api/units.ts";
import { Chart } from "../../charts/chart.tsx";
import { Legend } from "../../charts/marks.tsx";
import { bucketAxis } from "../../charts/series.ts";
import { Figure, Figures } from "../../kit/layout.tsx";
import { joinWithDots } from "../../lib/format.ts";
import { chartSeriesOf, type TrendRow, trendRows } from "./rows.ts";
import { toggled } from "./series-choices.ts";
import { type Summary, summaryOf } from "./summary.ts";
import { BucketTable, RowChange, SeriesTable, Value } from "./tables.tsx";
import { TotalsTable } from "./totals.tsx";

const MOST_FIGURES = 4;

export function TrendView(props: ViewProps<TrendAnswer>): ReactNode {
  const { answers, chart, display, isCompact, onEdit } = props;
  const [answer, previous] = answers;
  const counted = useCounted();
  const wholes = trendRows(answers, wholesOf(answer), display.formats, counted);
  const rows = trendRows(answers, slicesOf(answer), display.formats, counted);
  const drawn = drawnRows(rows, display.series);
  if (chart === "totals") return <TotalsTable {...props} />;
  if (chart === "number") {
    return (
      <div className="big-numbers">
        <Headlines rows={drawnRows(wholes)} summary={summaryOf(answer, previous, true)} />
      </div>
    );
  }

  return (
    <>
      {wholes.length <= MOST_FIGURES && <Headlines rows={wholes} summary={summaryOf(answer, previous)} />}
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
      {...bucketAxis(buckets, query.interval, query)}
      series={rows.flatMap(chartSeriesOf)}
      formatAxis={sharesFormat ? rows[0]?.format.axis : undefined}
    />
  );
}

function Headlines({ rows, summary }: { rows: readonly TrendRow[]; summary: Summary }): ReactNode {
  const versus = (row: TrendRow): ReactNode => (
    <>
      <RowChange row={row} summary={summary} /> from <Value row={row.previous} position={summary.earlier} />
    </>
  );
  return (
    <Figures>
      {rows.map((row) => (
        <Figure key={row.id} label={joinWithDots(row.title, summary.day)} note={row.previous && versus(row)}>
          <Value row={row} position={summary.position} />
        </Figure>
      ))}
    </Figures>
  );
}
