// The names by which columns are known, in lower case and with only letters and digits.
// Each role has ranks: a name of a later rank counts only in a table with none of an earlier one.

const names = (...ranks: string[]): string[][] => ranks.map((rank) => rank.split(" "));

export const KNOWN_NAMES = {
  user: names(
    "userid uid distinctid customerid custid personid memberid playerid subscriberid contactid",
    "user customer person username accountid useruuid",
    "email useremail emailaddress",
  ),
  anonymous: names("anonymousid anonid anonymous userpseudoid visitorid cookieid", "deviceid clientid visitor"),
  time: names(
    "time timestamp ts datetime date day eventtime eventtimestamp eventts eventdate eventdatetime occurredat createdat",
  ),
  event: names("event eventname eventtype action", "type activity actiontype behavior behaviortype"),
  id: names("messageid eventid uuid insertid"),
} as const;

/** In a table of people, other dates are properties such as the day of signing up. */
export const PROFILE_TIME_NAMES = names("time timestamp ts updatedat");

export const TIME_WORD = /time|date|stamp|created|when|(^|[^a-z])(ts|at|dt|t)$/i;

const ALL_NAMES = new Set(Object.values(KNOWN_NAMES).flat(2));
const ID_NAMES = new Set(["id", "previousid", KNOWN_NAMES.user, KNOWN_NAMES.anonymous, KNOWN_NAMES.id].flat(2));

export function plainName(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

export function isKnownName(name: string): boolean {
  return ALL_NAMES.has(plainName(name));
}

export function isIdName(name: string): boolean {
  return ID_NAMES.has(plainName(name));
}
