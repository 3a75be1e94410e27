import { EllipsisVertical, List, Ruler, X } from "lucide-react";
import { type ReactElement, type ReactNode, useState } from "react";
import {
  ACTIVE,
  BUILT_IN_EVENTS,
  BUILTINS,
  type Dimension,
  isPlainProperty,
  type Scope,
  SESSION,
} from "../../../src/query/expr/schema.ts";
import { QUESTION_LIMITS } from "../../../src/query/limits.ts";
import { isSessionProperty } from "../../../src/query/sessions/names.ts";
import { useGlossary } from "../api/definitions.ts";
import { useRead } from "../api/hooks.ts";
import { useProject } from "../api/project.ts";
import { canNameRecords, useRecords } from "../api/records.ts";
import { useCounted, useUnitNamer } from "../api/units.ts";
import { type KnownProperty, useNames, useVocabulary } from "../api/vocabulary.ts";
import { Checkbox, TextField } from "../forms/fields.tsx";
import { FilteredList, type Suggestion } from "../forms/search-list.tsx";
import { useDraft } from "../forms/use-draft.ts";
import { IconButton } from "../kit/button.tsx";
import { Flyout, Menu } from "../kit/overlays.tsx";
import { BUILTIN_NAMES, dimensionName, dimensionNameOn, SESSION_NAMES } from "../lib/dimension-names.ts";
import { AddButton, Chip, type EditorProps, Setting } from "./controls.tsx";
import { type EventChoice, namesIn } from "./event-picker.tsx";
import { fitsSegment } from "./segment-filters.ts";

interface PickerProps {
  /** The events that it is a property of. */
  readonly event?: EventChoice;
  /** Leaves out the properties of people. */
  readonly isEventOnly?: boolean;
  /** Offers only what a segment can test: people's present properties, or the counted unit, and the records that these name. */
  readonly aboutPeople?: boolean;
  /** Offers only the names as they are stored, for what reads no definitions. */
  readonly isStored?: boolean;
  /** Also offers whether the person is in a segment. */
  readonly offersSegments?: boolean;
  /** Other things to pick, which come first. */
  readonly others?: readonly Suggestion[];
  onPick(property: Dimension): void;
}

const SAMPLE_SIZE = 50;

export function PropertyPicker({
  trigger,
  ...list
}: PickerProps & { trigger: ReactElement; value?: Dimension }): ReactNode {
  return (
    <Flyout label="Choose a property" trigger={trigger}>
      {(close) => <PropertyList {...list} close={close} />}
    </Flyout>
  );
}

/** A value for each property of the latest such events. */
function useExamples({ event, isStored, aboutPeople }: Omit<PickerProps, "onPick">): Map<string, unknown> {
  const glossary = useGlossary();
  const stored = useVocabulary().data?.events ?? [];
  const [first = ACTIVE] = namesIn(event);
  const [name = ACTIVE] = namesIn(glossary?.events.get(first)?.selector?.event ?? first);
  const spellings = (!isStored && glossary?.events.spellingsOf(name)) || [name];
  const sampled =
    stored.find((one) => spellings.includes(one.name))?.name ?? (BUILT_IN_EVENTS.includes(name) ? undefined : name);
  const enabled = useProject().can("read") && !aboutPeople;
  const sample = useRead("GET /api/events", { event: sampled, limit: SAMPLE_SIZE }, { enabled }).data;
  const entries = sample?.events.flatMap((one) => Object.entries(one.properties)) ?? [];
  if (isStored || !glossary) return new Map(entries);
  const { properties } = glossary;
  return new Map(
    entries.filter(([key]) => !properties.get(key)?.hidden).map(([key, value]) => [properties.mergedName(key), value]),
  );
}

