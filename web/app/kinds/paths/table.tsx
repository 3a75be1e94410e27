import "./table.css";
import { EllipsisVertical } from "lucide-react";
import type { ReactNode } from "react";
import { Change } from "../../answers/change.tsx";
import { PeopleLink } from "../../answers/people-sheet.tsx";
import { useCounted } from "../../api/units.ts";
import { IconButton } from "../../kit/button.tsx";
import { Menu, type MenuEntry } from "../../kit/overlays.tsx";
import { HiddenHeading, Table, TableHead } from "../../kit/table.tsx";
import { capitalised, formatNumber, formatPercent } from "../../lib/format.ts";
import { type Count, nameOf, type StepNode, type Steps } from "./steps.ts";

const LINKS_NAMED = 3;

interface TableProps {
  readonly steps: Steps;
  entriesOf(node: StepNode): (MenuEntry | false)[];
}

/** The diagram's numbers, step by step. */
export function StepsTable({ steps: { steps, isBackward, endedName }, entriesOf }: TableProps): ReactNode {
  const { plural } = useCounted();
  return (
    <Table label="Steps" className="path-steps">
      <TableHead text={["Step"]} numbers={[capitalised(plural), `${endedName} here`]}>
        <HiddenHeading>Actions</HiddenHeading>
      </TableHead>
      {steps.map(({ title, nodes }) => (
        <tbody key={title}>
          <tr>
            <th scope="rowgroup" colSpan={4}>
              {title}
            </th>
          </tr>
          {nodes.map((node) => (
            <tr key={JSON.stringify(node.label)}>
              <th scope="row" className="breakable">
                {node.name}
                {node.links.length > 0 && (
                  <p className="muted tiny">
                    {isBackward ? "From" : "On to"} {linksText(node)}
                  </p>
                )}
              </th>
              <CountCell count={node} share={node.share} />
              <CountCell count={node.ended} share={node.ended.people / node.people} />
              <td className="number">
                {entriesOf(node).some(Boolean) && (
                  <Menu
                    trigger={<IconButton icon={EllipsisVertical} label={`Options for ${node.name}, ${title}`} />}
                    entries={entriesOf(node)}
                  />
                )}
              </td>
            </tr>
          ))}
        </tbody>
      ))}
    </Table>
  );
}

function linksText({ links }: StepNode): string {
  const named = links
    .toSorted((a, b) => Number(a.to === null) - Number(b.to === null))
    .slice(0, LINKS_NAMED)
    .map(({ to, people }) => `${nameOf(to)} (${formatNumber(people)})`);
  return named.join(", ") + (links.length > named.length ? ` and ${links.length - named.length} more` : "");
}

function CountCell({ count: { people, before, behind }, share }: { count: Count; share: number }): ReactNode {
  return (
    <td className="number">
      <PeopleLink to={behind}>{formatNumber(people)}</PeopleLink>
      <p className="muted tiny">
        {before === undefined ? formatPercent(share) : <Change now={people} before={before} />}
      </p>
    </td>
  );
}
