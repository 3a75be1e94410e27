import { factsOfAmplitude } from "../protocols/amplitude.ts";
import { hasAll, hasAny, nestedIn, type RecordFormat, utcTime } from "./record-format.ts";

export const AMPLITUDE_EVENTS: RecordFormat = {
  name: "Amplitude events",
  repeatsPeople: true,
  fits: (record) =>
    hasAll(record, "event_type", "event_time") &&
    hasAny(record, "amplitude_id", "$insert_id", "uuid", "server_upload_time") &&
    (hasAny(record, "event_properties", "user_properties") || typeof record.amplitude_id === "number"),
  reader: () => (record) =>
    factsOfAmplitude({
      ...record,
      time: utcTime(record.event_time)?.toJSON(),
      // The SDK's id is the one that live events have. Amplitude's own serves where there is none.
      insert_id: record.$insert_id ?? record.insert_id ?? record.uuid,
      app_version: record.version_name,
      carrier: record.device_carrier,
      groups: nestedIn(record, "groups"),
      event_properties: nestedIn(record, "event_properties"),
      user_properties: nestedIn(record, "user_properties"),
    }),
};
