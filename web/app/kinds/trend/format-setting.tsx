import { Hash } from "lucide-react";
import type { ReactNode } from "react";
import { type Column, DEFAULT_CURRENCY, formatOf } from "../../../../src/query/kinds/trend/formats.ts";
import type { NumberFormat } from "../../../../src/query/report.ts";
import { type EditorProps, Setting } from "../../builder/controls.tsx";
import { optionsOf, Select } from "../../forms/fields.tsx";
import type { MenuEntry } from "../../kit/overlays.tsx";

const LABELS = {
  plain: "Plain",
  percent: "Percent (0.5 is 50%)",
  currency: "Currency",
  ms: "Duration, from milliseconds",
  s: "Duration, from seconds",
};

/** One column's number format: the menu entry that asks for one, and then its controls. */
export function formatControls(
  column: Column,
  { value: formats, onChange }: EditorProps<NumberFormat[] | undefined>,
): { entry: MenuEntry | false; row: ReactNode } {
  const chosen = formatOf(formats, column);
  function set(next: Omit<NumberFormat, keyof Column> | undefined): void {
    const all = [...(formats ?? []).filter((one) => one !== chosen), ...(next ? [{ ...column, ...next }] : [])];
    onChange(all.length > 0 ? all : undefined);
  }
  if (!chosen)
    return { entry: { label: "Number format", icon: Hash, onAction: () => set({ format: "plain" }) }, row: null };
  const { format, unit = "ms", currency = DEFAULT_CURRENCY } = chosen;
  const row = (
    <Setting label="Format" onRemove={() => set(undefined)}>
      <Select
        label="Number format"
        hidesLabel
        options={optionsOf(LABELS)}
        value={format === "duration" ? unit : format}
        onChange={(next) => set(next === "ms" || next === "s" ? { format: "duration", unit: next } : { format: next })}
      />
      {format === "currency" && (
        <div className="narrow">
          <Select
            label="Currency"
            hidesLabel
            options={[...new Set([currency, ...Intl.supportedValuesOf("currency")])]
              .sort()
              .map((code) => ({ value: code, label: code }))}
            value={currency}
            onChange={(next) => set({ format, currency: next })}
          />
        </div>
      )}
    </Setting>
  );
  return { entry: false, row };
}
