import sql, { type Sql } from "sql-template-tag";
import { GENERATED_ID } from "../../identity/sign-ins.ts";
import { counted, quoted } from "../../model/text.ts";
import type { Catalog } from "../catalog/catalog.ts";
import { jsonRows, unionOf } from "../catalog/event-rows.ts";
import type { Snapshot } from "../catalog/snapshot.ts";
import { type Connection, integer } from "../duckdb/database.ts";
import { UNSURE_IDS } from "../identity/signed-in.ts";
import { sharedDevices } from "../quarantine/device-limit.ts";
import { IS_THEIRS, suspectEventFiles } from "./erased-events.ts";
import { type ErasureTarget, IS_THEIR_QUARANTINED_FACT, isErasedText, trashedEvents } from "./erased-ids.ts";
import { THEIR_REJECTS } from "./erased-rejects.ts";
import type { ErasedCounts, ErasurePreview, PersonToErase } from "./results.ts";
import { listSetAside } from "./set-aside.ts";

// What would go with the ids in `erased`.

/** An erasure needs confirmation if it takes more signed-in users than this who were not named. */
const MOST_OTHER_USERS = 2;
/** Or if one person has more than these. */
const MOST_USER_IDS = 100;
const MOST_LIKELY_ACCOUNTS = 25;
const MOST_SHARED_DEVICES = 5;

const MOST_LISTED = integer(20);
const MOST_HELD_IDS_LISTED = integer(100);

/** An id without a number is a person by itself. */
const MEMBERS = sql`(
  select coalesce(root::varchar, kind || ':' || text) as person, kind, text, is_named,
    coalesce(id in (select id from signed_in), false) and kind = 'user' as is_signed_in,
    id in (${UNSURE_IDS}) or id in (from signed_in) and not regexp_matches(text, ${GENERATED_ID.source}) as is_likely_account
  from erased)`;

/** Where a person is named by a device or a property, one of their signed-in users is the one that was meant. */
const PEOPLE = sql`(
  select person, count(*) filter (kind = 'user') as users, count(*) filter (is_signed_in) as signed_in_users,
    count(*) filter (is_likely_account) as likely_accounts,
    greatest(0, signed_in_users - greatest(1, count(*) filter (is_signed_in and is_named))) as other_users
  from ${MEMBERS} group by person)`;

/** For each person, the lesser of their shared devices and the other users on those. A kiosk or second account is 1. */
const SHARING = sql`(
  select least(count(distinct from_id), count(distinct other_id)) as shared
  from (select from_id, unnest(user_ids) as other_id from ${sharedDevices(sql`select id from erased where kind = 'anonymous'`)})
  join erased on id = from_id where other_id not in (select id from erased where id is not null) group by root)`;

/** Why the erasure needs confirmation, if it does. */
export async function reasonToConfirm(db: Connection, target: ErasureTarget): Promise<string | undefined> {
  const { people, others, users, accounts, shared } = await db.row<
    Record<"people" | "others" | "users" | "accounts" | "shared", number>
  >(sql`
    select count(*) as people, sum(other_users) as others, max(users) as users, max(likely_accounts) as accounts,
      (select max(shared) from ${SHARING}) as shared
    from ${PEOPLE}`);
  if ("where" in target && people > 1) return "more than one person has had that value";
  if (others > MOST_OTHER_USERS) return `over ${MOST_OTHER_USERS} other signed-in users would go along`;
  if (users > MOST_USER_IDS) return `one person has over ${MOST_USER_IDS} user ids`;
  if (accounts > MOST_LIKELY_ACCOUNTS)
    return `one person has over ${MOST_LIKELY_ACCOUNTS} user ids that look like separate accounts`;
  if (shared > MOST_SHARED_DEVICES)
    return `one person has over ${MOST_SHARED_DEVICES} devices that other users have signed in on, and their anonymous events would go too`;
  return undefined;
}

