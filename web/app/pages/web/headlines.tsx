import type { ReactNode } from "react";
import type { TrendAnswer } from "../../../../src/query/kinds/trend/present.ts";
import { type NumberFormat, reportSchema } from "../../../../src/query/report.ts";
import { Change } from "../../answers/change.tsx";
import { datesLine, LeftOutNote, UnevenComparison } from "../../answers/notes.tsx";
import { wholeOf } from "../../answers/slices.ts";
import { Legend } from "../../charts/marks.tsx";
import { type TrendRow, trendRows } from "../../kinds/trend/rows.ts";
import { TrendChart } from "../../kinds/trend/view.tsx";
import { Loaded } from "../../kit/states.tsx";
import { joinWithDots } from "../../lib/format.ts";
import { CutHistory } from "../../people/cut-history.tsx";
import { useAnswers } from "../../reports/hooks.ts";
import { type PartProps, useHrefAfter } from "./address.ts";
import { OpenLink } from "./open-link.tsx";
import { headlineQuestion } from "./questions.ts";

const TABS = [
  { chart: "visitors", name: "Visitors" },
  { chart: "visits", name: "Visits" },
  { chart: "views", name: "Page views" },
  { chart: "bounces", name: "Bounce rate" },
  { chart: "duration", name: "Visit duration" },
] as const;

const FORMATS: NumberFormat[] = [
  { of: "formula", index: 0, format: "percent" },
  { of: "metric", index: 3, format: "duration" },
];

const PERIODS = [
  { label: "This period", colour: 0 },
  { label: "The period before", colour: 0, isPrevious: true },
];

/** The five headline numbers, which are the tabs of one chart. */
export function Headlines({ view, state, everyMs }: PartProps): ReactNode {
  const hrefAfter = useHrefAfter(state);
  // All time has no period before it.
  const compare = (state.range ?? state.from) !== undefined;
  const display = { range: view.range, compare, formats: FORMATS };
  const report = reportSchema.parse({ question: headlineQuestion(view), display });
  const answers = useAnswers<TrendAnswer>(report, { everyMs });
  const open = TABS.find(({ chart }) => chart === state.chart) ?? TABS[0];
  return (
    <section className="card web-headlines" aria-label="Traffic">
      <Loaded query={answers} height="22.25rem">
        {(data) => {
          const rows = trendRows(data, [wholeOf(data[0])], FORMATS);
          const rowOf = (name: string): TrendRow => rows.find((row) => row.name === name) as TrendRow;
          const drawn = rowOf(open.name);
          const series = rows.map((row) => ({ ...row.series, drawn: row === drawn }));
          const byEntry =
            state.filters?.page !== undefined && "bounce rate and duration are of visits that entered by the page";
          return (
            <>
              <nav aria-label="Figures">
                {TABS.map(({ chart, name }) => (
                  <a
                    key={chart}
                    className="web-figure"
                    href={hrefAfter({ chart })}
                    aria-current={chart === open.chart || undefined}
                  >
                    <Headline row={rowOf(name)} />
                  </a>
                ))}
              </nav>
              <CutHistory answers={data} />
              <UnevenComparison answers={data} />
              <TrendChart
                answer={data[0]}
                rows={[{ ...drawn, colour: 0, previous: drawn.previous && { ...drawn.previous, colour: 0 } }]}
                height={230}
              />
              <div className="card-head">
                <div className="web-notes">
                  {data[1] && <Legend entries={PERIODS} />}
                  <p className="muted small">{joinWithDots(datesLine(data), byEntry)}</p>
                  <LeftOutNote answer={data[0]} />
                </div>
                <div className="row">
                  <OpenLink title="Traffic" report={{ ...report, display: { ...display, series } }} />
                </div>
              </div>
            </>
          );
        }}
      </Loaded>
    </section>
  );
}

function Headline({ row: { name, total, previous, format, isShare } }: { row: TrendRow }): ReactNode {
  const before = previous?.total ?? null;
  // The one share is the bounce rate, where less is better.
  const gain = total === null || before === null ? 0 : (total - before) * (isShare ? -1 : 1);
  return (
    <>
      <span className="web-figure-name">{name}</span>
      <span className="figure">{format.value(total)}</span>
      {previous && (
        <span
          className={`web-change small ${gain > 0 ? "good" : gain < 0 ? "bad" : "muted"}`}
          title={`The period before: ${format.value(before)}`}
        >
          <Change now={total} before={before} inPoints={isShare} />
        </span>
      )}
    </>
  );
}
