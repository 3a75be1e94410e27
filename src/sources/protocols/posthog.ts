import type { Event, Fact, Link } from "../../model/facts.ts";
import { readId, readLinkableId, readPersonIds } from "../../model/ids.ts";
import { isRecord } from "../../model/values.ts";
import { addClient, agentIn } from "../calls/client.ts";
import { filterCrawlerFacts, isCrawlersCall } from "../calls/crawlers.ts";
import { callObject, eventNameOf, type Fields, objectIn, propertiesOf, without } from "../calls/fields.ts";
import { addPage } from "../calls/page.ts";
import { alias, markPossibleDevice, merge, profileWrites } from "../calls/person.ts";
import { IGNORED } from "../calls/rejects.ts";
import { type CallOptions, isoTime, resolveTime } from "../calls/time.ts";
import type { Change } from "../calls/writes.ts";
import { postHogGroup } from "./groups.ts";

const OWN_FIELDS = new Set([
  ...["token", "distinct_id", "$insert_id", "$ignore_sent_at"],
  ...["$set", "$set_once", "$unset", "$heatmap_data"],
]);
/** The SDKs for servers send the key beside the events, so a `token` among their properties is the sender's own. */
const SERVER_SDK = /^posthog-(node|edge|python|ruby|go|php|java|server|rs|elixir|dotnet)$/;
const OWN_FIELDS_OF_SERVERS = new Set([...OWN_FIELDS].filter((field) => field !== "token"));
const KEY_PREFIX = /^(ff|phc)_/;
/** Stands for an id that PostHog's server would make from the IP address. Kept, it would make everyone one person. */
export const COOKIELESS_ID = "$posthog_cookieless";

/**
 * The facts in one PostHog event, of either protocol. Throws a `FootfallError` for a bad one.
 * `inherited` are person properties that an export adds, which the event itself did not set.
 */
export function factsOfPostHog(input: unknown, options: CallOptions = {}, inherited: Fields = {}): Fact[] {
  const call = callObject(input);
  const facts = factsIn(call, options, inherited);
  const { $raw_user_agent, $useragent, $user_agent, $current_url } = isRecord(call.properties) ? call.properties : {};
  const userAgent = $raw_user_agent ?? $useragent ?? $user_agent;
  return isCrawlersCall(userAgent, $current_url) ? filterCrawlerFacts(call, facts) : facts;
}

function factsIn(call: Fields, options: CallOptions, inherited: Fields): Fact[] {
  const name = eventNameOf(call.event);
  if (name === "$snapshot" || name === "$snapshot_items") return [IGNORED.recordings];
  if (name === "$$heatmap") return [IGNORED.heatmaps];

  const fields = objectIn(call, "properties");
  const distinctId = call.distinct_id ?? call.$distinct_id ?? fields.distinct_id;
  const ids = readPersonIds(distinctId === COOKIELESS_ID ? null : distinctId, null);
  const eventId = readId(call.uuid) ?? readId(fields.$insert_id);
  const time = timeOf(call, fields, options);
  const change = changeOf(call, fields);
  const writes = profileWrites(ids, time, { ...change, set: { ...inherited, ...change.set } });
  const isFromServer = SERVER_SDK.test(textOf(fields.$lib));
  const isAnonymous = fields.$is_identified === false;
  const markIfDevice = (facts: Fact[]): Fact[] =>
    fields.$is_identified === true
      ? facts
      : markPossibleDevice(ids.userId, facts, { isAnonymous, isFromServer, change });
  switch (name) {
    case "$groupidentify":
      return postHogGroup(fields, time);
    case "$set":
      return markIfDevice(writes);
    case "$identify": {
      const previous = fields.$anon_distinct_id ?? null;
      // As in PostHog, it then only sets properties, and a later alias may still join its id to another.
      if (previous === null) return markIfDevice(writes);
      if (previous === COOKIELESS_ID) return [...writes, ...signIn(readLinkableId(ids.userId), time)];
      return [...writes, ...alias(previous, ids.userId, time, "device and user")];
    }
    case "$create_alias":
      // A person may have many aliases and an alias one person, so it is the alias that follows a link.
      return [...writes, ...alias(fields.alias, ids.userId, time, "two users")];
    case "$merge_dangerously":
      return [...writes, ...merge(ids.userId, fields.alias, time)];
  }
  const lifted = call.session_id === undefined ? fields : { $session_id: call.session_id, ...fields };
  const hasOwnToken = isFromServer && !KEY_PREFIX.test(textOf(fields.token));
  const properties = propertiesOf(without(lifted, hasOwnToken ? OWN_FIELDS_OF_SERVERS : OWN_FIELDS));
  addPage(properties, {
    url: fields.$current_url ?? fields.url,
    path: fields.$pathname,
    referrer: fields.$referrer,
    isView: name === "$pageview",
  });
  const client = {
    userAgent: agentIn(fields),
    browser: fields.$browser,
    os: fields.$os_name ?? fields.$os,
    device: fields.$device_type,
    country: fields.$geoip_country_code,
  };
  addClient(properties, client, call, options.sender);
  if (fields.$heatmap_data !== undefined) writes.push(IGNORED.heatmaps);
  const event: Event = { type: "event", name, time, ...ids, eventId, properties };
  return markIfDevice([fields.$is_identified === true ? { ...event, isIdentified: true } : event, ...writes]);
}

/** What an `$identify` says in cookieless mode, where it has no device to link. */
function signIn(userId: string | null, time: number): Link[] {
  if (userId === null) return [];
  return [{ type: "link", from: { kind: "user", text: userId }, userId, time, joins: "device and user" }];
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

function timeOf(call: Fields, fields: Fields, options: CallOptions): number {
  const given = isoTime(call.timestamp, options);
  // Older browser releases say how long ago it was.
  if (given === undefined && typeof call.offset === "number" && options.defaultTime !== undefined)
    return resolveTime(undefined, { ...options, defaultTime: options.defaultTime - Math.round(call.offset) });
  const isExact = Boolean(fields.$ignore_sent_at || (isRecord(call.options) && call.options.disable_skew_correction));
  return resolveTime(given, options, { isExact });
}

/** Browsers put these beside the properties, and servers among them. */
function changeOf(call: Fields, fields: Fields): Change {
  return {
    set: { ...objectIn(fields, "$set"), ...objectIn(call, "$set") },
    setOnce: { ...objectIn(fields, "$set_once"), ...objectIn(call, "$set_once") },
    unset: call.$unset ?? fields.$unset,
  };
}
