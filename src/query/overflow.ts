import { quoted } from "../model/text.ts";
import { dimensionLabel, selectorLabel } from "./expr/labels.ts";
import type { Dimension, SelectorQuery } from "./expr/schema.ts";
import type { Warning } from "./warning.ts";

/** A sum or a formula, and the part of the result that it fills. */
type Sum = readonly [label: string, part: unknown];

export function sumLabel(selector: SelectorQuery, amount: Dimension): string {
  return `the sum of ${quoted(dimensionLabel(amount))} of ${selectorLabel(selector)}`;
}

/** Puts `null` where a sum went past the largest number, and says so. Use "or" for sums that share a part. */
export function withoutOverflows<Result extends object>(
  result: Result,
  sums: readonly Sum[],
  conjunction: "and" | "or" = "or",
): Result & { warnings: Warning[] } {
  const labels = new Set(sums.flatMap(([label, part]) => (hasOverflow(part) ? label : [])));
  if (labels.size === 0) return { ...result, warnings: [] };
  const message = `Some values are left empty, because ${[...labels].join(` ${conjunction} `)} went past the largest number that can be worked with, about 1.8e308.`;
  // JSON writes null for what is not finite.
  return { ...JSON.parse(JSON.stringify(result)), warnings: [{ code: "overflow", message }] };
}

function hasOverflow(value: unknown): boolean {
  if (typeof value === "number") return !Number.isFinite(value);
  if (typeof value !== "object" || value === null) return false;
  return (Array.isArray(value) ? value : Object.values(value)).some(hasOverflow);
}
