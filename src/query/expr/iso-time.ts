import { MINUTE_MS } from "../../model/duration.ts";

const DATE = "([0-9]{4}-[0-9]{2}-[0-9]{2})";
const CLOCK = String.raw`([01][0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9])(?:\.([0-9]{1,3})[0-9]{0,6})?)?`;
const ZONE = "( ?(?:Z|UTC|([+-])([0-9]{2})(?::?([0-9]{2}))?))";

/** What `before` and `since` read. Written for both JavaScript and the SQL engines, which need the groups' numbers. */
export const ISO_TIME = new RegExp(`^${DATE}(?:[T ]${CLOCK}${ZONE}?)?$`);
export const ISO_GROUPS = { hour: 2, minute: 3, second: 4, fraction: 5, zone: 6, sign: 7, hours: 8, minutes: 9 };

export interface IsoTime {
  /** What its clock shows, as if that were in UTC. */
  readonly wallMs: number;
  /** `null` if it names no offset. */
  readonly offsetMs: number | null;
}

export function readIsoTime(text: string): IsoTime | undefined {
  const [, date, hour = "00", minute = "00", second = "00", fraction = "", zone, sign, hours = 0, minutes = 0] =
    ISO_TIME.exec(text) ?? [];
  const wallMs = Date.parse(`${date}T${hour}:${minute}:${second}.${fraction.padEnd(3, "0")}Z`);
  // `Date.parse` lets through the 30th of February.
  if (Number.isNaN(wallMs) || !new Date(wallMs).toISOString().startsWith(date)) return undefined;
  const offsetMs = (sign === "-" ? -1 : 1) * (60 * Number(hours) + Number(minutes)) * MINUTE_MS;
  return { wallMs, offsetMs: zone === undefined ? null : offsetMs };
}
