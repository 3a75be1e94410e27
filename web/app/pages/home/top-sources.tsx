import { Signpost } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { RowCell } from "../../../../src/query/csv.ts";
import { ACTIVE } from "../../../../src/query/expr/schema.ts";
import type { TrendAnswer } from "../../../../src/query/kinds/trend/present.ts";
import { PeopleLink } from "../../answers/people-sheet.tsx";
import { ChartMenu, shareEntries } from "../../answers/share.tsx";
import { slicesOf } from "../../answers/slices.ts";
import { useAnswer, useRead } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { BarList } from "../../charts/bar-list.tsx";
import { Select } from "../../forms/fields.tsx";
import { type TrendRow, trendRows } from "../../kinds/trend/rows.ts";
import { Card } from "../../kit/layout.tsx";
import { Empty, Loaded } from "../../kit/states.tsx";
import { formatNumber } from "../../lib/format.ts";
import { useHref } from "../../lib/location.ts";
import { importLabel, sourceLabel } from "../../lib/source-labels.ts";
import { useReportHref } from "../../reports/report-href.ts";
import { ROWS_SHOWN, SOURCE_PROPERTIES, type TopListProps, trendOverSameDates } from "./top-lists.ts";

const HEADINGS = ["Source", "People"];

export function TopSources(props: TopListProps): ReactNode {
  const known = SOURCE_PROPERTIES.filter((name) => props.names.properties.some((property) => property.name === name));
  const { can } = useProject();
  return known.length > 0 ? (
    <TrafficSources {...props} properties={known} />
  ) : (
    can("read") && <DataSources {...props} />
  );
}

function TrafficSources({
  report,
  timeframe,
  everyMs,
  properties,
}: TopListProps & { properties: readonly string[] }): ReactNode {
  const [property, setProperty] = useState(properties[0]);
  const reportHref = useReportHref();
  const metrics = [{ event: ACTIVE, measure: "people" as const }];
  const answer = useAnswer(
    {
      kind: "trend",
      metrics,
      filters: [{ property, op: "set" }],
      breakdown: [property],
      limit: ROWS_SHOWN,
      interval: "month",
      ...timeframe,
    },
    { keepsLast: true, everyMs },
  );
  const rowsOf = (data: TrendAnswer): TrendRow[] =>
    trendRows(
      [data],
      slicesOf(data).filter(({ group }) => group !== null),
    );
  const table = (data: TrendAnswer): RowCell[][] => [
    HEADINGS,
    ...rowsOf(data).map(({ label, total }) => [label, total]),
  ];
  const { data: shown } = answer;
  const actions = (
    <>
      {properties.length > 1 && (
        <Select
          label="Property"
          hidesLabel
          options={properties.map((name) => ({ value: name, label: name }))}
          value={property}
          onChange={setProperty}
        />
      )}
      <ChartMenu title="Top sources" entries={shown ? shareEntries(() => table(shown), shown) : []} />
    </>
  );
  return (
    <Card title="Top sources" actions={actions}>
      <Loaded query={answer} height="18.5rem">
        {(data) => {
          const [dimension] = data.query.breakdown;
          const rows = rowsOf(data);
          if (rows.length === 0) return <Empty icon={Signpost} title="No sources on these dates" />;
          return (
            <BarList
              label="Top sources"
              headings={HEADINGS}
              rows={rows.map(({ label, total, peopleBehind }) => ({
                label: (
                  <a
                    href={reportHref(
                      trendOverSameDates(report, { metrics, filters: [{ ...dimension, op: "eq", value: label }] }),
                    )}
                  >
                    {label}
                  </a>
                ),
                size: total ?? 0,
                cells: [
                  <PeopleLink key="people" to={peopleBehind()}>
                    {formatNumber(total)}
                  </PeopleLink>,
                ],
              }))}
            />
          );
        }}
      </Loaded>
    </Card>
  );
}

/** For events that do not say where people came from: where the events themselves did. */
function DataSources({ everyMs }: TopListProps): ReactNode {
  const href = useHref();
  const live = useRead("GET /api/sources", {}, { everyMs }).data?.sources ?? [];
  return (
    <Card
      title="Top sources"
      subtitle="Of the events themselves, over all time. With utm_source or a referrer, this shows where people come from."
    >
      <Loaded query={useRead("GET /api/imports", {}, { everyMs })} height="16rem">
        {(imports) => {
          const rows = [
            ...live.map(({ source, events }) => ({ name: sourceLabel(source), events, tab: "sources" })),
            ...imports
              .filter(({ undone }) => !undone)
              .map((record) => ({ name: importLabel(record), events: record.events, tab: "imports" })),
          ];
          return (
            <BarList
              label="Top sources"
              headings={["Source", "Events"]}
              rows={rows
                .sort((a, b) => b.events - a.events)
                .slice(0, ROWS_SHOWN)
                .map(({ name, events, tab }) => ({
                  label: <a href={href("data", { tab })}>{name}</a>,
                  size: events,
                  cells: [formatNumber(events)],
                }))}
            />
          );
        }}
      </Loaded>
    </Card>
  );
}
