import type { Sql } from "sql-template-tag";
import sql from "sql-template-tag";
import { FootfallError } from "../../model/errors.ts";
import type { IdKind } from "../../model/ids.ts";
import { quoted } from "../../model/text.ts";
import { restoreValue } from "../../model/values.ts";
import type { PeopleFound, PeopleSearchQuery } from "../../query/browse.ts";
import type { PeoplePage, PeopleResult, Person } from "../../query/people.ts";
import { type Connection, isoTime } from "../../store/duckdb/database.ts";
import { createNumberTable, numberColumn } from "../../store/duckdb/number-columns.ts";
import { createMembers, findId } from "../../store/identity/ids.ts";
import { followedLinks, knownPair } from "../../store/identity/links.ts";
import type { Population } from "./view.ts";
import { currentValues, foldWrites, operatedNames, profileWrites, WRITE_FIELDS } from "./write-fold.ts";

export interface PersonLink {
  readonly kind: IdKind | "merge";
  readonly from: string;
  /** A user id. */
  readonly to: string;
  /** When it was first seen, as an ISO instant. */
  readonly time: string;
  /** `refused`: the id follows an earlier link, to someone else. `redundant`: an earlier one, to the same person. */
  readonly status: "followed" | "redundant" | "refused" | "removed";
}

export interface PersonDetails extends Person {
  readonly anonymousIds: readonly string[];
  readonly links: readonly PersonLink[];
}

/** The `personId`, from the row of `ids` that is a person's root. */
export const PERSON_ID = sql`printf('%016x', hash)`;
const BEFORE_EVERYONE = "0".repeat(16);

/** One page of the people with these roots. The root `first`, if given, leads the first page. */
export async function readPage(
  db: Connection,
  population: Population,
  roots: Uint32Array,
  page: PeoplePage,
  first = 0,
): Promise<{ listed: PeopleResult; shownRoots: number[] }> {
  await createNumberTable(db, "found", { id: roots });
  const rows = await db.rows<{ id: number; personId: string; text: string }>(sql`
    select id, ${PERSON_ID} as "personId", text from ids semi join found using (id)
    where ${page.after === null ? sql`true` : sql`hash > ${`0x${page.after}`}::ubigint and id <> ${first}`}
    order by id <> ${first}, hash limit ${page.limit + 1}`);
  const shown = rows.slice(0, page.limit);
  const shownRoots = shown.map(({ id }) => id);
  await createMembers(db, population.roots, shownRoots);

  const idLists = sql`
    select root, list(text order by text) as items from members join ids using (id) where kind = 'user' group by root`;
  const userIds = await byRoot<string>(db, idLists);
  const propertyLists = sql`
    select root, list({name: name, text: text, kind: kind} order by name) as items
    from ${await currentValues(db, population.state, page.properties)} group by root`;
  const properties = await byRoot<{ name: string; text: string; kind: number }>(db, propertyLists);
  const last = shown[shown.length - 1];
  const listed = {
    total: roots.length,
    people: shown.map(({ id, personId, text }) => ({
      personId,
      userIds: userIds.get(id) ?? [],
      ...(!userIds.has(id) && { anonymousId: text }),
      properties: Object.fromEntries((properties.get(id) ?? []).map((value) => [value.name, restoreValue(value)])),
    })),
    cursor: rows.length === shown.length || !last ? null : last.id === first ? BEFORE_EVERYONE : last.personId,
  };
  return { listed, shownRoots };
}

/** The root of the person who has this user id, or else this anonymous id or `personId`. */
async function findRoot(db: Connection, { roots }: Population, text: string): Promise<number | undefined> {
  const id =
    (await findId(db, { kind: "user", text })) ??
    (await findId(db, { kind: "anonymous", text })) ??
    (await db.rows<{ id: number }>(sql`select id from ids where hash = try_cast(${`0x${text}`} as ubigint)`))[0]?.id;
  return roots[id];
}

export async function knownRoot(db: Connection, population: Population, text: string): Promise<number> {
  const root = await findRoot(db, population, text);
  if (root !== undefined) return root;
  throw new FootfallError("unknown_id", `Nobody has the id ${quoted(text)}.`, { kind: "missing" });
}

export async function readPerson(db: Connection, population: Population, text: string): Promise<PersonDetails> {
  const root = await knownRoot(db, population, text);
  const { listed } = await readPage(db, population, Uint32Array.of(root), {
    properties: null,
    limit: 1,
    after: null,
  });
  const anonymousIds = await db.column<string>(sql`
    select text from members join ids using (id) where kind = 'anonymous' order by text`);
  return { ...listed.people[0], anonymousIds, links: await readLinks(db) };
}

