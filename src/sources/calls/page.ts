import { type Fields, lacks, type Properties } from "./fields.ts";
import { withoutSecrets } from "./secrets.ts";
import { canonicalPath, type ParsedUrl, parseUrl, siteOf } from "./url.ts";

/** What a vendor's call says about where the event happened. */
export interface Page {
  readonly url: unknown;
  readonly referrer: unknown;
  readonly path?: unknown;
  /** The event is a page view, so a `path` of its own is a page's too. */
  readonly isView?: boolean;
  /** The page's host, where `url` is only a path. */
  readonly host?: unknown;
  /** Segment's `context.campaign`. */
  readonly campaign?: Fields;
}

/** Each tag, and its name in a campaign context. */
const TAGS = new Map([
  ["utm_source", "source"],
  ["utm_medium", "medium"],
  ["utm_campaign", "name"],
  ["utm_term", "term"],
  ["utm_content", "content"],
]);
/** PostHog's and Mixpanel's word for no referrer. */
const DIRECT = "$direct";
/** Footfall's name for the referrer's host, and the SDKs' names. */
const REFERRER_DOMAINS = [
  ...["referrer_domain", "referring_domain", "$referring_domain"],
  ...["$initial_referring_domain", "$session_entry_referring_domain"],
];

/** Adds the properties that have one name for all vendors. A value that the event sets itself wins. */
export function addPage(properties: Properties, { url, referrer, path, isView, host, campaign }: Page): void {
  if (campaign) for (const [name, field] of TAGS) setIfMissing(properties, name, campaign[field]);
  const page = parseUrl(url);
  if (!page) setIfMissing(properties, "url", url);
  else if (lacks(properties, "url")) properties.set("url", page.text);
  addPath(properties, page, path, isView);
  if (page) for (const [name, value] of page.tags) if (TAGS.has(name)) setIfMissing(properties, name, value);
  if (referrer !== DIRECT) setIfMissing(properties, "referrer", referrer);
  addReferrerDomain(properties, page?.site || siteNamed(properties, host));
}

function addPath(properties: Properties, page: ParsedUrl | undefined, fallback: unknown, isView = false): void {
  // Another event's own path may be a file's, in which `#` and `%20` are ordinary characters.
  const namesPage = isView || lacks(properties, "path");
  if (!page) setIfMissing(properties, "path", fallback);
  const own = properties.get("path") ?? null;
  const path = typeof own === "string" && own !== page?.pathname && own.startsWith("/") ? canonicalPath(own) : own;
  // An SDK's own path stops at the hash.
  if (page && (path === null || path === page.pathname || path === page.path)) properties.set("path", page.path);
  else if (namesPage && path !== own) properties.set("path", path);
}

/** A referrer on the same site is not a source of visitors, so it gets no referrer domain. */
function addReferrerDomain(properties: Properties, site: string): void {
  for (const name of REFERRER_DOMAINS) {
    const domain = properties.get(name);
    if (typeof domain !== "string") continue;
    if (domain === DIRECT ? name === "referrer_domain" : siteOf(domain) === site) properties.delete(name);
  }
  const from = parseUrl(properties.get("referrer"));
  if (from && from.site !== site) setIfMissing(properties, "referrer_domain", from.host);
}

function siteNamed(properties: Properties, host: unknown): string {
  // Where PostHog, Mixpanel and Amplitude give the page's host.
  const named =
    host ?? properties.get("$host") ?? properties.get("current_domain") ?? properties.get("[Amplitude] Page Domain");
  return typeof named === "string" ? siteOf(named) : "";
}

function setIfMissing(properties: Properties, name: string, value: unknown): void {
  if (typeof value === "string" && value !== "" && lacks(properties, name))
    properties.set(name, withoutSecrets(value.toWellFormed()));
}
