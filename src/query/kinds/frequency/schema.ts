import * as z from "zod";
import { activitySchema, commonFields } from "../../fields.ts";

export const frequencySchema = z.strictObject({
  kind: z.literal("frequency"),
  activity: activitySchema,
  per: z
    .enum(["day", "week", "month", "event"])
    .default("day")
    .describe("What to count for each person: the days, weeks or months with such an event, or the events."),
  ...commonFields,
});

export type FrequencyQuestion = z.input<typeof frequencySchema>;
export type FrequencyQuery = z.output<typeof frequencySchema>;
