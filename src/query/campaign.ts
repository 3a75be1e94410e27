import * as z from "zod";
import { durationMs } from "../model/duration.ts";
import { type PropertyRef, propertySchema } from "./filter.ts";
import {
  type Breakdown,
  type Group,
  type Grouped,
  type GroupKey,
  keySchema,
  planBreakdown,
  presentGroups,
} from "./groups.ts";
import { QUESTION_LIMITS } from "./limits.ts";
import type { Planned } from "./planned.ts";
import { filtersSchema, planSelector, type Selector, selectorFields, selectorSchema } from "./selector.ts";
import { durationSchema, type Timeframe, timeframeFields, unitSchema } from "./timeframe.ts";
import type { Warning } from "./warnings.ts";

/** The selectors of a campaign report. */
export const CAMPAIGN_ROLES = ["impression", "open", "click", "conversion", "cost"] as const;
export type CampaignRole = (typeof CAMPAIGN_ROLES)[number];

const COUNTED = [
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

export const campaignSchema = z
  .strictObject({
    kind: z.literal("campaign"),
    by: z.array(propertySchema).min(1).max(QUESTION_LIMITS.breakdownProperties),
    within: keySchema.default([]),
    impression: selectorSchema.optional(),
    open: selectorSchema.optional(),
    click: selectorSchema.optional(),
    conversion: selectorSchema.optional(),
    revenue: propertySchema.optional(),
    cost: z.strictObject({ ...selectorFields, property: propertySchema }).optional(),
    attribution: z
      .strictObject({
        model: z.enum(["lastTouch", "firstTouch"]).default("lastTouch"),
        window: durationSchema.default("7d"),
        viewWindow: durationSchema.default("1d"),
      })
      .prefault({}),
    sort: z.enum(CAMPAIGN_COLUMNS).default("impressions"),
    ascending: z.boolean().default(false),
    limit: z.int().min(1).max(QUESTION_LIMITS.groups).default(100),
    interval: unitSchema.optional(),
    filters: filtersSchema,
    ...timeframeFields,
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

export interface CampaignPlan {
  readonly kind: "campaign";
  readonly selectors: Readonly<Partial<Record<CampaignRole, Selector>>>;
  readonly revenue?: PropertyRef;
  readonly cost?: PropertyRef;
  readonly takesFirstTouch: boolean;
  readonly windowMs: number;
  readonly viewWindowMs: number;
  /** The range's ends; with `interval`, the buckets' edges cut to it. */
  readonly edges: readonly number[];
  readonly hasPeriods: boolean;
  /** Only rows whose keys start so count. Conversions are credited among all touches first. */
  readonly within: GroupKey;
  readonly sort: CampaignColumn;
  readonly ascending: boolean;
  readonly breakdown: Breakdown;
}

export type CampaignSums = Readonly<Record<(typeof COUNTED)[number], number>>;
export type Unattributed = Pick<CampaignSums, "conversions" | "converters" | "revenue">;

export interface CampaignCounts {
  /** The whole range, then each period. */
  readonly sums: readonly CampaignSums[];
  /** Zeros in a group. */
  readonly unattributed: Unattributed;
}

/** A rate with nothing to divide by is `null`. */
export type CampaignFigures = CampaignSums &
  Readonly<Record<Exclude<CampaignColumn, keyof CampaignSums>, number | null>>;
export type CampaignLine = CampaignFigures & { readonly periods?: readonly CampaignFigures[] };

export interface CampaignResult {
  readonly rows: readonly Group<CampaignLine>[];
  /** Of all rows. A person counts once in it. */
  readonly total: CampaignLine;
  readonly unattributed: Unattributed;
  /** With `interval`: the label of each of the `periods`, and those that the range or `now` cuts short. */
  readonly buckets?: readonly string[];
  readonly partial?: readonly string[];
}

const share = (part: number, whole: number): number | null => (whole === 0 ? null : part / whole);

/** Rates are of people, so that one person who clicks ten times is not ten. */
export function figureOf(sums: CampaignSums, column: CampaignColumn): number | null {
  if (column === "openRate") return share(sums.openers, sums.reach);
  if (column === "clickRate") return share(sums.clickers, sums.reach);
  if (column === "conversionRate") return share(sums.converters, sums.reach);
  return column === "roi" ? share(sums.revenue - sums.cost, sums.cost) : sums[column];
}

function withRates(sums: CampaignSums): CampaignFigures {
  return Object.fromEntries(CAMPAIGN_COLUMNS.map((column) => [column, figureOf(sums, column)])) as CampaignFigures;
}

export function planCampaign(
  query: CampaignQuery,
  timeframe: Timeframe,
): Planned<CampaignPlan, CampaignCounts, CampaignResult> {
  const { by, limit, interval, attribution, within, sort, ascending } = query;
  const periods = interval && timeframe.periods(interval);
  const buckets = periods?.labels ?? [];
  const plan: CampaignPlan = {
    kind: "campaign",
    selectors: Object.fromEntries(
      CAMPAIGN_ROLES.flatMap((role) => (query[role] ? [[role, planSelector(query[role], query.filters)]] : [])),
    ),
    revenue: query.revenue,
    cost: query.cost?.property,
    takesFirstTouch: attribution.model === "firstTouch",
    windowMs: durationMs(attribution.window),
    viewWindowMs: durationMs(attribution.viewWindow),
    edges: periods ? timeframe.clip(periods) : [timeframe.range.start, timeframe.range.end],
    hasPeriods: periods !== undefined,
    within,
    sort,
    ascending,
    breakdown: planBreakdown({ breakdown: by, limit }, (buckets.length + 1) * CAMPAIGN_COLUMNS.length) as Breakdown,
  };
  const present = (counts: Grouped<CampaignCounts>): CampaignResult => {
    const { groups = [], ...total } = presentGroups(
      counts,
      ({ sums: [whole, ...parts] }): CampaignLine => ({
        ...withRates(whole),
        ...(periods && { periods: parts.map(withRates) }),
      }),
    );
    return {
      rows: groups,
      total,
      unattributed: counts.all.unattributed,
      ...(periods && { buckets, partial: timeframe.partial(periods) }),
    };
  };
  return { plan, buckets, present };
}

/** Those that added nothing to the answer. */
export function emptySelectors(
  query: CampaignQuery,
  { total, unattributed }: CampaignResult,
): NonNullable<CampaignQuery[CampaignRole]>[] {
  const conversion = total.conversions + unattributed.conversions;
  const sizes = { impression: total.impressions, open: total.opens, click: total.clicks, conversion, cost: total.cost };
  return CAMPAIGN_ROLES.flatMap((role) => (sizes[role] === 0 && query[role]) || []);
}

export function unmatchedWithin({ within }: CampaignQuery, { rows }: CampaignResult): Warning[] {
  if (within.length === 0 || rows.length > 0) return [];
  return [{ code: "no_rows_within", message: `No row on these dates starts with ${JSON.stringify(within)}.` }];
}
