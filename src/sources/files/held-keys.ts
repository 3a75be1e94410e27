import sql, { join, type Sql } from "sql-template-tag";
import { eventValues } from "../../engines/readers/event-keys.ts";
import { readPropertyNames } from "../../engines/readers/stored-names.ts";
import { keysIn, unitValue } from "../../engines/readers/unit-values.ts";
import { KINDS } from "../../model/values.ts";
import type { Snapshot } from "../../store/catalog/snapshot.ts";
import { integer } from "../../store/duckdb/database.ts";
import type { Staging } from "../../store/staging/staging.ts";

const WRITE_TABLES = [sql`profile_writes`, sql`record_writes`, sql`staged_writes`, sql`staged_records`];

/**
 * Fills the table `held_keys` with the values of these properties on events, people and records, stored or staged.
 * It has `key`, and `is_literal` for a number or a boolean. The snapshot must be on the staging connection.
 */
export async function listHeldKeys(snapshot: Snapshot, staging: Staging, names: readonly string[]): Promise<void> {
  const { db } = snapshot;
  const staged = staging.rows(sql`staged_events`);
  const { text, kind } = unitValue(staged, names);
  const parts: Sql[] = [
    sql`select distinct ${text} as text, ${kind} as kind from ${staged.from}`,
    ...WRITE_TABLES.map((table) => sql`select distinct text, kind from ${table} where name in ${names}`),
  ];
  const onEvents: string[] = [];
  for (const name of names) if ((await readPropertyNames(db, "property", name)).length > 0) onEvents.push(name);
  if (onEvents.length > 0) parts.push(sql`from ${await eventValues(snapshot, onEvents)}`);
  await db.run(sql`
    create or replace temp table held_keys as
    with held_values as materialized (${join(parts, " union all ")})
    select key, key in (
      select text from held_values where kind in (${integer(KINDS.number)}, ${integer(KINDS.boolean)})) as is_literal
    from ${keysIn(sql`held_values`)}`);
}
