import * as z from "zod";
import { dimensionSchema } from "../../expr/schema.ts";
import { commonFields, unionOfKinds } from "../../fields.ts";
import { QUESTION_LIMITS } from "../../limits.ts";
import { dateSchema } from "../../timeframe.ts";
import { funnelSchema } from "../funnel/schema.ts";
import { type TrendMetric, trendSchema, windowOf } from "../trend/schema.ts";

/** The others are not made up of parts that add up. */
export const EXPLAINED_MEASURES = ["count", "people", "perPerson", "sum", "mean"] as const;

const ofSchema = unionOfKinds([trendSchema, funnelSchema]);

const againstSchema = z
  .strictObject({
    from: dateSchema.describe("The first day."),
    to: dateSchema.describe("The last day, which is included."),
  })
  .refine(({ from, to }) => from <= to, { path: ["from"], error: "it is after to." });

export const changeSchema = z
  .strictObject({
    kind: z.literal("change"),
    of: ofSchema.describe("The number to explain: a trend with one metric, or a funnel's overall conversion."),
    bucket: z
      .string()
      .optional()
      .describe("One point of `of`, by its bucket's label, which may be an hour's. Left out: the whole range."),
    against: againstSchema
      .optional()
      .describe("The dates to compare with. Default: the period before, and for an hour, that hour of the day before."),
    properties: z
      .array(dimensionSchema)
      .max(QUESTION_LIMITS.changeProperties)
      .optional()
      .describe("Where to look for causes. Default: the most used properties that have few values."),
    ...commonFields,
  })
  .superRefine(({ of, bucket }, context) => {
    const refusal = refusalOf(of, bucket);
    if (refusal) context.addIssue({ code: "custom", message: refusal.message, path: ["of", ...refusal.path] });
  });

export type ChangeQuestion = z.input<typeof changeSchema>;
export type ChangeQuery = z.output<typeof changeSchema>;
export type Explained = z.output<typeof ofSchema>;

export function isExplained(measure: TrendMetric["measure"]): measure is (typeof EXPLAINED_MEASURES)[number] {
  return EXPLAINED_MEASURES.some((one) => one === measure);
}

/** Why a change of this question, or of one of its points, cannot be explained, if it cannot. */
export function refusalOf(of: Explained, bucket?: string): { path: (string | number)[]; message: string } | undefined {
  if (of.breakdown.length > 0)
    return { path: ["breakdown"], message: "a change is of one number. Filter for the group, or use properties." };
  if (of.kind === "funnel")
    return of.steps.length < 2 ? { path: ["steps"], message: "a conversion needs two steps." } : undefined;
  if (of.metrics.length !== 1) return { path: ["metrics"], message: "a change is of one metric." };
  if (of.formulas.length > 0) return { path: ["formulas"], message: "a change is of a metric, not of a formula." };
  const [metric] = of.metrics;
  if (!isExplained(metric.measure)) {
    const message = `${metric.measure} does not split into parts that add up. Use count, people, perPerson, sum or mean.`;
    return { path: ["metrics", 0, "measure"], message };
  }
  if (bucket !== undefined && windowOf(metric, of).cumulative)
    return { path: ["cumulative"], message: "a cumulative point holds the ones before it. Ask without cumulative." };
  return undefined;
}
