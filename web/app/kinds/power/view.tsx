import "../experiment/view.css";
import "./view.css";
import { FlaskConical } from "lucide-react";
import type { ReactNode } from "react";
import { terseJson } from "../../../../src/query/dashboard-paths.ts";
import { type PowerAnswer, powerRows } from "../../../../src/query/kinds/power/result.ts";
import type { PowerQuery } from "../../../../src/query/kinds/power/schema.ts";
import { AnswerFooter, shareEntries } from "../../answers/share.tsx";
import { useRead } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { type Counted, CountedBy, useCounted } from "../../api/units.ts";
import { LinkButton } from "../../kit/button.tsx";
import { Card, Figure, Figures } from "../../kit/layout.tsx";
import { Loaded, WarningNotices } from "../../kit/states.tsx";
import { Table, TableHead } from "../../kit/table.tsx";
import { formatDates } from "../../lib/dates.ts";
import { capitalised, formatNumber, formatPeople, formatPercent, formatPercentAxis } from "../../lib/format.ts";
import { useHref } from "../../lib/location.ts";
import { formatLift } from "../experiment/format.ts";
import { givenInstead, plansARate } from "./builder.tsx";

const DAYS = [7, 14, 28, 56, 91];
const SIZES = [1_000, 5_000, 20_000, 100_000, 500_000];

export function PowerView({ answer }: { answer: PowerAnswer }): ReactNode {
  return (
    <CountedBy unit={answer.query.unit}>
      <Plan answer={answer} />
      <TradeOff question={answer.query} />
    </CountedBy>
  );
}

function sentenceOf({ query, perArm, effect, lift, days }: PowerAnswer, counted: Counted): string {
  const size = `${formatPeople(perArm, counted)} in each arm`;
  const time = `${formatNumber(days)} ${days === 1 ? "day" : "days"}`;
  if (effect === null) return `With ${size}, no effect can be found reliably.`;
  const change = lift === null ? `a difference of ${formatNumber(effect)}` : `a lift of ${formatLift(lift)}`;

  if ((query.lift ?? query.effect) !== undefined)
    return `To find ${change}, you need ${size}${days === null ? "" : `, which takes about ${time}`}.`;
  return `${query.days ? `In ${time} you get ${size}, which is` : `${size} are`} enough to find ${change} or more.`;
}

function Plan({ answer }: { answer: PowerAnswer }): ReactNode {
  const href = useHref();
  const counted = useCounted();
  const { can } = useProject();
  const { query, perArm, people, days, baseline, effect, traffic, warnings } = answer;
  const { unit, arms, alpha, horizon, window, metric } = query;
  const level = (value: number): string => (plansARate(query) ? formatPercent(value, 2) : formatNumber(value));
  const plan = { unit, arms, alpha, horizon, window, metric, plannedPerArm: Math.max(1, perArm) };
  return (
    <section className="card stack" aria-label="Plan">
      <p className="lead-sentence">{sentenceOf(answer, counted)}</p>
      <WarningNotices messages={warnings.map(({ message }) => message)} />
      <Figures>
        <Figure
          label={`${capitalised(counted.plural)} in all`}
          note={traffic && `${formatNumber(Math.round(traffic.newPerDay))} new a day lately`}
        >
          {formatNumber(people)}
        </Figure>
        {days !== null && (
          <Figure label="Days" note={`and then the last ${counted.singular}'s window`}>
            {formatNumber(days)}
          </Figure>
        )}
        {baseline !== null && (
          <Figure label="Today" note={effect !== null && `${level(baseline + effect)} with the effect`}>
            {level(baseline)}
          </Figure>
        )}
        <Figure label="Power" note="the chance to find it, if it is real">
          {formatPercentAxis(query.power)}
        </Figure>
      </Figures>
      {can("admin") && (
        <div className="row">
          <LinkButton tone="primary" icon={FlaskConical} href={href("define", { q: terseJson(plan) })}>
            Define an experiment of this size
          </LinkButton>
        </div>
      )}
      <AnswerFooter entries={shareEntries(() => powerRows(answer), answer)}>
        {traffic && `Measured on ${formatPeople(traffic.people, counted)} of ${formatDates(query.from, query.to)}`}
      </AnswerFooter>
    </section>
  );
}

function TradeOff({ question }: { question: PowerQuery }): ReactNode {
  const { plural } = useCounted();
  const hasTraffic = Boolean(question.exposure ?? question.peoplePerDay);
  const givens = hasTraffic ? DAYS.map((days) => ({ days })) : SIZES.map((perArm) => ({ perArm }));
  const answers = useRead(
    "POST /api/query",
    givens.map((given) => givenInstead(question, given)),
    { keepsLast: true },
  );
  return (
    <Card title="What a longer test can find" subtitle={`Half the lift takes about four times the ${plural}.`}>
      <Loaded query={answers} height="14rem">
        {(data) => {
          const rows = data as PowerAnswer[];
          const largest = Math.max(...rows.map(({ effect }) => effect ?? 0));
          return (
            <Table label="Days against lift">
              <TableHead numbers={["Days", `${capitalised(plural)} per arm`, "Smallest lift"]}>
                <td />
              </TableHead>
              <tbody>
                {rows.map(({ days, perArm, lift, effect }) => (
                  <tr key={`${days} ${perArm}`}>
                    {[formatNumber(days), formatNumber(perArm), formatLift(lift)].map((text, i) => (
                      <td key={String(i)} className="number">
                        {text}
                      </td>
                    ))}
                    <td className="trade-off-bar">
                      {effect !== null && (
                        <div className="chance-bar" style={{ width: `${(100 * effect) / largest}%` }} />
                      )}
                    </td>
                  </tr>
                ))}
              </tbody>
            </Table>
          );
        }}
      </Loaded>
    </Card>
  );
}
