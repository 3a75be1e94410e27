import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { Button as AriaButton } from "react-aria-components";
import type { CampaignAnswer } from "../../../../src/query/kinds/campaign/present.ts";
import { QUESTION_LIMITS } from "../../../../src/query/limits.ts";
import { groupLabel } from "../../answers/slices.ts";
import type { ViewProps } from "../../answers/view.ts";
import { PropertyPicker } from "../../builder/property-picker.tsx";
import { dimensionName } from "../../lib/dimension-names.ts";
import { type Line, touchEventsOf } from "./lines.ts";

type Props = ViewProps<CampaignAnswer>;

/** A row's name, which splits it by one more dimension. It sets `within`, as a filter would change who is credited. */
export function RowName({
  line: { name: label, group, answer },
  onEdit,
}: { line: Line } & Pick<Props, "onEdit">): ReactNode {
  const { by } = answer.query;
  const name = (
    <span className="clipped" title={label}>
      {label}
    </span>
  );
  if (!onEdit || !group || by.length >= QUESTION_LIMITS.breakdownProperties)
    return <span className="campaign-name">{name}</span>;
  return (
    <PropertyPicker
      event={touchEventsOf(answer.query)}
      trigger={
        <AriaButton className="campaign-name" aria-label={`Drill into ${label}`}>
          {name}
          <ChevronRight />
        </AriaButton>
      }
      onPick={(next) => onEdit({ question: { by: [...by, next], within: group }, display: { column: undefined } })}
    />
  );
}

/** The rows that were drilled into. Each is a button that goes back to it. */
export function Breadcrumbs({ answers: [{ query }], onEdit }: Props): ReactNode {
  const { by, within } = query;
  if (within.length === 0) return null;
  const nameOf = (value: string | null, i: number): string => {
    const label = groupLabel([value], [by[i]]);
    return "if" in by[i] ? label : `${dimensionName(by[i])}: ${label}`;
  };
  const names = ["All", ...within.map(nameOf)];
  const backTo = (depth: number): void =>
    onEdit?.({ question: { by: by.slice(0, depth + 1), within: within.slice(0, depth) } });
  return (
    <ol className="campaign-breadcrumbs" aria-label="Drill-down">
      {names.map((name, depth) => (
        <li key={String(depth)} aria-current={depth === within.length}>
          {depth > 0 && <ChevronRight />}
          {onEdit && depth < within.length ? (
            <button type="button" className="clipped" onClick={() => backTo(depth)}>
              {name}
            </button>
          ) : (
            <span className="clipped">{name}</span>
          )}
        </li>
      ))}
    </ol>
  );
}
