import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { join as joinPath } from "node:path";
import sql, { empty, join, raw, type Sql } from "sql-template-tag";
import type { Catalog } from "./catalog.ts";
import type { Connection } from "./database.ts";
import { measure, sync } from "./disk.ts";
import {
  CORE_COLUMNS,
  type EventRows,
  NO_ENTRIES,
  OVERFLOW_TYPE,
  propertyEntries,
  propertyValue,
  unionOf,
  VALUE_PARTS,
  type ValueSql,
  valueColumns,
  wordsValue,
} from "./event-rows.ts";
import { LIVE_BATCH, parquetFiles, readPropertyColumns, type Segment } from "./snapshot.ts";
import { propertyUses } from "./vocabulary.ts";

/** A project gives this many properties a column, so that unbounded keys cannot widen the schema. */
export const MAX_COLUMNS = 200;
const COMMON_SHARE = 0.01;
const COMMON_USES = 20;
/** Against DuckDB's defaults, these write about a tenth faster for a few percent more bytes. */
const PARQUET_OPTIONS = raw(
  "format parquet, compression zstd, compression_level 1, dictionary_size_limit 8192, write_bloom_filter false",
);

/** Five-minute steps prune as well as exact times, and make a sort key of half the width. */
const TIME_ORDER = raw("(time // 300000)::integer");

/** The column number of each property that gets one. */
export type Layout = ReadonlyMap<string, number>;

/**
 * Gives columns to the properties that are common in these events, as long as the project has columns left.
 * Pass their `name, uses` if those are counted already.
 */
export async function chooseLayout(
  catalog: Catalog,
  db: Connection,
  parts: readonly EventRows[],
  uses: Sql = join(parts.map(propertyUses), " union all "),
): Promise<Layout> {
  const common = await db.rows<{ name: string }>(sql`
    select name from (${uses}) group by name
    having sum(uses) >= greatest(${COMMON_USES}, ${COMMON_SHARE} * (select count(*) from ${unionOf(parts, () => sql`1`)}))
    order by sum(uses) desc, name`);
  if (common.length === 0) return new Map();
  return catalog.commit(async (commit) => {
    const numbers = await readPropertyColumns(commit.db);
    const added = common.filter(({ name }) => !numbers.has(name)).slice(0, MAX_COLUMNS - numbers.size);
    for (const { name } of added) numbers.set(name, numbers.size + 1);
    await commit.db.append(
      "property_columns",
      added.map(({ name }) => [numbers.get(name) as number, name]),
    );
    const names = new Set(common.map(({ name }) => name));
    return new Map([...numbers].filter(([name]) => names.has(name)).sort((a, b) => a[1] - b[1]));
  });
}

/**
 * Writes the events to a new file and syncs it; nothing reads it until `swapSegments`. Gives none for no events.
 * Rows are sorted so that a reader of one name can skip the rest, but those of `unsortedNames` stay as they come.
 */
export async function writeSegment(
  catalog: Catalog,
  db: Connection,
  parts: readonly EventRows[],
  layout: Layout,
  unsortedNames: readonly string[] = [],
): Promise<Segment[]> {
  const file = `${randomUUID()}.parquet`;
  const path = joinPath(catalog.files.path, file);
  try {
    await db.run(sql`copy (${segmentRows(parts, layout, unsortedNames)}) to ${path} (${PARQUET_OPTIONS})`);
    const contents = await db.row<Omit<Segment, "file" | "bytes" | "checksum" | "columns">>(sql`
      select count(*) as rows, min(time) as "firstTime", max(time) as "lastTime", list(distinct batch) as batches,
        coalesce(max(seq) filter (batch = ${LIVE_BATCH}), 0) as "lastLiveSeq"
      from ${parquetFiles([path])}`);
    if (contents.rows > 0) {
      await sync(path);
      await sync(catalog.files.path);
      const segment = { file, ...contents, ...(await measure(path)), columns: [...layout.values()] };
      catalog.files.trust(segment);
      return [segment];
    }
  } catch (error) {
    await rm(path, { force: true });
    throw error;
  }
  await rm(path);
  return [];
}

/** What can be worked out after the sort is, because the sort copies every column of every row. */
function segmentRows(parts: readonly EventRows[], layout: Layout, unsortedNames: readonly string[]): Sql {
  const others = (rows: EventRows): Sql => propertyEntries(rows, [...layout.keys()]);
  const properties = [...layout].map(([name, number]) => ({ name, columns: valueColumns(`p${number}`) }));
  const named = (value: ValueSql, columns: ValueSql): Sql[] =>
    VALUE_PARTS.map((part) => sql`${value[part]} as ${columns[part]}`);
  const events = unionOf(parts, (rows) =>
    join([
      CORE_COLUMNS,
      ...properties.flatMap(({ name, columns }) => named(propertyValue(rows, name), columns)),
      sql`map_from_entries(${others(rows)})::${OVERFLOW_TYPE} as overflow`,
    ]),
  );
  const afterSort = properties.flatMap(({ name, columns }) =>
    named(parts.every((rows) => propertyValue(rows, name).isWords) ? wordsValue(columns.text) : columns, columns),
  );
  const overflow = parts.every((rows) => others(rows) === NO_ENTRIES)
    ? sql`null::${OVERFLOW_TYPE} as overflow`
    : sql`overflow`;
  const columns = join([CORE_COLUMNS, ...afterSort, overflow]);
  const isUnsorted = join([sql`false`, ...unsortedNames.map((name) => sql`name = ${name}`)], " or ");
  return sql`
    select ${columns} from ${events} where ${isUnsorted}
    union all select ${columns} from (from ${events} where not (${isUnsorted}) order by name, ${TIME_ORDER})`;
}

/**
 * Inside a commit. Afterwards, `Catalog.discard` deletes the removed files.
 * With a `deletion`, the list that changes is that of its trashed segments.
 */
export async function swapSegments(
  db: Connection,
  removed: readonly Segment[],
  added: readonly Segment[],
  deletion?: number,
): Promise<void> {
  const [table, owner] = deletion === undefined ? [sql`segments`, empty] : [sql`trashed_segments`, sql`${deletion},`];
  if (removed.length > 0) await db.run(sql`delete from ${table} where file in ${removed.map(({ file }) => file)}`);
  for (const segment of added) {
    await db.run(sql`
      insert into ${table} values (
        ${owner} ${segment.file}, ${segment.rows}, ${segment.bytes}, ${segment.checksum}, ${segment.firstTime},
        ${segment.lastTime}, ${segment.lastLiveSeq}, ${JSON.stringify(segment.batches)}, ${JSON.stringify(segment.columns)}
      )`);
  }
}
