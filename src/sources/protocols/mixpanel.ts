import { FootfallError } from "../../model/errors.ts";
import type { Fact } from "../../model/facts.ts";
import { ownerOf, type PersonIds, readId, readLinkableId, readPersonIds } from "../../model/ids.ts";
import { isRecord } from "../../model/values.ts";
import { addClient, agentIn } from "../calls/client.ts";
import { filterCrawlerFacts, isCrawlersCall } from "../calls/crawlers.ts";
import { callObject, eventNameOf, type Fields, objectIn, propertiesOf, without } from "../calls/fields.ts";
import { addPage } from "../calls/page.ts";
import { alias, deviceLink, markPossibleDevice, merge, profileWrites } from "../calls/person.ts";
import { IGNORED } from "../calls/rejects.ts";
import { type CallOptions, epochTime, resolveTime } from "../calls/time.ts";
import { mixpanelChange, mixpanelCharges } from "./changes.ts";
import { mixpanelGroup } from "./groups.ts";

const OWN_FIELDS = new Set(["token", "distinct_id", "time", "$insert_id", "$user_id", "$device_id"]);
const DEVICE_PREFIX = "$device:";
const SERVER_SDK = /^(node|python|ruby|go|php|jdk|java)$/;

/** The facts in one Mixpanel event, profile update or group update. Throws a `FootfallError` for a bad one. */
export function factsOfMixpanel(input: unknown, options: CallOptions = {}): Fact[] {
  const call = callObject(input);
  if (isMarkedIgnore(call) || isMarkedIgnore(call.properties)) return [IGNORED.optedOut];
  if ("$group_key" in call) return mixpanelGroup(call, resolveTime(epochTime(call.$time, options), options));
  if (isProfileUpdate(call)) return factsOfUpdate(call, options);

  const name = eventNameOf(call.event);
  const fields = objectIn(call, "properties");
  const facts = factsOfEvent(name, fields, call, options);
  return isCrawlersCall(fields.$user_agent, fields.$current_url) ? filterCrawlerFacts(call, facts) : facts;
}

function factsOfEvent(name: string, fields: Fields, call: Fields, options: CallOptions): Fact[] {
  const ids = idsOf(fields.distinct_id, fields);
  const eventId = readId(fields.$insert_id) ?? phoneEventId(call);
  const time = resolveTime(epochTime(fields.time, options), options);
  switch (name) {
    case "$identify":
      return identify(fields, ids, time);
    case "$create_alias":
      // An alias names one person and a person may have many, so the alias follows the link, unless it names a device.
      if (ids.userId === null) return alias(ids.anonymousId, fields.alias, time);
      return [...alias(fields.alias, ids.userId, time, "any two ids"), ...deviceAsUser(ids.userId, time)];
    case "$merge":
      return mergePair(fields.$distinct_ids, time);
  }
  const properties = propertiesOf(without(fields, OWN_FIELDS));
  const isView = name === "$mp_web_page_view";
  addPage(properties, { url: fields.$current_url ?? fields.url, referrer: fields.$referrer, isView });
  const client = {
    userAgent: agentIn(fields),
    browser: fields.$browser,
    os: fields.$os,
    model: fields.$model ?? fields.$device,
    country: fields.mp_country_code,
  };
  addClient(properties, client, call, options.sender);
  return markIfDevice([{ type: "event", name, time, ...ids, eventId, idRule: "loose", properties }], ids, fields);
}

function isMarkedIgnore(fields: unknown): boolean {
  return isRecord(fields) && Boolean(fields.$ignore) && fields.$ignore !== "false";
}

/** The event id from Mixpanel's phone SDKs. Mixpanel copies it to `$insert_id`, where an export has it. */
function phoneEventId({ $mp_metadata }: Fields): string | null {
  return isRecord($mp_metadata) ? readId($mp_metadata.$mp_event_id) : null;
}

/** Older SDKs send a device's id as a bare distinct id. */
function markIfDevice(facts: Fact[], ids: PersonIds, { $user_id, mp_lib }: Fields, isProfileUpdate = false): Fact[] {
  if (ids.anonymousId !== null || $user_id !== undefined) return facts;
  const isFromServer = typeof mp_lib === "string" && SERVER_SDK.test(mp_lib);
  return markPossibleDevice(ids.userId, facts, { isFromServer, isProfileUpdate });
}

export function isProfileUpdate(call: Fields): boolean {
  return !("event" in call) && ("$distinct_id" in call || "$token" in call);
}

/** A distinct id is a user's, unless the SDK says that it is the device's. */
function idsOf(distinct: unknown, { $user_id, $device_id }: Fields): PersonIds {
  const distinctId = readId(distinct);
  const given = readId($user_id);
  const deviceId = readId($device_id) ?? deviceIn(distinctId) ?? deviceIn(given);
  // After `createAlias`, the Swift SDK gives the device's id as the user's too.
  const userId = deviceIn(given) === null ? given : null;
  const isDevice = distinctId === deviceId || deviceIn(distinctId) !== null;
  return readPersonIds(userId ?? (isDevice ? null : distinctId), deviceId);
}

export function deviceIn(id: string | null): string | null {
  return id?.startsWith(DEVICE_PREFIX) ? id.slice(DEVICE_PREFIX.length) : null;
}

function identify(fields: Fields, ids: PersonIds, time: number): Fact[] {
  const user = fields.$identified_id ?? ids.userId;
  const previous = readId(fields.$anon_id ?? fields.$anon_distinct_id);
  const device = deviceIn(previous);
  if (device !== null || previous === null) return deviceLink(readPersonIds(user, device ?? ids.anonymousId), time);
  if (ids.anonymousId === null || ids.anonymousId === previous) return alias(previous, user, time, "device and user");
  // Without a reset, the browser calls whoever signed in before "anonymous". Linking them would fuse two accounts.
  return [...deviceLink(ids, time), IGNORED.userSwitches];
}

function mergePair(pair: unknown, time: number): Fact[] {
  if (!Array.isArray(pair) || pair.length !== 2)
    throw new FootfallError("bad_call", "A $merge needs two ids in $distinct_ids.");
  const [a, b] = pair.map(readLinkableId);
  const links = [a, b].flatMap((id) => deviceAsUser(id, time));
  return [...merge(a, b, time, "any two ids"), ...(a === null || b === null || a === b ? [] : links)];
}

/** Aliases and merges join user ids, so a device takes part by a link to its own name. Older SDKs give it no prefix. */
export function deviceAsUser(id: string | null, time: number): Fact[] {
  return deviceLink(readPersonIds(id, deviceIn(id) ?? id), time).map((link) => ({ ...link, joins: "any two ids" }));
}

function factsOfUpdate(call: Fields, options: CallOptions): Fact[] {
  const time = resolveTime(epochTime(call.$time, options), options);
  const change = mixpanelChange(call);
  const ids = idsOf(call.$distinct_id, call);
  return [
    ...markIfDevice(
      [...profileWrites(ids, time, change), ...mixpanelCharges(change, ids, time, options)],
      ids,
      call,
      true,
    ),
    ...("$delete" in call ? [erasureRequest(ids, time)] : []),
  ];
}

function erasureRequest(ids: PersonIds, time: number): Fact {
  const owner = ownerOf(ids);
  if (owner === null) throw new FootfallError("bad_call", "A $delete needs the id of a profile in $distinct_id.");
  return { type: "erasure", owner, time };
}
