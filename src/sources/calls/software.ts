import { createRequire } from "node:module";
import type Bowser from "bowser";
import { LRUCache } from "lru-cache";
import { isBrowser, LONGEST_AGENT } from "./crawlers.ts";

// One set of names for browsers, systems and devices, whether they come from a user agent or from a vendor.

export interface Software {
  readonly browser?: string | undefined;
  readonly os?: string | undefined;
  readonly device?: string | undefined;
}

/** Each name, and how bowser and the vendors spell it. */
const BROWSERS = bySpelling({
  Chrome: ["Chrome iOS", "Chrome Mobile", "Chrome Mobile iOS", "Chrome WebView", "Chrome Headless", "Android Webview"],
  Safari: ["Mobile Safari", "Safari (in-app)"],
  Firefox: ["Firefox iOS", "Firefox Mobile", "Mobile Firefox"],
  Edge: ["Microsoft Edge", "Edge Mobile"],
  Opera: ["Opera Mini", "Opera Mobile", "Opera Touch", "Opera Coast"],
  "Samsung Internet": ["Samsung Internet for Android", "Samsung Browser"],
  "Internet Explorer": ["Internet Explorer Mobile", "IE", "IEMobile"],
  "Android Browser": ["Android Mobile"],
  "Yandex Browser": ["Yandex", "YaBrowser"],
  "Google Search": ["Google Search App", "GSA"],
  Whale: ["NAVER Whale Browser", "Whale Browser"],
  ...{ Brave: [], Chromium: [], DuckDuckGo: [], "UC Browser": [], Vivaldi: [] },
});

const SYSTEMS = bySpelling({
  macOS: ["Mac OS X", "Mac OS", "Mac", "Macintosh", "OS X"],
  iOS: ["iPhone OS", "iPadOS", "Apple iPhone", "Apple iPad"],
  Linux: ["Ubuntu", "Fedora", "Debian"],
  ChromeOS: ["Chrome OS", "Chromium OS"],
  ...{ Windows: [], Android: [], "Windows Phone": [], HarmonyOS: [], tvOS: [], watchOS: [], visionOS: [] },
});

const DEVICES = bySpelling({ desktop: [], mobile: [], tablet: [] });

const USUAL_DEVICES = new Map([
  ...["Windows", "macOS", "Linux", "ChromeOS"].map((os) => [os, "desktop"] as const),
  ...["iOS", "Android", "Windows Phone"].map((os) => [os, "mobile"] as const),
]);

/** Another browser's name is stored as its vendor gives it, if it looks like a name and not like a user agent. */
const PLAIN_NAME = /^[\p{L}][\p{L} -]{1,29}$/u;

const parsedAgents = new LRUCache<string, Software | false>({ max: 5_000, memoMethod: parseAgent });
let bowser: typeof Bowser | undefined;

/** `undefined` unless this is a browser's user agent. */
export function softwareOfAgent(userAgent: unknown): Software | undefined {
  if (typeof userAgent !== "string") return undefined;
  // The slice of a long text would keep all of it in the cache.
  const isLong = userAgent.length > LONGEST_AGENT;
  return (isLong ? parseAgent(userAgent.slice(0, LONGEST_AGENT)) : parsedAgents.memo(userAgent)) || undefined;
}

/** What an SDK, or a vendor's server, has worked out by itself. */
export interface StatedSoftware {
  readonly browser?: unknown;
  readonly os?: unknown;
  readonly device?: unknown;
  /** Such as `iPad13,4`. */
  readonly model?: unknown;
}

export function softwareStated({ browser, os, device, model }: StatedSoftware): Software {
  const system = nameIn(SYSTEMS, os);
  const isIPad = os === "iPadOS" || (typeof model === "string" && /^(apple )?ipad/i.test(model));
  // PostHog has kinds such as `Console`, for which the system's usual kind would be wrong.
  const kind = device ? nameIn(DEVICES, device) : isIPad ? "tablet" : system && USUAL_DEVICES.get(system);
  const other = typeof browser === "string" && PLAIN_NAME.test(browser) ? browser : undefined;
  return { browser: nameIn(BROWSERS, browser) ?? other, os: system, device: kind };
}

function parseAgent(userAgent: string): Software | false {
  if (!isBrowser(userAgent)) return false;
  // Loaded on use, so that commands start sooner.
  bowser ??= createRequire(import.meta.url)("bowser") as typeof Bowser;
  const { browser, os, platform } = bowser.parse(userAgent);
  // For a browser that it does not know, bowser gives a piece of the user agent.
  const other = Object.values(bowser.BROWSER_MAP).find((name) => name === browser.name);
  const system = nameIn(SYSTEMS, os.name) ?? os.name;
  const device = platform.type ? nameIn(DEVICES, platform.type) : system && USUAL_DEVICES.get(system);
  return { browser: nameIn(BROWSERS, browser.name) ?? other, os: system, device };
}

function bySpelling(spellings: Record<string, readonly string[]>): ReadonlyMap<string, string> {
  return new Map(
    Object.entries(spellings).flatMap(([name, others]) => [name, ...others].map((one) => [one.toLowerCase(), name])),
  );
}

function nameIn(names: ReadonlyMap<string, string>, spelling: unknown): string | undefined {
  return typeof spelling === "string" ? names.get(spelling.toLowerCase()) : undefined;
}
