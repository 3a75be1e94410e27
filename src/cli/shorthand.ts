import bytes from "bytes";
import { InvalidArgumentError } from "commander";
import type * as z from "zod";
import { DURATION, durationMs } from "../model/duration.ts";
import { numberIn } from "../model/values.ts";
import type { metricSchema } from "../query/kinds/experiment/schema.ts";
import { parseProperty, parseSelector } from "./expressions.ts";

// Metrics and plain values as they are typed on the command line.

export function parseNames(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(",").map((name) => name.trim())];
}

export const TREND_SYNTAX = `
After a metric's event may come its own ;measure=NAME, ;property=NAME, ;p=90, ;rolling=30 and ;cumulative.
A formula may start with its name: 'Stickiness=A / B'.`;

export function parseTrendMetric(text: string): object {
  const [, before, option, value] =
    /^(.+);\s*(cumulative$|(?:measure|property|p|rolling|name)(?==))=?([^;\]]*)$/s.exec(text) ?? [];
  if (option === undefined) return parseSelector(text);
  const read =
    { cumulative: () => true, property: parseProperty, p: parseNumber, rolling: parseCount }[option] ?? String;
  return { ...parseTrendMetric(before), [option]: read(value) };
}

export const FUNNEL_SYNTAX = `
After a step's event may come ;within=1h, the most time from the step before.`;

export function parseStep(text: string): object {
  const [, before, option, value] = /^(.+);\s*(within|name)=([^;\])]+)$/s.exec(text) ?? [];
  return option === undefined ? parseSelector(text) : { ...parseStep(before), [option]: value };
}

export function parseFormula(text: string): string | { formula: string; name: string } {
  const [, name, formula] = /^(.+)=([^=]*)$/s.exec(text) ?? [];
  return name === undefined ? text : { formula: formula.trim(), name };
}

export const METRIC_SYNTAX = `
A metric is an event, for its conversion; 'view>cart>purchase' for a funnel's; 'count(view)'; or 'sum(purchase,revenue)'.
After it may come ;down (less is better), ;cap=500, ;name=TEXT, and ;cuped=14d (a look-back) or ;cuped=PROPERTY.`;

export function parseMetric(text: string): z.input<typeof metricSchema> & object {
  const [, before, option, value] = /^(.+);\s*(down|(?:cap|cuped|name)(?==))=?([^;\]]*)$/s.exec(text) ?? [];
  if (option === "down" && value === "") return { ...parseMetric(before), direction: "down" };
  if (option === "name") return { ...parseMetric(before), name: value };
  if (option === "cap") return { ...parseMetric(before), cap: parseNumber(value) };
  if (option === "cuped")
    return {
      ...parseMetric(before),
      cuped: DURATION.test(value) ? { lookback: value } : { property: parseProperty(value) },
    };

  const [, counted] = /^count\((.+)\)$/s.exec(text) ?? [];
  if (counted !== undefined) return { ...parseSelector(counted), measure: "count" };
  const [, summed, property] = /^sum\((.+),([^,]+)\)$/s.exec(text) ?? [];
  if (summed !== undefined) return { ...parseSelector(summed), measure: "sum", property: parseProperty(property) };
  if (/^sum\(.*\)$/s.test(text))
    throw new InvalidArgumentError("Expected an event and its property, such as sum(purchase,revenue).");
  // In brackets the sign is a filter's, and with a space beside it part of a name.
  const steps = text.split(/(?<=\S)>(?=\S)(?![^[]*\])/).map(parseSelector);
  return steps.length === 1 ? steps[0] : { measure: "funnel", steps };
}

/** `a=90,b=10`. */
export function parseWeights(text: string): Record<string, number> {
  return Object.fromEntries(
    text.split(",").map((pair) => {
      const [, arm, weight] = /^(.+)=([^=]+)$/s.exec(pair) ?? [];
      if (arm === undefined) throw new InvalidArgumentError("Expected arms with their weights, such as a=90,b=10.");
      return [arm.trim(), parseNumber(weight.trim())];
    }),
  );
}

/** `0.05` or `5%`. */
export function parseNumber(text: string): number {
  const number = numberIn(text.replace(/%$/, ""));
  if (Number.isNaN(number)) throw new InvalidArgumentError("Expected a number, such as 0.05 or 5%.");
  return text.endsWith("%") ? number / 100 : number;
}

export function parseCount(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Expected a whole number.");
}

/** For an option that may be given several times. */
export function each<T>(parse: (text: string) => T): (text: string, earlier?: readonly T[]) => T[] {
  return (text, earlier = []) => [...earlier, parse(text)];
}

export function parseInterval(text: string): number {
  if (DURATION.test(text) && durationMs(text) > 0) return durationMs(text);
  throw new InvalidArgumentError("Expected a duration such as 30s or 5m.");
}

export function parseSize(text: string): number {
  const size = /^[\d.]+ *[kmgt]b$/i.test(text) ? bytes.parse(text) : null;
  if (size === null) throw new InvalidArgumentError("Expected a size such as 512MB or 2GB.");
  return size;
}
