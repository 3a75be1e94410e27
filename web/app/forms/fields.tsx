import "./fields.css";
import { type AriaAttributes, type InputHTMLAttributes, type ReactNode, useId } from "react";
import { useFieldError } from "./field-errors.tsx";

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
  /** Its place in the request, such as `arms[1].name`. The server's error about that place is shown here. */
  readonly path?: string;
}

interface Controlled<Value> {
  readonly value: Value;
  onChange(value: Value): void;
}

function Field({
  label,
  hidesLabel,
  hint: ownHint,
  path,
  value,
  control,
}: Labelled & { value: string; control(attributes: AriaAttributes & { id: string }): ReactNode }): ReactNode {
  const id = useId();
  const refusal = useFieldError(path, value, id);
  const hint = refusal ?? ownHint;
  const marks = refusal && { "aria-invalid": true, "data-refused": true };
  return (
    <div className="field">
      <label htmlFor={id} className={hidesLabel ? "visually-hidden" : undefined}>
        {label}
      </label>
      {control({ id, "aria-describedby": hint ? `${id}-hint` : undefined, ...marks })}
      {hint && (
        <p id={`${id}-hint`} className="muted small" role={refusal && "alert"}>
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
  path,
  onChange,
  ...input
}: Labelled & Controlled<string> & InputProps): ReactNode {
  return (
    <Field
      {...{ label, hidesLabel, hint, path }}
      value={input.value}
      control={(ids) => (
        <input autoComplete="off" {...input} {...ids} className="input" onChange={(e) => onChange(e.target.value)} />
      )}
    />
  );
}

/** Its label shows as the placeholder, unless it has one of its own. */
export function SearchField(props: { label: string; placeholder?: string } & Controlled<string>): ReactNode {
  return <TextField type="search" hidesLabel placeholder={props.label} {...props} />;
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
      value={value}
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

export function Checkbox({
  label,
  disabled,
  value,
  onChange,
}: { label: ReactNode; disabled?: boolean } & Controlled<boolean>): ReactNode {
  return (
    <label className="checkbox">
      <input type="checkbox" disabled={disabled} checked={value} onChange={(e) => onChange(e.target.checked)} />
      {label}
    </label>
  );
}

/** A few choices, all in view. */
export function RadioButtons<Value extends string>({
  label,
  options,
  value,
  onChange,
}: { label: string; options: readonly Option<Value>[] } & Controlled<NoInfer<Value>>): ReactNode {
  const name = useId();
  return (
    <div className="radio-buttons" role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option.value}>
          <input type="radio" name={name} checked={option.value === value} onChange={() => onChange(option.value)} />
          {option.label}
        </label>
      ))}
    </div>
  );
}
