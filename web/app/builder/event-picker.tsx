import { type ReactElement, type ReactNode, useState } from "react";
import { eventLabel } from "../../../src/query/expr/labels.ts";
import { ACTIVE, BUILT_IN_EVENTS, SESSION } from "../../../src/query/expr/schema.ts";
import { type KnownEvent, useNames, useVocabulary } from "../api/vocabulary.ts";
import { Checkbox } from "../forms/fields.tsx";
import { FilteredList, type Suggestion } from "../forms/search-list.tsx";
import { Flyout } from "../kit/overlays.tsx";
import { formatShort, joinWithDots } from "../lib/format.ts";
import { Chip, type EditorProps } from "./controls.tsx";

/** As a selector has it: one name, any of several, or left out for every event. */
export type EventChoice = string | string[] | undefined;

interface PickerProps extends EditorProps<EventChoice> {
  /** For adding a selector: nothing is ticked yet, and only one name can be picked. */
  readonly isNew?: boolean;
  /** Offers the names as they are stored, for what reads no definitions. */
  readonly isStored?: boolean;
}

const OWN_LABELS = new Map([
  [ACTIVE, "Any active event"],
  [SESSION, "Session"],
]);

export function namesIn(event: EventChoice): string[] {
  return [event ?? []].flat();
}

export function EventPicker({ trigger, ...list }: PickerProps & { trigger: ReactElement }): ReactNode {
  return (
    <Flyout label="Choose an event" trigger={trigger}>
      {(close) => <EventList {...list} close={close} />}
    </Flyout>
  );
}

/** An empty name stands for one that is yet to be chosen. */
export function EventChip({ label, value, onChange }: EditorProps<EventChoice> & { label: string }): ReactNode {
  const isUnset = value === "";
  const names = OWN_LABELS.get(String(value)) ?? (namesIn(value).map(eventLabel).join(" or ") || "Any event");
  return (
    <EventPicker
      trigger={<Chip label={label} text={isUnset ? "Choose an event" : names} isUnset={isUnset} />}
      isNew={isUnset}
      value={isUnset ? undefined : value}
      onChange={onChange}
    />
  );
}

function EventList({ value, onChange, isNew, isStored, close }: PickerProps & { close(): void }): ReactNode {
  const chosen = namesIn(value);
  const [picksSeveral, setPicksSeveral] = useState(chosen.length > 1);
  const [stored, defined] = [useVocabulary().data, useNames().data];
  const known: readonly (Partial<KnownEvent> & { name: string })[] = (isStored ? stored : defined)?.events ?? [];
  const unlisted = chosen.filter(
    (name) => !BUILT_IN_EVENTS.includes(name) && !known.some((event) => event.name === name),
  );

  function pick(name: string | undefined): void {
    if (!picksSeveral || name === undefined) {
      close();
      onChange(name);
      return;
    }
    const names = chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name];
    onChange(names.length > 1 ? names : names[0]);
  }

  const suggest = ({ name, events, passive, isNamed, description, aliases }: (typeof known)[number]): Suggestion => ({
    ...{ id: `event ${name}`, label: name, description, aliases },
    note: isNamed ? "named event" : joinWithDots(passive && "passive", events !== undefined && formatShort(events)),
    isChosen: chosen.includes(name),
    onPick: () => pick(name),
  });
  const [active, session] = [...OWN_LABELS].map(([name, label]) => ({ ...suggest({ name, aliases: [name] }), label }));
  const any = { id: "any", label: "Any event", isChosen: !isNew && value === undefined, onPick: () => pick(undefined) };
  const named = [...unlisted.map((name) => ({ name })), ...known].map(suggest);
  return (
    <>
      <FilteredList
        label="Search events"
        suggestions={[...(isStored ? [any] : [active, any, session]), ...named]}
        typed={pick}
      />
      {!isNew && <Checkbox label="Match any of several" value={picksSeveral} onChange={setPicksSeveral} />}
    </>
  );
}
