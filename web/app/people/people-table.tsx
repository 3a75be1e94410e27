import "./people-table.css";
import type { ReactNode } from "react";
import type { FunnelQuestion } from "../../../src/query/kinds/funnel/schema.ts";
import type { Person } from "../../../src/query/people.ts";
import { Badge } from "../kit/layout.tsx";
import { Table, TableHead } from "../kit/table.tsx";
import { NONE } from "../lib/format.ts";
import { reachedSteps } from "./attempt.ts";
import { ProfileLink } from "./profile-link.tsx";
import { formatValue } from "./values.ts";

const PROPERTY_COLUMNS = 4;

interface PeopleTableProps {
  readonly people: readonly Person[];
  /** Properties to show ahead of the commonest. */
  readonly leading?: readonly string[];
  /** The funnel that lists them. */
  readonly funnel?: FunnelQuestion;
}

export function PeopleTable({ people, leading = [], funnel }: PeopleTableProps): ReactNode {
  const names = [...new Set([...leading, ...commonestProperties(people)])].slice(0, PROPERTY_COLUMNS);
  return (
    <Table label="People" className="people-table">
      <TableHead text={["Person"]}>
        {names.map((name) => (
          <th key={name} scope="col">
            <div className="clipped">{name}</div>
          </th>
        ))}
      </TableHead>
      <tbody>
        {people.map(({ personId, userIds, anonymousId, properties, attempt }) => (
          <tr key={personId}>
            <th scope="row">
              <div className="people-who">
                <ProfileLink
                  personId={personId}
                  userId={userIds[0]}
                  anonymousId={anonymousId}
                  attempt={funnel && attempt && reachedSteps(funnel, attempt)}
                />
                {userIds.length === 0 && <Badge>Anonymous</Badge>}
                {userIds.length > 1 && <Badge>{userIds.length} user ids</Badge>}
              </div>
            </th>
            {names.map((name) => {
              const text = Object.hasOwn(properties, name) ? formatValue(properties[name]) : undefined;
              return (
                <td key={name}>
                  <div className={text === undefined ? "muted" : "clipped"} title={text}>
                    {text ?? NONE}
                  </div>
                </td>
              );
            })}
          </tr>
        ))}
      </tbody>
    </Table>
  );
}

function commonestProperties(people: readonly Person[]): string[] {
  const uses = new Map<string, number>();
  for (const name of people.flatMap(({ properties }) => Object.keys(properties)))
    uses.set(name, (uses.get(name) ?? 0) + 1);
  return [...uses].sort(([a, usesOfA], [b, usesOfB]) => usesOfB - usesOfA || a.localeCompare(b)).map(([name]) => name);
}
