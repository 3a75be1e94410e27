import { DAY_MS } from "./duration.ts";

/** What one event, body or project may hold. Input past a limit is refused or held back, with the limit in the message. */
export const LIMITS = {
  nesting: 32,
  propertiesPerEvent: 2_000,
  /** The length of an id, an event name or a property name. */
  nameLength: 1_000,
  eventNames: 10_000,
  /** Live traffic from outside may bring this many names. An event with a further one is held for an admin. */
  liveEventNames: 5_000,
  /** How many of `eventNames` such traffic must leave free for imports and admins. */
  reservedEventNames: 1_000,
  /** An alias or a merge from outside that would put more users in one person is held for an admin. */
  signedInUsersPerPerson: 10,
  /** The same, for ids that may be either users' or devices'. */
  unsureIdsPerPerson: 50,
  /** A link from outside that would take a device from another user is held, once its user has this many shared ones. */
  sharedDevicesPerUser: 10,
  /** Of the rejects of live traffic, only the newest are kept. */
  liveRejectBytes: 4 << 20,
  liveRejectDays: 30,
  /** The UTF-8 size of one person property. */
  personValueBytes: 16 << 10,
  /** The size of one call's JSON. */
  eventBytes: 1 << 20,
  /** How far ahead of the clock a live call's time may be. */
  aheadMs: DAY_MS,
  /** The size of a request or a message, after decompression. */
  bodyBytes: 20 << 20,
  /** Tiny values and calls cost far more memory than their text, so a body's bytes alone do not bound it. */
  valuesPerBody: 1_000_000,
  callsPerBody: 100_000,
  fieldsPerObject: 100_000,
} as const;

/** How long a deletion or a backfill can be undone. */
export const TRASH_DAYS = 30;

/** The longest time that a project can be set to keep its events, short of for ever. */
export const MOST_EXPIRY_DAYS = 36_500;
