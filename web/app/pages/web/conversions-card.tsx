import { Target } from "lucide-react";
import type { ReactNode } from "react";
import { bucketSizeFor } from "../../../../src/query/date-ranges.ts";
import { PeopleLink } from "../../answers/people-sheet.tsx";
import { wholeOf } from "../../answers/slices.ts";
import { useAnswer } from "../../api/hooks.ts";
import { useNames } from "../../api/vocabulary.ts";
import { BarList } from "../../charts/bar-list.tsx";
import { FilteredList } from "../../forms/search-list.tsx";
import { trendRows } from "../../kinds/trend/rows.ts";
import { Button } from "../../kit/button.tsx";
import { Card } from "../../kit/layout.tsx";
import { Flyout } from "../../kit/overlays.tsx";
import { Empty, Loaded } from "../../kit/states.tsx";
import { formatNumber, formatPercent, shareOf } from "../../lib/format.ts";
import { editAddress } from "../../lib/location.ts";
import { MOST_GOALS, type PartProps, useHrefAfter } from "./address.ts";
import { OpenLink } from "./open-link.tsx";
import { conversionQuestion } from "./questions.ts";

const TITLE = "Conversions";

export function ConversionsCard(part: PartProps): ReactNode {
  const { view } = part;
  const question = { ...conversionQuestion(view), interval: bucketSizeFor(view.dates) };
  const actions = (
    <>
      <GoalPicker {...part} />
      <OpenLink title={TITLE} report={{ question, display: { range: view.range } }} />
    </>
  );
  return (
    <Card title={TITLE} actions={actions}>
      {view.goals.length > 0 ? (
        <Goals {...part} />
      ) : (
        <Empty icon={Target} title="No goals yet">
          Send an event when someone signs up or buys, and this shows how many visitors do.
        </Empty>
      )}
    </Card>
  );
}

function Goals({ view, state, everyMs }: PartProps): ReactNode {
  const hrefAfter = useHrefAfter(state);
  const answer = useAnswer(conversionQuestion(view), { keepsLast: true, everyMs });
  return (
    <Loaded query={answer} height={`${1.5 + 2.125 * view.goals.length}rem`}>
      {(data) => {
        const [visitors, ...pairs] = trendRows([data], [wholeOf(data)]);
        const rows = Array.from({ length: pairs.length / 2 }, (_, i) => {
          const [people, events] = pairs.slice(2 * i);
          // The answer may still be that for other goals.
          const goal = data.query.metrics[people.series.index].event as string;
          return {
            label: (
              <a href={hrefAfter({ goal })} title={goal}>
                <span>{goal}</span>
              </a>
            ),
            size: people.total ?? 0,
            cells: [
              <PeopleLink key="visitors" to={people.peopleBehind()}>
                {formatNumber(people.total)}
              </PeopleLink>,
              formatNumber(events.total),
              formatPercent(shareOf(people.total ?? 0, visitors.total ?? 0)),
            ],
          };
        });
        const headings = ["Goal", "Visitors", "Events", "Rate"];
        return <BarList label="Goal" headings={headings} rows={rows.sort((a, b) => b.size - a.size)} />;
      }}
    </Loaded>
  );
}

function GoalPicker({ view: { goals }, state }: PartProps): ReactNode {
  const hrefAfter = useHrefAfter(state);
  const known = useNames().data?.events.map(({ name }) => name) ?? [];
  const toggled = (name: string): string[] =>
    goals.includes(name) ? goals.filter((goal) => goal !== name) : [...goals, name].slice(-MOST_GOALS);
  const suggestions = [...new Set([...known, ...goals])].map((name) => ({
    ...{ id: name, label: name, isChosen: goals.includes(name) },
    onPick: () => editAddress(hrefAfter({ goals: toggled(name) })),
  }));
  return (
    <Flyout
      label="Choose goals"
      trigger={
        <Button tone="quiet" icon={Target}>
          Choose goals
        </Button>
      }
    >
      {() => <FilteredList label="Search events" suggestions={suggestions} />}
    </Flyout>
  );
}
