import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { CalendarOff } from "lucide-react";
import type { ReactNode } from "react";
import type { TrendAnswer } from "../../../../src/query/kinds/trend/present.ts";
import { QUESTION_LIMITS } from "../../../../src/query/limits.ts";
import { PeopleLink } from "../../answers/people-sheet.tsx";
import { ChartMenu, shareEntriesFor } from "../../answers/share.tsx";
import { wholeOf } from "../../answers/slices.ts";
import { useCall } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { BarList } from "../../charts/bar-list.tsx";
import { type TrendRow, trendRows } from "../../kinds/trend/rows.ts";
import { Card } from "../../kit/layout.tsx";
import { Empty, Loaded } from "../../kit/states.tsx";
import { formatNumber } from "../../lib/format.ts";
import { useReportHref } from "../../reports/report-href.ts";
import { ROWS_SHOWN, type TopListProps, trendOverSameDates } from "./top-lists.ts";

type Counted = TrendRow & { readonly total: number };

export function TopEvents({ names: { events }, report, timeframe, everyMs }: TopListProps): ReactNode {
  const call = useCall();
  const reportHref = useReportHref();
  const countOf = (metrics: string[]): object => ({ kind: "trend", metrics, interval: "month", ...timeframe });

  /** Names come sorted by their count over all time, so it stops at one whose whole count is too low for the list. */
  async function findTop(signal: AbortSignal): Promise<Counted[]> {
    let top: Counted[] = [];
    for (let next = 0; next < events.length && events[next].events > (top[ROWS_SHOWN - 1]?.total ?? 0); ) {
      const size = next === 0 ? ROWS_SHOWN : QUESTION_LIMITS.metrics;
      const names = events.slice(next, next + size).map(({ name }) => name);
      const answer = (await call("POST /api/query", countOf(names), { signal })) as TrendAnswer;
      const rows = trendRows([answer], [wholeOf(answer)]).filter(({ total }) => total) as Counted[];
      top = [...top, ...rows].sort((a, b) => b.total - a.total).slice(0, ROWS_SHOWN);
      next += size;
    }
    return top;
  }

  const top = useQuery({
    queryKey: ["project", useProject().name, "top events", timeframe, events.map(({ name }) => name)],
    queryFn: ({ signal }) => findTop(signal),
    placeholderData: keepPreviousData,
    refetchInterval: everyMs,
  });
  const rows = top.data ?? [];
  const entries = shareEntriesFor(
    "top-events",
    () => [["Event", "Events"], ...rows.map(({ label, total }) => [label, total])],
    countOf(rows.map(({ label }) => label)),
  );
  return (
    <Card title="Top events" actions={<ChartMenu title="Top events" entries={rows.length > 0 ? entries : []} />}>
      <Loaded query={top} height="18.5rem">
        {() =>
          rows.length === 0 ? (
            <Empty icon={CalendarOff} title="No events on these dates" />
          ) : (
            <BarList
              label="Top events"
              headings={["Event", "Events"]}
              rows={rows.map(({ label, total, peopleBehind }) => ({
                label: <a href={reportHref(trendOverSameDates(report, { metrics: [label] }))}>{label}</a>,
                size: total,
                cells: [
                  <PeopleLink key="events" to={peopleBehind()}>
                    {formatNumber(total)}
                  </PeopleLink>,
                ],
              }))}
            />
          )
        }
      </Loaded>
    </Card>
  );
}
