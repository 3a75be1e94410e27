import { type ReactNode, useState } from "react";
import { DEFINITION_LIMITS, type UnitDefinition } from "../../../../../src/query/definitions/schema.ts";
import { nounsOf } from "../../../../../src/query/definitions/units.ts";
import type { PropertyDimension } from "../../../../../src/query/expr/schema.ts";
import { useDefinitionsWrite, useGlossary } from "../../../api/definitions.ts";
import { type KnownRecords, useRecords } from "../../../api/records.ts";
import { DEFAULT_TITLE } from "../../../api/units.ts";
import { useNames } from "../../../api/vocabulary.ts";
import { Chip, Section } from "../../../builder/controls.tsx";
import { optionsOf, Select, TextField } from "../../../forms/fields.tsx";
import { FormDialog } from "../../../forms/form.tsx";
import { FilteredList } from "../../../forms/search-list.tsx";
import { Flyout } from "../../../kit/overlays.tsx";
import { toastSaved } from "../../../saved/definition-dialogs.tsx";
import { DefinitionMadeBy } from "../../../saved/definition-made-by.tsx";

const SCOPES = optionsOf({ event: "Events", person: "People" });
const SCOPE_HINTS = {
  event: "Each event counts for the value that it came with.",
  person: "All of a person's events count for the value that they have now.",
};
/** What records' titles are called, the surest first. */
const TITLES = [/^name$/, /^\$?(name|title|label)$/i, /(name|title)$/i];

export function likelyUnit({ scope }: Pick<PropertyDimension, "scope">, records?: KnownRecords): UnitDefinition {
  const [title] = TITLES.flatMap((pattern) => records?.properties.filter((name) => pattern.test(name)) ?? []);
  return { scope: scope === "person" ? scope : "event", title: title === DEFAULT_TITLE ? undefined : title };
}

/** With no `name`, it adds one. */
export function UnitDialog({ name, onClose }: { name?: string; onClose(): void }): ReactNode {
  const [glossary, allRecords] = [useGlossary(), useRecords()];
  const [property, setProperty] = useState(name ?? "");
  const [draft, setDraft] = useState<UnitDefinition>(glossary?.units.get(property) ?? { scope: "event" });
  const [wasSubmitted, setSubmitted] = useState(false);
  const save = useDefinitionsWrite((changed) => {
    toastSaved(changed);
    onClose();
  });
  const merged = (one: string): string => glossary?.properties.mergedName(one) ?? one;
  const recordsOf = (one: string): KnownRecords | undefined => allRecords.find((some) => some.name === merged(one));
  const { scope, title = DEFAULT_TITLE } = draft;
  const [singular, plural] = [draft.singular, draft.plural].map((noun) => noun?.trim() || undefined);
  const usual = nounsOf({ property, scope }, { units: { [property]: { scope, singular } }, properties: {} });
  const titles = [...new Set([title, ...(recordsOf(property)?.properties ?? [])])];
  const isTaken = [...(glossary?.units.keys() ?? [])].some((one) => one !== name && merged(one) === merged(property));
  const problem = property === "" ? "Choose a property." : isTaken && `“${property}” is a unit already.`;

  function submit(): void {
    setSubmitted(true);
    const old = name !== undefined && name !== property && { [name]: null };
    if (!problem) save.mutate({ units: { ...old, [property]: { ...draft, singular, plural } } });
  }

  const nounField = (label: string, field: "singular" | "plural"): ReactNode => (
    <TextField
      label={label}
      placeholder={property && usual[field]}
      autoCapitalize="none"
      maxLength={DEFINITION_LIMITS.nounLength}
      value={draft[field] ?? ""}
      onChange={(text) => setDraft({ ...draft, [field]: text })}
    />
  );
  const error = wasSubmitted && problem && !save.isPending ? new Error(problem) : save.error;
  return (
    <FormDialog
      title={name === undefined ? "Add a unit" : "Edit unit"}
      action="Save"
      change={{ isPending: save.isPending, error }}
      onSubmit={submit}
      onClose={onClose}
    >
      <Section title="Property that holds its id">
        <UnitPropertyChip
          value={property}
          onPick={(next) => {
            setProperty(next.property);
            setDraft({ ...draft, ...likelyUnit(next, recordsOf(next.property)) });
          }}
        />
      </Section>
      <Select
        label="It is a property of"
        hint={SCOPE_HINTS[scope]}
        options={SCOPES}
        value={scope}
        onChange={(next) => setDraft({ ...draft, scope: next })}
      />
      {nounField("One is called", "singular")}
      {nounField("Several are called", "plural")}
      {titles.length > 1 && (
        <Select
          label="Title each by"
          hint="A property of its record. Lists show it in place of the id."
          options={titles.map((one) => ({ value: one, label: one }))}
          value={title}
          onChange={(next) => setDraft({ ...draft, title: next })}
        />
      )}
      <DefinitionMadeBy kind="unit" name={name} />
    </FormDialog>
  );
}

/** Offers each name once, and first those that have records. */
function UnitPropertyChip({ value, onPick }: { value: string; onPick(property: PropertyDimension): void }): ReactNode {
  const { properties = [], personProperties = [] } = useNames().data ?? {};
  const all = [
    ...useRecords().map(({ name, of }) => ({ property: name, scope: of.scope, note: "has records" })),
    ...properties.map(({ name }) => ({ property: name, scope: "event" as const, note: undefined })),
    ...personProperties.map(({ name }) => ({ property: name, scope: "person" as const, note: "of the person" })),
  ];
  const offered = [...Map.groupBy(all, ({ property }) => property).values()].map(([first]) => first);
  return (
    <Flyout label="Choose a property" trigger={<Chip label="Property" text={value || "Property…"} isUnset={!value} />}>
      {(close) => {
        const pick = (property: PropertyDimension): void => {
          close();
          onPick(property);
        };
        return (
          <FilteredList
            label="Search properties"
            suggestions={offered.map(({ note, ...one }) => ({
              ...{ id: `name ${one.property}`, label: one.property, note },
              onPick: () => pick(one),
            }))}
            typed={(property) => pick({ property, scope: "event" })}
          />
        );
      }}
    </Flyout>
  );
}
