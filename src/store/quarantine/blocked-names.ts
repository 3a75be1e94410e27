import sql from "sql-template-tag";
import { counted, quoted } from "../../model/text.ts";
import type { Connection } from "../database.ts";
import type { Staging } from "../staging.ts";

const NAMES_IN_NOTE = 3;

export async function readBlockedNames(db: Connection): Promise<string[]> {
  const rows = await db.urgent.rows<{ name: string }>(sql`select name from blocked_names order by name`);
  return rows.map(({ name }) => name);
}

export async function addBlockedNames(db: Connection, names: readonly string[]): Promise<void> {
  await db.run(sql`
    insert into blocked_names select name, ${Date.now()}
    from (select unnest(${names}) as name except select name from blocked_names)`);
}

export async function removeBlockedNames(db: Connection, names: readonly string[]): Promise<void> {
  await db.run(sql`delete from blocked_names where name in (select unnest(${names}))`);
}

/** Takes the events with blocked names out of an import. Resolves to notes for its report. */
export async function dropBlockedRows({ db }: Staging): Promise<string[]> {
  if ((await readBlockedNames(db)).length === 0) return [];
  const blocked = sql`staged_events where name in (select name from blocked_names)`;
  const names = await db.rows<{ name: string }>(
    sql`select name from ${blocked} group by name order by count(*) desc, name`,
  );
  if (names.length === 0) return [];
  const events = await db.run(sql`delete from ${blocked}`);
  const shown = names.slice(0, NAMES_IN_NOTE).map(({ name }) => quoted(name));
  const others = names.length > shown.length ? ` and ${names.length - shown.length} more` : "";
  return [`Left out ${counted(events, "event")} with a blocked name: ${shown.join(", ")}${others}.`];
}
