import type { ReactNode } from "react";
import type { TrendAnswer } from "../../../../src/query/kinds/trend/present.ts";
import { Change } from "../../answers/change.tsx";
import { slicesOf, splitLabel } from "../../answers/slices.ts";
import type { Shown, ViewProps } from "../../answers/view.ts";
import { BarList } from "../../charts/bar-list.tsx";
import { useShowMore } from "../../kit/show-more.tsx";
import { type TrendRow, trendRows } from "./rows.ts";
import { Value } from "./tables.tsx";

interface Totals {
  /** That of the labels, and then one for each cell. */
  readonly headings: readonly string[];
  readonly lines: readonly { readonly label: string; readonly cells: readonly TrendRow[] }[];
}

/** A line for each slice, with a cell for each metric and formula. An answer that is not split has a line for each of those. */
export function totalsOf({ answers, display }: Shown<TrendAnswer>): Totals {
  const [answer] = answers;
  const lines = slicesOf(answer).map((slice) => ({
    label: slice.label,
    cells: trendRows(answers, [slice], display.formats),
  }));
  const columns = lines[0]?.cells ?? [];
  const split = splitLabel(answer);
  if (split) return { headings: [split, ...columns.map(({ name }) => name)], lines };
  return { headings: ["Metric", "Total"], lines: columns.map((row) => ({ label: row.name, cells: [row] })) };
}

/** A ranking over the whole range, such as the top pages. */
export function TotalsTable(props: ViewProps<TrendAnswer>): ReactNode {
  const { headings, lines } = totalsOf(props);
  const [shown, more] = useShowMore(lines, props.isCompact ? 10 : 25);
  const isCompared = props.answers[1] !== undefined;
  const cellsOf = (row: TrendRow): ReactNode[] => [
    <Value key="value" row={row} />,
    ...(isCompared
      ? [<Change key="change" now={row.total} before={row.previous?.total} inPoints={row.isShare} />]
      : []),
  ];
  return (
    <div className="stack totals">
      <BarList
        label="Totals"
        headings={headings.flatMap((heading, i) => (isCompared && i > 0 ? [heading, "Change"] : heading))}
        rows={shown.map(({ label, cells }) => ({
          label: <span title={label}>{label}</span>,
          size: Math.max(0, cells[0].total ?? 0),
          cells: cells.flatMap(cellsOf),
        }))}
      />
      {more}
    </div>
  );
}
