import * as z from "zod";
import { DURATION, durationMs } from "../../../model/duration.ts";
import { plainText } from "../../../model/values.ts";
import { dimensionSchema, scalarSchema, selectorSchema } from "../../expr/schema.ts";
import { commonFields } from "../../fields.ts";
import { QUESTION_LIMITS } from "../../limits.ts";
import { durationSchema } from "../../timeframe.ts";

/** How many times a person must have an event. Each is tried for each name. */
export const THRESHOLDS = [1, 2, 3, 5, 10] as const;

export const driversSchema = z
  .strictObject({
    kind: z.literal("drivers"),
    start: selectorSchema.describe("Each person is followed from their first such event ever: their anchor."),
    observe: durationSchema.default("7d").describe("How long after the anchor their behaviour is watched."),
    goal: selectorSchema.describe("The later result. It counts after `observe` has passed, up to `window`."),
    window: durationSchema.default("28d").describe("How long after the anchor the goal may come."),
    properties: z
      .array(dimensionSchema)
      .max(QUESTION_LIMITS.driverProperties)
      .default([])
      .describe("Also tries each value of these, as it was at the anchor."),
    leaveOutEarly: z
      .boolean()
      .default(false)
      .describe("Leaves out those who already had a goal event while they were watched."),
    limit: z.int().min(1).max(QUESTION_LIMITS.groups).default(20).describe("How many drivers to show."),
    ...commonFields,
  })
  .refine(
    ({ observe, window }) =>
      !DURATION.test(observe) || !DURATION.test(window) || durationMs(window) > durationMs(observe),
    { path: ["window"], error: "it must be longer than observe, since the goal only counts after that." },
  );

export type DriversQuestion = z.input<typeof driversSchema>;
export type DriversQuery = z.output<typeof driversSchema>;

/** The fields of a `people` question about drivers. */
export const driverFields = {
  driver: z
    .union([
      z.strictObject({
        event: z.string().min(1).describe("The event's name."),
        atLeast: z.int().min(1).default(1).describe("How many times they had it while they were watched."),
      }),
      z.strictObject({
        property: dimensionSchema.describe("The property, as in the question's `properties`."),
        value: scalarSchema.transform(plainText).describe("Its value at the anchor."),
      }),
    ])
    .optional()
    .describe("One driver. Left out: all who were counted."),
  with: z.boolean().optional().describe("`false` for those without the `driver`. Default: `true`."),
  reached: z.boolean().optional().describe("Only those who reached the drivers' goal, or did not. Left out: both."),
};

export type DriverField = NonNullable<z.output<typeof driverFields.driver>>;
