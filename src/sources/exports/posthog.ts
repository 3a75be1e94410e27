import { SECOND_MS } from "../../model/duration.ts";
import { FootfallError } from "../../model/errors.ts";
import type { Fact } from "../../model/facts.ts";
import { recordsNamed } from "../../model/group-calls.ts";
import { readLinkableId, readPersonIds } from "../../model/ids.ts";
import type { Fields } from "../calls/fields.ts";
import { markPossibleDevice, profileWrites } from "../calls/person.ts";
import { exportedGroup } from "../protocols/groups.ts";
import { COOKIELESS_ID, factsOfPostHog } from "../protocols/posthog.ts";
import { hasAll, hasAny, nestedIn, type RecordFact, type RecordFormat, snapshotOf, utcTime } from "./record-format.ts";

const VENDOR = "posthog";
/** PostHog numbers a project's types of group, and copies each of an event's `$groups` to one of these. */
const GROUP_COLUMNS = [0, 1, 2, 3, 4].map((index) => `$group_${index}`);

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
    ...GROUP_COLUMNS,
  ]),
  fits: (record) =>
    !("user_id" in record) &&
    hasAll(record, "event", "distinct_id", "timestamp", "properties") &&
    hasAny(record, "uuid", "person_id", "elements_chain", "elements"),
  reader: () => (record) => {
    const { event, distinct_id } = record;
    const timestamp = utcTime(record.timestamp);
    const properties = nestedIn(record, "properties");
    const groups = GROUP_COLUMNS.flatMap((name) => ((record[name] ?? "") === "" ? [] : [[name, record[name]]]));
    const call = {
      event,
      distinct_id,
      timestamp,
      uuid: record.uuid ?? record.id,
      properties: { $elements_chain: record.elements_chain || undefined, ...Object.fromEntries(groups), ...properties },
      $set: { ...nestedIn(properties, "$set"), ...nestedIn(record, "set") },
      $set_once: nestedIn(record, "set_once"),
    };
    const inherited = nestedIn(record, "person_properties");
    const facts = factsOfPostHog(call, {}, inherited);
    // An event that was sent without person processing has none of its person's properties.
    return timestamp ? withPerson(facts, record, +timestamp, Object.keys(inherited).length > 0) : facts;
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
    const knownTime = file.givenTime ?? utcTime(record._inserted_at)?.getTime();
    const time = (knownTime ?? file.startedAt - SECOND_MS) + Math.max(0, version);
    const ids = readPersonIds(record.distinct_id, null);
    const writes = profileWrites(ids, time, { set: nestedIn(record, "properties") });
    // A row with no time may be older than the properties that it lacks.
    return withPerson(markPossibleDevice(ids.userId, writes), record, time, knownTime !== undefined);
  },
};

/** Its table `groups` under the names that SQL shows, or under those of its API and its database. */
export const POSTHOG_GROUPS: RecordFormat = {
  name: "PostHog groups",
  ofGroups: true,
  groupsOf(valuesOf, { unit }) {
    const [index] = [...valuesOf("group_type_index"), ...valuesOf("index")];
    return recordsNamed(unit ?? `$group_${index}`, [...valuesOf("group_key"), ...valuesOf("key")].slice(0, 1));
  },
  fits: (record) =>
    hasAll(record, "group_type_index", "group_key", "group_properties") ||
    (hasAll(record, "index", "key", "properties") && hasAny(record, "created_at", "updated_at")),
  reader(file) {
    let firstType: string | undefined;
    return (record) => {
      const prefix = "group_key" in record ? "group_" : "";
      const type = `$group_${record.group_type_index ?? record.index}`;
      if (!GROUP_COLUMNS.includes(type)) throw new FootfallError("bad_call", "A group's index must be from 0 to 4.");
      firstType ??= type;
      if (file.unit && type !== firstType) {
        const message =
          "The file has groups of several types. Without --records, each type is kept under its own property, such as $group_0.";
        throw new FootfallError("bad_call", message);
      }
      const time = file.givenTime ?? utcTime(record.updated_at ?? record._timestamp)?.getTime() ?? file.startedAt;
      const properties = nestedIn(record, `${prefix}properties`);
      return exportedGroup(file.unit ?? type, record[`${prefix}key`], `${prefix}key`, time, properties);
    };
  },
};

function withPerson(facts: readonly Fact[], record: Fields, time: number, isWhole: boolean): RecordFact[] {
  const [person, userId] = [readLinkableId(record.person_id), readLinkableId(record.distinct_id)];
  const all: RecordFact[] = [...facts, ...snapshotOf(facts, { scope: VENDOR, person, time, isWhole })];
  // The calls that joined a person's ids may be older than the export.
  if (person !== null && userId !== null && userId !== COOKIELESS_ID)
    all.push({ type: "member", person: `${VENDOR} ${person}`, id: { kind: "user", text: userId }, time });
  return all;
}
