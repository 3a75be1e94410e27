import { scaleLinear } from "d3-scale";
import type { ReactNode } from "react";
import { adjustmentNote, isAdjusted } from "../../../../src/query/kinds/experiment/adjustments.ts";
import type { ArmMetric, ExperimentAnswer, ExperimentFigures } from "../../../../src/query/kinds/experiment/present.ts";
import { verdictOf } from "../../../../src/query/kinds/experiment/progress.ts";
import { SliceName } from "../../answers/slice-name.tsx";
import type { Slice } from "../../answers/slices.ts";
import { Badge } from "../../kit/layout.tsx";
import { HiddenHeading, Table, TableHead } from "../../kit/table.tsx";
import { dimensionName } from "../../lib/dimension-names.ts";
import { joinWithDots } from "../../lib/format.ts";
import { ValueCells, valueHeadings } from "./arm-cells.tsx";
import { formatChance, formatDifference, formatLift, formatP, formatRange } from "./format.ts";

const VERDICTS = {
  control: <small>Control</small>,
  better: <Badge tone="good">Better</Badge>,
  worse: <Badge tone="bad">Worse</Badge>,
  undecided: <Badge>Undecided</Badge>,
  "too early": <Badge>Too early</Badge>,
};

interface ComparisonProps {
  readonly label: string;
  readonly answer: ExperimentAnswer;
  readonly metric: number;
  readonly slices: readonly Slice<ExperimentFigures>[];
}

/** Each arm against the control on one metric, for everyone or for each group. All intervals share one axis. */
export function ComparisonTable({ label, answer, metric: index, slices }: ComparisonProps): ReactNode {
  const metric = answer.query.metrics[index];
  const groupedBy = joinWithDots(...answer.query.breakdown.map(dimensionName));
  const difference = (value: number | null): string => formatDifference(value, metric);
  const ends = slices.flatMap(({ fields }) => fields.arms.flatMap(({ metrics }) => metrics[index].interval ?? []));
  const scale = scaleLinear([Math.min(0, ...ends), Math.max(0, ...ends)], [4, 96]);
  const place = (value: number): string => `${scale(value)}%`;
  const showsAdjusted = slices.some(({ fields }) =>
    isAdjusted(
      fields.arms.map(({ metrics }) => metrics[index]),
      0,
    ),
  );
  const headings = [...valueHeadings(answer, index, showsAdjusted), "Lift", "Difference"];
  return (
    <>
      <Table label={label} className="comparison">
        <TableHead text={["Arm"]} numbers={headings}>
          <HiddenHeading>Range of the difference</HiddenHeading>
          <th scope="col" className="number">
            Chance to win
          </th>
        </TableHead>
        {slices.map((slice) => (
          <tbody key={JSON.stringify(slice.group ?? null)}>
            {slice.label && (
              <tr>
                <th scope="rowgroup" colSpan={headings.length + 3} className="comparison-group">
                  {groupedBy}: {slice.label} {slice.fields.srm.alarm && <Badge tone="bad">Uneven arms</Badge>}
                </th>
              </tr>
            )}
            {slice.fields.arms.map((arm, colour) => {
              const result = arm.metrics[index];
              return (
                <tr key={arm.name}>
                  <SliceName slice={{ colour, label: arm.name }}>
                    <div className="comparison-verdict">{VERDICTS[verdictOf(arm, index) ?? "control"]}</div>
                  </SliceName>
                  <ValueCells {...{ answer, slice, arm, showsAdjusted }} metric={index} value={result} />
                  {result.verdict === null ? (
                    <td colSpan={4} />
                  ) : (
                    <>
                      <td className="number">
                        <strong>{formatLift(result.lift)}</strong>
                        <small className="comparison-ends">{formatRange(result.liftInterval, formatLift)}</small>
                      </td>
                      <td className="number">
                        {difference(result.difference)}
                        <small className="comparison-ends">{formatRange(result.interval, difference)}</small>
                      </td>
                      <td className="comparison-range">
                        <RangeBar result={result} place={place} />
                      </td>
                      <td className="number">
                        {formatChance(result.chanceToWin)}
                        <small>p-value {formatP(result.pValue)}</small>
                      </td>
                    </>
                  )}
                </tr>
              );
            })}
          </tbody>
        ))}
      </Table>
      {showsAdjusted && <p className="muted small">{adjustmentNote(answer.query, metric)}</p>}
    </>
  );
}

function RangeBar({
  result: { interval, difference, verdict },
  place,
}: {
  result: ArmMetric;
  place(value: number): string;
}): ReactNode {
  if (!interval || difference === null) return null;
  return (
    <svg className={`range-bar ${verdict}`} aria-hidden="true">
      <line className="range-zero" x1={place(0)} x2={place(0)} y2="28" />
      <text x={place(0)} y="40">
        0
      </text>
      <line className="range-span" x1={place(interval[0])} x2={place(interval[1])} y1="16" y2="16" />
      <circle cx={place(difference)} cy="16" r="4.5" />
    </svg>
  );
}
