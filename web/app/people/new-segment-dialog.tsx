import { type ReactNode, useState } from "react";
import type { Dimension, Filter } from "../../../src/query/expr/schema.ts";
import { useDefinitionsWrite, useGlossary } from "../api/definitions.ts";
import { DefinitionNameField } from "../forms/definition-fields.tsx";
import { FormDialog } from "../forms/form.tsx";
import { navigate, useHref } from "../lib/location.ts";

interface NewSegmentDialogProps {
  readonly title: string;
  readonly suggestedName?: string;
  readonly description?: string;
  readonly filter: Filter;
  /** Left out for people. */
  readonly unit?: Dimension;
  readonly children: ReactNode;
  onClose(): void;
}

/** Asks for a name, saves a segment of one filter, and opens it. */
export function NewSegmentDialog(props: NewSegmentDialogProps): ReactNode {
  const { suggestedName = "", description, filter, unit, children, ...dialog } = props;
  const href = useHref();
  const [typed, setTyped] = useState(suggestedName);
  const name = typed.trim();
  const isTaken = useGlossary()?.segments.has(name) ?? false;
  const save = useDefinitionsWrite(() => navigate(href("segment", { name })));
  return (
    <FormDialog
      {...dialog}
      action="Save segment"
      change={save}
      onSubmit={() => save.mutate({ segments: { [name]: { description, unit, filters: [filter] } } })}
    >
      <DefinitionNameField autoFocus value={typed} onChange={setTyped} isTaken={isTaken && !save.isPending} />
      {children}
    </FormDialog>
  );
}
