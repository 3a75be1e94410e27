import sql from "sql-template-tag";
import { type Connection, integer } from "../database.ts";
import { jsonRows, unionOf } from "../event-rows.ts";
import type { Snapshot } from "../snapshot.ts";
import { IS_THEIRS, suspectSegments } from "./erased-events.ts";
import { IS_THEIR_QUARANTINED_FACT, type Sought } from "./erased-ids.ts";
import { THEIR_REJECTS } from "./erased-rejects.ts";
import type { ErasedCounts, ErasurePreview, PersonToErase } from "./results.ts";

// What would go with the ids in `erased`.

/** An erasure needs confirmation if one person has more than these. */
const MOST_OTHER_USERS = 2;
const MOST_USER_IDS = 100;

const MOST_LISTED = integer(20);

/** An id without a number is a person by itself. */
const MEMBERS = sql`(
  select coalesce(root::varchar, kind || ':' || text) as person, kind, text, is_named,
    coalesce(id in (select id from signed_in), false) and kind = 'user' as is_signed_in
  from erased)`;

/** Where a person is named by a device or a property, one of their signed-in users is the one that was meant. */
const PEOPLE = sql`(
  select person, count(*) filter (kind = 'user') as users, count(*) filter (is_signed_in) as signed_in_users,
    signed_in_users - greatest(1, count(*) filter (is_signed_in and is_named)) as other_users
  from ${MEMBERS} group by person)`;

export async function needsConfirmation(db: Connection, sought: Sought): Promise<boolean> {
  const { people, large } = await db.row<{ people: number; large: number }>(sql`
    select count(*) as people, count(*) filter (other_users > ${MOST_OTHER_USERS} or users > ${MOST_USER_IDS}) as large
    from ${PEOPLE}`);
  return large > 0 || ("where" in sought && people > 1);
}

export async function previewPeople(db: Connection, sought: Sought): Promise<ErasurePreview> {
  const people = await db.rows<Required<PersonToErase> & { total: number }>(sql`
    select count(*) filter (kind = 'user') as "userIdCount", min(text) as "anonymousId", count(*) over () as total,
      coalesce(arg_min(text, (not is_named, not is_signed_in, text), ${MOST_LISTED}) filter (kind = 'user'), []) as "userIds"
    from ${MEMBERS} group by person order by 1 desc, "userIds", 2 limit ${MOST_LISTED}`);
  const others = await db.rows<{ text: string; total: number }>(sql`
    select text, count(*) over () as total from ${MEMBERS} join ${PEOPLE} using (person)
    where is_signed_in and not is_named and signed_in_users > 1 order by text limit ${MOST_LISTED}`);
  return {
    peopleCount: people[0].total,
    people: people.map(({ userIdCount, userIds, anonymousId }) => ({
      userIdCount,
      userIds,
      ...(userIdCount === 0 && { anonymousId }),
    })),
    otherUserCount: others[0]?.total ?? 0,
    otherUsers: others.map(({ text }) => text),
    needsConfirmation: await needsConfirmation(db, sought),
  };
}

export async function previewCounts(snapshot: Snapshot): Promise<ErasedCounts> {
  const { db } = snapshot;
  let events = 0;
  const fresh = [jsonRows(sql`fresh`)];
  for await (const sealed of snapshot.batchesOf(await suspectSegments(snapshot))) {
    const actors = unionOf([...fresh.splice(0), ...sealed], () => sql`actor`);
    events += (await db.row<{ count: number }>(sql`select count(*) as count from ${actors} where ${IS_THEIRS}`)).count;
  }
  return countFacts(db, events);
}

/** Adds to the number of their events those of their other facts. */
export async function countFacts(db: Connection, events: number): Promise<ErasedCounts> {
  const { ids, quarantined, ...others } = await db.row<Required<Omit<ErasedCounts, "events">>>(sql`
    select (select count(id) from erased) as ids,
      (select count(*) from profile_writes where ${IS_THEIRS}) as "profileWrites",
      (select count(*) from ${THEIR_REJECTS}) as rejects,
      (select count(distinct seq) from quarantine where ${IS_THEIR_QUARANTINED_FACT}) as quarantined`);
  return { ids, events, ...others, ...(quarantined > 0 && { quarantined }) };
}
