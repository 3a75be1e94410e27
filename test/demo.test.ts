import { describe, expect, test } from "vitest";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../src/model/duration.ts";
import type { Event, Fact } from "../src/model/facts.ts";
import { DEMO_FUNNEL } from "../src/sources/demo/funnel.ts";
import { outageIn } from "../src/sources/demo/outage.ts";
import { DEMO_SHOP, shopTraffic } from "../src/sources/demo/shop.ts";
import { withTempProject } from "./support/temp-project.ts";

const END = Date.parse("2026-03-31T15:20:00Z");
const START = END - DEMO_SHOP.days * DAY_MS;
const WEEK_MS = 7 * DAY_MS;

const facts = [...shopTraffic({ ...DEMO_SHOP, hasRecords: false, end: END })];
const events = facts.filter((fact) => fact.type === "event").sort((a, b) => a.time - b.time);
const signIns = events.filter((event) => event.userId !== null && event.anonymousId !== null);
const signInsByDevice = groupBy(signIns, (event) => event.anonymousId);
const timelines = groupBy(
  events.filter((event) => event.name !== "page" && personOf(event)),
  personOf,
);

function personOf({ userId, anonymousId }: Event): string | null {
  return userId ?? signInsByDevice.get(anonymousId)?.[0].userId ?? anonymousId;
}

function groupBy<Item, Key>(items: readonly Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    group.push(item);
    groups.set(keyOf(item), group);
  }
  return groups;
}

function share<Item>(items: readonly Item[], holds: (item: Item) => boolean): number {
  return items.filter(holds).length / items.length;
}

function named(name: string, where: Record<string, string> = {}): Event[] {
  const wanted = Object.entries(where);
  return events.filter(
    (event) => event.name === name && wanted.every(([key, value]) => event.properties.get(key) === value),
  );
}

/** The share of these events after which the same person does `name` within the window. */
function followedBy(causes: readonly Event[], name: string, windowMs: number): number {
  return share(causes, (cause) =>
    (timelines.get(personOf(cause)) ?? []).some(
      (event) => event.name === name && event.time >= cause.time && event.time <= cause.time + windowMs,
    ),
  );
}

describe("the generator", () => {
  const small = (seed: number): Fact[] => [...shopTraffic({ seed, people: 200, days: 30, end: END, hasPages: true })];

  test("gives the same facts for a seed, and others for another", () => {
    expect(small(7)).toEqual(small(7));
    expect(small(7)).not.toEqual(small(8));
  });

  test("streams, however many people are asked for", () => {
    const [first] = shopTraffic({ seed: 1, people: 1e12, days: 90, end: END });
    expect(first.type).toBe("profile");
  });

  test.each([1, 90])("keeps to whole milliseconds inside a span of %i days", (days) => {
    const made = [...shopTraffic({ seed: 3, people: 3_000, days, end: END, hasPages: true, hasRecords: true })];
    const isInside = (fact: Fact): boolean =>
      "time" in fact && Number.isInteger(fact.time) && fact.time >= END - days * DAY_MS && fact.time <= END;
    expect(share(made, isInside)).toBe(1);
  });

  test("makes a demo of about 300,000 events, with a tail of rare names", () => {
    expect(events.length / 300_000).toBeCloseTo(1, 1);
    const byName = [...groupBy(events, (event) => event.name).values()];
    expect(byName).toHaveLength(41);
    expect(share(byName, (group) => group.length < events.length / 100)).toBeGreaterThan(0.5);
  });
});

