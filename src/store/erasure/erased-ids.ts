import sql, { raw, type Sql } from "sql-template-tag";
import { FootfallError } from "../../model/errors.ts";
import type { Id } from "../../model/ids.ts";
import { LIMITS } from "../../model/limits.ts";
import { counted, quoted, suggestion } from "../../model/text.ts";
import { KINDS } from "../../model/values.ts";
import { OPERATIONS } from "../../model/writes.ts";
import { CORE_COLUMNS, NO_EVENTS, unionOf } from "../catalog/event-rows.ts";
import type { Snapshot } from "../catalog/snapshot.ts";
import { readState } from "../catalog/state.ts";
import { type Connection, integer } from "../duckdb/database.ts";
import { numberColumn } from "../duckdb/number-columns.ts";
import { IdentityFollower } from "../identity/follower.ts";
import { createMembers } from "../identity/ids.ts";
import { followedLinks, linksOfEvents, withLinkNumbers } from "../identity/links.ts";
import { joinsOfMembers, withIdText } from "../identity/vendor-people.ts";
import { QUARANTINED_EVENTS } from "../quarantine/rows.ts";
import { IS_IN_REJECT, listSpellings, markRejects, THEIR_REJECTS } from "./erased-rejects.ts";
import { adviceOnKind, type UnknownId } from "./results.ts";

// The temporary table `erased (id, root, kind, text, is_named)` has every id that is to go, and these conditions read it.
// An id that is only in a reject or in quarantine has no number and no root.

export interface PropertyValue {
  readonly property: string;
  readonly value: string;
}

interface SoughtValue extends PropertyValue {
  /** The property's name, and any others that were merged with it. */
  readonly spellings: readonly string[];
}

/** Whom to erase: the people with these ids, or those whose property has had this value. */
export type ErasureTarget = { readonly ids: readonly Id[] } | { readonly where: SoughtValue };

/** What is to be done with them, for the messages. */
type Outcome = "erased" | "exported";

/** The most people that one erasure takes. */
export const MOST_PEOPLE = 10_000;

const EMAIL_ADDRESS = /^[^\s@]+@[^\s@]+$/;
/** The names of a person's own address, as opposed to one such as `manager_email`. */
const OWN_ADDRESS = /^\$?e[-_]?mail([-_ ]?address)?$/i;

export const isErased = (column: string): Sql => sql`${raw(column)} in (select id from erased where id is not null)`;

export const isErasedText = (kind: Sql, text: Sql): Sql =>
  sql`exists (from erased where erased.kind = ${kind} and erased.text = ${text})`;

/** `kind, text` for each id that a fact in quarantine has. */
export const QUARANTINED_IDS = sql`
  select 'user' as kind, unnest([user_id, other_user_id]) as text from quarantine
  union all select 'anonymous', anonymous_id from quarantine`;

/** Another user's event on their device is not theirs, but a link from it is. Each row of a fact has its ids. */
export const IS_THEIR_QUARANTINED_FACT = sql`(
  ${isErasedText(sql`'user'`, sql`user_id`)} or ${isErasedText(sql`'user'`, sql`other_user_id`)}
  or ((user_id is null or kind = 'link') and ${isErasedText(sql`'anonymous'`, sql`anonymous_id`)}))`;

/** Fills `erased` with all the ids of the people, and marks their rejects. Resolves to the named ids that are nowhere. */
export async function listPeople(
  snapshot: Snapshot,
  target: ErasureTarget,
  done: Outcome = "erased",
): Promise<UnknownId[]> {
  const { db } = snapshot;
  const named = "ids" in target ? target.ids : [];
  const namedRows = named.map(({ kind, text }, place) => [kind, text, place]);
  await db.createTemp("named", "kind varchar, text varchar, place integer", namedRows);
  const { roots } = await new IdentityFollower().resolve(db, await readState(db));
  const people = new Set<number>();
  const found =
    "ids" in target ? sql`select id from ids semi join named using (kind, text)` : await idsWith(db, target.where);
  for await (const chunk of db.chunks(found)) {
    for (const id of numberColumn(chunk, 0, Uint32Array)) people.add(roots[id]);
    if ("where" in target && people.size > MOST_PEOPLE) throw tooMany(target.where, done);
  }
  if ("where" in target && people.size === 0) throw await nobodyWith(db, target.where, done);

  await createMembers(db, roots, people);
  await addUnlinkedDevices(snapshot);
  await db.run(sql`
    create temp table erased as
    with stored as (select id, root, kind, text from ids join members using (id))
    select id, root, kind, text, place is not null as is_named from stored full join named using (kind, text)`);
  await listSpellings(db);
  await markRejects(db);
  const isUnknown = sql`id is null
    and text not in (select text from spellings, ${THEIR_REJECTS} where ${IS_IN_REJECT})
    and not exists (from (${QUARANTINED_IDS}) as held where held.kind = erased.kind and held.text = erased.text)`;
  const rows = await db.rows<Id & { isOtherKind: boolean }>(sql`
    select kind, text, text in (select text from ids where kind <> 'erased') as "isOtherKind"
    from named semi join (from erased where ${isUnknown}) using (kind, text) order by place`);
  const unknown = rows.map(({ isOtherKind, ...id }) => ({ ...id, ...(isOtherKind && { isOtherKind }) }));
  if (unknown.length > 0 && unknown.length === named.length)
    throw nobody(`has the ${unknown[0].kind} id ${quoted(unknown[0].text)}`, done, adviceOnKind(unknown[0]));
  await db.run(sql`delete from erased where ${isUnknown}`);
  return unknown;
}

