import { hash } from "node:crypto";
import { FootfallError } from "../../model/errors.ts";
import { readPersonIds } from "../../model/ids.ts";
import { compareText } from "../../model/text.ts";
import { isRecord, plainText, readCell, type Value } from "../../model/values.ts";
import { addClient } from "../calls/client.ts";
import { eventNameOf, type Fields, objectIn, propertiesOf } from "../calls/fields.ts";
import { addPage } from "../calls/page.ts";
import { profileWrites } from "../calls/person.ts";
import { resolveTime } from "../calls/time.ts";
import { hasAll, nestedIn, type RecordFormat, utcTime } from "./record-format.ts";

const DESCRIBING_FIELDS = ["platform", "stream_id", "device", "geo", "app_info", "ecommerce", "event_value_in_usd"];
const NESTED_FIELDS = [
  "event_params",
  "user_properties",
  "items",
  "device",
  "geo",
  "app_info",
  "ecommerce",
  "traffic_source",
  "collected_traffic_source",
];
const ITEM_FIELDS = ["item_id", "item_name", "item_brand", "item_category", "item_variant"];
/** With the parameters, these tell an event from the others of its batch, which share its time. */
const PLACE_FIELDS = [
  "user_pseudo_id",
  "event_timestamp",
  "event_name",
  "batch_page_id",
  "batch_ordering_id",
  "batch_event_index",
];

/** The tables `events_*` that Google Analytics 4 loads into BigQuery. */
export const GA4_EVENTS: RecordFormat = {
  name: "GA4 events",
  repeatsPeople: true,
  idsOf: () => "numbered",
  fits: (record) => hasAll(record, "event_name", "event_timestamp", "event_params"),
  reader: () => (row) => {
    const record = withNestedFields(row);
    const name = eventNameOf(record.event_name);
    const time = resolveTime(utcTime(record.event_timestamp)?.getTime(), {});
    const ids = readPersonIds(record.user_id, record.user_pseudo_id);
    const parameters = keyedValues(record, "event_params");
    const describing = Object.fromEntries(DESCRIBING_FIELDS.map((field) => [field, record[field]]));
    const items = ITEM_FIELDS.map(
      (field) => [field, listIn(record, "items").map((item) => item[field] ?? null)] as const,
    );
    const properties = propertiesOf({
      ...describing,
      items: Object.fromEntries(items.filter(([, values]) => values.some((value) => value !== null))),
      ...parameters,
    });
    addPage(properties, {
      url: parameters.page_location,
      referrer: parameters.page_referrer,
      campaign: campaignOf(record, parameters),
    });
    addClient(properties, {
      browser: properties.get("device.web_info.browser"),
      os: properties.get("device.operating_system"),
      device: properties.get("device.category"),
      country: properties.get("geo.country"),
    });
    // The export has no event id. This one is the same in a day's first table and in its final one.
    const place = [
      PLACE_FIELDS.map((field) => textOf(record[field])),
      Object.entries(parameters).sort(([a], [b]) => compareText(a, b)),
    ];
    const eventId = `ga4-${hash("md5", JSON.stringify(place))}`;
    // `traffic_source` is the person's first touch, though every event has it.
    const change = {
      set: keyedValues(record, "user_properties"),
      setOnce: { traffic_source: objectIn(record, "traffic_source") },
    };
    const writes = ids.userId === null && ids.anonymousId === null ? [] : profileWrites(ids, time, change);
    return [{ type: "event", name, time, ...ids, eventId, properties }, ...writes];
  },
};

/** In CSV each is JSON, which BigQuery's console wraps in an object of the same name. */
function withNestedFields(row: Fields): Fields {
  const parsed = NESTED_FIELDS.flatMap((field) => {
    const text = row[field];
    if (typeof text !== "string") return [];
    const wrapped = nestedIn({ [field]: text.trimStart().startsWith("[") ? `{"${field}":${text}}` : text }, field);
    return [[field, field in wrapped ? wrapped[field] : wrapped]];
  });
  return { ...row, ...Object.fromEntries(parsed) };
}

function textOf(value: unknown): string {
  return plainText((value ?? "") as Value);
}

function listIn(record: Fields, field: string): Fields[] {
  const list = record[field] ?? [];
  if (Array.isArray(list) && list.every(isRecord)) return list;
  throw new FootfallError("bad_call", `The record's ${field} must be a list of objects.`, { path: field });
}

/** BigQuery's JSON has whole numbers in quotes. */
function keyedValues(record: Fields, field: string): Fields {
  const entries = listIn(record, field).map((entry) => {
    const { string_value, int_value, double_value, float_value } = objectIn(entry, "value");
    const number = int_value ?? double_value ?? float_value ?? null;
    return [textOf(entry.key), string_value ?? (typeof number === "string" ? readCell(number) : number)];
  });
  return Object.fromEntries(entries);
}

function campaignOf(record: Fields, parameters: Fields): Fields {
  const collected = objectIn(record, "collected_traffic_source");
  return {
    source: collected.manual_source ?? parameters.source,
    medium: collected.manual_medium ?? parameters.medium,
    name: collected.manual_campaign_name ?? parameters.campaign,
    term: collected.manual_term ?? parameters.term,
    content: collected.manual_content ?? parameters.content,
  };
}