describe("people", () => {
  test("mostly stay anonymous, while members use two devices and now and then share one", () => {
    const devicesByUser = [...groupBy(signIns, (event) => event.userId).values()];
    expect(timelines.size / DEMO_SHOP.people).toBeCloseTo(1, 2);
    expect(devicesByUser.length / timelines.size).toBeLessThan(0.5);
    expect(share(devicesByUser, (devices) => devices.length === 2)).toBeGreaterThan(0.25);
    const shared = share([...signInsByDevice.values()], (users) => users.length > 1);
    expect(shared).toBeGreaterThan(0.002);
    expect(shared).toBeLessThan(0.03);
  });

  test("have a country, and members a plan", () => {
    const profiles = facts.filter((fact) => fact.type === "profile");
    expect(share(profiles, (write) => write.properties.has("country"))).toBe(1);
    const accounts = profiles.filter((write) => write.owner.kind === "user");
    expect(new Set(accounts.map((write) => write.properties.get("plan")))).toEqual(new Set(["free", "plus"]));
  });

  test("are skewed: the busiest tenth leave over 40% of the events", () => {
    const sizes = [...timelines.values()].map((timeline) => timeline.length).sort((a, b) => b - a);
    const busiest = sizes.slice(0, sizes.length / 10).reduce((sum, size) => sum + size);
    expect(busiest / (events.length - named("page").length)).toBeGreaterThan(0.4);
  });

  test("come back less and less, down to a plateau", () => {
    const early = [...timelines.values()].filter(([first]) => first.time < START + 4 * WEEK_MS);
    const retained = (week: number): number =>
      share(early, (timeline) =>
        timeline.some(({ name, time }) => name === "visit" && Math.floor((time - timeline[0].time) / WEEK_MS) === week),
      );
    expect(retained(1)).toBeGreaterThan(1.4 * retained(4));
    expect(retained(7)).toBeGreaterThan(0.7 * retained(4));
  });
});

describe("timing", () => {
  test("is quieter on Saturdays, and at night", () => {
    const byWeekday = groupBy(named("visit"), (event) => new Date(event.time).getUTCDay());
    expect(byWeekday.get(6)?.length).toBeLessThan(0.75 * (byWeekday.get(3)?.length ?? 0));
    const byHour = groupBy(named("visit", { country: "GB" }), (event) => new Date(event.time).getUTCHours());
    expect(byHour.get(3)?.length).toBeLessThan(0.25 * (byHour.get(20)?.length ?? 0));
  });

  test("comes in sessions", () => {
    const gapsBefore = (name: string): number[] =>
      [...timelines.values()].flatMap((timeline) =>
        timeline.flatMap((event, i) => (i > 0 && event.name === name ? [event.time - timeline[i - 1].time] : [])),
      );
    expect(share(gapsBefore("view"), (gapMs) => gapMs < 10 * MINUTE_MS)).toBeGreaterThan(0.98);
    expect(share(gapsBefore("visit"), (gapMs) => gapMs > HOUR_MS)).toBeGreaterThan(0.75);
  });
});

describe("the site", () => {
  const pages = named("page");
  const visits = [...groupBy(events.filter(personOf), personOf).values()].flatMap((timeline) => {
    const runs: Event[][] = [];
    for (const [i, event] of timeline.entries()) {
      if (i === 0 || event.time - timeline[i - 1].time > 30 * MINUTE_MS) runs.push([]);
      runs[runs.length - 1].push(event);
    }
    return runs.filter((run) => run.some(({ name }) => name === "page"));
  });
  const valuesOf = (list: Event[], name: string) => new Set(list.map(({ properties }) => properties.get(name)));

  test("leaves the shop's other events as they are without it", () => {
    const made = (hasPages: boolean) =>
      [...shopTraffic({ seed: 5, people: 200, days: 30, end: END, hasPages })].flatMap((fact) =>
        fact.type === "event" && fact.name !== "page" ? [fact] : [],
      );
    const withoutPage = (event: Event) => ({
      ...event,
      properties: new Map([...event.properties].filter(([name]) => !["path", "browser", "os"].includes(name))),
    });
    expect(made(true).map(withoutPage)).toEqual(made(false));
  });

  test("says of each page view where it was, and on what", () => {
    for (const name of ["path", "url", "country", "browser", "os", "device"])
      expect(valuesOf(pages, name), name).not.toContain(undefined);
    expect(valuesOf(pages, "path").size).toBeGreaterThan(60);
    expect(valuesOf(named("purchase"), "path")).toEqual(new Set(["/thank-you"]));
    expect(valuesOf(named("view", { product: "chef's knife" }), "path")).toEqual(new Set(["/products/chefs-knife"]));
  });

  test("is reached in many ways, and about 40% of its visits bounce", () => {
    const landings = visits.flatMap((run) => run.find(({ name }) => name === "page") ?? []);
    expect(valuesOf(landings, "path").size).toBeGreaterThan(10);
    expect(valuesOf(landings, "referrer_domain").size).toBeGreaterThan(10);
    expect(valuesOf(landings, "utm_medium")).toEqual(new Set([undefined, "email", "cpc", "paid_social"]));
    expect(share(visits, (run) => run.length === 1)).toBeCloseTo(0.4, 1);
  });
});

