import { readLinkableId, readPersonIds } from "../../model/ids.ts";
import type { Fields } from "../protocols/fields.ts";
import { profileWrites } from "../protocols/person.ts";
import { COOKIELESS_ID, factsOfPostHog } from "../protocols/posthog.ts";
import { hasAll, hasAny, type Membership, nestedIn, type RecordFormat, utcTime } from "./record-format.ts";

export const POSTHOG_EVENTS: RecordFormat = {
  name: "PostHog events",
  repeatsPeople: true,
  fits: (record) =>
    hasAll(record, "event", "distinct_id", "timestamp", "properties") &&
    hasAny(record, "uuid", "person_id", "elements_chain", "elements"),
  reader: () => (record) => {
    const { event, distinct_id } = record;
    const timestamp = utcTime(record.timestamp);
    const properties = nestedIn(record, "properties");
    const facts = factsOfPostHog({
      event,
      distinct_id,
      timestamp,
      uuid: record.uuid ?? record.id,
      properties: { $elements_chain: record.elements_chain || undefined, ...properties },
      // The person's properties as they were then come first, since the event may change them.
      $set: { ...nestedIn(record, "person_properties"), ...nestedIn(properties, "$set"), ...nestedIn(record, "set") },
      $set_once: nestedIn(record, "set_once"),
    });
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
    const time = file.givenTime ?? utcTime(record._inserted_at)?.getTime() ?? file.startedAt;
    const ids = readPersonIds(record.distinct_id, null);
    return [...profileWrites(ids, time, { set: nestedIn(record, "properties") }), ...membership(record, time)];
  },
};

/** The calls that joined a person's ids may be older than the export. */
function membership(record: Fields, time: number): Membership[] {
  const [person, userId] = [readLinkableId(record.person_id), readLinkableId(record.distinct_id)];
  return person === null || userId === null || userId === COOKIELESS_ID
    ? []
    : [{ type: "member", person, userId, time }];
}
