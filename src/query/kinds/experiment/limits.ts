import { FootfallError } from "../../../model/errors.ts";
import { quoted } from "../../../model/text.ts";
import type { Expression } from "../../expr/plan.ts";
import { QUESTION_LIMITS } from "../../limits.ts";

// The limits that only the counting can find broken, so every engine checks them.

/** Sums of the squares of larger values could overflow. */
export const LARGEST_VALUE = 1e100;

export function checkedValue(value: number, amount: Expression): number {
  if (Math.abs(value) <= LARGEST_VALUE) return value;
  const named = amount.type === "firstSet" ? amount.parts[0] : amount;
  const message = `Someone's ${"property" in named ? quoted(named.property) : "value"} is too large to compare: beyond ±${LARGEST_VALUE}. Filter out such events, or cap the metric.`;
  throw new FootfallError("too_large", message);
}

export function refuseTooManyArms(arms: number): void {
  if (arms <= QUESTION_LIMITS.arms) return;
  const message = `There are more than ${QUESTION_LIMITS.arms} arms. Is variant the right property, and is the exposure filtered to one experiment?`;
  throw new FootfallError("too_large", message);
}
