import type { ReactNode } from "react";
import { quoted } from "../../../../src/model/text.ts";
import { plainText, type Scalar } from "../../../../src/model/values.ts";
import { type Comparison, type Dimension, dimensionOf, isRangeOp, type Op } from "../../../../src/query/expr/schema.ts";
import { useRequestError } from "../../forms/field-errors.tsx";
import { optionsOf, Select, TextField } from "../../forms/fields.tsx";
import { Flyout } from "../../kit/overlays.tsx";
import { explainAtField } from "../../lib/error-wording.ts";
import { capitalised } from "../../lib/format.ts";
import { Chip, type EditorProps } from "../controls.tsx";
import { PropertyChip } from "../property-picker.tsx";
import { ValueList } from "../value-picker.tsx";
import { isValid, type RowProps } from "./drafts.ts";

type Draft = Dimension & Comparison;

/** With several values, "is" and "is not" stand for `in` and `notIn`. */
type ShownOp = Exclude<Op, "in" | "notIn">;

const OP_NAMES: Record<ShownOp, string> = {
  ...{ eq: "is", neq: "is not", contains: "contains", notContains: "does not contain" },
  ...{ startsWith: "starts with", endsWith: "ends with", matches: "matches pattern" },
  ...{ gt: "is over", gte: "is at least", lt: "is under", lte: "is at most" },
  ...{ before: "is before", since: "is on or after", set: "is set", notSet: "is not set" },
};

const DATE = /^\d+-\d\d-\d\d$/;

const isTimeOp = (op: Op): boolean => op === "before" || op === "since";

function comparisonOf(op: ShownOp, values: readonly Scalar[]): Comparison {
  if (op === "set" || op === "notSet" || values.length === 0) return { op };
  if (values.length > 1 && (op === "eq" || op === "neq"))
    return { op: op === "eq" ? "in" : "notIn", value: [...values] };
  const [value] = values;
  return { op, value: isRangeOp(op) && String(Number(value)) === value ? Number(value) : value };
}

export function PropertyRow({ place, head, value: draft, onChange }: RowProps<Draft>): ReactNode {
  const dimension = dimensionOf(draft);
  const op = draft.op === "in" ? "eq" : draft.op === "notIn" ? "neq" : draft.op;
  const values = [draft.value ?? []].flat();
  const texts = values.map(plainText);
  const compare = (next: ShownOp, given: readonly Scalar[]): void =>
    onChange({ ...dimension, ...comparisonOf(next, given) });
  const toggle = (text: string): void =>
    compare(op, texts.includes(text) ? values.filter((other) => plainText(other) !== text) : [...values, text]);
  const picksValues = op === "eq" || op === "neq";
  const problem = useProblem(draft);
  return (
    <>
      {head(
        <PropertyChip
          label="Property"
          event={place.event}
          aboutPeople={place.aboutPeople}
          value={dimension}
          onPick={(next) => onChange({ ...next, op })}
        />,
      )}
      <div className="sentence">
        <Select
          label="Comparison"
          hidesLabel
          options={optionsOf(OP_NAMES)}
          value={op}
          onChange={(next) => compare(next, isTimeOp(next) === isTimeOp(op) ? values : [])}
        />
        {picksValues && (
          <Flyout
            label="Choose values"
            trigger={<Chip label="Values" text={texts.join(", ") || "Choose values"} isUnset={texts.length === 0} />}
          >
            {() => (
              <ValueList
                of={dimension}
                event={place.event}
                everyone={place.inDefinition}
                chosen={texts}
                onPick={toggle}
              />
            )}
          </Flyout>
        )}
        {!picksValues && op !== "set" && op !== "notSet" && (
          <ValueField
            op={op}
            problem={problem}
            value={texts[0] ?? ""}
            onChange={(text) => compare(op, text === "" ? [] : [text])}
          />
        )}
      </div>
    </>
  );
}

/** Only the server can judge a pattern, so that problem comes from its error. */
function useProblem(draft: Draft): string | undefined {
  const error = useRequestError();
  if (draft.value === undefined) return undefined;
  if (!isValid(draft)) return `This is no ${isTimeOp(draft.op) ? "date" : "number"}, so the filter is off.`;
  if (draft.op !== "matches" || !error) return undefined;
  const [, problem] = explainAtField(error).split(`Bad pattern ${quoted(String(draft.value))}: `);
  return problem && capitalised(problem);
}

function ValueField({ op, problem, ...field }: EditorProps<string> & { op: Op; problem?: string }): ReactNode {
  const placeholder = isRangeOp(op) ? "A number" : op === "matches" ? "^/docs/.*" : "Some text";
  return (
    <div className={op === "matches" ? "rest whole-line" : "rest"}>
      <TextField
        {...field}
        label="Value"
        hidesLabel
        type={isTimeOp(op) && (field.value === "" || DATE.test(field.value)) ? "date" : "text"}
        placeholder={placeholder}
        aria-invalid={problem !== undefined}
        hint={problem}
      />
    </div>
  );
}