/** Properties seen on the latest such events come first, each with an example of its values. */
function PropertyList({ value, close, ...of }: PickerProps & { value?: Dimension; close(): void }): ReactNode {
  const { onPick, isEventOnly, aboutPeople, isStored, offersSegments, others = [] } = of;
  const [stored, defined] = [useVocabulary().data, useNames().data];
  const known = isStored ? stored : defined;
  const onSessions = of.event === SESSION;
  const everyProperty: readonly KnownProperty[] = known?.properties ?? [];
  // On a session, these names are the session's own.
  const isOffered = (name: string): boolean => !(onSessions && isSessionProperty(name));
  const properties = everyProperty.filter(({ name }) => isOffered(name));
  const personProperties: readonly KnownProperty[] = (!isEventOnly && known?.personProperties) || [];
  const segments = useGlossary()?.segments ?? [];
  const examples = useExamples(of);
  const { unit } = useCounted();
  const nameUnit = useUnitNamer();
  const ofRecords = useRecordSuggestions(of);
  const [isAtEvent, setAtEvent] = useState(value !== undefined && "at" in value);
  const [showsEnds, setShowsEnds] = useState(false);

  const dimensionOf = (property: string, scope: Scope): Dimension => ({
    ...{ property, scope },
    ...(scope === "person" && isAtEvent && { at: "event" }),
  });
  const suggest = ({ name, description, aliases }: KnownProperty, scope: Scope, note?: string): Suggestion => ({
    ...{ id: `${scope} ${name}`, label: name, description, aliases, note },
    onPick: () => onPick(dimensionOf(name, scope)),
  });
  const unlisted = [...examples.keys()].filter((key) => isOffered(key) && !properties.some(({ name }) => name === key));
  const seen = [
    ...properties.filter(({ name }) => examples.has(name)),
    ...unlisted.map((name) => ({ name, uses: 0, hasLists: false })),
  ].map((one) => suggest(one, "event", `e.g. ${String(examples.get(one.name)).replace(/^(.{14}).+/su, "$1…")}`));
  const unseen = properties.filter(({ name }) => !examples.has(name));
  const computed = unseen.filter(({ isComputed }) => isComputed).map((one) => suggest(one, "event", "computed"));
  const rest = unseen.filter(({ isComputed }) => !isComputed).map((one) => suggest(one, "event"));
  const ofPeople = personProperties.map((one) => suggest(one, "person", "of the person"));
  const builtins = (isStored ? [] : BUILTINS).map((property) => ({
    ...{ id: `builtin ${property}`, ...BUILTIN_NAMES[property], note: "built in" },
    onPick: () => onPick({ property, scope: "builtin" }),
  }));
  const ofSegments = (offersSegments && !isStored ? [...segments] : []).map(([segment, { description, unit }]) => ({
    ...{ id: `segment ${segment}`, label: `in ${segment}`, description },
    note: unit ? `segment of ${nameUnit(unit).plural}` : "segment",
    onPick: () => onPick({ if: { segment } }),
  }));
  const { own, ends } = sessionSuggestions(everyProperty, useProject().can("read"), onPick);
  const toEnds = {
    ...{ id: "ends", label: "Entry or exit value…", description: "A property's first or last value in the session" },
    onPick: () => setShowsEnds(true),
  };
  const closing = (act: () => void): void => {
    close();
    act();
  };
  const ofSessions = isStored ? [] : [...own, toEnds];
  const [first, last] = onSessions ? [ofSessions, []] : [[], ofSessions];
  const searched = isStored ? [] : ends.map((one) => ({ ...one, needsSearch: true }));
  const ofEvents = [first, seen, computed, ofPeople, ofRecords, rest, ofSegments, last, builtins, searched].flat();
  const ofCounted = unit ? [{ id: "unit", label: dimensionName(unit), onPick: () => onPick(unit) }] : ofPeople;
  const suggestions = showsEnds ? ends : [...others, ...(aboutPeople ? [...ofCounted, ...ofRecords] : ofEvents)];
  const asTyped = (property: string): Dimension =>
    aboutPeople && canNameRecords(unit)
      ? { property, scope: "event", of: unit }
      : dimensionOf(property, aboutPeople ? "person" : "event");
  return (
    <>
      <FilteredList
        key={String(showsEnds)}
        label="Search properties"
        suggestions={suggestions.map((one) => (one === toEnds ? one : { ...one, onPick: () => closing(one.onPick) }))}
        typed={showsEnds ? undefined : (property) => closing(() => onPick(asTyped(property)))}
      />
      {ofPeople.length > 0 && !aboutPeople && !isStored && !showsEnds && (
        <Checkbox label="A person's, at the time of the event" value={isAtEvent} onChange={setAtEvent} />
      )}
    </>
  );
}

function useRecordSuggestions({ isStored, aboutPeople, onPick }: PickerProps): Suggestion[] {
  const [records, glossary, nameOf] = [useRecords(), useGlossary(), useDimensionNamer()];
  const { unit } = useCounted();
  const offered = isStored
    ? []
    : records.filter(({ of }) => !aboutPeople || (glossary && fitsSegment({ ...of, op: "set" }, unit, glossary)));
  return offered.flatMap(({ name, of, properties }) =>
    properties.map((property) => {
      const dimension = { property, scope: "event" as const, of };
      const { description, aliases = [] } = glossary?.properties.get(property) ?? {};
      return {
        ...{ id: `record ${JSON.stringify([name, property])}`, label: nameOf(dimension), description, note: name },
        aliases: [dimensionName(dimension), ...aliases],
        onPick: () => onPick(dimension),
      };
    }),
  );
}

/** As `dimensionNameOn`, and a record goes by its noun: "tier of company". */
function useDimensionNamer(): (dimension: Dimension, onSessions?: boolean) => string {
  const nameUnit = useUnitNamer();
  return (dimension, onSessions = false) =>
    "of" in dimension && dimension.of && isPlainProperty(dimension.of)
      ? `${dimension.property} of ${nameUnit(dimension.of).singular}`
      : dimensionNameOn(dimension, onSessions);
}

