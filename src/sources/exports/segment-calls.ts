import { CALL_TYPES, factsOfCall } from "../protocols/segment.ts";
import { hasAny, type RecordFormat, utcTime } from "./record-format.ts";

const CALL_FIELDS = ["userId", "anonymousId", "messageId", "previousId", "properties", "traits"];
const SPEC_FIELDS = new Set([
  ...CALL_FIELDS,
  ...["type", "event", "name", "category", "groupId", "context", "integrations", "channel", "version", "projectId"],
  ...["timestamp", "originalTimestamp", "sentAt", "receivedAt", "writeKey", "_metadata", "rudderId", "request_ip"],
]);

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
