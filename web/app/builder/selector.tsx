import { EllipsisVertical, Flag, ListFilter, Pencil } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { SelectorQuery } from "../../../src/query/expr/schema.ts";
import { QUESTION_LIMITS } from "../../../src/query/limits.ts";
import { TextField } from "../forms/fields.tsx";
import { useDraft } from "../forms/use-draft.ts";
import { IconButton } from "../kit/button.tsx";
import { Menu, type MenuEntry } from "../kit/overlays.tsx";
import { AddButton, type EditorProps, Setting } from "./controls.tsx";
import { EventChip, EventPicker } from "./event-picker.tsx";
import { useFilters } from "./filters.tsx";

interface SelectorProps<Value> extends EditorProps<Value> {
  /** Such as "Step 2". */
  readonly name: string;
  readonly tag?: string;
  /** A definition has its own name, and no question's dates for a `did` to look at. */
  readonly inDefinition?: boolean;
  readonly entries?: readonly (MenuEntry | false)[];
  /** The controls for the rest of the value. */
  readonly children?: ReactNode;
}

export function SelectorEditor<Value extends SelectorQuery>({
  name,
  tag,
  inDefinition,
  entries = [],
  children,
  value,
  onChange,
}: SelectorProps<Value>): ReactNode {
  const change = (changes: Partial<SelectorQuery>): void => onChange({ ...value, ...changes });
  const filters = useFilters({
    event: value.event,
    inDefinition,
    value: value.filters,
    onChange: (next) => change({ filters: next }),
  });
  const naming = useName({ value: value.name, onChange: (next) => change({ name: next }) });
  const own = [
    !inDefinition && naming.entry,
    !value.first && { label: "First time only", icon: Flag, onAction: () => change({ first: true }) },
  ];
  return (
    <fieldset className="block" aria-label={name}>
      <div className="control-row">
        {tag && <span className="tag">{tag}</span>}
        <EventChip label="Event" value={value.event} onChange={(event) => change({ event })} />
        {filters.picker(<IconButton icon={ListFilter} label="Add filter" />)}
        {[...own, ...entries].some(Boolean) && (
          <Menu
            trigger={<IconButton icon={EllipsisVertical} label={`Options for ${name}`} />}
            entries={[...own, ...entries]}
          />
        )}
      </div>
      {children}
      {naming.row}
      {value.first && <Setting label="First time only" onRemove={() => change({ first: undefined })} />}
      {filters.rows}
    </fieldset>
  );
}

/** An optional name: the menu entry that asks for one, and then its field. */
export function useName({ value, onChange }: EditorProps<string | undefined>): {
  entry: MenuEntry | false;
  row: ReactNode;
} {
  const [isWanted, setWanted] = useState(false);
  const [text, edit] = useDraft(
    value,
    onChange,
    (name) => name ?? "",
    (typed) => ({ value: typed.trim() || undefined }),
  );
  const set = (typed: string, wanted: boolean): void => {
    setWanted(wanted);
    edit(typed);
  };
  const isShown = isWanted || value !== undefined;
  return {
    entry: !isShown && { label: "Give it a name", icon: Pencil, onAction: () => setWanted(true) },
    row: isShown && (
      <Setting label="Name" onRemove={() => set("", false)}>
        <TextField
          label="Name to show"
          hidesLabel
          maxLength={QUESTION_LIMITS.labelLength}
          value={text}
          onChange={(typed) => set(typed, true)}
        />
      </Setting>
    ),
  };
}

export function AddSelector({
  children,
  onAdd,
}: {
  children: string;
  onAdd(selector: SelectorQuery): void;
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