export async function previewPeople(catalog: Catalog, db: Connection, target: ErasureTarget): Promise<ErasurePreview> {
  const people = await db.rows<Required<PersonToErase> & { total: number }>(sql`
    select count(*) filter (kind = 'user') as "userIdCount", min(text) as "anonymousId", count(*) over () as total,
      coalesce(arg_min(text, (not is_named, not is_signed_in, text), ${MOST_LISTED}) filter (kind = 'user'), []) as "userIds"
    from ${MEMBERS} group by person order by 1 desc, "userIds", 2 limit ${MOST_LISTED}`);
  const others = await db.rows<{ text: string; total: number }>(sql`
    select text, count(*) over () as total from ${MEMBERS} join ${PEOPLE} using (person)
    where is_signed_in and not is_named and signed_in_users > 1 order by text limit ${MOST_LISTED}`);
  const reason = await reasonToConfirm(db, target);
  const { unsearchable: setAsideFiles } = await listSetAside(catalog);
  return {
    peopleCount: people[0].total,
    people: people.map(({ userIdCount, userIds, anonymousId }) => ({
      userIdCount,
      userIds,
      ...(userIdCount === 0 && { anonymousId }),
    })),
    otherUserCount: others[0]?.total ?? 0,
    otherUsers: others.map(({ text }) => text),
    needsConfirmation: reason !== undefined,
    ...(reason && { reason }),
    ...(setAsideFiles.length > 0 && { setAsideFiles }),
  };
}

export async function previewCounts(snapshot: Snapshot): Promise<ErasedCounts> {
  const { db } = snapshot;
  const countTheirs = (events: Sql): Promise<number> => db.count(sql`${events} where ${IS_THEIRS}`);
  let events = 0;
  const fresh = [jsonRows(sql`fresh`)];
  for await (const sealed of snapshot.batchesOf(await suspectEventFiles(snapshot))) {
    const actors = unionOf([...fresh.splice(0), ...sealed], () => sql`actor`);
    events += await countTheirs(actors);
  }
  return countFacts(db, events, await countTheirs(await trashedEvents(snapshot)));
}

/** All the counts of an erasure, given how many of their events are stored and how many are in the trash. */
export async function countFacts(db: Connection, living: number, trashed: number): Promise<ErasedCounts> {
  const { ids, quarantined, ...others } = await db.row<
    Required<Omit<ErasedCounts, "events" | "trashedEvents" | "warnings" | "setAsideFiles">>
  >(sql`
    select (select count(id) from erased) as ids,
      (select count(*) from profile_writes where ${IS_THEIRS})
        + (select count(*) from trashed_profile_writes where ${IS_THEIRS}) as "profileWrites",
      (select count(*) from ${THEIR_REJECTS}) as rejects,
      (select count(distinct seq) from quarantine where ${IS_THEIR_QUARANTINED_FACT}) as quarantined`);
  const warnings = await warnOfHeldLinks(db);
  return {
    ids,
    events: living + trashed,
    ...(trashed > 0 && { trashedEvents: trashed }),
    ...others,
    ...(quarantined > 0 && { quarantined }),
    ...(warnings.length > 0 && { warnings }),
  };
}

const isTheirUser = (column: Sql): Sql => isErasedText(sql`'user'`, column);

/** `other` for each user id that only a held alias or merge joins to them. */
export const HELD_USER_IDS = sql`(
  select distinct if(${isTheirUser(sql`user_id`)}, other_user_id, user_id) as other from quarantine
  where other_user_id is not null and ${isTheirUser(sql`user_id`)} <> ${isTheirUser(sql`other_user_id`)})`;

/** A held alias or merge may be right, but following it would bypass the limit that held it. So this only warns. */
async function warnOfHeldLinks(db: Connection): Promise<string[]> {
  const others = await db.rows<{ other: string; total: number }>(sql`
    select other, count(*) over () as total from ${HELD_USER_IDS} order by other limit ${MOST_HELD_IDS_LISTED}`);
  if (others.length === 0) return [];
  const [{ total }] = others;
  const list = others.map(({ other }) => quoted(other)).join(", ") + (total > others.length ? " and more" : "");
  return [
    `This erasure leaves ${counted(total, "user id")} that only a held alias or merge joins to them: ${list}. Erase any that are the same person too.`,
  ];
}
