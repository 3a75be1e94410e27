import { ArrowUp, Trash2, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Scalar } from "../../../../../src/model/values.ts";
import { DEFINITION_KINDS, DEFINITION_LIMITS } from "../../../../../src/query/definitions/schema.ts";
import { ACTIVE, type Filter } from "../../../../../src/query/expr/schema.ts";
import { useDefinitionsWrite } from "../../../api/definitions.ts";
import { AddButton, type EditorProps, Section } from "../../../builder/controls.tsx";
import { FilterList } from "../../../builder/filters.tsx";
import { SelectorEditor } from "../../../builder/selector.tsx";
import { DefinitionNameField, DescriptionField } from "../../../forms/definition-fields.tsx";
import { TextField } from "../../../forms/fields.tsx";
import { FormDialog } from "../../../forms/form.tsx";
import { Button, IconButton } from "../../../kit/button.tsx";
import { DeleteDefinitionDialog, toastSaved, UsedBy } from "../../../saved/definition-dialogs.tsx";
import { DefinitionMadeBy } from "../../../saved/definition-made-by.tsx";
import { allOf, partsOf } from "./conditions.ts";
import { defining } from "./merging.ts";
import type { Definition } from "./rows.ts";
import { HiddenCheckbox, type NameDialogProps, PersonalCheckbox, TypeSelect } from "./stored-name-dialog.tsx";

const TITLES = { event: "named event", property: "computed property" };

/** A case as it is edited. */
interface Case {
  /** Keeps a case's half-made filters with it when it moves. */
  readonly key: number;
  readonly filters: Filter[];
  readonly value: Scalar;
}

/** Makes or changes a named event or a computed property. */
export function MadeNameDialog({
  kind,
  glossary,
  names,
  name,
  onClose,
}: NameDialogProps & { name?: string }): ReactNode {
  const entries = glossary[DEFINITION_KINDS[kind]];
  const [draft, setDraft] = useState<Definition>((name !== undefined && entries.get(name)) || {});
  const [cases, setCases] = useState<Case[]>(
    draft.cases?.map((one, key) => ({ key, filters: partsOf(one.if), value: one.then })) ?? [
      { key: 0, filters: [], value: "" },
    ],
  );
  const [typed, setTyped] = useState(name ?? "");
  const [isDeleting, setDeleting] = useState(false);
  const [problem, setProblem] = useState<Error | null>(null);
  const edit = (changes: Definition): void => setDraft({ ...draft, ...changes });
  const { selector = { event: ACTIVE, filters: [] } } = draft;
  const newName = name ?? typed.trim();
  const save = useDefinitionsWrite((changed) => {
    toastSaved(changed);
    onClose();
  });

  function submit(): void {
    const unfinished = kind === "property" ? cases.findIndex(({ filters }) => filters.length === 0) : -1;
    setProblem(unfinished < 0 ? null : new Error(`Case ${unfinished + 1} needs a complete filter.`));
    if (unfinished >= 0) return;
    const made =
      kind === "event" ? { selector } : { cases: cases.map((one) => ({ if: allOf(one.filters), then: one.value })) };
    save.mutate({ [DEFINITION_KINDS[kind]]: defining(entries, newName, { ...draft, ...made }) });
  }

  if (isDeleting) return <DeleteDefinitionDialog kind={kind} name={newName} onClose={onClose} />;
  return (
    <FormDialog
      title={`${name === undefined ? "New" : "Edit"} ${TITLES[kind]}`}
      action="Save"
      change={{ isPending: save.isPending, error: problem ?? save.error }}
      onSubmit={submit}
      onClose={onClose}
    >
      <DefinitionNameField
        autoFocus={name === undefined}
        readOnly={name !== undefined}
        isTaken={name === undefined && names.includes(entries.mergedName(newName)) && !save.isPending}
        value={typed}
        onChange={setTyped}
      />
      <DescriptionField value={draft.description} onChange={(description) => edit({ description })} />
      {kind === "event" ? (
        <Section title="Stands for">
          <SelectorEditor
            name="Its events"
            inDefinition
            value={selector}
            onChange={(next) => edit({ selector: next })}
          />
        </Section>
      ) : (
        <>
          <Cases value={cases} onChange={setCases} />
          <ValueField
            label="Otherwise"
            value={draft.else ?? ""}
            onChange={(value) => edit({ else: value === "" ? undefined : value })}
          />
        </>
      )}
      {name !== undefined && (
        <>
          {kind === "property" && <TypeSelect value={draft.type} onChange={(type) => edit({ type })} />}
          {kind === "property" && (
            <PersonalCheckbox
              {...{ glossary, name }}
              aliases={draft.aliases}
              value={draft.personal}
              onChange={(personal) => edit({ personal })}
            />
          )}
          <div className="row spread">
            <HiddenCheckbox value={draft.hidden} onChange={(hidden) => edit({ hidden })} />
            <Button tone="quiet" icon={Trash2} onPress={() => setDeleting(true)}>
              Delete
            </Button>
          </div>
          <UsedBy kind={kind} names={[name]} />
          <DefinitionMadeBy kind={kind} name={name} />
        </>
      )}
    </FormDialog>
  );
}

function Cases({ value: cases, onChange }: EditorProps<Case[]>): ReactNode {
  const add = (): void =>
    onChange([...cases, { key: Math.max(...cases.map(({ key }) => key)) + 1, filters: [], value: "" }]);
  return (
    <Section title="The first case that passes gives the value">
      {cases.map((one, i) => (
        <fieldset key={one.key} className="block" aria-label={`Case ${i + 1}`}>
          <div className="control-row">
            <span className="tag">{i + 1}</span>
            <ValueField
              label="Value of the case"
              isRequired
              value={one.value}
              onChange={(value) => onChange(cases.with(i, { ...one, value }))}
            />
            {i > 0 && (
              <IconButton
                icon={ArrowUp}
                label={`Move case ${i + 1} up`}
                onPress={() => onChange(cases.toSpliced(i - 1, 2, one, cases[i - 1]))}
              />
            )}
            {cases.length > 1 && (
              <IconButton icon={X} label={`Remove case ${i + 1}`} onPress={() => onChange(cases.toSpliced(i, 1))} />
            )}
          </div>
          <span className="muted small">where</span>
          <FilterList
            inDefinition
            value={one.filters}
            onChange={(filters) => onChange(cases.with(i, { ...one, filters }))}
          />
        </fieldset>
      ))}
      {cases.length < DEFINITION_LIMITS.cases && <AddButton onPress={add}>Add case</AddButton>}
    </Section>
  );
}

function ValueField({
  label,
  isRequired,
  value,
  onChange,
}: EditorProps<Scalar> & { label: string; isRequired?: boolean }): ReactNode {
  return (
    <TextField
      label={label}
      hidesLabel={isRequired}
      required={isRequired}
      placeholder={isRequired ? "Value" : "Not set"}
      value={String(value)}
      onChange={(text) => onChange(scalarIn(text))}
    />
  );
}

/** A number or a truth value only if it reads back as it was typed. */
function scalarIn(text: string): Scalar {
  if (text === "true" || text === "false") return text === "true";
  return Number.isFinite(Number(text)) && String(Number(text)) === text ? Number(text) : text;
}
