import { DAY_MS } from "../../model/duration.ts";
import type { Fact } from "../../model/facts.ts";
import { deliver, type Mailing, scheduleMailings, spendOn } from "./campaigns.ts";
import { catalogue } from "./catalogue.ts";
import { companyTraffic } from "./companies.ts";
import { FIRST_VISIT_SOURCES, RETURN_SOURCES, WISH_SOURCE } from "./market.ts";
import { outageIn, withOutage } from "./outage.ts";
import { bouncer, withPageViews } from "./page-views.ts";
import { Random } from "./random.ts";
import { type Device, Shopper } from "./shopper.ts";
import { visit } from "./visit.ts";
import { type Span, visitTimes, wishTime } from "./visit-times.ts";

interface ShopSettings {
  /** A 32-bit integer. The same settings always give the same facts. */
  readonly seed: number;
  /** Over 90 days, each leaves about ten events. */
  readonly people: number;
  readonly days: number;
  /** Milliseconds since 1970. No fact is later. */
  readonly end: number;
  /** Adds page views, and as many people again who only bounce. The other events stay the same in time and number. */
  readonly hasPages?: boolean;
  /** Adds two dozen business customers, and the records of companies and products. The shoppers' facts stay the same. */
  readonly hasRecords?: boolean;
  /** Adds a driver: some put a product on their wish list, and come back to buy. With `hasPages`, also an outage. */
  readonly hasFindings?: boolean;
}

/** About 300,000 events. Add an `end`. */
export const DEMO_SHOP: Omit<ShopSettings, "end"> = {
  seed: 1,
  people: 15_000,
  days: 90,
  hasPages: true,
  hasRecords: true,
  hasFindings: true,
};

const WISH = { share: 0.11, returns: 0.65 };

/** Keeps the companies' draws apart from the shoppers'. */
const COMPANIES_SEED = 0x5a5a5a5a;

export function spanOf({ days, end }: Pick<ShopSettings, "days" | "end">): Span {
  return { start: end - days * DAY_MS, end };
}

/** An invented shop's traffic. It comes person by person, not in time order, so memory holds one person at a time. */
export function* shopTraffic(settings: ShopSettings): Iterable<Fact> {
  const { seed, people, days, end, hasPages, hasRecords, hasFindings } = settings;
  const random = new Random(seed);
  const pagesRandom = new Random(~seed);
  const span = spanOf({ days, end });
  const mailings = scheduleMailings(span);
  const outage = outageIn(span);
  let housemateDevice: Device | null = null;
  for (let serial = 0; serial < people; serial++) {
    const shopper: Shopper = new Shopper(random, span, serial, housemateDevice);
    if (hasFindings && random.chance(WISH.share)) shopper.wish = "wanted";
    simulate(shopper, mailings);
    if (shopper.isMember) housemateDevice = shopper.firstDevice;
    const facts = hasPages ? withPageViews(shopper.facts, pagesRandom, span) : shopper.facts;
    yield* hasFindings ? withOutage(facts, outage) : facts;
    if (hasPages) yield* bouncer(pagesRandom, span);
  }
  yield* mailings.filter((mailing) => mailing.sent > 0).map(spendOn);
  if (!hasRecords) return;
  yield* catalogue(span.start);
  yield* companyTraffic(new Random(seed ^ COMPANIES_SEED), span);
}

/** Plays out one person's own visits and the shop's mailings, in time order. */
function simulate(shopper: Shopper, mailings: readonly Mailing[]): void {
  const { random } = shopper;
  const [arrival, ...returns] = visitTimes(random, shopper.span, shopper.country);
  let delivered = 0;
  const deliverUntil = (time: number): void => {
    while (delivered < mailings.length && mailings[delivered].time <= time) deliver(mailings[delivered++], shopper);
  };

  shopper.waitUntil(arrival);
  shopper.recordCountry();
  visit(shopper, random.pick(FIRST_VISIT_SOURCES));
  const comesBack = shopper.wish === "saved" && random.chance(WISH.returns);
  const wishedAt = comesBack ? wishTime(random, arrival, shopper.country) : Number.POSITIVE_INFINITY;
  const times = wishedAt < shopper.span.end ? [...returns, wishedAt].sort((a, b) => a - b) : returns;
  for (const time of times) {
    deliverUntil(time);
    shopper.waitUntil(time);
    visit(shopper, time === wishedAt ? WISH_SOURCE : random.pick(RETURN_SOURCES));
  }
  deliverUntil(shopper.span.end);
}
