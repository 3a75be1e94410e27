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

function mentions(text: Sql, id: Sql): Sql {
  return sql`case when contains(${text}, ${id}) then regexp_matches(${text}, ${BEFORE} || regexp_escape(${id}) || ${AFTER}) end`;
}

export const REJECT_TEXT = sql`concat_ws(' ', raw, value, reason)`;

/** For text that was never read into fields. */
export function mentionsErased(text: Sql): Sql {
  return sql`exists (from spellings where ${mentions(text, sql`spelling`)})`;
}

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
  await db.run(sql`
    create or replace temp table spellings as
    select distinct text, unnest([text, url_encode(text), (to_json(text)::varchar)[2:-2], replace(text, '"', '""')]) as spelling from erased`);
  return (await db.rows<{ id: number }>(sql`select id from members order by id`)).map(({ id }) => id);
}

/** The named ids that neither a fact nor a reject has. */
export function unknownIds(db: Connection): Promise<Id[]> {
  return db.rows<Id>(sql`
    select kind, text from erased where id is null and text not in (
      select text from spellings, rejects where ${mentions(REJECT_TEXT, sql`spelling`)})`);
}
