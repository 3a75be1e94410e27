import * as z from "zod";
import { dimensionSchema, selectorFields, selectorSchema } from "../../expr/schema.ts";
import { commonFields } from "../../fields.ts";
import { keySchema } from "../../groups.ts";
import { QUESTION_LIMITS } from "../../limits.ts";
import { durationSchema, intervalSchema } from "../../timeframe.ts";

/** The selectors of a campaign report. */
export const CAMPAIGN_ROLES = ["impression", "open", "click", "conversion", "cost"] as const;
export type CampaignRole = (typeof CAMPAIGN_ROLES)[number];

/** The columns that engines count. The others follow from them. */
export const COUNTED = [
  "impressions",
  "reach",
  "opens",
  "openers",
  "clicks",
  "clickers",
  "conversions",
  "converters",
  "revenue",
  "viewRevenue",
  "cost",
] as const;
export const CAMPAIGN_COLUMNS = [...COUNTED, "openRate", "clickRate", "conversionRate", "roi"] as const;
export type CampaignColumn = (typeof CAMPAIGN_COLUMNS)[number];

const attributionFields = {
  model: z.enum(["lastTouch", "firstTouch"]).default("lastTouch").describe("Which touch earns a conversion."),
  window: durationSchema.default("7d").describe("How long a click counts."),
  viewWindow: durationSchema.default("1d").describe("How long an impression counts, where there is no click."),
};

export const campaignSchema = z
  .strictObject({
    kind: z.literal("campaign"),
    by: z
      .array(dimensionSchema)
      .min(1)
      .max(QUESTION_LIMITS.breakdownProperties)
      .describe("The properties of the rows."),
    within: keySchema.default([]).describe("Only the rows that have these values of the first properties of `by`."),
    impression: selectorSchema.optional().describe("A message sent or an ad shown. Give this, `click` or both."),
    open: selectorSchema.optional().describe("A message opened."),
    click: selectorSchema.optional().describe("A click on a message or an ad."),
    conversion: selectorSchema.optional().describe("What is credited to the campaigns."),
    revenue: dimensionSchema.optional().describe("The conversion's amount."),
    cost: z
      .strictObject({ ...selectorFields, property: dimensionSchema.describe("The amount spent.") })
      .optional()
      .describe("The events that say what was spent."),
    attribution: z.strictObject(attributionFields).prefault({}).describe("How a conversion is credited."),
    sort: z.enum(CAMPAIGN_COLUMNS).default("impressions").describe("The column that orders the rows."),
    ascending: z.boolean().default(false).describe("Puts the least first."),
    limit: z.int().min(1).max(QUESTION_LIMITS.groups).default(100).describe("How many rows to show."),
    interval: intervalSchema.optional().describe("Adds the figures of each period of this length."),
    ...commonFields,
  })
  .refine(({ impression, click }) => impression || click, {
    path: ["impression"],
    error: "give an impression, a click or both.",
  })
  .refine(({ revenue, conversion }) => conversion || !revenue, {
    path: ["revenue"],
    error: "it is a property of the conversion, and there is none.",
  })
  .refine(({ by, within }) => within.length <= by.length, {
    path: ["within"],
    error: "it has values for the first properties of by, and no more.",
  });

export type CampaignQuestion = z.input<typeof campaignSchema>;
export type CampaignQuery = z.output<typeof campaignSchema>;

export const CAMPAIGN_LABELS: Readonly<Record<CampaignColumn, string>> = {
  impressions: "Impressions",
  reach: "Reach",
  opens: "Opens",
  openers: "Openers",
  openRate: "Open rate",
  clicks: "Clicks",
  clickers: "Clickers",
  clickRate: "Click rate",
  conversions: "Conversions",
  converters: "Converters",
  conversionRate: "Conversion rate",
  revenue: "Revenue",
  viewRevenue: "View revenue",
  cost: "Cost",
  roi: "ROI",
};

/** The columns that a report's selectors can fill, in order. */
export function campaignColumns(query: CampaignQuery): CampaignColumn[] {
  const { impression, open, click, conversion, revenue, cost } = query;
  const columns: (CampaignColumn[] | undefined)[] = [
    impression && ["impressions", "reach"],
    open && ["opens", "openers"],
    open && impression && ["openRate"],
    click && ["clicks", "clickers"],
    click && impression && ["clickRate"],
    conversion && ["conversions", "converters"],
    conversion && impression && ["conversionRate"],
    revenue && ["revenue"],
    revenue && impression && ["viewRevenue"],
    cost && ["cost"],
    cost && revenue && ["roi"],
  ];
  return columns.flatMap((some) => some ?? []);
}
