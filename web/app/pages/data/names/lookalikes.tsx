import { type ReactNode, useState } from "react";
import { counted } from "../../../../../src/model/text.ts";
import { DEFINITION_KINDS } from "../../../../../src/query/definitions/schema.ts";
import { useDefinitionsWrite, useGlossary } from "../../../api/definitions.ts";
import { useRead } from "../../../api/hooks.ts";
import { useProject } from "../../../api/project.ts";
import { ErrorNotice } from "../../../forms/field-errors.tsx";
import { RadioButtons } from "../../../forms/fields.tsx";
import { Button } from "../../../kit/button.tsx";
import { Dialog } from "../../../kit/overlays.tsx";
import { useShowMore } from "../../../kit/show-more.tsx";
import { toast } from "../../../kit/toasts.tsx";
import { UsedBy } from "../../../saved/definition-dialogs.tsx";
import { defining } from "./merging.ts";

type Kind = "event" | "property";

const GROUPS_AT_FIRST = 10;

/** One quiet line, if some names may be one thing. It opens the list of them. */
export function Lookalikes({ kind }: { kind: Kind }): ReactNode {
  const { can } = useProject();
  const groups = useRead("GET /api/definitions/lookalikes", {}, { enabled: can("analyst") }).data?.[
    DEFINITION_KINDS[kind]
  ];
  const [shown, more] = useShowMore(groups ?? [], GROUPS_AT_FIRST);
  const [isOpen, setOpen] = useState(false);
  if (!groups?.length) return null;
  return (
    <div className="row">
      <span className="muted">{counted(groups.flat().length, "name")} look like one another.</span>
      <Button onPress={() => setOpen(true)}>Review</Button>
      {isOpen && (
        <Dialog title="Names that look alike" onClose={() => setOpen(false)}>
          <p className="muted">
            Merged names count as one in every question, over all of history. Choose the one to keep. You can part them
            again later.
          </p>
          {shown.map((names) => (
            <Group key={JSON.stringify(names)} kind={kind} names={names} />
          ))}
          {more}
        </Dialog>
      )}
    </div>
  );
}

function Group({ kind, names }: { kind: Kind; names: readonly string[] }): ReactNode {
  const entries = useGlossary()?.[DEFINITION_KINDS[kind]];
  const [kept, keep] = useState(names[0]);
  const merge = useDefinitionsWrite(() => toast(`Merged into “${kept}”.`));
  function submit(): void {
    if (!entries) return;
    const own = entries.get(kept);
    const aliases = [...(own?.aliases ?? []), ...names.filter((name) => name !== kept)];
    merge.mutate({ [DEFINITION_KINDS[kind]]: defining(entries, kept, { ...own, aliases }) });
  }
  return (
    <fieldset className="stack tight data-lookalikes" aria-label={names.join(", ")}>
      <div className="row spread">
        <RadioButtons
          label="Name to keep"
          options={names.map((name) => ({ value: name, label: name }))}
          value={kept}
          onChange={keep}
        />
        <Button isPending={merge.isPending || merge.isSuccess} onPress={submit}>
          Merge
        </Button>
      </div>
      <UsedBy kind={kind} names={names} />
      <ErrorNotice error={merge.error} />
    </fieldset>
  );
}
