import { type ReactNode, useState } from "react";
import { SearchField } from "../../../forms/fields.tsx";
import { Button } from "../../../kit/button.tsx";
import { formatNumber } from "../../../lib/format.ts";

const PAGE_ROWS = 50;

interface ListProps<Item> {
  readonly items: readonly Item[];
  children(shown: readonly Item[]): ReactNode;
}

/** Renders a page of items, and more on request. */
export function Paged<Item>({ items, children }: ListProps<Item>): ReactNode {
  const [limit, setLimit] = useState(PAGE_ROWS);
  return (
    <>
      {children(items.slice(0, limit))}
      {items.length > limit && (
        <div className="row spread">
          <span className="muted small">
            Showing {formatNumber(limit)} of {formatNumber(items.length)}
          </span>
          <Button onPress={() => setLimit(2 * limit)}>Show more</Button>
        </div>
      )}
    </>
  );
}

/** A paged list under a box that filters it by name. */
export function Filtered<Item extends { readonly name: string; readonly aliases?: readonly string[] }>({
  label,
  actions,
  items,
  children,
}: ListProps<Item> & { label: string; actions?: ReactNode }): ReactNode {
  const [typed, setTyped] = useState("");
  const wanted = typed.trim().toLowerCase();
  const matches = items.filter(({ name, aliases = [] }) =>
    [name, ...aliases].some((one) => one.toLowerCase().includes(wanted)),
  );
  return (
    <>
      <div className="row spread">
        <div className="data-filter">
          <SearchField label={label} value={typed} onChange={setTyped} />
        </div>
        {actions}
      </div>
      {matches.length === 0 ? (
        <p className="muted data-text" role="status">
          No name contains “{typed.trim()}”.
        </p>
      ) : (
        <Paged key={wanted} items={matches}>
          {children}
        </Paged>
      )}
    </>
  );
}
