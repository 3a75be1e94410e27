import type { Nouns } from "../../definitions/units.ts";
import { selectorLabel } from "../../expr/labels.ts";
import { metricLabel } from "../trend/schema.ts";
import type { Cause, ChangeResult, Figures, PropertyValue } from "./result.ts";
import type { Explained } from "./schema.ts";

const PLAIN = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const PERCENT = new Intl.NumberFormat("en-US", { style: "percent", maximumFractionDigits: 1 });
const ROUGH_PERCENT = new Intl.NumberFormat("en-US", { style: "percent", maximumFractionDigits: 0 });

export function valueLabel({ property, value }: Pick<PropertyValue, "property" | "value">): string {
  return value === null ? `${property} not set` : `${property} = ${value}`;
}

/** A conversion as a percentage, and any other number as it is. */
export function figureText(figure: number | null, of: Pick<Explained, "kind">): string {
  return figure === null ? "none" : (of.kind === "funnel" ? PERCENT : PLAIN).format(figure);
}

export function summaryOf(result: Omit<ChangeResult, "summary">, of: Explained, nouns: Nouns): string {
  const { before, after, finding, causes, breakdowns } = result;
  const subject = subjectOf(of, nouns);
  if (before === null || after === null || (before === 0 && after === 0)) {
    const empty = before === after ? "either period" : before === null ? "the earlier period" : "this period";
    return `${subject} cannot be compared, as there is nothing to count in ${empty}.`;
  }
  const start = `${subject} ${movement(result, of, true)}`;
  if (finding === "cause") return `${start}${reasonOf(causes[0], after - before, of, nouns)}.`;
  if (breakdowns.every(({ values }) => values.length < 2)) return `${start}, and no property splits it.`;
  if (finding === "alike") return `${start}, and no value stands out from the rest.`;
  return `${start}${before === after ? "" : ", which may be chance"}, and nothing stands out.`;
}

function subjectOf(of: Explained, nouns: Nouns): string {
  if (of.kind === "funnel") return "Conversion";
  const [metric] = of.metrics;
  if (metric.name !== undefined) return metric.name;
  const events = selectorLabel(metric);
  if (metric.measure === "count") return `The count of ${events}`;
  if (metric.measure === "people") return `The number of ${nouns.plural} with ${events}`;
  if (metric.measure === "perPerson") return `The count of ${events} per ${nouns.singular}`;
  const words = metricLabel({ ...metric, rolling: undefined, cumulative: undefined }).slice(events.length + 2);
  return `The ${words.replace(" ", " of ")} in ${events}`;
}

function reasonOf(cause: Cause, change: number, of: Explained, nouns: Nouns): string {
  const isMost = change !== 0 && cause.contribution / change >= 0.5;
  const name = valueLabel(cause);
  if (cause.by !== "mix" || !cause.share) {
    const moved = `${movement(cause, of)} while the rest ${movement(cause.rest, of)}`;
    return isMost ? `, mostly because of ${name}, which ${moved}` : `, and ${name} stands out: it ${moved}`;
  }
  const { before, after } = cause.share;
  const items = of.kind === "funnel" ? "entrants" : of.metrics[0].measure === "mean" ? "events" : nouns.plural;
  const share = `went from ${ROUGH_PERCENT.format(before ?? 0)} to ${ROUGH_PERCENT.format(after ?? 0)} of ${items}`;
  const period = cause.after === null || cause.rest.after === null ? "before" : "after";
  const verb = of.kind === "funnel" ? "converts at" : "averages";
  const [own, rest] = [cause[period] ?? cause.after, cause.rest[period] ?? cause.rest.after];
  const rates = `${verb} ${figureText(own, of)} against the rest's ${figureText(rest, of)}`;
  // A mix also moves the other values' parts, so its own is less than its effect.
  const lead = change !== 0 && (cause.mix ?? 0) / change >= 0.2 ? ", as the mix changed" : ", and the mix changed too";
  return `${lead}: ${name} ${share}, and ${rates}`;
}

function movement({ before, after }: Figures, of: Explained, isInFull = false): string {
  const [from, to] = [figureText(before, of), figureText(after, of)];
  if (before === null || after === null) return `went from ${from} to ${to}`;
  if (from === to) return `stayed at ${to}`;
  const verb = after > before ? "rose" : "fell";
  if (of.kind === "funnel" || before <= 0 || after <= 0) return `${verb} from ${from} to ${to}`;
  const share = Math.abs(after / before - 1);
  const size = (share < 0.1 ? PERCENT : ROUGH_PERCENT).format(share);
  return isInFull ? `${verb} ${size}, from ${from} to ${to}` : `${verb} ${size}`;
}
