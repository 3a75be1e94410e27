import {
  formatDuration,
  formatNumber,
  formatPercent,
  formatPercentAxis,
  formatShort,
  type Maybe,
  NONE,
} from "../../../model/number-format.ts";
import type { NumberFormat, SeriesChoice } from "../../report.ts";

/** A metric or a formula, by its place in the question. */
export type Column = Pick<SeriesChoice, "of" | "index">;

export interface Formatter {
  /** Equal for two that can share an axis. */
  readonly id: string;
  value(value: Maybe): string;
  axis(value: number): string;
}

const PLAIN: Formatter = { id: "plain", value: formatNumber, axis: formatShort };
export const DEFAULT_CURRENCY = "USD";

export function formatOf(
  formats: readonly NumberFormat[] | undefined,
  { of, index }: Column,
): NumberFormat | undefined {
  return formats?.find((one) => one.of === of && one.index === index);
}

export function formatterOf(chosen: NumberFormat | undefined): Formatter {
  const { format = "plain", currency = DEFAULT_CURRENCY, unit = "ms" } = chosen ?? {};
  const formatters = {
    plain: () => PLAIN,
    percent: () => ({ id: format, value: formatPercent, axis: formatPercentAxis }),
    currency: () => currencyFormatter(currency),
    duration: () => durationFormatter(unit),
  };
  return formatters[format]();
}

function currencyFormatter(currency: string): Formatter {
  const style = { style: "currency", currency } as const;
  const full = new Intl.NumberFormat("en-US", style);
  const short = new Intl.NumberFormat("en-US", { ...style, notation: "compact", maximumSignificantDigits: 3 });
  return {
    id: currency,
    value: (value) => (typeof value === "number" ? full.format(value) : NONE),
    axis: short.format,
  };
}

function durationFormatter(unit: NonNullable<NumberFormat["unit"]>): Formatter {
  const scale = { ms: 1, s: 1_000 }[unit];
  const text = (value: Maybe): string =>
    typeof value === "number" ? `${value < 0 ? "-" : ""}${formatDuration(Math.abs(value) * scale)}` : NONE;
  return { id: unit, value: text, axis: text };
}
