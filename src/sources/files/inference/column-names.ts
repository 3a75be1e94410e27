import { isPrivate } from "../../calls/fields.ts";
import { plainName } from "../job/spellings.ts";

// The names by which columns are known, in lower case and with only letters and digits.
// Each role has ranks: a name of a later rank counts only in a table with none of an earlier one.

const names = (...ranks: string[]): string[][] => ranks.map((rank) => rank.split(" "));

export const KNOWN_NAMES = {
  user: names(
    "userid uid distinctid customerid custid personid memberid playerid subscriberid contactid",
    "user customer person username accountid useruuid",
    "email useremail emailaddress",
    "customeremail buyeremail contactemail billingemail",
  ),
  anonymous: names(
    "anonymousid anonid anonymous userpseudoid visitorid cookieid domainuserid",
    "deviceid clientid visitor",
    "anonymoususerid networkuserid fullvisitorid idvisitor gaclientid browserid installid installationid",
  ),
  time: names(
    "time timestamp ts datetime date day eventtime eventtimestamp eventts eventdate eventdatetime occurredat createdat",
  ),
  event: names("eventname event eventtype action", "type activity actiontype behavior behaviortype"),
  id: names("messageid eventid uuid insertid"),
} as const;

/** In Snowplow's tables, known by their other columns, `event` is only a kind of event. */
export function isSnowplowKind(name: string, allNames: readonly string[]): boolean {
  return (
    plainName(name) === "event" && ["eventname", "domainuserid"].every((mark) => allNames.map(plainName).includes(mark))
  );
}

/** Used only to choose among columns that hold times. By its name alone, `created` could hold a yes or a no. */
export const LIKELY_TIME_NAMES = names(
  "derivedtstamp",
  "collectortstamp",
  "created createddate createdon createdtime datecreated creationdate creationtime orderdate transactiondate",
);

/** In a table of people, other dates are properties such as the day of signing up. */
export const PROFILE_TIME_NAMES = names("time timestamp ts updatedat");

export const TIME_WORD = /time|date|stamp|created|when|(^|[^a-z])(ts|at|dt|t)$/i;

const UTC_SUFFIX = /(utc|gmt)[\p{Pe}\s]*$/iu;
const ALL_NAMES = new Set(Object.values(KNOWN_NAMES).flat(2));
const ID_NAMES = new Set(["id", "previousid", KNOWN_NAMES.user, KNOWN_NAMES.anonymous, KNOWN_NAMES.id].flat(2));

/** `Created at (UTC)` is `createdat`. */
export function roleName(name: string): string {
  return plainName(name.replace(UTC_SUFFIX, ""));
}

export function isKnownName(name: string): boolean {
  return ALL_NAMES.has(roleName(name));
}

/** Whether the name says UTC, or is one of Snowplow's time columns, which are in UTC. */
export function isUtcName(name: string): boolean {
  return UTC_SUFFIX.test(name) || /^(derived|collector)tstamp$/.test(plainName(name));
}

/** Only the first rank surely names a visitor. A `device_id` may be a till, and a `client_id` a company. */
export function isVisitorName(name: string): boolean {
  return KNOWN_NAMES.anonymous[0].includes(roleName(name));
}

/** Whether it names an IP address or a user agent, as a call's property would. A header may be in any letter case. */
export function isPrivateColumn(name: string): boolean {
  return isPrivate(name.toLowerCase());
}

export function isIdName(name: string): boolean {
  return ID_NAMES.has(plainName(name));
}
