import * as z from "zod";
import { type Nouns, PEOPLE_NOUNS } from "../../definitions/units.ts";
import { dimensionLabel, selectorLabel } from "../../expr/labels.ts";
import { dimensionSchema, labelSchema, orEventName, selectorFields } from "../../expr/schema.ts";
import { commonFields } from "../../fields.ts";
import { breakdownFields } from "../../groups.ts";
import { QUESTION_LIMITS } from "../../limits.ts";
import { intervalSchema } from "../../timeframe.ts";

const PLAIN_MEASURES = ["count", "people", "perPerson"] as const;
export const PROPERTY_MEASURES = ["distinct", "sum", "mean", "min", "max", "median", "percentile"] as const;

const windowFields = {
  rolling: z
    .int()
    .min(1)
    .max(QUESTION_LIMITS.rollingDays)
    .optional()
    .describe("Makes each day's value cover this many days, ending with that one."),
  cumulative: z
    .boolean()
    .optional()
    .describe("Makes each value cover the range from its start to the end of that bucket."),
};

const metricSchema = z
  .strictObject({
    ...selectorFields,
    measure: z
      .enum([...PLAIN_MEASURES, ...PROPERTY_MEASURES])
      .default("count")
      .describe("Events, people or events per person; or else a measure of `property`."),
    property: dimensionSchema.optional().describe("What `distinct`, `sum`, `mean` and the rest are of."),
    p: z.number().min(0).max(100).optional().describe("For `percentile`: which one, such as 90."),
    ...windowFields,
  })
  .refine(({ measure, property }) => takesProperty(measure) === (property !== undefined), {
    path: ["property"],
    error: "the measures count, people and perPerson take no property, and the others take one.",
  })
  .refine(({ measure, p }) => (measure === "percentile") === (p !== undefined), {
    path: ["p"],
    error: "the measure percentile takes p, from 0 to 100, and the others take none.",
  });

export function takesProperty(measure: string): boolean {
  return PROPERTY_MEASURES.some((one) => one === measure);
}

const formulaText = z.string().max(1_000);
const namedFormulaSchema = z.strictObject({
  formula: formulaText.describe("The arithmetic."),
  name: labelSchema.optional().describe("What to call it in tables and charts."),
});

export const trendSchema = z
  .strictObject({
    kind: z.literal("trend"),
    metrics: z
      .array(orEventName(metricSchema))
      .min(1)
      .max(QUESTION_LIMITS.metrics)
      .describe("What to measure: selectors, each with a `measure`. A metric's own `rolling` or `cumulative` wins."),
    interval: intervalSchema.default("day").describe("The length of a bucket."),
    ...windowFields,
    formulas: z
      .array(z.union([formulaText, namedFormulaSchema]))
      .max(QUESTION_LIMITS.metrics)
      .default([])
      .describe("Arithmetic on the metrics `A`, `B` and so on, such as `100 * B / A`."),
    approximate: z.boolean().default(false).describe("Lets a rollup estimate people and different values."),
    ...commonFields,
    ...breakdownFields,
  })
  .superRefine((query, context) => {
    for (const [i, metric] of query.metrics.entries()) {
      const refuse = (field: "rolling" | "cumulative", message: string): void =>
        context.addIssue({
          code: "custom",
          message,
          path: metric[field] === undefined ? [field] : ["metrics", i, field],
        });
      const { rolling, cumulative } = windowOf(metric, query);
      if ((metric.rolling ?? query.rolling) !== undefined && query.interval !== "day")
        refuse("rolling", "only a daily trend can roll.");
      if (rolling > 1 && cumulative) refuse("cumulative", "a metric cannot be both cumulative and rolling.");
      if ((rolling > 1 || cumulative) && ["median", "percentile"].includes(metric.measure))
        refuse(cumulative ? "cumulative" : "rolling", `a ${metric.measure} cannot be cumulative or rolling.`);
    }
  });

export type TrendQuestion = z.input<typeof trendSchema>;
export type TrendQuery = z.output<typeof trendSchema>;
export type TrendMetric = z.output<typeof metricSchema>;

type Window = Pick<TrendMetric, "rolling" | "cumulative">;

export function windowOf(metric: Window, query: Window): Required<Window> {
  return { rolling: metric.rolling ?? query.rolling ?? 1, cumulative: metric.cumulative ?? query.cumulative ?? false };
}

/** Whether any of its metrics has a rolling window. */
export function rolls(query: TrendQuery): boolean {
  return query.metrics.some((metric) => windowOf(metric, query).rolling > 1);
}

export function metricLabel(metric: TrendMetric, nouns: Nouns = PEOPLE_NOUNS): string {
  const { name, measure, property, p, rolling = 1, cumulative } = metric;
  const ofUnit: Record<string, string> =
    nouns.plural === PEOPLE_NOUNS.plural ? {} : { people: nouns.plural, perPerson: `per ${nouns.singular}` };
  const words = [
    p === undefined ? (ofUnit[measure] ?? measure) : `p${p}`,
    ...(property ? [dimensionLabel(property)] : []),
  ].join(" ");
  return (
    name ??
    `${selectorLabel(metric)}: ${words}${cumulative ? ", cumulative" : rolling > 1 ? `, over ${rolling} days` : ""}`
  );
}

export function formulaOf(formula: TrendQuery["formulas"][number]): string {
  return typeof formula === "string" ? formula : formula.formula;
}

export function formulaLabel(formula: TrendQuery["formulas"][number]): string {
  return (typeof formula === "object" && formula.name) || formulaOf(formula);
}
