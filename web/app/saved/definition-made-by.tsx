import type { ReactNode } from "react";
import type { DefinitionChange } from "../../../src/library/definitions.ts";
import { useDefinitions } from "../api/definitions.ts";
import { MadeBy } from "../kit/made-by.tsx";

/** Who made and last changed a definition, if that is known. `leaveOut` is one definition, and needs no name. */
export function DefinitionMadeBy({ kind, name }: { kind: DefinitionChange["kind"]; name?: string }): ReactNode {
  const authorship = useDefinitions().data?.authorship.find(
    (one) => one.kind === kind && (kind === "leaveOut" || one.name === name),
  );
  return (
    authorship?.updatedBy && (
      <span className="small">
        <MadeBy of={authorship} />
      </span>
    )
  );
}
