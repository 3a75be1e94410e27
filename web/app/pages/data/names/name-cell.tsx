import { Pencil } from "lucide-react";
import type { ReactNode } from "react";
import { filterLabel, selectorLabel } from "../../../../../src/query/expr/labels.ts";
import { IconButton } from "../../../kit/button.tsx";
import { Badge } from "../../../kit/layout.tsx";
import { joinWithDots } from "../../../lib/format.ts";
import type { Definition, NameRow } from "./rows.ts";

interface NameCellProps {
  readonly row: NameRow<unknown>;
  readonly href?: string;
  readonly badges: readonly (string | false | undefined)[];
}

/** A name, with all that the project says of it. */
export function NameCell({ row: { name, aliases, definition }, href, badges }: NameCellProps): ReactNode {
  const detail = joinWithDots(
    definition.description,
    meaningOf(definition),
    aliases.length > 0 && `Also sent as ${aliases.join(", ")}`,
  );
  return (
    <td className="data-text">
      {href ? <a href={href}>{name}</a> : name}
      {[...badges, definition.hidden && "Hidden"].filter(Boolean).map((badge) => (
        <span key={String(badge)}>
          {" "}
          <Badge>{badge}</Badge>
        </span>
      ))}
      {detail && <p className="muted small">{detail}</p>}
    </td>
  );
}

function meaningOf({ selector, cases, else: otherwise }: Definition): string | undefined {
  if (selector) return selectorLabel({ ...selector, name: undefined });
  const parts = cases?.map((one) => `${one.then} if ${filterLabel(one.if)}`);
  return parts && [...parts, ...(otherwise === undefined ? [] : [`else ${otherwise}`])].join("; ");
}

export function EditCell({ name, onPress }: { name: string; onPress(): void }): ReactNode {
  return (
    <td className="data-actions data-edit">
      <IconButton icon={Pencil} label={`Edit ${name}`} onPress={onPress} />
    </td>
  );
}
