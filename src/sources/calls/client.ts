import { countryCode } from "./countries.ts";
import { type Fields, lacks, type Properties } from "./fields.ts";
import { isFromPhoneSdk, isFromServerSdk } from "./libraries.ts";
import { type Software, type StatedSoftware, softwareOfAgent, softwareStated } from "./software.ts";

/** What a request tells of the person, if their own browser or phone sent it. */
export interface Sender {
  /** Only a browser's. */
  readonly userAgent?: string | undefined;
  readonly country?: string | undefined;
}

/** What a vendor's call says about the person's browser or phone. */
interface Client extends StatedSoftware {
  readonly userAgent?: unknown;
  readonly country?: unknown;
}

export const CLIENT_PROPERTIES = ["browser", "os", "device", "country"];

/** The user agent among an event's properties, by any vendor's name. */
export function agentIn(fields: Fields): unknown {
  return fields.$raw_user_agent ?? fields.$useragent ?? fields.$user_agent ?? fields.user_agent ?? fields.userAgent;
}

/** Adds `browser`, `os`, `device` and `country`. A value that the event sets itself wins. */
export function addClient(properties: Properties, client: Client, call?: Fields, sender?: Sender): void {
  const { browser, os, device } = softwareOf(client, call, sender);
  setIfMissing(properties, "browser", browser);
  setIfMissing(properties, "os", os);
  setIfMissing(properties, "device", device);
  // A stated country that is not known by that name is kept as it is, by whoever stores the vendor's fields.
  setIfMissing(properties, "country", client.country ? countryCode(client.country) : sender?.country);
}

/** A user agent comes before the vendor's reading of it, so that one browser gets the same names from every SDK. */
function softwareOf(client: Client, call: Fields | undefined, sender: Sender | undefined): Software {
  const named = softwareOfAgent(client.userAgent);
  const requesting = softwareOfAgent(sender?.userAgent);
  if (requesting) return named ?? requesting;
  if (named && !isFromPhoneSdk(call)) return named;
  const stated = softwareStated(client);
  // An app may give its web view's user agent, though it is no browser.
  if (named) return { os: stated.os ?? named.os, device: stated.device ?? named.device };
  // Some SDKs for servers report the server's own system.
  return stated.device === "desktop" && !stated.browser && isFromServerSdk(call) ? {} : stated;
}

function setIfMissing(properties: Properties, name: string, value: string | undefined): void {
  if (value && lacks(properties, name)) properties.set(name, value);
}
