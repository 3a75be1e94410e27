import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { TrendAnswer } from "../../../../src/query/kinds/trend/present.ts";
import { Change } from "../../answers/change.tsx";
import { datesLine, LeftOutNote, UnevenComparison } from "../../answers/notes.tsx";
import { PeopleLink } from "../../answers/people-sheet.tsx";
import { ChartMenu, shareEntries } from "../../answers/share.tsx";
import { wholeOf } from "../../answers/slices.ts";
import type { Answers } from "../../answers/view.ts";
import { Legend } from "../../charts/marks.tsx";
import { bucketRows } from "../../kinds/trend/download.ts";
import { trendRows } from "../../kinds/trend/rows.ts";
import { TrendChart } from "../../kinds/trend/view.tsx";
import { Loaded } from "../../kit/states.tsx";
import { formatNumber, joinWithDots } from "../../lib/format.ts";
import { CutHistory } from "../../people/cut-history.tsx";

const TABS = [
  ["people", "Active people"],
  ["events", "Events"],
  ["depth", "Events per person"],
] as const;

const PERIODS = [
  { label: "This period", colour: 0 },
  { label: "The period before", colour: 0, isPrevious: true },
];

/** The headline numbers, whose names choose what the chart shows. */
export function Activity({
  answers,
  hasPassive,
  tab,
  onTab,
}: {
  answers: UseQueryResult<Answers<TrendAnswer>>;
  hasPassive: boolean;
  tab: string | undefined;
  onTab(tab: string): void;
}): ReactNode {
  const current = Math.max(
    0,
    TABS.findIndex(([id]) => id === tab),
  );
  return (
    <section className="card" aria-label="Activity">
      <Loaded query={answers} height="24.5rem">
        {(data) => {
          const rows = trendRows(data, [wholeOf(data[0])]).map((row, i) => ({
            ...row,
            label: TABS[i][1],
            colour: 0,
            previous: row.previous && { ...row.previous, colour: 0 },
          }));
          return (
            <>
              <ul className="headlines">
                {rows.map((row, i) => (
                  <li key={row.id}>
                    <button
                      type="button"
                      className="headline-tab"
                      aria-pressed={i === current}
                      onClick={() => onTab(TABS[i][0])}
                    >
                      {row.label}
                    </button>
                    <p className="figure">
                      <PeopleLink to={row.peopleBehind()}>{formatNumber(row.total)}</PeopleLink>
                    </p>
                    {row.previous && (
                      <p className="muted small">
                        <Change now={row.total} before={row.previous.total} />
                      </p>
                    )}
                  </li>
                ))}
              </ul>
              <CutHistory answers={data} />
              <UnevenComparison answers={data} />
              <TrendChart answer={data[0]} rows={[rows[current]]} height={250} />
              <div className="card-head">
                <div className="stack tight">
                  {data[1] && <Legend entries={PERIODS} />}
                  <p className="muted small">{joinWithDots(datesLine(data), hasPassive && "without passive events")}</p>
                  <LeftOutNote answer={data[0]} />
                </div>
                <div className="row">
                  <ChartMenu title="Activity" entries={shareEntries(() => bucketRows(data, rows), ...data)} />
                </div>
              </div>
            </>
          );
        }}
      </Loaded>
    </section>
  );
}
