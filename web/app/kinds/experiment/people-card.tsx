import type { ReactNode } from "react";
import { PeopleLink } from "../../answers/people-sheet.tsx";
import { SliceName } from "../../answers/slice-name.tsx";
import { useProject } from "../../api/project.ts";
import { useCounted } from "../../api/units.ts";
import { Card } from "../../kit/layout.tsx";
import { Table, TableHead } from "../../kit/table.tsx";
import { capitalised, durationLabel, formatNumber, formatPeople } from "../../lib/format.ts";
import { peopleBehind } from "./arm-cells.tsx";
import { formatP } from "./format.ts";
import type { TestAnswer } from "./test.ts";

export function PeopleCard({ answer }: { answer: TestAnswer }): ReactNode {
  const { arms, mixed, srm, query } = answer;
  const [counted, { can }] = [useCounted(), useProject()];
  const title = capitalised(counted.plural);
  const columns = [
    title,
    ...(srm ? ["Expected"] : []),
    "Pending",
    ...(can("read") ? ["Nothing on the first metric"] : []),
  ];
  return (
    <Card
      title={title}
      subtitle={`Each is followed for ${durationLabel(query.window)}. Until then they are pending, and count with what they have done so far.`}
    >
      <Table label={`${title} by arm`}>
        <TableHead text={["Arm"]} numbers={columns} />
        <tbody>
          {arms.map(({ name: arm, people, pending }, colour) => (
            <tr key={arm}>
              <SliceName slice={{ label: arm, colour }} />
              <td className="number">
                <PeopleLink to={peopleBehind(answer, counted, { arm })}>{formatNumber(people)}</PeopleLink>
              </td>
              {srm && <td className="number">{formatNumber(Math.round(srm.expected[colour]))}</td>}
              <td className="number">
                <PeopleLink to={peopleBehind(answer, counted, { arm, outcome: "pending" })}>
                  {formatNumber(pending)}
                </PeopleLink>
              </td>
              {can("read") && (
                <td className="number muted">
                  <PeopleLink to={peopleBehind(answer, counted, { arm, metric: 0, outcome: "dropped" })}>
                    {counted.unit ? "See which" : "See who"}
                  </PeopleLink>
                </td>
              )}
            </tr>
          ))}
        </tbody>
      </Table>
      <p className="muted small">
        <PeopleLink to={peopleBehind(answer, counted, { outcome: "mixed" })}>{formatPeople(mixed, counted)}</PeopleLink>{" "}
        saw more than one arm, and {mixed === 1 ? "is" : "are"}{" "}
        {query.mixedPeople === "firstArm" ? "counted in their first" : "left out"}.
        {srm &&
          srm.pValue !== null &&
          ` The arms' sizes ${srm.alarm ? "do not fit" : "fit"} their weights (p-value ${formatP(srm.pValue)}).`}
      </p>
    </Card>
  );
}
