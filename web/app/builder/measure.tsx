import type { ReactNode } from "react";
import type { Dimension } from "../../../src/query/expr/schema.ts";
import { takesProperty } from "../../../src/query/kinds/trend/schema.ts";
import { optionsOf, Select } from "../forms/fields.tsx";
import { useDraft } from "../forms/use-draft.ts";
import { Notice } from "../kit/states.tsx";
import type { EditorProps } from "./controls.tsx";
import type { EventChoice } from "./event-picker.tsx";
import { PropertyChip } from "./property-picker.tsx";

export interface MeasureValue<Measure extends string> {
  readonly measure: Measure;
  readonly property?: Dimension;
}

/** A measure that needs a property takes effect once it has one. */
export function MeasureEditor<Measure extends string>({
  labels,
  event,
  value: { measure, property },
  onChange,
}: EditorProps<MeasureValue<NoInfer<Measure>>> & { labels: Record<Measure, string>; event: EventChoice }): ReactNode {
  const [draft, edit] = useDraft<MeasureValue<Measure>, MeasureValue<Measure>>(
    { measure, property },
    onChange,
    (value) => value,
    (value) => {
      if (!takesProperty(value.measure)) return { value: { ...value, property: undefined } };
      return value.property ? { value } : null;
    },
  );
  return (
    <>
      <div className="control-row">
        <Select
          label="Measure"
          hidesLabel
          options={optionsOf(labels)}
          value={draft.measure}
          onChange={(next) => edit({ ...draft, measure: next })}
        />
        {takesProperty(draft.measure) && (
          <PropertyChip
            label="Measured property"
            event={event}
            value={draft.property}
            onPick={(next) => edit({ ...draft, property: next })}
          />
        )}
      </div>
      {draft.measure !== measure && (
        <Notice tone="warning">Choose a property. Until then, the answer stays as it was.</Notice>
      )}
    </>
  );
}
