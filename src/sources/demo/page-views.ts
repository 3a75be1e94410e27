import { SECOND_MS } from "../../model/duration.ts";
import type { Event, Fact } from "../../model/facts.ts";
import type { Value } from "../../model/values.ts";
import { BOUNCE_DEVICE_KINDS, BOUNCE_SOURCES, COUNTRIES } from "./market.ts";
import type { Random } from "./random.ts";
import {
  CART_PAGE,
  CATEGORY_PAGES,
  EVENT_PAGES,
  emailLink,
  LAST_PAGES,
  LINKS,
  type Page,
  PRODUCT_PAGES,
  SOFTWARE,
  type Software,
} from "./site.ts";
import { type Span, visitTimes } from "./visit-times.ts";

const CHANCE = { categoryFirst: 0.15, lookAround: 0.2 };
const MOST_BOUNCES = 3;
const TAG_NAMES = ["utm_source", "utm_medium", "utm_campaign"];

/** What all the page views of one visit share. */
interface Visitor {
  readonly device: string;
  readonly country: string;
  readonly software: Software;
}

/** One shopper's facts, with the page views that lead to their events, and each event's page, browser and system. */
export function withPageViews(facts: readonly Fact[], random: Random, span: Span): Fact[] {
  const result: Fact[] = [];
  const softwareByDevice: Record<string, Software> = {};
  let visitor: Visitor;
  let page: Page;
  let views = 0;
  let last: Event | undefined;

  for (const fact of facts) {
    // Events with no device are the shop's servers' own.
    if (fact.type !== "event" || !fact.properties.has("device")) {
      result.push(fact);
      continue;
    }
    if (fact.name === "visit") arrive(fact);
    else if (last) browseTo(fact, last.time);
    result.push(onPage(fact));
    last = fact;
  }
  leave();
  return result;

  function arrive(event: Event): void {
    leave();
    const device = textOf(event, "device");
    softwareByDevice[device] ??= random.pick(SOFTWARE[device]);
    visitor = { device, country: textOf(event, "country"), software: softwareByDevice[device] };
    const landing = land(random, visitor, textOf(event, "source"), textOf(event, "campaign"));
    views = 0;
    view(landing.page, event, Math.max(span.start, event.time - 1), landing.properties);
  }

  function browseTo(event: Event, since: number): void {
    const next = event.name === "view" ? PRODUCT_PAGES.get(textOf(event, "product")) : EVENT_PAGES.get(event.name);
    if (!next || next.path === page.path) return;
    const before = pageBefore(event);
    if (before && before.path !== page.path) view(before, event, Math.floor((since + event.time) / 2));
    view(next, event, event.time - 1);
  }

  function pageBefore(event: Event): Page | undefined {
    if (event.name === "checkout") return CART_PAGE;
    if (event.name !== "view" || !random.chance(CHANCE.categoryFirst)) return undefined;
    return CATEGORY_PAGES.get(textOf(event, "category"));
  }

  /** Shoppers see a second page at least. Those who see one are `bouncer`s. */
  function leave(): void {
    if (!last) return;
    let { time } = last;
    while (views < 2 || random.chance(CHANCE.lookAround)) {
      time += Math.ceil(random.logNormal(20 * SECOND_MS, 0.6));
      if (time > span.end) return;
      const next = random.pick(LAST_PAGES);
      if (next.path !== page.path) view(next, last, time);
    }
  }

  function view(next: Page, { userId, anonymousId }: Event, time: number, properties = describe(visitor, next)): void {
    page = next;
    views++;
    // Only a sign-in has both ids.
    result.push(pageView(time, anonymousId === null ? userId : null, anonymousId, properties));
  }

  function onPage(event: Event): Event {
    const properties = new Map<string, Value | null>();
    for (const [name, value] of event.properties) properties.set(name, value);
    properties.set("browser", visitor.software.browser).set("os", visitor.software.os).set("path", page.path);
    return { ...event, properties };
  }
}

/** Somebody who sees one page and leaves, each time they come. */
export function* bouncer(random: Random, span: Span): Iterable<Fact> {
  const anonymousId = random.uuid();
  const country = random.pick(COUNTRIES);
  const device = random.pick(BOUNCE_DEVICE_KINDS).name;
  const visitor = { device, country: country.code, software: random.pick(SOFTWARE[device]) };
  const times = visitTimes(random, span, country).slice(0, MOST_BOUNCES);
  const owner = { kind: "anonymous", text: anonymousId } as const;
  yield { type: "profile", owner, time: times[0], properties: new Map([["country", country.code]]) };
  for (const time of times)
    yield pageView(time, null, anonymousId, land(random, visitor, random.pick(BOUNCE_SOURCES).name, "").properties);
}

function land(
  random: Random,
  visitor: Visitor,
  source: string,
  campaign: string,
): { page: Page; properties: Map<string, Value> } {
  const { host, tags, landsOn } = campaign ? emailLink(campaign) : random.pick(LINKS[source]);
  const page = random.pick(landsOn);
  const properties = describe(visitor, page);
  if (host) properties.set("referrer", `https://${host}/`).set("referrer_domain", host);
  if (tags) {
    for (const [i, name] of TAG_NAMES.entries()) properties.set(name, tags[i]);
    properties.set("url", `${page.url}?${TAG_NAMES.map((name, i) => `${name}=${tags[i]}`).join("&")}`);
  }
  return { page, properties };
}

function describe({ device, country, software }: Visitor, { path, url }: Page): Map<string, Value> {
  return new Map<string, Value>()
    .set("device", device)
    .set("country", country)
    .set("browser", software.browser)
    .set("os", software.os)
    .set("path", path)
    .set("url", url);
}

function pageView(
  time: number,
  userId: string | null,
  anonymousId: string | null,
  properties: Event["properties"],
): Event {
  return { type: "event", name: "page", time, userId, anonymousId, eventId: null, properties };
}

function textOf({ properties }: Event, name: string): string {
  return String(properties.get(name) ?? "");
}
