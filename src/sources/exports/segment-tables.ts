import { FootfallError } from "../../model/errors.ts";
import { parseJson } from "../json.ts";
import type { Fields } from "../protocols/fields.ts";
import { factsOfCall } from "../protocols/segment.ts";
import { hasAll, hasAny, type RecordFile, type RecordFormat, utcTime } from "./record-format.ts";

const OWN_COLUMN =
  /^(id|user_id|anonymous_id|previous_id|group_id|event|event_text|timestamp|original_timestamp|sent_at|received_at|uuid|uuid_ts|loaded_at|channel|context_.*)$/;
/** The tables whose columns do not show what their rows are. */
const TYPES_BY_TABLE: Readonly<Record<string, string>> = {
  pages: "page",
  screens: "screen",
  identifies: "identify",
  users: "identify",
  accounts: "group",
};

/** The tables that Segment and RudderStack load into a warehouse. Each row is turned back into its call. */
export const SEGMENT_TABLES: RecordFormat = {
  name: "Segment warehouse rows",
  fits: (record) =>
    hasAll(record, "id", "received_at") &&
    (hasAny(record, "uuid_ts", "original_timestamp", "event_text", "context_library_name") ||
      hasAll(record, "anonymous_id", "timestamp")),
  reader(file) {
    const type = typeOf(file);
    if (isTracksTable(file.name))
      file.warn(
        `${file.name}: the table tracks has no properties. Import the tables of the events with it, or before it.`,
      );
    return (row) => {
      const properties = Object.fromEntries(
        Object.entries(row).flatMap(([name, value]) =>
          OWN_COLUMN.test(name) || value === null ? [] : [[name, unstringified(value)]],
        ),
      );
      // A row of `users` is no call, and its id is the user's.
      const isUser = !hasAny(row, "user_id", "anonymous_id");
      return factsOfCall({
        type,
        messageId: row.id,
        userId: isUser ? row.id : row.user_id,
        anonymousId: row.anonymous_id,
        previousId: row.previous_id,
        event: row.event_text ?? row.event,
        timestamp: utcTime(row.timestamp ?? row.received_at),
        properties,
        traits: properties,
        context: { page: prefixed(row, "context_page_"), campaign: prefixed(row, "context_campaign_") },
      });
    };
  },
};

/** It has every event's id again, and the first row of an id is the one that is kept. So it is read last. */
export function isTracksTable(fileName: string): boolean {
  return /(^|[/\\.])tracks([-_\d]*(\.[^/\\]*)?|[/\\](part|data|\d)[^/\\]*)$/i.test(fileName);
}

function typeOf({ name, sample }: RecordFile): string {
  const has = (column: string): boolean => sample.some((row) => column in row);
  if (has("event") || has("event_text")) return "track";
  if (has("previous_id")) return "alias";
  if (has("group_id")) return "group";
  const table = wordsOf(name).findLast((word) => Object.hasOwn(TYPES_BY_TABLE, word));
  if (table) return TYPES_BY_TABLE[table];
  const message = `${name} is a Segment table, but its columns do not say which. Name the file or its folder pages, screens, identifies or users, or pass --event to read it as a plain table.`;
  throw new FootfallError("unknown_table", message);
}

/** Of the file's name and its folder's. */
function wordsOf(path: string): string[] {
  return path
    .toLowerCase()
    .split(/[/\\]/)
    .slice(-2)
    .join(" ")
    .split(/[^a-z]+/);
}

function prefixed(row: Fields, prefix: string): Fields {
  const own = Object.entries(row).filter(([name]) => name.startsWith(prefix));
  return Object.fromEntries(own.map(([name, value]) => [name.slice(prefix.length), value]));
}

/** A warehouse holds a list as its JSON. */
function unstringified(value: unknown): unknown {
  if (typeof value !== "string" || !value.startsWith("[")) return value;
  try {
    return parseJson(value);
  } catch {
    return value;
  }
}
