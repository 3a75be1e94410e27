import { X } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import { dimensionLabel } from "../../../src/query/expr/labels.ts";
import type { Dimension } from "../../../src/query/expr/schema.ts";
import { QUESTION_LIMITS } from "../../../src/query/limits.ts";
import { useRead } from "../api/hooks.ts";
import { useVocabulary } from "../api/vocabulary.ts";
import { FilteredList, type Suggestion } from "../forms/search-list.tsx";
import { IconButton } from "../kit/button.tsx";
import { Flyout } from "../kit/overlays.tsx";
import { AddButton, Chip, type EditorProps } from "./controls.tsx";
import { type EventChoice, namesIn } from "./event-picker.tsx";

interface PickerProps {
  /** The events that it is a property of. */
  readonly event: EventChoice;
  /** Leaves out the properties of people. */
  readonly isEventOnly?: boolean;
  onPick(property: Dimension): void;
}

const SAMPLE_SIZE = 50;

export function PropertyPicker({ trigger, onPick, ...of }: PickerProps & { trigger: ReactElement }): ReactNode {
  return (
    <Flyout label="Choose a property" trigger={trigger}>
      {(close) => (
        <PropertyList
          {...of}
          onPick={(property) => {
            close();
            onPick(property);
          }}
        />
      )}
    </Flyout>
  );
}

/** Properties seen on the latest such events come first, each with an example of its values. */
function PropertyList({ event, isEventOnly, onPick }: PickerProps): ReactNode {
  const { properties = [], personProperties = [] } = useVocabulary().data ?? {};
  const sample = useRead("GET /api/events", { event: namesIn(event)[0], limit: SAMPLE_SIZE }).data?.events ?? [];
  const examples = new Map(sample.flatMap((one) => Object.entries(one.properties)));
  const suggest = (property: string, scope: Dimension["scope"], note?: string): Suggestion => ({
    id: `${scope} ${property}`,
    label: property,
    note,
    onPick: () => onPick({ property, scope }),
  });
  const names = properties.map(({ name }) => name);
  const suggestions = [
    ...[...new Set([...names.filter((name) => examples.has(name)), ...examples.keys()])].map((name) =>
      suggest(name, "event", `e.g. ${String(examples.get(name)).replace(/^(.{14}).+/su, "$1…")}`),
    ),
    ...(isEventOnly ? [] : personProperties).map(({ name }) => suggest(name, "person", "of the person")),
    ...names.filter((name) => !examples.has(name)).map((name) => suggest(name, "event")),
  ];
  return (
    <FilteredList
      label="Search properties"
      suggestions={suggestions}
      typed={(property) => onPick({ property, scope: "event" })}
    />
  );
}

export function PropertyChip({
  label,
  value,
  ...picking
}: PickerProps & { label: string; value: Dimension | undefined }): ReactNode {
  const text = value ? dimensionLabel(value) : "Property…";
  return <PropertyPicker {...picking} trigger={<Chip label={label} text={text} isUnset={!value} />} />;
}

/** A list of properties. `what` is the word for one in its labels, as in "Add breakdown". */
export function PropertiesEditor({
  what,
  least = 0,
  most = QUESTION_LIMITS.breakdownProperties,
  value,
  onChange,
  ...of
}: EditorProps<Dimension[]> &
  Omit<PickerProps, "onPick"> & { what: string; least?: number; most?: number }): ReactNode {
  return (
    <>
      {value.map((property, i) => (
        <div key={String(i)} className="control-row">
          <PropertyChip
            label={`Property of ${what} ${i + 1}`}
            {...of}
            value={property}
            onPick={(next) => onChange(value.with(i, next))}
          />
          {value.length > least && (
            <IconButton icon={X} label={`Remove ${what} ${i + 1}`} onPress={() => onChange(value.toSpliced(i, 1))} />
          )}
        </div>
      ))}
      {value.length < most && (
        <PropertyPicker
          {...of}
          trigger={<AddButton>{`Add ${what}`}</AddButton>}
          onPick={(next) => onChange([...value, next])}
        />
      )}
    </>
  );
}
