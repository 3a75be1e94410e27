import sql, { type Sql } from "sql-template-tag";
import type { Connection } from "../database.ts";

/** The `name`, `source` and `time` of each event in quarantine. */
export const QUARANTINED_EVENTS = sql`(select name, source, time from quarantine where kind = 'event' and part = 0)`;

export interface QuarantinedEvents {
  readonly events: number;
  /** The commonest few. */
  readonly names: readonly string[];
  readonly nameCount: number;
}

const NAMES_SHOWN = 3;

/** Those that meet a condition on these three columns. */
export async function findQuarantinedEvents(db: Connection, condition: Sql): Promise<QuarantinedEvents> {
  const rows = await db.rows<{ name: string; events: number; nameCount: number }>(sql`
    select name, sum(count(*)) over () as events, count(*) over () as "nameCount"
    from ${QUARANTINED_EVENTS} where ${condition} group by name order by count(*) desc, name limit ${NAMES_SHOWN}`);
  return { events: rows[0]?.events ?? 0, names: rows.map(({ name }) => name), nameCount: rows[0]?.nameCount ?? 0 };
}
