import type { ReactNode } from "react";
import { DEFINITION_KINDS } from "../../../../../src/query/definitions/schema.ts";
import { useGlossary } from "../../../api/definitions.ts";
import { useDialog } from "../../../kit/overlays.tsx";
import { MadeNameDialog } from "./made-name-dialog.tsx";
import { isMade } from "./rows.ts";
import { type NameDialogProps, StoredNameDialog } from "./stored-name-dialog.tsx";

/** `edit` opens the right dialog for a name. With no name, it makes a named event or a computed property. */
export function useNameDialog(
  kind: NameDialogProps["kind"],
  rows: readonly { readonly name: string }[],
): [dialog: ReactNode, edit: (name?: string) => void] {
  const glossary = useGlossary();
  const [dialog, open] = useDialog();
  function edit(name?: string): void {
    if (!glossary) return;
    const props = { kind, glossary, names: [...new Set(rows.map((row) => row.name))] };
    open((close) =>
      name === undefined || isMade(glossary[DEFINITION_KINDS[kind]].get(name) ?? {}) ? (
        <MadeNameDialog {...props} name={name} onClose={close} />
      ) : (
        <StoredNameDialog {...props} name={name} onClose={close} />
      ),
    );
  }
  return [dialog, edit];
}
