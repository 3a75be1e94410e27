import * as z from "zod";
import { activitySchema, commonFields, valueSchema } from "../../fields.ts";
import { intervalSchema } from "../../timeframe.ts";

export const STATUSES = ["new", "returning", "resurrected", "dormant"] as const;
export type Status = (typeof STATUSES)[number];

export const AMOUNTS = ["new", "retained", "expansion", "resurrected", "contraction", "churned"] as const;
export type Amount = (typeof AMOUNTS)[number];

export const lifecycleSchema = z.strictObject({
  kind: z.literal("lifecycle"),
  activity: activitySchema,
  interval: intervalSchema.default("week").describe("The length of a period."),
  value: valueSchema.optional().describe("Adds how an amount grew and shrank from each period to the next."),
  ...commonFields,
});

export type LifecycleQuestion = z.input<typeof lifecycleSchema>;
export type LifecycleQuery = z.output<typeof lifecycleSchema>;
