import type { IncomingHttpHeaders } from "node:http";
import { isbot } from "isbot";
import { LRUCache } from "lru-cache";
import { parse } from "tldts";
import type { Fact, Ignored } from "../../model/facts.ts";
import { isFromPhoneSdk } from "./libraries.ts";

export const CRAWLERS_CALL: Ignored = { type: "ignored", what: "calls from crawlers" };

/** A `program` is any other client that is no browser, such as curl, an HTTP library or a phone's app. */
type Client = "browser" | "test browser" | "crawler" | "program";

const TEST_BROWSER = /HeadlessChrome|Cypress|Playwright|Selenium|PhantomJS|jsdom/gi;
/** An app's own browser. It adds the app's name, which may hold a word such as "news" that marks crawlers. */
const WEB_VIEW = /; wv\)|Electron\/|Mobile\/\w+\b(?! Safari)/;
/** People's browsers whose names isbot takes for a crawler's. */
const MISTAKEN_BROWSER = /Sogou(MobileBrowser|MSE|Search)|NewsBreak\//g;
const PHONE_APP = /Dalvik|CFNetwork|Darwin\/|okhttp|Alamofire|; Scale\/\d/;
/** Some phone SDKs put their own name in the header, or leave that of their engine. */
const PHONE_LIBRARY = /\b(ios|android|swift|kotlin|flutter|react-native)\b|^Dart\/|^UnityPlayer\//i;
const ENGINE = /AppleWebKit|Gecko/;
const SELF_DECLARED = /bot\b|crawl|spider|slurp|externalhit|externalagent|mediapartners/i;
export const LONGEST_AGENT = 500;

const LOCAL_NAME = /^[^.]*$|\.(localhost|test|local|internal)$/;
const LOCAL_IP = /^(127|10|192\.168|172\.(1[6-9]|2\d|3[01]))\.|^(0\.0\.0\.0|::1)$/;

const clients = new LRUCache<string, Client>({ max: 2_000, memoMethod: clientNamed });

/** For a line of an access log, where only a person's browser makes a page view. So curl is a crawler here. */
export function isCrawler(userAgent: string): boolean {
  return clientOf(userAgent) !== "browser";
}

/** Programs such as PowerShell start with `Mozilla/` too, but name no engine. */
export function isBrowser(userAgent: string): boolean {
  return userAgent.startsWith("Mozilla/") && ENGINE.test(userAgent) && clientOf(userAgent).endsWith("browser");
}

/** Whether a phone's app could have sent this header. A server that uses the same HTTP library could too. */
export function isPhoneApp(userAgent: string): boolean {
  return PHONE_APP.test(userAgent) || PHONE_LIBRARY.test(userAgent);
}

/**
 * Whether a call's own user agent is a crawler's. A server or an app may give its own there, and is no crawler.
 * A test browser is one only if `url` is on a public site, so that developers' tests see their events.
 */
export function isCrawlersCall(userAgent: unknown, url: unknown): boolean {
  if (typeof userAgent !== "string") return false;
  const client = clientOf(userAgent);
  return client === "crawler" || (client === "test browser" && isPublic(url));
}

/** Whether a crawler runs a browser SDK. A server may call itself a bot, but sends no origin, and poses as no browser. */
export function isCrawlersRequest({ "user-agent": userAgent, origin, referer }: IncomingHttpHeaders): boolean {
  const page = origin ?? referer;
  return (page !== undefined || userAgent?.startsWith("Mozilla/") === true) && isCrawlersCall(userAgent, page);
}

/** Drops a call with a crawler's user agent, unless it names a user or is from an app, which may be called `Talbot`. */
export function filterCrawlerFacts(call: unknown, facts: Fact[]): Fact[] {
  // A record belongs to no person, so storing it cannot turn a crawler into one.
  const hasOnlyRecords = facts.length > 0 && facts.every(({ type }) => type === "record");
  return facts.some(showsUser) || hasOnlyRecords || isFromPhoneSdk(call) ? facts : [CRAWLERS_CALL];
}

function showsUser(fact: Fact): boolean {
  if (fact.type === "event") return fact.userId !== null && !fact.mayBeDevice;
  if (fact.type === "profile") return fact.owner.kind === "user" && !fact.mayBeDevice;
  return fact.type === "link" || fact.type === "merge";
}

function clientOf(userAgent: string): Client {
  // The slice of a long text would keep all of it in the cache.
  return userAgent.length > LONGEST_AGENT ? clientNamed(userAgent.slice(0, LONGEST_AGENT)) : clients.memo(userAgent);
}

function clientNamed(userAgent: string): Client {
  if (!isbot(userAgent.replace(MISTAKEN_BROWSER, "App"))) return "browser";
  if (!isbot(userAgent.replace(TEST_BROWSER, "Chrome"))) return "test browser";
  if (PHONE_APP.test(userAgent)) return "program";
  if (WEB_VIEW.test(userAgent) && !userAgent.includes("compatible;")) return "browser";
  return ENGINE.test(userAgent) || SELF_DECLARED.test(userAgent) ? "crawler" : "program";
}

function isPublic(url: unknown): boolean {
  if (typeof url !== "string" || !url.startsWith("http")) return false;
  const { hostname, isIp } = parse(url);
  return hostname !== null && !(isIp ? LOCAL_IP : LOCAL_NAME).test(hostname);
}
