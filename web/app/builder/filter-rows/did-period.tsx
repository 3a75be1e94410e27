import type { ReactNode } from "react";
import { presetDates } from "../../../../src/query/date-ranges.ts";
import type { DidFilter } from "../../../../src/query/expr/schema.ts";
import { useProject } from "../../api/project.ts";
import { optionsOf, Select, TextField } from "../../forms/fields.tsx";
import { DURATION_NAMES } from "../../lib/format.ts";
import type { EditorProps } from "../controls.tsx";

const PERIODS = {
  range: "in the question's dates",
  ever: "at any time",
  last: "in the last",
  dates: "between dates",
  after: "within",
};

type Period = keyof typeof PERIODS;

const NO_PERIOD = Object.fromEntries(["from", "to", "last", "ever", "after", "within"].map((key) => [key, undefined]));

function periodOf({ from, to, last, ever, after }: DidFilter): Period {
  if (after || ever) return after ? "after" : "ever";
  return last !== undefined ? "last" : (from ?? to) !== undefined ? "dates" : "range";
}

interface DidPeriodProps extends EditorProps<DidFilter> {
  readonly inDefinition?: boolean;
  /** The controls for the event that "within" counts from. */
  readonly children: ReactNode;
}

export function DidPeriod({ inDefinition, children, value: draft, onChange }: DidPeriodProps): ReactNode {
  const { from = "", to = "", last, within } = draft;
  const period = periodOf(draft);
  const starts: Record<Period, Partial<DidFilter>> = {
    range: {},
    ever: { ever: true },
    last: { last: "30d" },
    dates: presetDates("30d", useProject().timezone),
    after: { after: { event: "", filters: [] }, within: "7d" },
  };
  // One side may be open. With neither, the empty `from` keeps the fields in view.
  const setDates = (first: string, second: string): void =>
    onChange({ ...draft, from: first || (second ? undefined : ""), to: second || undefined });
  return (
    <div className="sentence">
      <Select
        label="Period"
        hidesLabel
        options={optionsOf(PERIODS).filter(({ value }) => value !== "range" || !inDefinition || period === "range")}
        value={period}
        onChange={(next) => onChange({ ...draft, ...NO_PERIOD, ...starts[next] })}
      />
      {last !== undefined && (
        <Length units={["d", "w"]} value={last} onChange={(next) => onChange({ ...draft, last: next })} />
      )}
      {period === "dates" && (
        <div className="sentence">
          <TextField label="First day" hidesLabel type="date" value={from} onChange={(next) => setDates(next, to)} />
          <TextField label="Last day" hidesLabel type="date" value={to} onChange={(next) => setDates(from, next)} />
        </div>
      )}
      {within !== undefined && (
        <>
          <Length
            units={["m", "h", "d", "w"]}
            value={within}
            onChange={(next) => onChange({ ...draft, within: next })}
          />
          <div className="sentence rest">
            <span>of their first</span>
            {children}
          </div>
        </>
      )}
    </div>
  );
}

function Length({ units, value, onChange }: EditorProps<string> & { units: readonly string[] }): ReactNode {
  const [, amount, unit] = /^([\d.]*)(.*)$/.exec(value) as string[];
  return (
    <>
      <div className="amount">
        <TextField
          label="Length"
          hidesLabel
          inputMode="decimal"
          value={amount}
          onChange={(text) => /^[\d.]*$/.test(text) && onChange(text + unit)}
        />
      </div>
      <Select
        label="Unit"
        hidesLabel
        options={optionsOf<string>(DURATION_NAMES).filter((option) => [unit, ...units].includes(option.value))}
        value={unit}
        onChange={(next) => onChange(amount + next)}
      />
    </>
  );
}