describe("the business customers", () => {
  const made = (hasRecords: boolean) => [...shopTraffic({ ...DEMO_SHOP, people: 100, end: END, hasRecords })];
  const [shoppers, all] = [made(false), made(true)];
  const added = all.slice(shoppers.length);
  const theirs = added.filter((fact) => fact.type === "event").sort((a, b) => a.time - b.time);
  const companyOf = (event: Event) => event.properties.get("company_id");
  const keysOf = (unit: string) =>
    new Set(added.flatMap((fact) => (fact.type === "record" && fact.unit === unit ? fact.key : [])));

  test("leave the shoppers as they are, and have a record for each company and product", () => {
    expect(all.slice(0, shoppers.length)).toEqual(shoppers);
    expect(new Set(theirs.map(companyOf))).toEqual(keysOf("company_id"));
    expect(keysOf("product")).toEqual(new Set(named("view").map(({ properties }) => properties.get("product"))));
  });

  test("get from signing up to paying as companies, and never as one person", () => {
    const steps = ["signup", "invite", "order", "payment"];
    const funnel = (keyOf: (event: Event) => unknown): number[] => {
      const depths = [...groupBy(theirs, keyOf).values()].map((timeline) =>
        timeline.reduce((depth, { name }) => depth + Number(name === steps[depth]), 0),
      );
      return steps.map((_, step) => depths.filter((depth) => depth > step).length);
    };
    expect(funnel(companyOf)).toEqual([24, 20, 18, 16]);
    expect(funnel(({ userId }) => userId).slice(1)).toEqual([20, 0, 0]);
  });
});