/** They have the scope `session` even on `$session`, so that they still hold for a question's other events. */
function sessionSuggestions(
  properties: readonly KnownProperty[],
  offersId: boolean,
  onPick: PickerProps["onPick"],
): { own: Suggestion[]; ends: Suggestion[] } {
  const suggest = (property: string, description?: string): Suggestion => ({
    ...{ id: `session ${property}`, aliases: [property], description },
    label: dimensionName({ property, scope: "session" }),
    onPick: () => onPick({ property, scope: "session" }),
  });
  return {
    own: Object.entries(SESSION_NAMES)
      .filter(([property]) => offersId || property !== "id")
      .map(([property, { description }]) => suggest(property, description)),
    ends: properties
      .flatMap(({ name }) => [`entry.${name}`, `exit.${name}`])
      .map((property) => ({ ...suggest(property), note: "of the session" })),
  };
}

export function PropertyChip({
  label,
  value,
  ...picking
}: PickerProps & { label: string; value: Dimension | undefined }): ReactNode {
  const nameOf = useDimensionNamer();
  const text = value ? nameOf(value, picking.event === SESSION) : "Property…";
  return <PropertyPicker {...picking} value={value} trigger={<Chip label={label} text={text} isUnset={!value} />} />;
}

interface PropertiesProps extends EditorProps<Dimension[]>, Omit<PickerProps, "onPick"> {
  /** The word for one in its labels, as in "Add breakdown". */
  readonly what: string;
  readonly least?: number;
  readonly most?: number;
  /** Only a trend's breakdown can count a list under each of its elements. */
  readonly offersEach?: boolean;
}

export function PropertiesEditor({
  what,
  least = 0,
  most = QUESTION_LIMITS.breakdownProperties,
  offersEach,
  value,
  onChange,
  ...of
}: PropertiesProps): ReactNode {
  return (
    <>
      {value.map((dimension, i) => (
        <DimensionRow
          key={String(i)}
          {...{ of, offersEach, name: `${what} ${i + 1}` }}
          value={dimension}
          onChange={(next) => onChange(value.with(i, next))}
          onRemove={value.length > least ? () => onChange(value.toSpliced(i, 1)) : undefined}
        />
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

interface DimensionRowProps extends EditorProps<Dimension> {
  readonly name: string;
  readonly of: Omit<PickerProps, "onPick">;
  readonly offersEach?: boolean;
  onRemove?(): void;
}

function DimensionRow({ name, of, offersEach, value, onChange, onRemove }: DimensionRowProps): ReactNode {
  const property = "property" in value && !of.isStored ? value : undefined;
  const change = (changes: { bins?: number[]; each?: true }): void => onChange({ ...value, ...changes });
  const entries = [
    !property?.bins && {
      label: "Group numbers in ranges",
      icon: Ruler,
      onAction: () => change({ bins: [0, 10, 100] }),
    },
    offersEach === true &&
      !property?.each && { label: "Count each element of a list", icon: List, onAction: () => change({ each: true }) },
  ];
  return (
    <>
      <div className="control-row">
        <PropertyChip label={`Property of ${name}`} {...of} value={value} onPick={onChange} />
        {property && entries.some(Boolean) && (
          <Menu trigger={<IconButton icon={EllipsisVertical} label={`Options for ${name}`} />} entries={entries} />
        )}
        {onRemove && <IconButton icon={X} label={`Remove ${name}`} onPress={onRemove} />}
      </div>
      {property?.bins && (
        <Setting label="Ranges from" onRemove={() => change({ bins: undefined })}>
          <EdgesField value={property.bins} onChange={(bins) => change({ bins })} />
        </Setting>
      )}
      {property?.each && <Setting label="Each element of a list" onRemove={() => change({ each: undefined })} />}
    </>
  );
}

function EdgesField({ value, onChange }: EditorProps<number[]>): ReactNode {
  const settle = (typed: string): { value: number[] } | null => {
    const edges = (typed.match(/[^\s,]+/g) ?? []).map(Number);
    const rises = edges.every((edge, i) => Number.isFinite(edge) && (i === 0 || edge > edges[i - 1]));
    return rises && edges.length > 0 && edges.length <= QUESTION_LIMITS.bins ? { value: edges } : null;
  };
  const [text, edit] = useDraft(value, onChange, (edges) => edges.join(", "), settle);
  const isInvalid = settle(text) === null;
  return (
    <TextField
      label="Edges of the ranges"
      hidesLabel
      value={text}
      onChange={edit}
      aria-invalid={isInvalid}
      hint={isInvalid && "Write rising numbers, such as 0, 10, 50."}
    />
  );
}
