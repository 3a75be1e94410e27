import sql, { join, type Sql } from "sql-template-tag";
import type { Connection } from "../duckdb/database.ts";

// Rejects and held facts are only text, so an erasure looks in them for each way to spell an id of `erased`.

const IDS_PER_READ = 10_000;

/** Where an id begins and ends in a row, a form or JSON: `u1` is in neither `u12` nor `au1`. */
const BEFORE = String.raw`(^|[^\pL\pN_@.-]|%[0-9A-Fa-f]{2}|\\[nrt])`;
const AFTER = String.raw`(\.0+)?([^\pL\pN_@.-]|\.?$|\.[^\pL\pN])`;

const DISTINCTIVE = /^(?=.*[\d@_|:-])(?!\d{1,14}$).{8,}/s;

/** Whether a row is unlikely to have this id by chance. */
export function isDistinctive(id: string): boolean {
  return DISTINCTIVE.test(id);
}

const TEXT = sql`concat_ws(' ', raw, value)`;
const hasSpelling = (spelling: Sql): Sql => sql`
  case when contains(${TEXT}, ${spelling}) then regexp_matches(${TEXT}, ${BEFORE} || regexp_escape(${spelling}) || ${AFTER}) end`;

/** A short or all-digit id such as `15` is in many a row by chance, so it counts only where the row's own ids are unknown. */
export const IS_IN_REJECT = sql`(list_contains(ids::json::varchar[], spelling) or (ids is null or is_distinctive) and ${hasSpelling(sql`spelling`)})`;

/** Rejects have no key, so they are marked by this hash. */
const DIGEST = sql`hash(raw, value, ids)`;

/** As of the last `markRejects`. */
export const IS_THEIR_REJECT = sql`${DIGEST} in (select digest from marked_rejects where is_theirs)`;
export const THEIR_REJECTS = sql`(from rejects where ${IS_THEIR_REJECT})`;

/** A long fact's ids are in its first piece. */
export const HELD_FACT_START = sql`
  coalesce(fact, (select text from long_properties as pieces where batch = 0 and pieces.seq = held.seq and part = 0))`;
export const IS_THEIR_HELD_FACT = sql`exists (from spellings where contains(${HELD_FACT_START}, '"' || spelling || '"'))`;

/** A condition on rejects: the text has this word, however short. */
export function rejectMentions(word: string): Sql {
  return sql`(${join(
    spellingsOf(word).map((spelling) => hasSpelling(sql`${spelling}::varchar`)),
    " or ",
  )})`;
}

export async function listSpellings(db: Connection): Promise<void> {
  await db.run(sql`
    create temp table spellings (text varchar, spelling varchar, is_distinctive boolean);
    create temp table marked_rejects (digest ubigint, is_theirs boolean)`);
  await spell(db, sql`erased`);
}

/** For the ids that were added to `erased` since. The rejects that are marked already are searched for these alone. */
export async function addLateSpellings(db: Connection): Promise<void> {
  await db.run(sql`create temp table unspelled as select text from erased except select text from spellings`);
  await spell(db, sql`unspelled`);
  await db.run(sql`
    update marked_rejects set is_theirs = true where digest in (
      select ${DIGEST} from rejects, (from spellings semi join unspelled using (text)) where ${IS_IN_REJECT})`);
}

async function spell(db: Connection, ids: Sql): Promise<void> {
  for (let done = 0; ; done += IDS_PER_READ) {
    const some = await db.column<string>(sql`select text from ${ids} limit ${IDS_PER_READ} offset ${done}`);
    const rows = some.flatMap((text) => spellingsOf(text).map((spelling) => [text, spelling, isDistinctive(text)]));
    await db.append("temp.spellings", rows);
    if (some.length < IDS_PER_READ) return;
  }
}

/**
 * Searches the rejects that it has not searched yet. That is slow, so it runs once before the commit, which then
 * searches only those that came meanwhile. `isAlsoTheirs` is a further condition on a reject.
 */
export async function markRejects(db: Connection, isAlsoTheirs: Sql = sql`false`): Promise<void> {
  await db.run(sql`
    insert into marked_rejects
    with unmarked as materialized (
      select raw, value, ids from rejects where ${DIGEST} not in (select digest from marked_rejects))
    select distinct ${DIGEST}, ${isAlsoTheirs} or ${DIGEST} in (
      select ${DIGEST} from unmarked, spellings where ${IS_IN_REJECT})
    from unmarked`);
}

/** The ways in which CSV, a form and the JSON of various languages write an id. */
function spellingsOf(id: string): string[] {
  const json = JSON.stringify(id).slice(1, -1);
  const ascii = json.replace(/[^\0-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const escaped = [json, ascii].flatMap((text) => [text, text.replaceAll("/", "\\/")]);
  return [...new Set([id, id.replaceAll('"', '""'), encodeURIComponent(id.toWellFormed()), ...escaped])];
}
