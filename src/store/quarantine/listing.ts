import sql from "sql-template-tag";
import type { Connection } from "../database.ts";

/** How much waits for an admin. */
export interface QuarantineCounts {
  readonly events: number;
  /** Aliases and merges. */
  readonly links: number;
  readonly erasureRequests: number;
}

export function countQuarantined(db: Connection): Promise<QuarantineCounts> {
  return db.urgent.row<QuarantineCounts>(sql`
    select count(*) filter (kind = 'event') as events, count(*) filter (kind in ('link', 'merge')) as links,
      count(*) filter (kind = 'erasure') as "erasureRequests"
    from quarantine where part = 0`);
}
