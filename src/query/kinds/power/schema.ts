import * as z from "zod";
import { selectorSchema } from "../../expr/schema.ts";
import { commonFields } from "../../fields.ts";
import { QUESTION_LIMITS } from "../../limits.ts";
import { metricSchema, testFields } from "../experiment/schema.ts";

const notZero = z.number().refine((size) => size !== 0, "no test can find an effect of 0.");

export const powerSchema = z
  .strictObject({
    kind: z.literal("power"),

    baseline: z.number().optional().describe("The control's rate, or with `sd` its mean. Default: measured."),
    sd: z.number().positive().optional().describe("The standard deviation, for a mean. Default: measured."),
    effect: notZero.optional().describe("The absolute difference to find. Or give `lift`, `perArm` or `days`."),
    lift: notZero.optional().describe("The relative difference to find, such as 0.1 for 10%."),
    perArm: z.int().min(2).optional().describe("The people in each arm."),
    days: z.int().min(1).optional().describe("How long the test gathers people."),
    arms: z.int().min(2).max(QUESTION_LIMITS.arms).default(2).describe("How many arms, with the control."),
    power: z.number().min(0.5).lt(1).default(0.8).describe("The chance of finding the effect, if it is there."),
    horizon: z.enum(["fixed", "sequential"]).default("fixed").describe("`sequential` allows looks as it runs."),
    peoplePerDay: z.number().positive().optional().describe("How many people enter each day. Default: measured."),
    exposure: selectorSchema
      .optional()
      .describe("The event at which people would enter, to measure from. Without `from`, over the last 28 days."),
    metric: metricSchema.optional().describe("What to measure the baseline of."),
    alpha: testFields.alpha,
    window: testFields.window,
    ...commonFields,
  })
  .refine(
    ({ effect, lift, perArm, days }) =>
      [effect, lift, perArm, days].filter((given) => given !== undefined).length === 1,
    {
      path: ["effect"],
      error: "give just one of effect, lift, perArm and days. The others follow from it.",
    },
  )
  .refine(({ baseline, sd, metric }) => metric || baseline !== undefined || sd !== undefined, {
    path: ["baseline"],
    error: "give a baseline, or an exposure and a metric to measure it from.",
  })
  .refine(({ metric, exposure }) => exposure || !metric, {
    path: ["exposure"],
    error: "a metric is measured from an exposure: the event at which people would enter the test.",
  })
  .refine(({ days, exposure, peoplePerDay }) => !days || exposure || peoplePerDay, {
    path: ["days"],
    error: "days need traffic: give an exposure or peoplePerDay.",
  });

export type PowerQuestion = z.input<typeof powerSchema>;
export type PowerQuery = z.output<typeof powerSchema>;
