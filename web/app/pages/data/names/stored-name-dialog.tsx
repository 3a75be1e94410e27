import { X } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Glossary } from "../../../../../src/query/definitions/glossary.ts";
import { isPassiveByDefault } from "../../../../../src/query/definitions/passive.ts";
import { HOLDERS } from "../../../../../src/query/definitions/personal.ts";
import { DEFINITION_KINDS } from "../../../../../src/query/definitions/schema.ts";
import { useDefinitionsWrite } from "../../../api/definitions.ts";
import { useProject } from "../../../api/project.ts";
import { AddButton, type EditorProps, Section } from "../../../builder/controls.tsx";
import { DefinitionNameField, DescriptionField } from "../../../forms/definition-fields.tsx";
import { Checkbox, optionsOf, Select } from "../../../forms/fields.tsx";
import { FormDialog } from "../../../forms/form.tsx";
import { FilteredList } from "../../../forms/search-list.tsx";
import { IconButton } from "../../../kit/button.tsx";
import { Flyout } from "../../../kit/overlays.tsx";
import { toastSaved, UsedBy } from "../../../saved/definition-dialogs.tsx";
import { DefinitionMadeBy } from "../../../saved/definition-made-by.tsx";
import { renaming } from "./merging.ts";
import { type Definition, isMade } from "./rows.ts";

export interface NameDialogProps {
  readonly kind: "event" | "property";
  readonly glossary: Glossary;
  /** All the merged names of that kind. */
  readonly names: readonly string[];
  onClose(): void;
}

/** Describes, renames, merges or hides a name that is sent. */
export function StoredNameDialog({
  kind,
  glossary,
  names,
  name,
  onClose,
}: NameDialogProps & { name: string }): ReactNode {
  const entries = glossary[DEFINITION_KINDS[kind]];
  const [draft, setDraft] = useState<Definition>(entries.get(name) ?? {});
  const [typed, setTyped] = useState(name);
  const [chosenPassive, setPassive] = useState(draft.passive);
  const edit = (changes: Definition): void => setDraft({ ...draft, ...changes });
  const { aliases = [] } = draft;
  const newName = typed === name ? name : typed.trim();
  const isPassive = chosenPassive ?? [name, ...aliases].some((one) => glossary.isPassive(one));
  const owner = entries.mergedName(newName);
  const save = useDefinitionsWrite((changed) => {
    toastSaved(changed);
    onClose();
  });
  const submit = (): void => {
    const isDefault = isPassive === isPassiveByDefault([name, newName, ...aliases]);
    const passive = kind === "event" && !isDefault ? isPassive : undefined;
    save.mutate({ [DEFINITION_KINDS[kind]]: renaming(entries, [name, newName], { ...draft, passive }) });
  };
  const merged = [...new Set([name, ...aliases].map((one) => entries.mergedName(one)))];
  return (
    <FormDialog title={`Edit ${kind}`} action="Save" change={save} onSubmit={submit} onClose={onClose}>
      <DefinitionNameField
        hint={newName === name ? undefined : `“${name}” will still work in questions.`}
        isTaken={!merged.includes(owner) && names.includes(owner) && !save.isPending}
        value={typed}
        onChange={setTyped}
      />
      <DescriptionField value={draft.description} onChange={(description) => edit({ description })} />
      <Section title="Also sent as">
        <Aliases
          candidates={names.filter((one) => !merged.includes(one) && !isMade(entries.get(one) ?? {}))}
          value={aliases}
          onChange={(next) => edit({ aliases: next })}
        />
      </Section>
      {kind === "property" && <TypeSelect value={draft.type} onChange={(type) => edit({ type })} />}
      <div>
        {kind === "event" && (
          <Checkbox label="Passive: it does not make a person active" value={isPassive} onChange={setPassive} />
        )}
        {kind === "property" && (
          <PersonalCheckbox
            {...{ glossary, name, aliases }}
            value={draft.personal}
            onChange={(personal) => edit({ personal })}
          />
        )}
        <HiddenCheckbox value={draft.hidden} onChange={(hidden) => edit({ hidden })} />
      </div>
      <UsedBy kind={kind} names={merged} />
      <DefinitionMadeBy kind={kind} name={name} />
    </FormDialog>
  );
}

function Aliases({
  candidates,
  value,
  onChange,
}: EditorProps<string[]> & { candidates: readonly string[] }): ReactNode {
  const add = (alias: string, close: () => void): void => {
    close();
    onChange([...new Set([...value, alias])]);
  };
  return (
    <>
      {value.map((alias) => (
        <div key={alias} className="control-row">
          <span className="clipped data-alias">{alias}</span>
          <IconButton
            icon={X}
            label={`Remove ${alias}`}
            onPress={() => onChange(value.filter((one) => one !== alias))}
          />
        </div>
      ))}
      <Flyout label="Choose a name" trigger={<AddButton>Merge in another name</AddButton>}>
        {(close) => (
          <FilteredList
            label="Search names"
            suggestions={candidates.map((one) => ({ id: `name ${one}`, label: one, onPick: () => add(one, close) }))}
            typed={(one) => add(one, close)}
          />
        )}
      </Flyout>
    </>
  );
}

export function HiddenCheckbox({ value = false, onChange }: EditorProps<boolean | undefined>): ReactNode {
  return <Checkbox label="Hidden: pickers do not offer it" value={value} onChange={onChange} />;
}

interface PersonalProps extends EditorProps<boolean | undefined>, Pick<NameDialogProps, "glossary"> {
  readonly name: string;
  readonly aliases?: readonly string[];
}

/** `value` is undefined while the property goes by its names. */
export function PersonalCheckbox({ glossary, name, aliases = [], value, onChange }: PersonalProps): ReactNode {
  const isAnywhere = (one: string): boolean => HOLDERS.some((holder) => glossary.isPersonal(one, holder));
  const isLocked = !useProject().can("admin") && isAnywhere(name);
  const wouldBe = [name, ...aliases].some(isAnywhere);
  return (
    <Checkbox
      label={isLocked ? "Personal: only an admin can open it to viewers" : "Personal: viewers cannot ask about it"}
      disabled={isLocked}
      value={value ?? wouldBe}
      onChange={(isChecked) => onChange(isChecked || (wouldBe ? false : undefined))}
    />
  );
}

const TYPES = { "": "As its values suggest", text: "Text", number: "Number", boolean: "True or false", time: "Time" };

export function TypeSelect({ value, onChange }: EditorProps<Definition["type"]>): ReactNode {
  return (
    <Select
      label="Type in SQL"
      hint={value && "Values of another type are NULL there."}
      options={optionsOf(TYPES)}
      value={value ?? ""}
      onChange={(type) => onChange(type || undefined)}
    />
  );
}