/** The person that merging two users would make. */
export async function readMerged(
  db: Connection,
  population: Population,
  userIds: readonly [string, string],
): Promise<PersonDetails> {
  const [low, high] = await knownPair(db, ...userIds);
  const [kept, joined] = [population.roots[low], population.roots[high]];
  const root = await db.value<number>(sql`select arg_min(id, hash) from ids where id in ${[kept, joined]}`);
  const roots = population.roots.map((own) => (own === kept || own === joined ? root : own));
  return readPerson(db, { ...population, roots }, userIds[0]);
}

/** Every link and merge that touches one of the `members`. */
function readLinks(db: Connection): Promise<PersonLink[]> {
  const isMember = (column: Sql): Sql => sql`(${column} in (select id from members))`;
  return db.rows<PersonLink>(sql`
    with edges as (
      select from_id, to_id, false as is_merge, min(time) as time, case
        when (from_id, to_id) in (select (from_id, to_id) from removed_links) then 'removed'
        when (from_id, to_id) in (select (from_id, to_id) from (${followedLinks(0)})) then 'followed'
        when ${isMember(sql`from_id`)} and ${isMember(sql`to_id`)} then 'redundant'
        else 'refused' end as status
      from links where from_id <> to_id and (${isMember(sql`from_id`)} or ${isMember(sql`to_id`)}) group by from_id, to_id
      union all
      select low_id, high_id, true, min(time),
        if((low_id, high_id) in (select (low_id, high_id) from removed_merges), 'removed', 'followed')
      from merges where ${isMember(sql`low_id`)} or ${isMember(sql`high_id`)} group by low_id, high_id)
    select if(is_merge, 'merge', source.kind) as kind, source.text as "from", target.text as "to", ${isoTime()} as time, status
    from edges join ids as source on source.id = from_id join ids as target on target.id = to_id
    order by edges.time, 1, 2, 3`);
}

async function byRoot<Item>(db: Connection, query: Sql): Promise<Map<number, Item[]>> {
  return new Map((await db.rows<{ root: number; items: Item[] }>(query)).map(({ root, items }) => [root, items]));
}

/** `inUse` comes from `UsedIds`. */
export async function searchPeople(
  db: Connection,
  population: Population,
  inUse: Uint8Array,
  query: PeopleSearchQuery,
): Promise<PeopleFound> {
  const { text, names, limit, cursor = null } = query;
  const isFound = text === "" ? new Uint8Array(population.roots.length).fill(1) : await match(db, population, query);
  const exact = text !== "" && names === null ? await findRoot(db, population, text) : undefined;
  // A `personId` matches only as a whole.
  if (exact !== undefined && /^[0-9a-f]{16}$/i.test(text)) isFound[exact] = 1;

  const roots = population.roots.filter((root, id) => id > 0 && root === id && isFound[id] === 1 && inUse[id] === 1);
  return (await readPage(db, population, roots, { properties: null, limit, after: cursor }, exact)).listed;
}

/** Flags by id: 1 for the root id of each person who matches the search. */
async function match(
  db: Connection,
  { roots, state }: Population,
  { text, names }: PeopleSearchQuery,
): Promise<Uint8Array> {
  const hasText = sql`contains(lower(text), lower(${text}))`;
  const markRoots = async (ids: Sql): Promise<Uint8Array> => {
    const marks = new Uint8Array(roots.length);
    for await (const chunk of db.chunks(ids))
      for (const id of numberColumn(chunk, 0, Uint32Array)) marks[roots[id]] = 1;
    return marks;
  };

  // Current values are worked out only for those who ever had the text, or whose operations could have made it.
  const couldMake = /^[-.\d]+$|[[\]",\\]/.test(text) ? sql`operation is not null` : sql`false`;
  const everHad = await markRoots(
    sql`select distinct actor from ${profileWrites(state, names)} where ${hasText} or ${couldMake}`,
  );
  const candidates = roots.filter((_, id) => everHad[id] === 1);
  await createMembers(db, roots, candidates);
  // A merge hides one account's e-mail behind the other's, and support is still asked about both.
  const ofUsers = sql`(
    select ${WRITE_FIELDS}, actor as holder from ${profileWrites(state, names)}
    where actor in (select id from members join ids using (id) where kind = 'user'))`;
  return markRoots(sql`
    select root from ${await currentValues(db, state, names)} where ${hasText}
    union all select holder from (select holder, write_text as text from ${foldWrites(ofUsers, await operatedNames(db, profileWrites(state, names)))}) where ${hasText}
    union all select id from ids where ${names === null ? hasText : sql`false`}`);
}
