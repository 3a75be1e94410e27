import { DateTime } from "luxon";
import { GENERATED_ID } from "../../identity/sign-ins.ts";
import { HOUR_MS, MINUTE_MS } from "../../model/duration.ts";
import { FootfallError } from "../../model/errors.ts";
import type { Fact } from "../../model/facts.ts";
import { recordsNamed } from "../../model/group-calls.ts";
import { readId, readPersonIds } from "../../model/ids.ts";
import { isRecord } from "../../model/values.ts";
import { type Fields, objectIn, without } from "../calls/fields.ts";
import { deviceLink, merge } from "../calls/person.ts";
import { epochTime, resolveTime } from "../calls/time.ts";
import { exportedGroup } from "../protocols/groups.ts";
import { deviceAsUser, deviceIn, factsOfMixpanel } from "../protocols/mixpanel.ts";
import { hasAll, hasAny, nestedIn, type RecordFile, type RecordFormat } from "./record-format.ts";

/** Mixpanel's server adds these, so live events have none. */
const BOOKKEEPING = new Set([
  ...["mp_processing_time_ms", "$mp_api_timestamp_ms", "$mp_api_endpoint", "$import"],
  ...["$distinct_id_before_identity", "$identity_failure_reason", "$is_reshuffled"],
]);
const ZONE_STEP_MS = 15 * MINUTE_MS;
const LEAST_SHIFTED_EVENTS = 5;

export const MIXPANEL_EVENTS: RecordFormat = {
  name: "Mixpanel events",
  repeatsPeople: true,
  // Mixpanel knows a repeat by its name, person and time as well.
  idsOf: () => "loose",
  fits: ({ event, properties, ...others }) =>
    event !== undefined &&
    Object.keys(others).length === 0 &&
    isRecord(properties) &&
    "time" in properties &&
    hasAny(properties, "distinct_id", "$insert_id", "$device_id", "$user_id"),
  reader(file) {
    if (file.mixpanelTimezone === undefined) refuseShiftedTimes(file);
    return (record) => {
      const fields = objectIn(record, "properties");
      const sentAs = fields.$distinct_id_before_identity ?? fields.distinct_id;
      const time = unshifted(resolveTime(epochTime(fields.time, {}), {}), file.mixpanelTimezone);
      const properties = { ...without(fields, BOOKKEEPING), distinct_id: sentAs, time };
      const facts = factsOfMixpanel({ event: record.event, properties });
      return [...facts, ...joinsToCanonical(facts[0], readId(fields.distinct_id))];
    };
  },
};

export const MIXPANEL_PROFILES: RecordFormat = {
  name: "Mixpanel profiles",
  ofPeople: true,
  // Those of groups are exported in the same shape.
  ofGroups: true,
  groupsOf: (valuesOf, { unit }) => (unit ? recordsNamed(unit, valuesOf("$distinct_id")) : []),
  fits: (record) => hasAll(record, "$distinct_id", "$properties"),
  reader: (file) => (record) => {
    const $set = nestedIn(record, "$properties");
    // As of its last change, so that an old export cannot undo a live write.
    const lastSeen = epochTime($set.$last_seen, { timezone: file.mixpanelTimezone ?? file.timezone });
    const time = resolveTime(file.givenTime ?? lastSeen, { defaultTime: file.startedAt });
    if (file.unit) return exportedGroup(file.unit, record.$distinct_id, "$distinct_id", time, $set);
    return factsOfMixpanel({ $distinct_id: record.$distinct_id, $set, $time: new Date(time).toJSON() });
  },
};

/** The export names each event's person by one canonical id, perhaps a device's. This links the event's ids to it. */
function joinsToCanonical(event: Fact | undefined, canonical: string | null): Fact[] {
  if (event?.type !== "event" || canonical === null) return [];
  const { userId, anonymousId, time } = event;
  if ((userId ?? anonymousId) === (deviceIn(canonical) ?? canonical)) return [];
  const mayBeDevice = deviceIn(canonical) !== null || GENERATED_ID.test(canonical);
  return [
    ...(userId === null
      ? deviceLink(readPersonIds(canonical, anonymousId), time)
      : merge(userId, canonical, time, "any two ids")),
    ...(mayBeDevice ? deviceAsUser(canonical, time) : []),
  ];
}

/** Projects from before 2023 count their seconds as if the project's clocks showed UTC. */
function unshifted(time: number, zone = "UTC"): string | null {
  if (zone === "UTC") return new Date(time).toJSON();
  return DateTime.fromMillis(time, { zone: "UTC" }).setZone(zone, { keepLocalTime: true }).toISO();
}

/** Detects shifted times by the time of processing, which is never shifted and is mostly seconds after the event. */
function refuseShiftedTimes({ name, sample }: RecordFile): void {
  const delays = sample.flatMap(({ properties }) => {
    const { time, mp_processing_time_ms: processed } = (properties ?? {}) as Fields;
    return typeof time === "number" && time >= 0 && typeof processed === "number"
      ? processed - (epochTime(time, {}) as number)
      : [];
  });
  const shifts = delays.flatMap((delay) => {
    const shift = Math.round(delay / ZONE_STEP_MS) * ZONE_STEP_MS;
    // An event can come late, but it cannot be processed before it happens.
    const isShift = shift < 0 || (shift > 0 && Math.abs(delay - shift) < MINUTE_MS);
    return isShift && Math.abs(shift) <= 14 * HOUR_MS ? shift : [];
  });
  // A few late events may each lie near some zone's offset by chance, but not near the same one.
  const isChance = shifts.length < LEAST_SHIFTED_EVENTS && shifts.some((shift) => shift > 0 && shift !== shifts[0]);
  if (shifts.length === 0 || 2 * shifts.length < delays.length || isChance) return;
  const hours = shifts[0] / HOUR_MS;
  const message =
    `${name}: the times are ${Math.abs(hours)} hours ${hours > 0 ? "before" : "after"} Mixpanel's own mp_processing_time_ms, as in a project ` +
    "from before 2023. Pass --mixpanel-timezone with that project's time zone, or with UTC if the times are right.";
  throw new FootfallError("ambiguous_date", message, { path: "mixpanelTimezone" });
}
