import { durationMs } from "../../../model/duration.ts";
import type { Breakdown, Expression, GroupKey, Plan, Selector } from "../../expr/plan.ts";
import type { Planner } from "../../planner.ts";
import {
  CAMPAIGN_COLUMNS,
  CAMPAIGN_ROLES,
  type CampaignColumn,
  type CampaignQuery,
  type CampaignRole,
  type COUNTED,
} from "./schema.ts";

export interface CampaignPlan extends Plan<CampaignCounts, CampaignFocus> {
  readonly kind: "campaign";
  readonly selectors: Readonly<Partial<Record<CampaignRole, Selector>>>;
  readonly revenue?: Expression;
  readonly cost?: Expression;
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
export type UnattributedColumn = "conversions" | "converters" | "revenue";

/** The columns of people, which rates are made of, and the selector behind each. */
export const PEOPLE_ROLES = {
  reach: "impression",
  openers: "open",
  clickers: "click",
  converters: "conversion",
} as const;
export const PEOPLE_COLUMNS = Object.keys(PEOPLE_ROLES) as (keyof typeof PEOPLE_ROLES)[];
export type CampaignPeople = Pick<CampaignSums, keyof typeof PEOPLE_ROLES>;

export interface CampaignCounts {
  /** The whole range, then each period. */
  readonly sums: readonly CampaignSums[];
  /** Beside `sums`, in a group: a person counts once for each key that they have, of which `other` has several. */
  readonly peopleByKey: readonly CampaignPeople[];
  /** Zeros in a group. */
  readonly unattributed: Pick<CampaignSums, UnattributedColumn>;
}

export interface CampaignFocus {
  readonly role: (typeof PEOPLE_ROLES)[keyof typeof PEOPLE_ROLES] | "unattributed";
  /** `null`: the whole range. */
  readonly bucket: number | null;
}

export interface PlannedCampaign {
  readonly plan: CampaignPlan;
  /** The labels of its periods, if it has any, and those of them that are cut short. */
  readonly buckets: readonly string[];
  readonly partial: readonly string[];
}

const share = (part: number, whole: number): number | null => (whole === 0 ? null : part / whole);

/** Rates are of people, so that one person who clicks ten times is not ten. */
export function figureOf(sums: CampaignSums, column: CampaignColumn): number | null {
  if (column === "openRate") return share(sums.openers, sums.reach);
  if (column === "clickRate") return share(sums.clickers, sums.reach);
  if (column === "conversionRate") return share(sums.converters, sums.reach);
  return column === "roi" ? share(sums.revenue - sums.cost, sums.cost) : sums[column];
}

export function campaignPeople(count: (column: keyof CampaignPeople) => number): CampaignPeople {
  return Object.fromEntries(PEOPLE_COLUMNS.map((column) => [column, count(column)])) as CampaignPeople;
}

export function planCampaign(query: CampaignQuery, planner: Planner): PlannedCampaign {
  const { by, limit, interval, attribution, within, sort, ascending } = query;
  const { timeframe } = planner;
  const periods = interval && timeframe.periods(interval);
  const buckets = periods?.labels ?? [];
  const selectors: CampaignPlan["selectors"] = Object.fromEntries(
    CAMPAIGN_ROLES.flatMap((role) => (query[role] ? [[role, planner.selector(query[role], query.filters)]] : [])),
  );
  const of = (...roles: CampaignRole[]): Selector[] => roles.flatMap((role) => selectors[role] ?? []);
  const cells = (buckets.length + 1) * CAMPAIGN_COLUMNS.length;
  const [windowMs, viewWindowMs] = [attribution.window, attribution.viewWindow].map(durationMs);
  const touchMs = Math.max(selectors.click ? windowMs : 0, selectors.impression ? viewWindowMs : 0);
  const plan: CampaignPlan = {
    kind: "campaign",
    selectors,
    revenue: planner.expression(query.revenue, of("conversion")),
    cost: planner.expression(query.cost?.property, of("cost")),
    takesFirstTouch: attribution.model === "firstTouch",
    windowMs,
    viewWindowMs,
    edges: periods ? timeframe.clip(periods) : [timeframe.range.start, timeframe.range.end],
    covers: timeframe.range,
    looksBackTo: selectors.conversion && timeframe.range.start - touchMs,
    hasPeriods: periods !== undefined,
    within,
    sort,
    ascending,
    breakdown: planner.breakdown(
      { breakdown: by, limit },
      of("impression", "open", "click", "cost"),
      cells,
    ) as Breakdown,
  };
  return { plan, buckets, partial: periods ? timeframe.partial(periods) : [] };
}