describe("the shop", () => {
  test("loses people at each step of its funnel", () => {
    const people = DEMO_FUNNEL.map((step) => new Set(named(step).map(personOf)).size);
    for (let step = 1; step < people.length; step++) expect(people[step]).toBeLessThan(0.9 * people[step - 1]);
    expect(share(named("purchase"), ({ properties }) => Number(properties.get("revenue")) > 0)).toBe(1);
    expect(share(named("view"), ({ properties }) => properties.has("price") && properties.has("category"))).toBe(1);
  });

  test("converts better on desktop than mobile, and from search than social", () => {
    const conversion = (where: Record<string, string>): number =>
      followedBy(named("visit", where), "purchase", HOUR_MS);
    expect(conversion({ device: "desktop" })).toBeGreaterThan(1.3 * conversion({ device: "mobile" }));
    expect(conversion({ source: "search" })).toBeGreaterThan(1.3 * conversion({ source: "social" }));
  });

  test("pays for e-mails, whose clicks lead to visits and purchases", () => {
    const [sent, opened, clicked, spend] = ["email_sent", "email_open", "email_click", "ad_spend"].map((name) =>
      named(name),
    );
    expect(opened.length).toBeLessThan(sent.length / 2);
    expect(clicked.length).toBeLessThan(opened.length / 2);
    expect(followedBy(clicked, "visit", MINUTE_MS)).toBeGreaterThan(0.95);
    expect(followedBy(clicked, "purchase", HOUR_MS)).toBeGreaterThan(5 * followedBy(sent, "purchase", HOUR_MS));

    const campaigns = (list: Event[]): Set<string> =>
      new Set(list.map(({ properties }) => `${properties.get("channel")}/${properties.get("campaign")}`));
    expect(campaigns(spend)).toEqual(campaigns(sent));
    expect(share(spend, (event) => personOf(event) === null && Number(event.properties.get("cost")) > 0)).toBe(1);
  });

  test("runs an even A/B test with a modest effect on purchases", () => {
    const [control, banner] = ["control", "banner"].map((variant) =>
      named("exposure", { experiment: "free-shipping-banner", variant }),
    );
    expect(banner.length / (control.length + banner.length)).toBeCloseTo(0.5, 1);
    const lift = followedBy(banner, "purchase", 2 * WEEK_MS) / followedBy(control, "purchase", 2 * WEEK_MS) - 1;
    expect(lift).toBeGreaterThan(0.05);
    expect(lift).toBeLessThan(0.3);
  });

  test("runs a bandit that shifts its traffic to the best arm", () => {
    const exposures = named("exposure", { experiment: "home-page-bandit" });
    const isBest = (event: Event): boolean => event.properties.get("variant") === "bestsellers";
    expect(share(exposures.slice(0, 1_000), isBest)).toBeLessThan(0.4);
    expect(share(exposures.slice(-1_000), isBest)).toBeGreaterThan(0.85);
    const others = exposures.filter((event) => !isBest(event));
    expect(followedBy(exposures.filter(isBest), "cart", HOUR_MS)).toBeGreaterThan(followedBy(others, "cart", HOUR_MS));
  });
});

test("the outage is the latest Monday to Wednesday with a whole day after it", () => {
  const startFor = (end: string) => new Date(outageIn({ start: START, end: Date.parse(end) }).start).toISOString();
  expect(startFor("2026-03-26T23:59Z")).toBe("2026-03-16T00:00:00.000Z");
  expect(startFor("2026-03-27T00:00Z")).toBe("2026-03-23T00:00:00.000Z");
});

test("the demo has a driver and an incident to find", { timeout: 120_000 }, () =>
  withTempProject({}, async (project) => {
    // Page views are half of the events, and none of these questions needs them.
    await project.importFacts(
      facts.filter((fact) => fact.type !== "event" || fact.name !== "page"),
      "demo",
    );
    const { drivers } = await project.query({ kind: "drivers", start: "visit", goal: "purchase" });
    expect(drivers[0]).toMatchObject({ event: "wishlist_add", atLeast: 1, significant: true });
    expect(drivers[0].lift).toBeGreaterThan(3);

    const [days, against] = [
      { from: "2026-03-23", to: "2026-03-25" },
      { from: "2026-03-16", to: "2026-03-18" },
    ];
    const trend = { kind: "trend", metrics: ["view"], ...days };
    for (const asked of [
      { of: trend, against },
      // In the first of these, small companies convert at 100% in both periods.
      ...[2, 3].map((steps) => ({ of: { kind: "funnel", steps: DEMO_FUNNEL.slice(0, steps), ...days }, against })),
      { of: { kind: "funnel", steps: DEMO_FUNNEL.slice(0, 2), window: "1h", from: days.to, to: days.to }, against },
    ]) {
      const { causes } = await project.query({ kind: "change", ...asked });
      expect(causes[0], asked.of.kind).toMatchObject({ property: "os", value: "iOS", significant: true });
      expect(causes[0].mirrors).toContainEqual(expect.objectContaining({ property: "browser", value: "Safari" }));
    }
    // A purchase sets the plan, so its present value would explain any change in purchases.
    const { causes } = await project.query({
      kind: "change",
      of: { kind: "funnel", steps: DEMO_FUNNEL, ...days },
      against,
    });
    expect(causes.filter(({ significant, property }) => significant && property.includes("plan"))).toEqual([]);
  }),
);
