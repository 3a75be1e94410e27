import { ownerOf, readLinkableId } from "../../model/ids.ts";
import { factsOfAmplitude } from "../protocols/amplitude.ts";
import { hasAll, hasAny, nestedIn, type RecordFormat, utcTime } from "./record-format.ts";

export const AMPLITUDE_EVENTS: RecordFormat = {
  name: "Amplitude events",
  repeatsPeople: true,
  fits: (record) =>
    hasAll(record, "event_type", "event_time") &&
    hasAny(record, "amplitude_id", "$insert_id", "server_upload_time", "client_event_time") &&
    (hasAny(record, "event_properties", "user_properties") || typeof record.amplitude_id === "number"),
  reader: () => (record) => {
    const { device_type, device_family } = record;
    const time = utcTime(record.event_time);
    const facts = factsOfAmplitude({
      ...record,
      time: time?.toJSON(),
      // The SDK's id is the one that live events have. Amplitude's own serves where there is none.
      insert_id: record.$insert_id ?? record.insert_id ?? record.uuid,
      app_version: record.version_name,
      carrier: record.device_carrier,
      groups: nestedIn(record, "groups"),
      event_properties: { device_type, device_family, ...nestedIn(record, "event_properties") },
      user_properties: nestedIn(record, "user_properties"),
    });
    // The event that linked a device to its user may be older than the export.
    const person = readLinkableId(record.amplitude_id);
    const id = ownerOf({ userId: readLinkableId(record.user_id), anonymousId: readLinkableId(record.device_id) });
    return person && id && time ? [...facts, { type: "member", person, id, time: +time }] : facts;
  },
};
