import type { ReactNode } from "react";
import type { Warning } from "../../../src/query/warning.ts";
import { Notice } from "../kit/states.tsx";

type Warned = { readonly warnings: readonly Warning[] } | undefined;

/** Says that an answer looks back past expired events. `shown` is one whose warnings are on the screen already. */
export function CutHistory({ answers, shown }: { answers: readonly Warned[]; shown?: Warned }): ReactNode {
  const cutOf = (answer: Warned): Warning | undefined => answer?.warnings.find(({ code }) => code === "history_cut");
  const cut = answers.map(cutOf).find(Boolean);
  return cut && !cutOf(shown) && <Notice tone="warning">{cut.message}</Notice>;
}
