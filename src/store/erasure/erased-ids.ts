import sql, { raw, type Sql } from "sql-template-tag";
import type { Id } from "../../model/ids.ts";
import type { Connection } from "../database.ts";
import type { IdentityFollower } from "../identity.ts";
import { findId } from "../ids.ts";
import { createMembers } from "../profiles.ts";
import { readState } from "../snapshot.ts";

// The temporary table `erased (id, kind, text)` has every id of the people who are to go, and these conditions read it.

export const isErased = (column: string): Sql => sql`${raw(column)} in (select id from erased where id is not null)`;

export const isErasedText = (kind: Sql, text: Sql): Sql =>
  sql`exists (from erased where erased.kind = ${kind} and erased.text = ${text})`;

/** Where an id begins and ends in a row, a form or JSON: `u1` is in neither `u12` nor `au1`. */
const BEFORE = String.raw`(^|[^\pL\pN_@.-]|%[0-9A-Fa-f]{2}|\\[nrt])`;
const AFTER = String.raw`(\.0+)?([^\pL\pN_@.-]|\.?$|\.[^\pL\pN])`;

const DISTINCTIVE = /^(?=.*[\d@_|:-])(?!\d{1,14}$).{8,}/s;

function mentions(text: Sql, id: Sql): Sql {
  return sql`case when contains(${text}, ${id}) then regexp_matches(${text}, ${BEFORE} || regexp_escape(${id}) || ${AFTER}) end`;
}

/** A short or all-digit id such as `15` is in many a row by chance, so it counts only where the row's own ids are unknown. */
const IS_IN_REJECT = sql`(list_contains(ids::json::varchar[], spelling) or
  (ids is null or is_distinctive) and ${mentions(sql`concat_ws(' ', raw, value)`, sql`spelling`)})`;

export const IS_THEIR_REJECT = sql`exists (from spellings where ${IS_IN_REJECT})`;
export const IS_THEIR_HELD_FACT = sql`exists (from spellings where contains(fact, '"' || spelling || '"'))`;

/** Fills `erased`, and resolves to its id numbers. A named id that was never stored has none, but may be in a reject. */
export async function listErased(db: Connection, identity: IdentityFollower, named: readonly Id[]): Promise<number[]> {
  const { roots } = await identity.resolve(db, await readState(db));
  const people: number[] = [];
  const strangers: Id[] = [];
  for (const id of named) {
    const number = await findId(db, id);
    if (number === undefined) strangers.push(id);
    else people.push(roots[number]);
  }
  await createMembers(db, roots, people);
  await db.run(sql`create or replace temp table erased as select id, kind, text from ids semi join members using (id)`);
  await db.append(
    "temp.erased",
    strangers.map(({ kind, text }) => [null, kind, text]),
  );
  await db.run(sql`create or replace temp table spellings (text varchar, spelling varchar, is_distinctive boolean)`);
  const all = await db.rows<{ text: string }>(sql`select text from erased`);
  await db.append(
    "temp.spellings",
    all.flatMap(({ text }) => spellingsOf(text).map((spelling) => [text, spelling, DISTINCTIVE.test(text)])),
  );
  return (await db.rows<{ id: number }>(sql`select id from members order by id`)).map(({ id }) => id);
}

/** The named ids that neither a fact nor a reject has. */
export function unknownIds(db: Connection): Promise<Id[]> {
  return db.rows<Id>(sql`
    select kind, text from erased where id is null and text not in (
      select text from spellings, rejects where ${IS_IN_REJECT})`);
}

/** As CSV, a form and the JSON of various languages write it. */
function spellingsOf(id: string): string[] {
  const json = JSON.stringify(id).slice(1, -1);
  const ascii = json.replace(/[^\0-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const escaped = [json, ascii].flatMap((text) => [text, text.replaceAll("/", "\\/")]);
  return [...new Set([id, id.replaceAll('"', '""'), encodeURIComponent(id.toWellFormed()), ...escaped])];
}
