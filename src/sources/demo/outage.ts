import { DAY_MS } from "../../model/duration.ts";
import { type Event, EXPOSURE, type Fact } from "../../model/facts.ts";
import { PAGES_AFTER_PRODUCT, PRODUCT_PAGES } from "./site.ts";
import { type Span, weekdayOf } from "./visit-times.ts";

// The demo's incident: for three days, product pages open blank on iOS. Most of iOS is Safari, which so mirrors it.

const BROKEN_OS = "iOS";
const OUTAGE_MS = 3 * DAY_MS;
const PRODUCT_PATHS = new Set<unknown>([...PRODUCT_PAGES.values()].map(({ path }) => path));
const LATER_PATHS = new Set<unknown>(PAGES_AFTER_PRODUCT.map(({ path }) => path));
/** What a blank page still sends. */
const SENT_ANYWAY = ["page", "visit", EXPOSURE.event];

/** The latest Monday to Wednesday, in UTC, that the span holds with a whole day after it. */
export function outageIn({ end }: Span): Span {
  const latest = (Math.floor(end / DAY_MS) - 1) * DAY_MS - OUTAGE_MS;
  const start = latest - weekdayOf(latest) * DAY_MS;
  return { start, end: start + OUTAGE_MS - 1 };
}

/** One shopper's facts, with their page views, less those that the outage prevented. */
export function withOutage(facts: readonly Fact[], outage: Span): Fact[] {
  let lostAt: number | undefined;
  return facts.filter((fact) => {
    // A change of plan is lost with its event.
    if (fact.type === "profile") return fact.time !== lostAt;
    if (fact.type !== "event" || !isPrevented(fact, outage)) return true;
    lostAt = fact.time;
    return false;
  });
}

function isPrevented({ name, time, properties }: Event, { start, end }: Span): boolean {
  if (time < start || time > end || properties.get("os") !== BROKEN_OS) return false;
  const path = properties.get("path");
  return LATER_PATHS.has(path) || (PRODUCT_PATHS.has(path) && !SENT_ANYWAY.includes(name));
}
