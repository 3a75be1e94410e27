import * as z from "zod";
import { ACTIVE, dimensionSchema, selectorSchema } from "../../expr/schema.ts";
import { commonFields } from "../../fields.ts";
import { QUESTION_LIMITS } from "../../limits.ts";
import { durationSchema } from "../../timeframe.ts";

export const pathsSchema = z
  .strictObject({
    kind: z.literal("paths"),
    start: selectorSchema.optional().describe("Follows each person on from their first such event in the range."),
    end: selectorSchema.optional().describe("In place of `start`: follows each person back from it."),
    events: selectorSchema.prefault(ACTIVE).describe("The events that are steps. Default: `$active`."),
    label: dimensionSchema.optional().describe("What to call each step. Where it is unset, the event's name."),
    steps: z
      .int()
      .min(1)
      .max(QUESTION_LIMITS.steps)
      .default(5)
      .describe("How many steps to show. They are numbered from 0, which is the anchor."),
    window: durationSchema.default("1d").describe("How far from the anchor a path may reach."),
    repeats: z.boolean().default(false).describe("Whether neighbours with one label are each a step."),
    until: selectorSchema.optional().describe("Events that are steps too, and that stop a path."),
    limit: z
      .int()
      .min(1)
      .max(QUESTION_LIMITS.pathLabels)
      .default(8)
      .describe("How many labels to show at each step. The rest become `null`."),
    ...commonFields,
  })
  .refine(({ start, end }) => !start !== !end, { path: ["start"], error: "give one of start and end." });

export type PathsQuestion = z.input<typeof pathsSchema>;
export type PathsQuery = z.output<typeof pathsSchema>;
