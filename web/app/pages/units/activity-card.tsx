import { CalendarOff } from "lucide-react";
import { type ReactNode, useState } from "react";
import { bucketSizeFor, type DateChoice } from "../../../../src/query/date-ranges.ts";
import { ACTIVE, type PropertyFilter } from "../../../../src/query/expr/schema.ts";
import type { TrendAnswer } from "../../../../src/query/kinds/trend/present.ts";
import { PeopleLink } from "../../answers/people-sheet.tsx";
import { slicesOf, wholeOf } from "../../answers/slices.ts";
import { useAnswer } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { useVocabulary } from "../../api/vocabulary.ts";
import { RangePicker, useDatesOf } from "../../builder/date-controls.tsx";
import { BarList } from "../../charts/bar-list.tsx";
import { trendRows } from "../../kinds/trend/rows.ts";
import { TrendChart } from "../../kinds/trend/view.tsx";
import { Card, Figure, Figures } from "../../kit/layout.tsx";
import { Empty, Loaded } from "../../kit/states.tsx";
import { startingRange } from "../../lib/date-ranges.ts";
import { formatNumber } from "../../lib/format.ts";

const EVENTS_SHOWN = 5;
const METRICS = [{ name: "Events" }, { name: "Active people", event: ACTIVE, measure: "people" as const }];

/** The events that pass a filter, and their people, over time. Like a timeline, it leaves nobody out. */
export function ActivityCard({ filter }: { filter: PropertyFilter }): ReactNode {
  const { timezone } = useProject();
  const vocabulary = useVocabulary();
  const [chosen, choose] = useState<DateChoice>();
  const choice = chosen ?? { range: vocabulary.data && startingRange(vocabulary.data, timezone).range };
  const { from, to } = useDatesOf(timezone)(choice);
  const trend = { kind: "trend" as const, filters: [filter], everyone: true, from, to };
  const options = { enabled: !vocabulary.isPending, keepsLast: true };
  const overTime = useAnswer({ ...trend, metrics: METRICS, interval: bucketSizeFor({ from, to }) }, options);
  const breakdown = [{ property: "event", scope: "builtin" as const }];
  const byName = useAnswer({ ...trend, metrics: [{}], interval: "year", breakdown, limit: EVENTS_SHOWN }, options);
  return (
    <Card title="Activity" actions={<RangePicker timezone={timezone} value={choice} onChange={choose} />}>
      <Loaded query={overTime} height="24rem">
        {(answer) =>
          answer.metrics[0].total === 0 ? (
            <Empty icon={CalendarOff} title="No events on these dates" />
          ) : (
            <>
              <Charts answer={answer} />
              <Loaded query={byName} height="11rem">
                {(counted) => <CommonestEvents answer={counted} />}
              </Loaded>
            </>
          )
        }
      </Loaded>
    </Card>
  );
}

function Charts({ answer }: { answer: TrendAnswer }): ReactNode {
  return (
    <div className="columns">
      {trendRows([answer], [wholeOf(answer)]).map((row) => (
        <section key={row.id} aria-label={row.name}>
          <Figures>
            <Figure label={row.name}>
              <PeopleLink to={row.peopleBehind()}>{formatNumber(row.total)}</PeopleLink>
            </Figure>
          </Figures>
          <TrendChart answer={answer} rows={[row]} shape="bar" height={120} />
        </section>
      ))}
    </div>
  );
}

function CommonestEvents({ answer }: { answer: TrendAnswer }): ReactNode {
  const named = slicesOf(answer).filter(({ group }) => group);
  const rows = trendRows([answer], named).map(({ label, total, peopleBehind }) => ({
    label,
    size: total ?? 0,
    cells: [
      <PeopleLink key="events" to={peopleBehind()}>
        {formatNumber(total)}
      </PeopleLink>,
    ],
  }));
  return <BarList label="Commonest events" headings={["Commonest events", "Events"]} rows={rows} />;
}
