import "./fields.css";
import { type InputHTMLAttributes, type ReactNode, useId } from "react";

interface Option<Value extends string> {
  readonly value: Value;
  readonly label: string;
}

/** Options from labels by value, in their order. */
export function optionsOf<Value extends string>(labels: Readonly<Record<Value, string>>): Option<Value>[] {
  return Object.entries<string>(labels).map(([value, label]) => ({ value: value as Value, label }));
}

interface Labelled {
  readonly label: string;
  /** For a control whose place says what it is. Screen readers still get the label. */
  readonly hidesLabel?: boolean;
  readonly hint?: ReactNode;
}

interface Controlled<Value> {
  readonly value: Value;
  onChange(value: Value): void;
}

function Field({
  label,
  hidesLabel,
  hint,
  control,
}: Labelled & { control(ids: { id: string; "aria-describedby"?: string }): ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id} className={hidesLabel ? "unseen" : undefined}>
        {label}
      </label>
      {control({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && (
        <p id={`${id}-hint`} className="muted small">
          {hint}
        </p>
      )}
    </div>
  );
}

type InputProps = Omit<InputHTMLAttributes<HTMLInputElement>, "value" | "onChange">;

export function TextField({
  label,
  hidesLabel,
  hint,
  onChange,
  ...input
}: Labelled & Controlled<string> & InputProps): ReactNode {
  return (
    <Field
      {...{ label, hidesLabel, hint }}
      control={(ids) => (
        <input autoComplete="off" {...input} {...ids} className="input" onChange={(e) => onChange(e.target.value)} />
      )}
    />
  );
}

/** The browser's own, which is the best on a phone. */
export function Select<Value extends string>({
  options,
  value,
  onChange,
  ...labelled
}: Labelled & Controlled<NoInfer<Value>> & { options: readonly Option<Value>[] }): ReactNode {
  return (
    <Field
      {...labelled}
      control={(ids) => (
        <span className="select">
          <select {...ids} className="input" value={value} onChange={(e) => onChange(e.target.value as Value)}>
            {options.map((option) => (
              <option key={option.value} value={option.value}>
                {option.label}
              </option>
            ))}
          </select>
        </span>
      )}
    />
  );
}

export function Checkbox({ label, value, onChange }: { label: ReactNode } & Controlled<boolean>): ReactNode {
  return (
    <label className="checkbox">
      <input type="checkbox" checked={value} onChange={(e) => onChange(e.target.checked)} />
      {label}
    </label>
  );
}

/** A few choices, all in view. */
export function Segmented<Value extends string>({
  label,
  options,
  value,
  onChange,
}: { label: string; options: readonly Option<Value>[] } & Controlled<NoInfer<Value>>): ReactNode {
  const name = useId();
  return (
    <div className="segmented" role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option.value}>
          <input type="radio" name={name} checked={option.value === value} onChange={() => onChange(option.value)} />
          {option.label}
        </label>
      ))}
    </div>
  );
}
