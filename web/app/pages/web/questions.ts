import { MINUTE_MS } from "../../../../src/model/duration.ts";
import { bucketSizeFor, type Dates, type Preset, periodBefore } from "../../../../src/query/date-ranges.ts";
import { type FilterInput, type PropertyDimension, SESSION } from "../../../../src/query/expr/schema.ts";
import type { FunnelQuestion } from "../../../../src/query/kinds/funnel/schema.ts";
import type { TrendQuestion } from "../../../../src/query/kinds/trend/schema.ts";
import { dateIn } from "../../lib/dates.ts";

// All that the Web page asks. The benchmark imports this file, so it has no React.
// A visitor is always a person with a page view that passes the filters. So a row's number is the headline's once that
// row is a filter.

export const NOW_MINUTES = 5;
const MOST_ROWS = 100;

const ofSession = (property: string): PropertyDimension => ({ property, scope: "session" });

/** What the lists go by. All but the page are the visit's, so a visit is in one row of each. */
export const FACETS = {
  page: { property: "path", scope: "event" },
  entry: ofSession("entry.path"),
  exit: ofSession("exit.path"),
  channel: ofSession("channel"),
  source: ofSession("source"),
  campaign: ofSession("utm_campaign"),
  country: ofSession("country"),
  browser: ofSession("browser"),
  os: ofSession("os"),
  device: ofSession("device"),
} as const satisfies Record<string, PropertyDimension>;

export type Facet = keyof typeof FACETS;

/** Each card's tabs. Only the open one is asked for. */
export const CARDS = {
  sources: ["channel", "source", "campaign"],
  pages: ["page", "entry", "exit"],
  countries: ["country"],
  devices: ["browser", "os", "device"],
} as const satisfies Record<string, readonly Facet[]>;

/** `null` stands for a value that is not set. `goal` keeps the people who did that event on the dates. */
export type WebFilters = { readonly [facet in Facet]?: string | null } & { readonly goal?: string };

export interface WebView {
  /** The project's names for a page view. */
  readonly pageViews: string[];
  /** The events to show conversion to. */
  readonly goals: readonly string[];
  readonly dates: Dates;
  /** The preset that the dates come from, which decides the period before. */
  readonly range?: Preset;
  readonly timezone: string;
  readonly filters: WebFilters;
}

type Metric = Exclude<TrendQuestion["metrics"][number], string>;

/** What the page asks when it opens. */
export function firstScreen(view: WebView, clockMs = Date.now()): (TrendQuestion | FunnelQuestion)[] {
  return [
    headlineQuestion(view),
    headlineQuestion({ ...view, dates: periodBefore(view.dates, view.range) }, bucketSizeFor(view.dates)),
    ...Object.values(CARDS).map(([facet]) => listQuestion(view, facet)),
    ...(view.goals.length > 0 ? [conversionQuestion(view)] : []),
    nowQuestion(view, clockMs),
  ];
}

/** Its metrics begin with visitors, visits, page views and duration, and its formula is the bounce rate. */
export function headlineQuestion(view: WebView, interval = bucketSizeFor(view.dates)): TrendQuestion {
  const { page } = view.filters;
  const views = pageViewsOf(view);
  const hasPage: FilterInput = { ...ofSession("pages"), op: "gte", value: 1 };
  // Under a page filter, a bounce and a duration belong to the page that the visit entered by.
  const visits = { event: SESSION, filters: [hasPage, ...matching(FACETS.entry, page)] };
  const isBounce: FilterInput = { ...ofSession("bounced"), op: "eq", value: true };
  const metrics: Metric[] = [
    visitorsOf(view),
    { ...(page === undefined ? visits : { ...views, measure: "distinct", property: ofSession("id") }), name: "Visits" },
    { ...views, name: "Page views" },
    { ...visits, measure: "mean", property: ofSession("durationMs"), name: "Visit duration" },
    { ...visits, filters: [...visits.filters, isBounce], name: "Bounces" },
    ...(page === undefined ? [] : [{ ...visits, name: "Entries" }]),
  ];
  const formulas = [{ formula: page === undefined ? "E / B" : "E / F", name: "Bounce rate" }];
  return { ...trendOver(view), metrics, formulas, interval, filters: visitFilters(view.filters) };
}

/** Visitors by one facet. */
export function listQuestion(view: WebView, facet: Facet): TrendQuestion {
  return {
    ...trendOver(view),
    metrics: [visitorsOf(view)],
    filters: visitFilters(view.filters),
    breakdown: [FACETS[facet]],
    limit: MOST_ROWS,
  };
}

/**
 * Its metrics are all visitors, and then for each goal those who did it and how often they did. A goal is tied to a
 * visitor by the person, so it needs no page properties. The page's own goal filter is left out, or a rate would be 100%.
 */
export function conversionQuestion(view: WebView): TrendQuestion {
  const { goal: _, ...filters } = view.filters;
  const views = pageViewsOf(view);
  const seen = { ...views, filters: [...views.filters, ...visitFilters(filters)] };
  const ofVisitors = view.goals.flatMap((event): Metric[] => [
    { event, filters: [{ did: seen }], measure: "people", name: `Visitors with ${event}`.slice(0, 200) },
    { event, filters: [{ did: seen }] },
  ]);
  return { ...trendOver(view), metrics: [{ ...seen, measure: "people", name: "Visitors" }, ...ofVisitors] };
}

/**
 * A question's range is in whole days, but a funnel's window is exact. Nobody can take this one's second step, so those
 * who are pending at it are the people with a page view in the last few minutes.
 */
export function nowQuestion(view: WebView, clockMs: number): FunnelQuestion {
  const { timezone, dates } = view;
  const { goal, ...filters } = view.filters;
  const views = pageViewsOf(view);
  const converted = goal === undefined ? [] : [{ did: goal, ...dates }];
  return {
    kind: "funnel",
    steps: [
      { ...views, filters: [...views.filters, ...visitFilters(filters), ...converted] },
      { event: view.pageViews, filters: [{ any: [] }] },
    ],
    window: `${NOW_MINUTES}m`,
    from: dateIn(timezone, clockMs - NOW_MINUTES * MINUTE_MS),
    to: dateIn(timezone, clockMs),
    now: new Date(clockMs).toISOString(),
    timezone,
  };
}

/** With the longest buckets, for when only totals are read. */
function trendOver({ dates, timezone }: WebView): Omit<TrendQuestion, "metrics"> {
  return { kind: "trend", ...dates, timezone, interval: "year" };
}

function pageViewsOf({ pageViews, filters }: WebView): { event: string[]; filters: FilterInput[] } {
  return { event: pageViews, filters: matching(FACETS.page, filters.page) };
}

function visitorsOf(view: WebView): Metric {
  return { ...pageViewsOf(view), measure: "people", name: "Visitors" };
}

/** All but the page's. They mean the same on a page view and on its session. */
function visitFilters({ page: _, goal, ...others }: WebFilters): FilterInput[] {
  const ofFacets = Object.entries(others).flatMap(([facet, value]) => matching(FACETS[facet as Facet], value));
  return goal === undefined ? ofFacets : [...ofFacets, { did: goal }];
}

function matching(dimension: PropertyDimension, value: string | null | undefined): FilterInput[] {
  if (value === undefined) return [];
  return [value === null ? { ...dimension, op: "notSet" } : { ...dimension, op: "eq", value }];
}
