import { SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { bucketSizeFor } from "../../../../src/query/date-ranges.ts";
import { PeopleLink } from "../../answers/people-sheet.tsx";
import { slicesOf } from "../../answers/slices.ts";
import { useAnswer } from "../../api/hooks.ts";
import { BarList } from "../../charts/bar-list.tsx";
import { trendRows } from "../../kinds/trend/rows.ts";
import { Card, Tabs } from "../../kit/layout.tsx";
import { Empty, Loaded } from "../../kit/states.tsx";
import { formatNumber, formatPercent, shareOf } from "../../lib/format.ts";
import { type PartProps, useHrefAfter } from "./address.ts";
import { FACET_NAMES, ValueIcon, valueLabel } from "./facet-names.tsx";
import { OpenLink } from "./open-link.tsx";
import { type Facet, listQuestion } from "./questions.ts";

const ROWS_AT_FIRST = 7;

/** Visitors by one of a few facets, which are its tabs. */
export function ListCard({
  title,
  facets,
  ...part
}: PartProps & { title: string; facets: readonly Facet[] }): ReactNode {
  const { view, state } = part;
  const hrefAfter = useHrefAfter(state);
  const open = facets.find((facet) => state.tabs?.includes(facet)) ?? facets[0];
  const ofOtherCards = state.tabs?.filter((facet) => !facets.includes(facet)) ?? [];
  const tabs = facets.map((facet) => ({
    label: FACET_NAMES[facet].tab,
    href: hrefAfter({ tabs: [...ofOtherCards, facet] }),
    isCurrent: facet === open,
  }));
  const question = { ...listQuestion(view, open), interval: bucketSizeFor(view.dates), limit: undefined };
  const actions = (
    <>
      {tabs.length > 1 && <Tabs label={`${title} by`} tabs={tabs} />}
      <OpenLink title={title} report={{ question, display: { range: view.range, chart: "totals" } }} />
    </>
  );
  return (
    <Card title={title} actions={actions}>
      <List key={open} facet={open} {...part} />
    </Card>
  );
}

function List({ facet, view, state, everyMs }: PartProps & { facet: Facet }): ReactNode {
  const hrefAfter = useHrefAfter(state);
  const [showsAll, setShowsAll] = useState(false);
  const answer = useAnswer(listQuestion(view, facet), { keepsLast: true, everyMs });
  const { one } = FACET_NAMES[facet];
  return (
    <Loaded query={answer} height="18.5rem">
      {(data) => {
        // Most visits have no campaign, and their bar would dwarf the others.
        const slices = slicesOf(data).filter(({ group }) => group && (facet !== "campaign" || group[0] !== null));
        const rows = trendRows([data], slices);
        // One more row takes no more room than the button would.
        const isLong = rows.length > ROWS_AT_FIRST + 1;
        if (rows.length === 0) return <NoRows facet={facet} />;
        return (
          <>
            <BarList
              label={one}
              headings={[one, "Visitors", "Share"]}
              rows={rows
                .slice(0, isLong && !showsAll ? ROWS_AT_FIRST : undefined)
                .map(({ series, total, peopleBehind }) => {
                  const value = series.group?.[0] ?? null;
                  const label = valueLabel(facet, value);
                  return {
                    label: (
                      <a href={hrefAfter({ filters: { ...state.filters, [facet]: value } })} title={label}>
                        <ValueIcon facet={facet} value={value} />
                        <span>{label}</span>
                      </a>
                    ),
                    size: total ?? 0,
                    cells: [
                      <PeopleLink key="visitors" to={peopleBehind()}>
                        {formatNumber(total)}
                      </PeopleLink>,
                      formatPercent(shareOf(total ?? 0, data.metrics[0].total ?? 0), 0),
                    ],
                  };
                })}
            />
            {isLong && (
              <button
                type="button"
                className="web-more"
                aria-expanded={showsAll}
                onClick={() => setShowsAll(!showsAll)}
              >
                {showsAll ? "Show fewer" : `Show ${rows.length - ROWS_AT_FIRST} more`}
              </button>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

function NoRows({ facet }: { facet: Facet }): ReactNode {
  return facet === "campaign" ? (
    <Empty icon={SearchX} title="No campaigns">
      A visit has one if its link has <code>utm_campaign</code>.
    </Empty>
  ) : (
    <Empty icon={SearchX} title="No visitors">
      Try other dates, or fewer filters.
    </Empty>
  );
}
