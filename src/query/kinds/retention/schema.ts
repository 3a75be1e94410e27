import * as z from "zod";
import { selectorSchema } from "../../expr/schema.ts";
import { commonFields, valueSchema } from "../../fields.ts";
import { breakdownFields } from "../../groups.ts";
import { QUESTION_LIMITS } from "../../limits.ts";

export const retentionSchema = z
  .strictObject({
    kind: z.literal("retention"),
    start: selectorSchema.describe("The event that puts a person in a cohort."),
    return: selectorSchema.optional().describe("The event that counts as coming back. Default: the same as `start`."),
    period: z.enum(["day", "week", "month"]).default("week").describe("The length of a cohort and of a column."),
    periods: z
      .int()
      .min(1)
      .max(QUESTION_LIMITS.retentionPeriods)
      .default(8)
      .describe("How many columns. They are numbered from 0."),
    cohort: z
      .enum(["first", "recurring"])
      .default("first")
      .describe("Whether a person is in the cohort of their first start ever, or of every period with a start."),
    mode: z.enum(["on", "onOrAfter"]).default("on").describe("Whether a later return counts for a column too."),
    clock: z
      .enum(["calendar", "rolling"])
      .default("calendar")
      .describe("Whether columns are calendar periods, or spans from each person's own start."),
    value: valueSchema.optional().describe("Adds an amount to each cell."),
    ...commonFields,
    ...breakdownFields,
  })
  .overwrite((query) => ({ ...query, return: query.return ?? query.start }));

export type RetentionQuestion = z.input<typeof retentionSchema>;
export type RetentionQuery = z.output<typeof retentionSchema>;
