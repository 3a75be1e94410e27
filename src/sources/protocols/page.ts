import { LRUCache } from "lru-cache";
import type { Fields, Properties } from "./fields.ts";

/** What a vendor's call says about where the event happened. */
export interface Page {
  readonly url: unknown;
  readonly referrer: unknown;
  readonly path?: unknown;
  /** Segment's `context.campaign`. */
  readonly campaign?: Fields;
}

interface Address {
  readonly path: string;
  readonly domain: string;
  readonly tags: readonly (readonly [name: string, value: string | null])[];
}

/** Each tag, and its name in a campaign context. */
const TAGS = Object.entries({
  utm_source: "source",
  utm_medium: "medium",
  utm_campaign: "name",
  utm_term: "term",
  utm_content: "content",
});
/** PostHog's and Mixpanel's word for no referrer. */
const DIRECT = "$direct";
const LONGEST_PARSED_URL = 16_384;

// Most events come from a few pages, and parsing a URL costs more than all else in a call.
const addresses = new LRUCache<string, Address | false>({
  max: 2_000,
  maxSize: 1 << 20,
  sizeCalculation: (_, url) => url.length,
  memoMethod: parseAddress,
});

/** Adds the properties that have one name for all vendors. A value that the event sets itself wins. */
export function addPage(properties: Properties, { url, referrer, path, campaign }: Page): void {
  if (campaign) for (const [name, field] of TAGS) offer(properties, name, campaign[field]);
  offer(properties, "url", url);
  const page = addressOf(url);
  if (page) {
    offer(properties, "path", page.path);
    for (const [name, value] of page.tags) offer(properties, name, value);
  }
  offer(properties, "path", path);
  if (referrer !== DIRECT) offer(properties, "referrer", referrer);
  const origin = addressOf(properties.get("referrer"));
  if (origin) offer(properties, "referrer_domain", origin.domain);
}

function offer(properties: Properties, name: string, value: unknown): void {
  if (typeof value !== "string" || value === "" || (properties.get(name) ?? null) !== null) return;
  properties.set(name, value.toWellFormed());
}

function addressOf(url: unknown): Address | false {
  return typeof url === "string" && url !== "" && url.length <= LONGEST_PARSED_URL && addresses.memo(url);
}

function parseAddress(text: string): Address | false {
  const isPath = text.startsWith("/") && !text.startsWith("//");
  const url = URL.parse(text, text.startsWith("/") ? "https://unknown.invalid" : undefined);
  if (url === null || url.hostname === "") return false;
  const tags = url.search.includes("utm_") ? TAGS.map(([name]) => [name, url.searchParams.get(name)] as const) : [];
  return { path: url.pathname, domain: isPath ? "" : url.hostname, tags };
}
