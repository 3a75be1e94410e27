import type { Fact } from "../../model/facts.ts";
import { readId, readPersonIds } from "../../model/ids.ts";
import { numberIn } from "../../model/values.ts";
import { addClient, agentIn } from "../calls/client.ts";
import { countryCode } from "../calls/countries.ts";
import { filterCrawlerFacts, isCrawlersCall } from "../calls/crawlers.ts";
import { callObject, eventNameOf, type Fields, objectIn, propertiesOf } from "../calls/fields.ts";
import { addPage } from "../calls/page.ts";
import { deviceLink, profileWrites } from "../calls/person.ts";
import type { StatedSoftware } from "../calls/software.ts";
import { type CallOptions, epochTime, resolveTime } from "../calls/time.ts";
import { amplitudeChange } from "./changes.ts";
import { amplitudeGroups } from "./groups.ts";

/** Fields beside `event_properties` that are stored as properties too. */
const DESCRIBING_FIELDS = [
  ...["platform", "os_name", "os_version", "device_brand", "device_manufacturer", "device_model", "carrier"],
  ...["region", "city", "dma", "language", "session_id", "groups"],
  ...["location_lat", "location_lng", "partner_id"],
];

/** The fields of a purchase, each with its spelling in the Swift SDK. */
const PURCHASE_FIELDS = Object.entries({
  price: "price",
  quantity: "quantity",
  productId: "product_id",
  revenueType: "revenue_type",
  currency: "currency",
});

/** The facts in one Amplitude event. Throws a `FootfallError` for a bad one. */
export function factsOfAmplitude(input: unknown, options: CallOptions = {}): Fact[] {
  const call = callObject(input);
  const name = eventNameOf(call.event_type);
  const fields = name === "$identify" ? {} : objectIn(call, "event_properties");
  const url = fields["[Amplitude] Page Location"] ?? fields["[Amplitude] Page URL"] ?? fields.url;
  const unlessCrawler = (facts: Fact[]): Fact[] =>
    isCrawlersCall(call.user_agent, url) ? filterCrawlerFacts(call, facts) : facts;
  const ids = readPersonIds(call.user_id, call.device_id);
  const eventId = readId(call.insert_id ?? call.$insert_id);
  const time = resolveTime(epochTime(call.time, options), options);
  const records = amplitudeGroups(call, time);
  if (name === "$groupidentify") return records;
  const change = amplitudeChange(objectIn(call, "user_properties"));
  // Amplitude keeps the groups of an identify call with the user.
  const set = name === "$identify" ? { groups: objectIn(call, "groups"), ...change.set } : change.set;
  const writes = [...profileWrites(ids, time, { ...change, set }), ...records];
  if (name === "$identify") return unlessCrawler([...writes, ...deviceLink(ids, time)]);

  const describing = DESCRIBING_FIELDS.filter((field) => (call[field] ?? null) !== null);
  const properties = propertiesOf({
    ...Object.fromEntries(describing.map((field) => [field, call[field]])),
    country: countryCode(call.country) ?? call.country ?? undefined,
    app_version: call.app_version ?? call.version_name ?? undefined,
    ...purchaseOf(call, fields),
    ...fields,
  });
  const isView = name === "[Amplitude] Page Viewed";
  addPage(properties, { url, path: fields["[Amplitude] Page Path"], referrer: undefined, isView });
  addClient(properties, { userAgent: call.user_agent ?? agentIn(fields), ...softwareIn(call) }, call, options.sender);
  return unlessCrawler([{ type: "event", name, time, ...ids, eventId, idRule: "perDevice", properties }, ...writes]);
}

/** For the web, Amplitude has the browser in `os_name`, and the system where a phone has its model. */
function softwareIn({ platform, os_name, device_model, device_family }: Fields): StatedSoftware {
  const model = device_family ?? device_model;
  return platform === "Web" ? { browser: os_name, os: model, model } : { os: os_name ?? platform, model };
}

/** The same for its older SDKs, which have other names for a few fields. */
export function factsOfOlderAmplitude(input: unknown, options: CallOptions): Fact[] {
  const call = callObject(input);
  const { price, quantity, productId } = objectIn(call, "api_properties");
  return factsOfAmplitude({ time: call.timestamp, insert_id: call.uuid, price, quantity, productId, ...call }, options);
}

/**
 * The properties of a purchase, if the call is one. `own` are its event properties. Amplitude's SDKs send `revenue` as a
 * field or `$revenue` as a property, and its export has only the latter. A purchase is stored under both spellings, so
 * that one question covers the time before and after a move from Amplitude.
 */
function purchaseOf(call: Fields, own: Fields): Fields | undefined {
  const revenue = revenueOf(call, own);
  let purchase: Record<string, unknown> | undefined =
    revenue === undefined ? undefined : { revenue, $revenue: revenue };
  for (const [name, swiftName] of PURCHASE_FIELDS) {
    const value = call[name] ?? call[swiftName] ?? (revenue === undefined ? undefined : own[`$${name}`]);
    if (value === undefined || value === null) continue;
    purchase ??= {};
    purchase[name] = value;
    if (revenue !== undefined) purchase[`$${name}`] = value;
  }
  return purchase;
}

/** As Amplitude works it out. Among the fields, a price and a quantity outweigh a revenue; among the properties they do not. */
function revenueOf(call: Fields, own: Fields): number | undefined {
  const [price, quantity] = [amountIn(call.price), amountIn(call.quantity)];
  if (price && quantity) return amountIn(own.$revenue) ?? totalOf(price, quantity);
  return (
    amountIn(own.$revenue) ??
    amountIn(call.revenue) ??
    totalOf(price ?? amountIn(own.$price), quantity ?? amountIn(own.$quantity))
  );
}

/** Rounded, so that three at 3.99 make 11.97. */
function totalOf(price: number | undefined, quantity = 1): number | undefined {
  return price === undefined ? undefined : Number((price * quantity).toPrecision(15));
}

function amountIn(value: unknown): number | undefined {
  const amount = typeof value === "string" ? numberIn(value) : value;
  return typeof amount === "number" && Number.isFinite(amount) ? amount : undefined;
}
