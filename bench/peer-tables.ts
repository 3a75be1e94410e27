import { join } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import { numberRows } from "./duckdb.ts";
import type { Workspace } from "./workspace.ts";

/** What the peer's table holds. People are numbered from 0, and times are milliseconds. */
export interface Extent {
  readonly people: number;
  readonly ids: number;
  readonly firstTime: number;
}

/** DuckDB's nearest thing to an import. It resolves no ids and syncs nothing to disk. */
export async function copyToParquet(db: DuckDBConnection, { folder }: Workspace, csv: string): Promise<void> {
  await db.run("COPY (FROM read_csv($csv) ORDER BY event, time) TO $parquet (FORMAT parquet, COMPRESSION zstd)", {
    csv,
    parquet: join(folder, "peer.parquet"),
  });
}

/**
 * Makes `events (event, person, time)`, the best start that DuckDB can have. Sorting by event, person and time beat
 * event and time, and person and time; a table for each event, or a stored day column, gained under a tenth.
 *
 * Ids are resolved here without Footfall's code: an event is its user's, and an anonymous id follows its earliest
 * link (a tie: the smallest user id). The data has no aliases or merges, so links never form chains.
 */
export async function loadPeerTables(db: DuckDBConnection, csv: string): Promise<Extent> {
  await db.run("CREATE TABLE log AS SELECT epoch_ms(time) AS time, event, user_id, anonymous_id FROM read_csv($csv)", {
    csv,
  });
  await db.run(`
    CREATE TYPE event_name AS ENUM (SELECT DISTINCT event FROM log ORDER BY event);

    CREATE VIEW owned AS
    WITH links AS (
      SELECT anonymous_id, first(user_id ORDER BY time, user_id) AS linked_user
      FROM log WHERE user_id IS NOT NULL AND anonymous_id IS NOT NULL
      GROUP BY anonymous_id
    )
    SELECT event, time, coalesce('user:' || user_id, 'user:' || linked_user, 'anonymous:' || anonymous_id) AS owner
    FROM log LEFT JOIN links USING (anonymous_id);

    CREATE TABLE people AS
    SELECT owner, (row_number() OVER (ORDER BY owner) - 1)::INTEGER AS person
    FROM (SELECT DISTINCT owner FROM owned WHERE owner IS NOT NULL);

    CREATE TABLE events AS
    SELECT event::event_name AS event, person, time FROM owned JOIN people USING (owner)
    ORDER BY ALL;
  `);
  const [[people, ids, firstTime]] = await numberRows(
    db,
    "SELECT (SELECT count(*) FROM people), count(DISTINCT user_id) + count(DISTINCT anonymous_id), min(time) FROM log",
  );
  await db.run("DROP VIEW owned; DROP TABLE log; DROP TABLE people");
  // Lets GROUP BY person index an array instead of hashing.
  await db.run("SET perfect_ht_threshold = 24");
  return { people, ids, firstTime };
}
