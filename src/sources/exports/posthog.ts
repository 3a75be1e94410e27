import { SECOND_MS } from "../../model/duration.ts";
import { readLinkableId, readPersonIds } from "../../model/ids.ts";
import type { Fields } from "../protocols/fields.ts";
import { profileWrites, underDistinctId } from "../protocols/person.ts";
import { COOKIELESS_ID, factsOfPostHog } from "../protocols/posthog.ts";
import { hasAll, hasAny, type Membership, nestedIn, type RecordFormat, utcTime } from "./record-format.ts";

export const POSTHOG_EVENTS: RecordFormat = {
  name: "PostHog events",
  repeatsPeople: true,
  fields: new Set([
    "uuid",
    "id",
    "event",
    "distinct_id",
    "timestamp",
    "properties",
    "set",
    "set_once",
    "elements",
    "elements_chain",
    "person",
    "person_id",
    "person_properties",
    "team_id",
    "created_at",
    "_inserted_at",
    "bq_ingested_timestamp",
    "ip",
    "site_url",
  ]),
  fits: (record) =>
    !("user_id" in record) &&
    hasAll(record, "event", "distinct_id", "timestamp", "properties") &&
    hasAny(record, "uuid", "person_id", "elements_chain", "elements"),
  reader: () => (record) => {
    const { event, distinct_id } = record;
    const timestamp = utcTime(record.timestamp);
    const properties = nestedIn(record, "properties");
    const call = {
      event,
      distinct_id,
      timestamp,
      uuid: record.uuid ?? record.id,
      properties: { $elements_chain: record.elements_chain || undefined, ...properties },
      $set: { ...nestedIn(properties, "$set"), ...nestedIn(record, "set") },
      $set_once: nestedIn(record, "set_once"),
    };
    const facts = factsOfPostHog(call, {}, nestedIn(record, "person_properties"));
    return timestamp ? [...facts, ...membership(record, +timestamp)] : facts;
  },
};

export const POSTHOG_PERSONS: RecordFormat = {
  name: "PostHog persons",
  ofPeople: true,
  repeatsPeople: true,
  fits: (record) => hasAll(record, "distinct_id", "person_id", "properties") && !hasAny(record, "event", "timestamp"),
  reader: (file) => (record) => {
    if (record.is_deleted) return [];
    // A later version of a person must win, though their rows may have one time.
    const version = Number.isInteger(record.person_version) ? Math.min(record.person_version as number, SECOND_MS) : 0;
    const time =
      (file.givenTime ?? utcTime(record._inserted_at)?.getTime() ?? file.startedAt - SECOND_MS) + Math.max(0, version);
    const ids = readPersonIds(record.distinct_id, null);
    const writes = profileWrites(ids, time, { set: nestedIn(record, "properties") });
    return [...underDistinctId(ids.userId, writes), ...membership(record, time)];
  },
};

/** The calls that joined a person's ids may be older than the export. */
function membership(record: Fields, time: number): Membership[] {
  const [person, userId] = [readLinkableId(record.person_id), readLinkableId(record.distinct_id)];
  return person === null || userId === null || userId === COOKIELESS_ID
    ? []
    : [{ type: "member", person, id: { kind: "user", text: userId }, time }];
}
