import { FootfallError } from "../../model/errors.ts";
import { recordsNamed } from "../../model/group-calls.ts";
import type { Fields } from "../calls/fields.ts";
import { parseJson } from "../calls/json.ts";
import { SEGMENT_UNIT } from "../protocols/groups.ts";
import { CALL_TYPES, factsOfCall } from "../protocols/segment.ts";
import { hasAll, hasAny, type RecordFile, type RecordFormat, utcTime } from "./record-format.ts";

const CALL_FIELDS = ["userId", "anonymousId", "messageId", "previousId", "properties", "traits"];
const SPEC_FIELDS = new Set([
  ...CALL_FIELDS,
  ...["type", "event", "name", "category", "groupId", "context", "integrations", "channel", "version", "projectId"],
  ...["timestamp", "originalTimestamp", "sentAt", "receivedAt", "writeKey", "_metadata", "rudderId", "request_ip"],
]);

const OWN_COLUMN =
  /^(id|user_id|anonymous_id|timestamp|original_timestamp|sent_at|received_at|uuid_ts|loaded_at|context_.*)$/;
const EVENT_COLUMN = /^event(_text)?$/;
/** Some warehouses add these to every table, but they could be properties too. */
const ADDED_COLUMN = /^(uuid|channel)$/;
const TYPES_BY_TABLE: Readonly<Record<string, string>> = {
  pages: "page",
  screens: "screen",
  identifies: "identify",
  users: "user",
  aliases: "alias",
  groups: "group",
  accounts: "group",
};

export const SEGMENT_CALLS: RecordFormat = {
  name: "Segment calls",
  // A row of a table can have the type `page` too, but its ids would be lost if it were read as a call.
  fits: (record) =>
    CALL_TYPES.includes(record.type as string) &&
    !hasAny(record, "user_id", "anonymous_id") &&
    (hasAny(record, ...CALL_FIELDS) || (record.type === "track" && "event" in record)),
  fields: SPEC_FIELDS,
  reader:
    ({ timezone }) =>
    (record) => {
      const { timestamp } = record;
      const isEpoch = (typeof timestamp === "number" || typeof timestamp === "string") && /^\d{9}/.test(`${timestamp}`);
      return factsOfCall(isEpoch ? { ...record, timestamp: utcTime(timestamp) } : record, { timezone });
    },
};

/** The tables that Segment and RudderStack load into a warehouse. Each row is turned back into its call. */
export const SEGMENT_TABLES: RecordFormat = {
  name: "Segment warehouse rows",
  hasPropertyColumns: true,
  fits: (record) =>
    hasAll(record, "id", "received_at") &&
    (hasAny(record, "uuid_ts", "original_timestamp", "event_text") ||
      (hasAny(record, "anonymous_id") && Object.keys(record).some((name) => /^(sent_at$|context_)/.test(name)))),
  idsOf: (sample) => (hasNoProperties(sample) ? "yielding" : undefined),
  groupsOf: (valuesOf, file) =>
    typeOf(file) === "group"
      ? recordsNamed(SEGMENT_UNIT, [...valuesOf("group_id"), ...valuesOf("id")].slice(0, 1))
      : [],
  reader(file) {
    const type = typeOf(file);
    if (hasNoProperties(file.sample) && wordsOf(file.name).includes("tracks"))
      file.warn(`${file.name} has no properties. Those are in each event's own table, so import those tables too.`);
    const isProperty = (name: string): boolean =>
      !OWN_COLUMN.test(name) &&
      !(type === "track" && EVENT_COLUMN.test(name)) &&
      !(type === "group" && name === "group_id");
    return (row) => {
      const properties = Object.fromEntries(
        Object.entries(row).flatMap(([name, value]) =>
          isProperty(name) && value !== null ? [[name, parsedIfList(value)]] : [],
        ),
      );
      return factsOfCall({
        // A row of `users` is no call, and its id is the user's.
        ...(type === "user" ? { type: "identify", userId: row.id } : { type, userId: row.user_id }),
        messageId: row.id,
        anonymousId: row.anonymous_id,
        previousId: row.previous_id,
        // Nor is a row of `accounts`, whose id is the group's.
        ...(type === "group" && { groupId: "group_id" in row ? row.group_id : row.id }),
        event: row.event_text ?? row.event,
        timestamp: utcTime(row.timestamp ?? row.received_at),
        properties,
        traits: properties,
        context: {
          ...prefixed(row, "context_"),
          groupId: row.context_group_id,
          userAgent: row.context_user_agent,
          page: prefixed(row, "context_page_"),
          campaign: prefixed(row, "context_campaign_"),
        },
      });
    };
  },
};

/** True of the table `tracks`, which repeats the id of every event without its properties. */
function hasNoProperties(sample: readonly Fields[]): boolean {
  const isBare = (name: string): boolean => [OWN_COLUMN, EVENT_COLUMN, ADDED_COLUMN].some((kind) => kind.test(name));
  return sample.every((row) => hasAny(row, "event", "event_text") && Object.keys(row).every(isBare));
}

/** Which call a table holds. Its name outranks most columns, since a property may be called `event` or `group_id`. */
function typeOf({ name, sample }: RecordFile): string {
  const has = (column: string): boolean => sample.some((row) => column in row);
  if (has("event_text")) return "track";
  const words = wordsOf(name);
  const table = words.findLast((word) => Object.hasOwn(TYPES_BY_TABLE, word));
  // An event's own table, such as `invited_users`, has the column and more words in its name.
  if (table && (words[0] === table || !has("event"))) return TYPES_BY_TABLE[table];
  if (has("event")) return "track";
  if (has("previous_id")) return "alias";
  const message = `${name} is a Segment table, but its columns do not say which. Name the file or its folder pages, screens, identifies, users or groups, or pass --event to read it as a plain table.`;
  throw new FootfallError("unknown_table", message);
}

/** The words in the file's name or, for a numbered part, also in its folder's. */
function wordsOf(path: string): string[] {
  const [file, folder = ""] = path.toLowerCase().split(/[/\\]/).reverse();
  return (/^(part|data|\d)/.test(file) ? `${folder} ${file}` : file).split(/[^a-z]+/);
}

function prefixed(row: Fields, prefix: string): Fields {
  const own = Object.entries(row).filter(([name]) => name.startsWith(prefix));
  return Object.fromEntries(own.map(([name, value]) => [name.slice(prefix.length), value]));
}

/** A warehouse holds a list as its JSON. */
function parsedIfList(value: unknown): unknown {
  if (typeof value !== "string" || !value.startsWith("[")) return value;
  try {
    return parseJson(value);
  } catch {
    return value;
  }
}
