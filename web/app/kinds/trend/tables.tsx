import "./tables.css";
import type { ReactNode } from "react";
import type { TrendAnswer } from "../../../../src/query/kinds/trend/present.ts";
import { rolls } from "../../../../src/query/kinds/trend/schema.ts";
import { Change } from "../../answers/change.tsx";
import { PeopleLink } from "../../answers/people-sheet.tsx";
import { splitLabel } from "../../answers/slices.ts";
import type { Answers, ViewProps } from "../../answers/view.ts";
import { Mark } from "../../charts/marks.tsx";
import { useShowMore } from "../../kit/show-more.tsx";
import { Table, TableHead } from "../../kit/table.tsx";
import { formatBucket } from "../../lib/dates.ts";
import { capitalised, NONE } from "../../lib/format.ts";
import type { TrendRow } from "./rows.ts";
import { type Summary, summaryOf, valueAt } from "./summary.ts";

const MOST_COLUMNS = 50;

export function Value({ row, position }: { row: TrendRow | undefined; position?: number }): ReactNode {
  const value = valueAt(row, position);
  if (!row || typeof value !== "number") return NONE;
  return <PeopleLink to={row.peopleBehind(position)}>{row.format.value(value)}</PeopleLink>;
}

export function RowChange({ row, summary }: { row: TrendRow; summary: Summary }): ReactNode {
  const [now, before] = [valueAt(row, summary.position), valueAt(row.previous, summary.earlier)];
  return <Change now={now} before={before} inPoints={row.isShare} />;
}

export function SeriesTable({
  answers: [answer, previous],
  rows,
  drawn,
  onToggle,
}: Pick<ViewProps<TrendAnswer>, "answers"> & {
  rows: readonly TrendRow[];
  drawn: readonly TrendRow[];
  onToggle(row: TrendRow): void;
}): ReactNode {
  const [shown, more] = useShowMore(rows, 25);
  const summary = summaryOf(answer, previous);
  return (
    <>
      <Table label="Series">
        <TableHead
          text={[splitLabel(answer) || "Metric"]}
          numbers={[
            summary.day ?? (rolls(answer.query) ? "In the range" : "Total"),
            ...(previous ? ["Before", "Change"] : []),
          ]}
        />
        <tbody>
          {shown.map((row) => (
            <tr key={row.id}>
              <th scope="row" className="series-name">
                <label className="checkbox">
                  <input type="checkbox" checked={drawn.includes(row)} onChange={() => onToggle(row)} />
                  <Mark colour={row.colour} isFaint={!drawn.includes(row)} />
                  <span className="clipped" title={row.label}>
                    {row.label}
                  </span>
                </label>
              </th>
              <td className="number">
                <Value row={row} position={summary.position} />
              </td>
              {previous && (
                <>
                  <td className="number muted">
                    <Value row={row.previous} position={summary.earlier} />
                  </td>
                  <td className="number">
                    <RowChange row={row} summary={summary} />
                  </td>
                </>
              )}
            </tr>
          ))}
        </tbody>
      </Table>
      {more}
    </>
  );
}

/** Two periods' buckets stand side by side in order, each under its own name. */
export function BucketTable({
  answers: [answer, previous],
  rows,
}: {
  answers: Answers<TrendAnswer>;
  rows: readonly TrendRow[];
}): ReactNode {
  const { interval } = answer.query;
  const longer = previous && previous.buckets.length > answer.buckets.length ? previous : answer;
  const [shown, more] = useShowMore(longer.buckets, 40);
  const columns = rows.slice(0, MOST_COLUMNS);
  const headings = (suffix: string): ReactNode =>
    columns.map(({ id, label }) => (
      <th key={id} scope="col" className="number clipped" title={label}>
        {label + suffix}
      </th>
    ));
  const cells = (position: number | undefined, pick: (row: TrendRow) => TrendRow | undefined): ReactNode =>
    columns.map((row) => (
      <td key={row.id} className="number">
        <Value row={pick(row)} position={position} />
      </td>
    ));
  const rowAt = (position?: number): ReactNode => (
    <tr key={position ?? "total"} className={position === undefined ? "total" : undefined}>
      <BucketName answer={answer} position={position} />
      {cells(position, (row) => row)}
      {previous && <BucketName answer={previous} position={position} />}
      {previous && cells(position, (row) => row.previous)}
    </tr>
  );
  return (
    <>
      <Table label="Trend" className="buckets">
        <TableHead text={[capitalised(interval)]}>
          {headings("")}
          {previous && <th scope="col">Compared with</th>}
          {previous && headings(", before")}
        </TableHead>
        <tbody>
          {rowAt()}
          {shown.map((_, position) => rowAt(position))}
        </tbody>
      </Table>
      {more}
      {rows.length > MOST_COLUMNS && (
        <p className="muted small">The first {MOST_COLUMNS} series are shown. The CSV has them all.</p>
      )}
    </>
  );
}

function BucketName({
  answer: { buckets, partial, query },
  position,
}: {
  answer: TrendAnswer;
  position?: number;
}): ReactNode {
  if (position === undefined) return <th scope="row">Whole range</th>;
  if (position >= buckets.length) return <td />;
  return (
    <th scope="row">
      {formatBucket(buckets[position], query.interval)}
      {partial.includes(buckets[position]) && <span className="muted small"> partial</span>}
    </th>
  );
}
