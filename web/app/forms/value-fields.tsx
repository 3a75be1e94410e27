import type { ReactNode } from "react";
import { DURATION } from "../../../src/model/duration.ts";
import { DURATION_NAMES, durationLabel } from "../lib/format.ts";
import { optionsOf, Select, TextField } from "./fields.tsx";
import { useDraft } from "./use-draft.ts";

// Fields that pass on only what is valid, while the user types.

interface NumberFieldProps<Value> {
  readonly label: string;
  readonly hidesLabel?: boolean;
  readonly path?: string;
  readonly hint?: string;
  readonly placeholder?: string;
  readonly min: number;
  readonly max: number;
  readonly value: Value;
  onChange(value: Value): void;
}

/** Emptied, it gives `undefined`. */
export function OptionalCountField({
  value,
  onChange,
  min,
  max,
  hint,
  ...field
}: NumberFieldProps<number | undefined>): ReactNode {
  const settle = (text: string): { value: number | undefined } | null => {
    if (text.trim() === "") return { value: undefined };
    return /^\s*\d+\s*$/.test(text) && +text >= min && +text <= max ? { value: +text } : null;
  };
  const [text, edit] = useDraft(value, onChange, (count) => String(count ?? ""), settle);
  const isInvalid = settle(text) === null;
  return (
    <TextField
      {...field}
      inputMode="numeric"
      value={text}
      onChange={edit}
      aria-invalid={isInvalid}
      hint={isInvalid ? `A whole number from ${min} to ${max.toLocaleString("en-US")}.` : hint}
    />
  );
}

export function CountField({ value, onChange, ...field }: NumberFieldProps<number>): ReactNode {
  const [draft, edit] = useDraft<number, number | undefined>(
    value,
    onChange,
    (count) => count,
    (count) => (count === undefined ? null : { value: count }),
  );
  return <OptionalCountField {...field} placeholder={String(value)} value={draft} onChange={edit} />;
}

// "1,500" means 1500 in some countries and 1.5 in others, so a comma is refused.
const NO_COMMAS = "Write it without a comma, as in 1.5 or 1500.";

interface DecimalFieldProps {
  readonly label: string;
  readonly hidesLabel?: boolean;
  readonly path?: string;
  readonly hint?: string;
  readonly placeholder?: string;
  /** The value is a share, and is typed as a percentage. */
  readonly isPercent?: boolean;
  readonly value: number | undefined;
  /** What is valid, and how to say so. */
  readonly rule: { accepts(value: number): boolean; readonly says: string };
  onChange(value: number): void;
  /** With it, the field may be left empty. */
  onClear?(): void;
}

export function DecimalField({
  value,
  onChange,
  onClear,
  rule,
  isPercent,
  hint,
  ...field
}: DecimalFieldProps): ReactNode {
  const scale = isPercent ? 100 : 1;
  const rounded = (number: number): number => Number(number.toPrecision(12));
  const settle = (text: string): { value: number | undefined } | null => {
    if (text.trim() === "") return onClear ? { value: undefined } : null;
    const typed = rounded(Number(text) / scale);
    return Number.isFinite(typed) && rule.accepts(typed) ? { value: typed } : null;
  };
  const [text, edit] = useDraft(
    value,
    (next) => (next === undefined ? onClear?.() : onChange(next)),
    (number) => (number === undefined ? "" : String(rounded(number * scale))),
    settle,
  );
  const isInvalid = settle(text) === null;
  const problem = text.includes(",") ? NO_COMMAS : rule.says;
  return (
    <TextField {...field} value={text} onChange={edit} aria-invalid={isInvalid} hint={isInvalid ? problem : hint} />
  );
}

export function DurationField({
  label,
  hidesLabel,
  path,
  value,
  onChange,
}: {
  label: string;
  hidesLabel?: boolean;
  path?: string;
  value: string;
  onChange(value: string): void;
}): ReactNode {
  const settle = ([amount, unit]: string[]): { value: string } | null =>
    /^[\d.]+$/.test(amount) && DURATION.test(amount + unit) ? { value: amount + unit } : null;
  const [[amount, unit], edit] = useDraft(
    value,
    onChange,
    (text) => (DURATION.exec(text) as string[]).slice(1),
    settle,
  );
  const isInvalid = settle([amount, unit]) === null;
  const problem = amount.includes(",") ? NO_COMMAS : "Write a number, such as 7 or 1.5.";
  return (
    <div className="duration">
      <TextField
        label={label}
        hidesLabel={hidesLabel}
        path={path}
        inputMode="decimal"
        value={amount}
        onChange={(text) => edit([text.trim(), unit])}
        aria-invalid={isInvalid}
        hint={isInvalid && `${problem} Until then, it stays at ${durationLabel(value)}.`}
      />
      <Select
        label={`${label}: unit`}
        hidesLabel
        options={optionsOf<string>(DURATION_NAMES).filter((option) => option.value !== "ms" || unit === "ms")}
        value={unit}
        onChange={(next) => edit([amount, next])}
      />
    </div>
  );
}