/** Adds to `members` the devices that have no link now, and would be theirs after an undo, or once their quarantined events are accepted. */
async function addUnlinkedDevices(snapshot: Snapshot): Promise<void> {
  const { db } = snapshot;
  const members = sql`(
    from (from vendor_members union all select * exclude (deletion) from trashed_vendor_members)
    semi join trashed_vendor_members using (person))`;
  const said = sql`(
    ${linksOfEvents(await trashedEvents(snapshot))} union all ${linksOfEvents(QUARANTINED_EVENTS)}
    union all select 0, kind, text, user_id, time from ${joinsOfMembers(withIdText(members))} where kind = 'anonymous'
    union all select batch, from_kind, from_text, user_id, time from trashed_stated_links where from_kind = 'anonymous')`;
  await db.run(sql`
    create temp table unlinked_devices as select distinct from_text from ${said}
    where user_id in (select text from ids semi join members using (id) where kind = 'user')`);
  if (!(await db.hasRows(sql`unlinked_devices`))) return;
  const numbered = withLinkNumbers(sql`(from ${said} semi join unlinked_devices using (from_text))`);
  await db.run(sql`
    insert into members select from_id, root from (
      select from_id, arg_min(to_id, (time, user_id)) as id from ${numbered} anti join removed_links using (from_id, to_id)
      where from_id not in (select id from members union all select from_id from (${followedLinks(0)}) where to_id <> 0)
      group by from_id)
    join members using (id)`);
}

/** The core columns of everyone's events in the trash. */
export async function trashedEvents(snapshot: Snapshot): Promise<Sql> {
  return unionOf([NO_EVENTS, ...(await snapshot.rowsOf(await snapshot.trashedEventFiles()))], () => CORE_COLUMNS);
}

/** E-mail webhooks store events under the address as an id, which nothing need link to the person who has it as a property. */
async function idsWith(db: Connection, where: SoughtValue): Promise<Sql> {
  const owners = ownersOf(where);
  if (!where.spellings.some((name) => OWN_ADDRESS.test(name)) || !EMAIL_ADDRESS.test(where.value)) return owners;
  // If the property is misnamed, as `email` for `$email`, only the address would go, and its owner would seem erased.
  const isMisnamed = await db.value<boolean>(sql`
    select not exists (${owners})
      and exists (${ownersOf(where, sql`regexp_matches(name, ${OWN_ADDRESS.source}, 'i')`)})`);
  return isMisnamed ? owners : sql`${owners} union select id from ids where ${isAddress(where)}`;
}

function isAddress({ value }: PropertyValue): Sql {
  return sql`lower(text) = lower(${value}::varchar)`;
}

/**
 * After `listPeople`: the target, for deciding whether to ask for confirmation. A value that leads to one person counts
 * as naming their ids. Ids that are just the e-mail address are not counted, since they are that same person.
 */
export async function effectiveTarget(db: Connection, target: ErasureTarget): Promise<ErasureTarget> {
  if ("ids" in target) return target;
  const people = await db.value<number>(sql`
    select count(distinct root) from erased
    where id in (${ownersOf(target.where)}) or (kind = 'user' and not ${isAddress(target.where)})`);
  return people > 1 ? target : { ids: [] };
}

const GIVES_VALUE = sql`coalesce(operation, 0) not in (${integer(OPERATIONS.add)}, ${integer(OPERATIONS.remove)})`;

/** The ids that have ever been given this value, or a list with it. */
function ownersOf({ spellings, value }: SoughtValue, isProperty = sql`name in ${spellings}`): Sql {
  const fold = (text: Sql): Sql => (EMAIL_ADDRESS.test(value) ? sql`lower(${text})` : text);
  const wanted = fold(sql`${value}::varchar`);
  const ownersIn = (table: Sql): Sql => sql`
    select actor from ${table} where ${isProperty} and ${GIVES_VALUE} and (${fold(sql`text`)} = ${wanted} or
      case when kind = ${KINDS.list} then list_contains(${fold(sql`text`)}::json::varchar[], ${wanted}) end)`;
  return sql`${ownersIn(sql`profile_writes`)} union ${ownersIn(sql`trashed_profile_writes`)}`;
}

function describeValue({ property, value }: PropertyValue): string {
  return `the value ${quoted(value)} for the person property ${quoted(property)}`;
}

function nobody(what: string, done: Outcome, advice = ""): FootfallError {
  return new FootfallError("unknown_id", `Nobody ${what}, so nothing was ${done}.${advice}`, { kind: "missing" });
}

/** Tells a mistyped property from a value that nobody has had. */
async function nobodyWith(db: Connection, where: SoughtValue, done: Outcome): Promise<FootfallError> {
  const { property, spellings } = where;
  const names = await db.column<string>(sql`
    select name from (select name from profile_writes union select name from trashed_profile_writes)
    order by name not in ${spellings}, levenshtein(lower(name), ${property.slice(0, LIMITS.nameLength).toLowerCase()}), name limit 10`);
  if (spellings.includes(names[0])) return nobody(`has had ${describeValue(where)}`, done);
  const message = `There is no person property ${quoted(property)}, so nothing was ${done}.${suggestion(property, names)}`;
  return new FootfallError("unknown_id", message, { kind: "missing" });
}

function tooMany(where: PropertyValue, done: Outcome): FootfallError {
  const message = `Over ${counted(MOST_PEOPLE, "person", "people")} have had ${describeValue(where)}, which is more than one ${done === "erased" ? "erasure" : "export"} takes. Nothing was ${done}.`;
  return new FootfallError("too_many_people", message);
}
