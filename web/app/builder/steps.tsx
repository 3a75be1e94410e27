import type { ReactNode } from "react";
import type { SelectorQuery } from "../../../src/query/expr/schema.ts";
import { QUESTION_LIMITS } from "../../../src/query/limits.ts";
import type { MenuEntry } from "../kit/overlays.tsx";
import type { EditorProps } from "./controls.tsx";
import { AddSelector, SelectorEditor } from "./selector.tsx";
import { useList } from "./use-list.ts";

interface StepsProps extends EditorProps<SelectorQuery[]> {
  /** Called in place of `onChange` for a move, a copy or a removal. `places` are the steps' old indexes. */
  onRearrange?(steps: SelectorQuery[], places: number[]): void;
  /** A step's further menu entry and controls. */
  extras?(step: number): { entry?: MenuEntry; row?: ReactNode };
}

export function StepsEditor({ value: steps, onChange, onRearrange = onChange, extras }: StepsProps): ReactNode {
  const most = QUESTION_LIMITS.steps;
  const items = useList(steps.length, { most }, (places) =>
    onRearrange(
      places.map((old) => steps[old]),
      places,
    ),
  );
  return (
    <>
      {steps.map((step, i) => (
        <SelectorEditor
          key={items[i].key}
          name={`Step ${i + 1}`}
          tag={String(i + 1)}
          entries={[extras?.(i).entry ?? false, ...items[i].entries]}
          value={step}
          onChange={(next) => onChange(steps.with(i, next))}
        >
          {extras?.(i).row}
        </SelectorEditor>
      ))}
      {steps.length < most && <AddSelector onAdd={(step) => onChange([...steps, step])}>Add step</AddSelector>}
    </>
  );
}
