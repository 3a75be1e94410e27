import { X } from "lucide-react";
import type { ReactNode } from "react";
import { plainText } from "../../../src/model/values.ts";
import type { Dimension } from "../../../src/query/expr/schema.ts";
import { filterSchema, isRangeOp, type PropertyFilter } from "../../../src/query/expr/schema.ts";
import { optionsOf, Select, TextField } from "../forms/fields.tsx";
import { useDraft } from "../forms/use-draft.ts";
import { IconButton } from "../kit/button.tsx";
import { Flyout } from "../kit/overlays.tsx";
import { AddButton, Chip, type EditorProps } from "./controls.tsx";
import type { EventChoice } from "./event-picker.tsx";
import { PropertyChip, PropertyPicker } from "./property-picker.tsx";
import { ValueList } from "./value-picker.tsx";

const OP_LABELS = {
  eq: "is",
  neq: "is not",
  contains: "contains",
  gt: "is over",
  gte: "is at least",
  lt: "is under",
  lte: "is at most",
  set: "is set",
  notSet: "is not set",
};

/** A filter as it is edited. With several values, "is" and "is not" stand for `in` and `notIn`. */
interface Row extends Dimension {
  readonly op: keyof typeof OP_LABELS;
  readonly values: readonly string[];
}

function rowOf({ op, value = [], ...property }: PropertyFilter): Row {
  return { ...property, op: op === "in" ? "eq" : op === "notIn" ? "neq" : op, values: [value].flat().map(plainText) };
}

/** `undefined` while the row lacks a usable value, so that a half-made filter is left out of the question. */
function filterOf({ op, values, ...property }: Row): PropertyFilter | undefined {
  if (op === "set" || op === "notSet") return { ...property, op };
  const [text] = values;
  if (!text) return undefined;
  if (values.length > 1 && (op === "eq" || op === "neq"))
    return { ...property, op: op === "eq" ? "in" : "notIn", value: [...values] };
  const value = isRangeOp(op) && String(Number(text)) === text ? Number(text) : text;
  return filterSchema.safeParse({ ...property, op, value }).data;
}

/** The filters' controls and a function that adds one, for a caller that has its own button for that. */
export function useFilters({ value, onChange, event }: EditorProps<PropertyFilter[]> & { event: EventChoice }): {
  rows: ReactNode;
  add(property: Dimension): void;
} {
  const [rows, edit] = useDraft<PropertyFilter[], Row[]>(
    value,
    onChange,
    (filters) => filters.map(rowOf),
    (drafts) => ({ value: drafts.flatMap((row) => filterOf(row) ?? []) }),
  );
  return {
    rows: rows.map((row, i) => (
      <FilterRow
        key={String(i)}
        event={event}
        value={row}
        onChange={(next) => edit(rows.with(i, next))}
        onRemove={() => edit(rows.toSpliced(i, 1))}
      />
    )),
    add: (property) => edit([...rows, { ...property, op: "eq", values: [] }]),
  };
}

export function FiltersEditor(props: EditorProps<PropertyFilter[]> & { event: EventChoice }): ReactNode {
  const { rows, add } = useFilters(props);
  return (
    <>
      {rows}
      <PropertyPicker event={props.event} trigger={<AddButton>Add filter</AddButton>} onPick={add} />
    </>
  );
}

function FilterRow({
  event,
  value: row,
  onChange,
  onRemove,
}: EditorProps<Row> & { event: EventChoice; onRemove(): void }): ReactNode {
  const { op, values } = row;
  const toggle = (value: string): void =>
    onChange({
      ...row,
      values: values.includes(value) ? values.filter((other) => other !== value) : [...values, value],
    });
  return (
    <fieldset className="filter" aria-label={`Filter on ${row.property}`}>
      <div className="control-row">
        <PropertyChip
          label="Property"
          event={event}
          value={row}
          onPick={(property) => onChange({ ...property, op, values: [] })}
        />
        <Select
          label="Comparison"
          hidesLabel
          options={optionsOf(OP_LABELS)}
          value={op}
          onChange={(next) => onChange({ ...row, op: next })}
        />
        <IconButton icon={X} label="Remove filter" onPress={onRemove} />
      </div>
      {(op === "eq" || op === "neq") && (
        <Flyout
          label="Choose values"
          trigger={<Chip label="Values" text={values.join(", ") || "Choose values"} isUnset={values.length === 0} />}
        >
          {() => <ValueList of={row} event={event} chosen={values} onPick={toggle} />}
        </Flyout>
      )}
      {(op === "contains" || isRangeOp(op)) && (
        <TextField
          label="Value"
          hidesLabel
          placeholder={op === "contains" ? "Some text" : "A number"}
          value={values[0] ?? ""}
          onChange={(text) => onChange({ ...row, values: text === "" ? [] : [text] })}
          aria-invalid={values.length > 0 && !filterOf(row)}
          hint={values.length > 0 && !filterOf(row) && "This is no number, so the filter is off."}
        />
      )}
    </fieldset>
  );
}
