import { EllipsisVertical, ListFilter } from "lucide-react";
import type { ReactNode } from "react";
import type { PropertyFilter } from "../../../src/query/expr/schema.ts";
import { IconButton } from "../kit/button.tsx";
import { Menu, type MenuEntry } from "../kit/overlays.tsx";
import { AddButton, Chip, type EditorProps } from "./controls.tsx";
import { type EventChoice, EventPicker, namesIn } from "./event-picker.tsx";
import { useFilters } from "./filters.tsx";
import { PropertyPicker } from "./property-picker.tsx";

export interface SelectorValue {
  readonly event?: EventChoice;
  readonly filters: PropertyFilter[];
}

interface SelectorProps<Value> extends EditorProps<Value> {
  /** Such as "Step 2". */
  readonly name: string;
  readonly tag?: string;
  readonly entries?: readonly (MenuEntry | false)[];
  /** The controls for the rest of the value. */
  readonly children?: ReactNode;
}

export function SelectorEditor<Value extends SelectorValue>({
  name,
  tag,
  entries = [],
  children,
  value,
  onChange,
}: SelectorProps<Value>): ReactNode {
  const { event } = value;
  const filters = useFilters({
    event,
    value: value.filters,
    onChange: (next) => onChange({ ...value, filters: next }),
  });
  return (
    <fieldset className="block" aria-label={name}>
      <div className="control-row">
        {tag && <span className="tag">{tag}</span>}
        <EventPicker
          trigger={<Chip label="Event" text={namesIn(event).join(" or ") || "Any event"} />}
          value={event}
          onChange={(next) => onChange({ ...value, event: next })}
        />
        <PropertyPicker
          event={event}
          trigger={<IconButton icon={ListFilter} label="Add filter" />}
          onPick={filters.add}
        />
        {entries.some(Boolean) && (
          <Menu trigger={<IconButton icon={EllipsisVertical} label={`Options for ${name}`} />} entries={entries} />
        )}
      </div>
      {children}
      {filters.rows}
    </fieldset>
  );
}

export function AddSelector({
  children,
  onAdd,
}: {
  children: string;
  onAdd(selector: SelectorValue): void;
}): ReactNode {
  return (
    <EventPicker
      isNew
      trigger={<AddButton>{children}</AddButton>}
      value={undefined}
      onChange={(event) => onAdd({ event, filters: [] })}
    />
  );
}
