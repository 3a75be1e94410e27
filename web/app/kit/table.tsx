import "./table.css";
import type { ReactNode } from "react";

/** Takes a head and bodies. Cells of numbers have the class `number`. A wide table scrolls, by keyboard too. */
export function Table({
  label,
  className,
  children,
}: {
  label: string;
  className?: string;
  children: ReactNode;
}): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must take focus
    <figure className="table" aria-label={label} tabIndex={0}>
      <table className={className} aria-label={label}>
        {children}
      </table>
    </figure>
  );
}

interface TableHeadProps {
  readonly text?: readonly string[];
  readonly numbers?: readonly string[];
  readonly children?: ReactNode;
}

/** One row of headings: over columns of `text`, then over columns of `numbers`, and then the children. */
export function TableHead({ text = [], numbers = [], children }: TableHeadProps): ReactNode {
  return (
    <thead>
      <tr>
        {text.map((name) => (
          <th key={name} scope="col">
            {name}
          </th>
        ))}
        <NumberHeadings names={numbers} />
        {children}
      </tr>
    </thead>
  );
}

/** A heading for each of these columns of numbers. */
export function NumberHeadings({ names }: { names: readonly string[] }): ReactNode {
  return names.map((name, i) => (
    <th key={String(i)} scope="col" className="number">
      {name}
    </th>
  ));
}

/** A column's heading that only screen readers get. */
export function HiddenHeading({ className, children }: { className?: string; children: string }): ReactNode {
  return (
    <th scope="col" className={className}>
      <span className="visually-hidden">{children}</span>
    </th>
  );
}
