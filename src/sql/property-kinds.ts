import { LRUCache } from "lru-cache";
import sql, { type Sql } from "sql-template-tag";
import type { Catalog } from "../store/catalog.ts";
import { type Connection, exactPath } from "../store/database.ts";
import { jsonRows } from "../store/event-rows.ts";
import { parquetFiles, type Snapshot } from "../store/snapshot.ts";
import { readPropertyNames } from "../store/vocabulary.ts";

/** The least and the greatest of the `KINDS` among some of a property's values. */
export interface KindRange {
  readonly name: string;
  readonly least: number;
  readonly greatest: number;
}

/** The properties that get columns, most used first, and what they hold. A name may have several ranges. */
export interface Properties {
  readonly names: readonly string[];
  readonly kinds: readonly KindRange[];
}

export const NO_PROPERTIES: Properties = { names: [], kinds: [] };

/** By path, since a segment never changes. */
const segmentKinds = new LRUCache<string, KindRange[]>({
  maxSize: 200_000,
  sizeCalculation: ({ length }) => length + 1,
});

export async function eventProperties(catalog: Catalog, snapshot: Snapshot): Promise<Properties> {
  const { db } = snapshot;
  const kinds = [await overflowKinds(db, jsonRows(sql`fresh`).from)];
  const segments = await snapshot.segments();
  catalog.files.refuseBeyondCache(segments);
  for (const segment of segments) {
    const path = catalog.files.pathOf(segment);
    if (!segmentKinds.has(path)) await snapshot.fetch([segment]);
    const found = segmentKinds.get(path) ?? (await kindsInSegment(db, path));
    segmentKinds.set(path, found);
    kinds.push(found);
  }
  return { names: await namesOf(db, "property"), kinds: kinds.flat() };
}

export async function personProperties({ db }: Snapshot): Promise<Properties> {
  const kinds = await db.rows<KindRange>(sql`
    select name, min(kind) as least, max(kind) as greatest from profile_writes where kind is not null group by name`);
  return { names: await namesOf(db, "trait"), kinds };
}

export async function namesOf(db: Connection, kind: "property" | "trait"): Promise<string[]> {
  return (await readPropertyNames(db, kind)).map(({ name }) => name);
}

/** The file's footer answers for the properties that have columns in it, so only rare ones are read. */
export async function kindsInSegment(db: Connection, path: string): Promise<KindRange[]> {
  const footer = sql`parquet_metadata(${exactPath(path)})`;
  const inColumns = await db.rows<KindRange>(sql`
    select name, min(stats_min_value::integer) as least, max(stats_max_value::integer) as greatest
    from ${footer} join property_columns on path_in_schema = 'p' || number || '_kind'
    where stats_min_value is not null group by name`);
  const { hasRareOnes } = await db.row<{ hasRareOnes: boolean }>(sql`
    select count(*) > 0 as "hasRareOnes" from ${footer}
    where path_in_schema = 'overflow, key_value, value, kind' and stats_min_value is not null`);
  return hasRareOnes ? [...inColumns, ...(await overflowKinds(db, parquetFiles([path])))] : inColumns;
}

function overflowKinds(db: Connection, rows: Sql): Promise<KindRange[]> {
  return db.rows<KindRange>(sql`
    select e.key as name, min(e.value.kind) as least, max(e.value.kind) as greatest
    from (select unnest(map_entries(overflow)) as e from ${rows}) group by all`);
}
