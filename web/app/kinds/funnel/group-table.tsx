import type { ReactNode } from "react";
import type { FunnelAnswer } from "../../../../src/query/kinds/funnel/present.ts";
import { Change } from "../../answers/change.tsx";
import { SliceName } from "../../answers/slice-name.tsx";
import { sameSliceIn, slicesOf, splitLabel } from "../../answers/slices.ts";
import type { Answers } from "../../answers/view.ts";
import { useShowMore } from "../../kit/show-more.tsx";
import { Table, TableHead } from "../../kit/table.tsx";
import { type FunnelFields, lastOf, type Stage, stagesOf, stepTitle } from "./stages.ts";

/** A row for each group, and a column for each step from `from` on. */
export function GroupTable({
  answers: [answer, previous],
  label,
  from,
  cell,
}: {
  answers: Answers<FunnelAnswer>;
  label: string;
  from: number;
  cell(stage: Stage, step: number): ReactNode;
}): ReactNode {
  const { steps } = answer.query;
  const [slices, more] = useShowMore(slicesOf<FunnelFields>(answer), 25);
  const columns = steps.map((_, step) => step).slice(from);
  const headings = columns.map((step) => stepTitle(answer.query, step));
  return (
    <>
      <Table label={label}>
        <TableHead text={[splitLabel(answer)]} numbers={previous ? [...headings, "Change"] : headings} />
        <tbody className="top">
          {slices.map((slice) => {
            const stages = stagesOf(answer, slice);
            const before = previous && sameSliceIn<FunnelFields>(previous, slice);
            return (
              <tr key={slice.colour}>
                <SliceName slice={slice} />
                {columns.map((step) => (
                  <td key={step} className="number">
                    {cell(stages[step], step)}
                  </td>
                ))}
                {previous && (
                  <td className="number">
                    <Change
                      inPoints
                      now={lastOf(stages).ofFirst}
                      before={before && lastOf(stagesOf(previous, before)).ofFirst}
                    />
                  </td>
                )}
              </tr>
            );
          })}
        </tbody>
      </Table>
      {more}
    </>
  );
}
