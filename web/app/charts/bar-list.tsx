import "./bar-list.css";
import type { ReactNode } from "react";
import { Table, TableHead } from "../kit/table.tsx";

interface BarRow {
  readonly label: ReactNode;
  readonly size: number;
  /** One for each heading after the first. */
  readonly cells: readonly ReactNode[];
}

/** A short ranking, with each row's size as a bar behind its name. */
export function BarList({
  label,
  headings,
  rows,
}: {
  label: string;
  headings: readonly string[];
  rows: readonly BarRow[];
}): ReactNode {
  const most = Math.max(...rows.map(({ size }) => size)) || 1;
  return (
    <Table label={label} className="bar-list">
      <TableHead text={[headings[0]]} numbers={headings.slice(1)} />
      <tbody>
        {rows.map((row, i) => (
          <tr key={String(i)}>
            <th scope="row">
              <span className="bar-fill" style={{ width: `${(100 * row.size) / most}%` }} />
              <span className="clipped">{row.label}</span>
            </th>
            {row.cells.map((cell, column) => (
              <td key={String(column)} className="number">
                {cell}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </Table>
  );
}
