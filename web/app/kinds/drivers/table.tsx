import { Ellipsis } from "lucide-react";
import type { ReactNode } from "react";
import { selectorLabel } from "../../../../src/query/expr/labels.ts";
import type { Driver, DriversAnswer, Reach } from "../../../../src/query/kinds/drivers/result.ts";
import { driverField } from "../../../../src/query/kinds/drivers/segment.ts";
import { driverLabel } from "../../../../src/query/kinds/drivers/sentence.ts";
import { PeopleLink } from "../../answers/people-sheet.tsx";
import { useCounted } from "../../api/units.ts";
import { IconButton } from "../../kit/button.tsx";
import { Menu, type MenuEntry } from "../../kit/overlays.tsx";
import { useShowMore } from "../../kit/show-more.tsx";
import { HiddenHeading, Table, TableHead } from "../../kit/table.tsx";
import { formatDates } from "../../lib/dates.ts";
import { capitalised, formatNumber, formatPercent, joinWithDots, NONE, shareOf } from "../../lib/format.ts";

const FIRST_ROWS = 8;

interface DriversTableProps {
  readonly label: string;
  readonly answer: DriversAnswer;
  readonly drivers: readonly Driver[];
  actionsOf(driver: Driver): MenuEntry[];
}

export function DriversTable({ label, answer, drivers, actionsOf }: DriversTableProps): ReactNode {
  const [shown, more] = useShowMore(drivers, FIRST_ROWS);
  const cell = (driver: Driver, has: boolean): ReactNode => {
    const { people, reached } = has ? driver.with : driver.without;
    return (
      <td className="number">
        {formatPercent(shareOf(reached, people))}
        <small>
          <Counts answer={answer} side={{ driver, has }} />
        </small>
      </td>
    );
  };
  return (
    <>
      <Table label={label} className="findings">
        <TableHead text={["Driver"]} numbers={["Times as likely", "With it", "Without it"]}>
          <HiddenHeading>Options</HiddenHeading>
        </TableHead>
        <tbody>
          {shown.map((driver, i) => {
            const [name, actions] = [driverLabel(driver), actionsOf(driver)];
            return (
              <tr key={String(i)}>
                <th scope="row">{name}</th>
                <td className="number">
                  <strong>{formatLift(driver.lift)}</strong>
                  <small title="The 95% interval">{formatInterval(driver)}</small>
                </td>
                {cell(driver, true)}
                {cell(driver, false)}
                <td className="number">
                  {actions.length > 0 && (
                    <Menu trigger={<IconButton icon={Ellipsis} label={`Options for ${name}`} />} entries={actions} />
                  )}
                </td>
              </tr>
            );
          })}
        </tbody>
      </Table>
      {more}
    </>
  );
}

/** "12 of 80", where each number opens its people. With no `side`, it is of all who were counted. */
export function Counts({
  answer,
  side,
}: {
  answer: DriversAnswer;
  side?: { driver: Driver; has: boolean };
}): ReactNode {
  const { query } = answer;
  const { plural } = useCounted();
  const counts: Reach = side ? side.driver[side.has ? "with" : "without"] : answer;
  const link = (count: number, reached?: true): ReactNode => {
    const title = joinWithDots(
      capitalised(plural) + (side ? ` ${side.has ? "with" : "without"} ${driverLabel(side.driver)}` : ""),
      reached && `Did ${selectorLabel(query.goal)} later`,
      `Started ${formatDates(query.from, query.to)}`,
    );
    const question = { of: query, driver: side && driverField(side.driver), with: side?.has, reached };
    return <PeopleLink to={{ title, question }}>{formatNumber(count)}</PeopleLink>;
  };
  return (
    <>
      {link(counts.reached, true)} of {link(counts.people)}
    </>
  );
}

const lifts = new Intl.NumberFormat("en-US", {
  maximumFractionDigits: 1,
  maximumSignificantDigits: 2,
  roundingPriority: "morePrecision",
});

function formatLift(lift: number | null): string {
  return lift === null ? NONE : lifts.format(lift);
}

export function formatInterval({ interval: [low, high] }: Driver): string {
  return high === null ? `${formatLift(low)} or more` : `${formatLift(low)} to ${formatLift(high)}`;
}
