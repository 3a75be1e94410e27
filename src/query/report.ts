import * as z from "zod";
import { unionOfKinds } from "./fields.ts";
import { CAMPAIGN_COLUMNS, campaignSchema } from "./kinds/campaign/schema.ts";
import { frequencySchema } from "./kinds/frequency/schema.ts";
import { funnelSchema } from "./kinds/funnel/schema.ts";
import { lifecycleSchema } from "./kinds/lifecycle/schema.ts";
import { pathsSchema } from "./kinds/paths/schema.ts";
import { retentionSchema } from "./kinds/retention/schema.ts";
import { trendSchema } from "./kinds/trend/schema.ts";

/** Beside everyone, that is one for each of a chart's colours. */
export const MOST_SEGMENTS_COMPARED = 7;

export const PRESETS = ["today", "yesterday", "7d", "30d", "90d", "12m", "thisMonth", "lastMonth", "thisYear"] as const;

/** One series of a trend: a metric or a formula, by its place in the question, for everyone or for one group. */
const seriesChoiceSchema = z.strictObject({
  of: z.enum(["metric", "formula"]),
  index: z.int().min(0),
  group: z.array(z.string().nullable()).nullable().optional().describe("The group's key, or `null` for all others."),
  drawn: z.boolean(),
});

const numberFormatSchema = z.strictObject({
  of: z.enum(["metric", "formula"]),
  index: z.int().min(0),
  format: z.enum(["plain", "percent", "currency", "duration"]).describe("`percent` shows 0.5 as 50%."),
  currency: z
    .string()
    .regex(/^[A-Z]{3}$/, "expected a currency's code, such as EUR.")
    .optional()
    .describe("For `currency`: its code. Default: `USD`."),
  unit: z.enum(["ms", "s"]).optional().describe("For `duration`: what the number counts. Default: `ms`."),
});

const displaySchema = z.strictObject({
  range: z
    .enum(PRESETS)
    .optional()
    .describe("Dates that move with the calendar, in place of the question's own `from` and `to`."),
  compare: z.boolean().optional().describe("Whether the period before is shown too."),
  chart: z.string().max(40).optional().describe("One of the kind's charts. Default: its first."),
  column: z.enum(CAMPAIGN_COLUMNS).optional().describe("What a campaign's chart draws. Default: the column in `sort`."),
  allColumns: z.boolean().optional().describe("Whether a campaign's table has its counts beside its rates."),
  group: z
    .array(z.string().nullable())
    .nullable()
    .optional()
    .describe("The key of the group whose cohorts to show, or `null` for the rest. Default: everyone."),
  series: z
    .array(seriesChoiceSchema)
    .optional()
    .describe("The series of a trend that were ticked or unticked. The chart decides about the others."),
  formats: z
    .array(numberFormatSchema)
    .optional()
    .describe("How a trend's metrics and formulas are written, each by its place from 0. Downloads stay plain."),
  segments: z
    .array(z.string().min(1).nullable())
    .max(MOST_SEGMENTS_COMPARED + 1)
    .refine((names) => new Set(names).size === names.length, "a segment is there twice.")
    .optional()
    .describe("Segments to show side by side, each with all its own members. `null` stands for everyone."),
});

/** A question and how to show it: what a dashboard's URL holds, and what is saved. */
export const reportSchema = z.strictObject({
  question: unionOfKinds([
    trendSchema,
    funnelSchema,
    pathsSchema,
    retentionSchema,
    lifecycleSchema,
    frequencySchema,
    campaignSchema,
  ]),
  display: displaySchema.default({}),
});

export type Report = z.output<typeof reportSchema>;
export type ReportInput = z.input<typeof reportSchema>;
export type SeriesChoice = z.output<typeof seriesChoiceSchema>;
export type NumberFormat = z.output<typeof numberFormatSchema>;
export type Display = Report["display"];
