import type { ReactElement, ReactNode } from "react";
import type { Filter } from "../../../src/query/expr/schema.ts";
import { useDraft } from "../forms/use-draft.ts";
import { AddButton, type EditorProps } from "./controls.tsx";
import { finished, type Place } from "./filter-rows/drafts.ts";
import { FilterPicker } from "./filter-rows/filter-picker.tsx";
import { FilterRows } from "./filter-rows/rows.tsx";

/** The filters' rows, and the picker that adds one, for a caller that puts the two in different places. */
export function useFilters({ value, onChange, ...place }: EditorProps<Filter[]> & Place): {
  rows: ReactNode;
  picker(trigger: ReactElement): ReactNode;
} {
  const [drafts, edit] = useDraft<Filter[], Filter[]>(
    value,
    onChange,
    (filters) => filters,
    (next) => ({ value: finished(next) }),
  );
  return {
    rows: <FilterRows place={place} value={drafts} onChange={edit} />,
    picker: (trigger) => <FilterPicker place={place} trigger={trigger} onPick={(draft) => edit([...drafts, draft])} />,
  };
}

/** A list of filters, with a button to add one. `onChange` gets only those that are complete. */
export function FilterList({
  addLabel = "Add filter",
  ...props
}: EditorProps<Filter[]> & Place & { addLabel?: string }): ReactNode {
  const { rows, picker } = useFilters(props);
  return (
    <div className="builder-section">
      {rows}
      {picker(<AddButton>{addLabel}</AddButton>)}
    </div>
  );
}
