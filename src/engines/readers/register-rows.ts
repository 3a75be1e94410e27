import sql, { join, raw, type Sql } from "sql-template-tag";
import type { Periods, Range } from "../../model/calendar.ts";
import { DAY_MS } from "../../model/duration.ts";
import type { Scope, StoredProperty } from "../../query/expr/schema.ts";
import type { RegisterDimension, RegistersQuery } from "../../query/registers.ts";
import type { Timeframe } from "../../query/timeframe.ts";
import { DUCKDB_HASHING, rankOf, registerOf } from "../../sketch/hyperloglog.ts";
import { type EventFile, overlaps } from "../../store/catalog/event-file-folder.ts";
import { type EventRows, propertyValue, rowsWhere, unionOf } from "../../store/catalog/event-rows.ts";
import type { Snapshot } from "../../store/catalog/snapshot.ts";
import { readState } from "../../store/catalog/state.ts";
import { type Connection, identifier, integer } from "../../store/duckdb/database.ts";
import { createNumberTable } from "../../store/duckdb/number-columns.ts";
import { IdentityFollower } from "../../store/identity/follower.ts";
import { keyText } from "./list-elements.ts";
import { createStandIns, personTexts } from "./stand-ins.ts";
import { currentValues } from "./write-fold.ts";

/** Where a value comes from: the event's own row, or the `value` of a table that is joined on this condition. */
type Source = { readonly own: (rows: EventRows) => Sql } | { readonly table: Sql; readonly on: Sql };

/**
 * A query for the dimensions, under the names of `columns`, with `register` and `rank`.
 * It reads temporary tables that this creates on the snapshot's connection.
 */
export async function registerRows(
  snapshot: Snapshot,
  { of, by, event, registers }: RegistersQuery,
  columns: readonly string[],
  timeframe: Timeframe,
): Promise<Sql> {
  const { db } = snapshot;
  const events = await eventsIn(snapshot, timeframe.range, event);
  const isPersonal = (one: RegisterDimension): boolean => typeof one === "object" && one.scope === "person";
  if (!of || [of, ...by].some(isPersonal)) await createPeopleTables(db);

  const dimensions: Source[] = [];
  for (const [i, dimension] of by.entries()) dimensions.push(await sourceOf(db, dimension, `lookup${i}`, timeframe));
  const counted: Source = of ? await sourceOf(db, of, "counted", timeframe) : { own: () => sql`actor` };

  // Each value is hashed once, however many events have it.
  const values = withValues(events, [counted]);
  const texts = of
    ? sql`(select distinct v0 as key, v0 as text from ${values} where v0 is not null)`
    : sql`(select actor as key, text from ${personTexts(sql`(select v0 as actor from ${values})`)})`;
  await db.run(sql`
    create temp table hashed as
    select key, ${raw(registerOf("digest", registers, DUCKDB_HASHING))}::integer as register,
      (${raw(rankOf("digest", DUCKDB_HASHING))})::tinyint as rank
    from (select key, sha1(text) as digest from ${texts})`);

  const named = columns.map((column, i) => sql`${raw(`v${i + 1}`)} as ${identifier(column)}`);
  const order = [by.length + 1, ...by.map((_, i) => i + 1)];
  // In order of register, the groups that a later merge is filling at any moment are few, and stay in the processor's cache.
  return sql`
    select ${join([...named, sql`register, max(rank) as rank`])}
    from ${withValues(events, [counted, ...dimensions])} join hashed on key = v0
    group by all order by ${raw(order.join(", "))}`;
}

async function eventsIn(
  snapshot: Snapshot,
  { start, end }: Range,
  event: RegistersQuery["event"],
): Promise<EventRows[]> {
  const isInRange = (eventFile: EventFile): boolean => overlaps(eventFile, { start, end });
  snapshot.files.refuseBeyondCache((await snapshot.eventFiles()).filter(isInRange));
  const events = await snapshot.events(isInRange);
  const isNamed = event === undefined ? sql`true` : sql`name in (${join([event].flat())})`;
  return events.map((rows) =>
    rowsWhere(rows, sql`time >= ${integer(start)} and time < ${integer(end)} and ${isNamed}`),
  );
}

/** `stand_ins`, and everyone as `members`. */
async function createPeopleTables(db: Connection): Promise<void> {
  const { roots } = await new IdentityFollower().resolve(db, await readState(db));
  await createStandIns(db, roots);
  await createNumberTable(db, "members", { id: roots.map((_, id) => id), root: roots });
}

/** `v0, v1, …` for each event. */
function withValues(events: readonly EventRows[], sources: readonly Source[]): Sql {
  const rows = unionOf(events, (rows) =>
    join([
      sql`time, actor`,
      ...sources.flatMap((source, i) => ("own" in source ? [sql`${source.own(rows)} as ${raw(`own${i}`)}`] : [])),
    ]),
  );
  const values = sources.map(
    (source, i) => sql`${"own" in source ? raw(`own${i}`) : sql`${source.table}.value`} as ${raw(`v${i}`)}`,
  );
  const joins = sources.flatMap((source) => ("own" in source ? [] : [sql`left join ${source.table} on ${source.on}`]));
  return sql`(select ${join(values)} from ${join([rows, ...joins], " ")})`;
}

async function sourceOf(
  db: Connection,
  dimension: RegisterDimension,
  table: string,
  timeframe: Timeframe,
): Promise<Source> {
  if (dimension === "event") return { own: () => sql`name` };
  if (typeof dimension === "string") return periodSource(db, raw(table), timeframe.periods(dimension));
  const sources: Record<Scope, () => Source | Promise<Source>> = {
    event: () => ({ own: (rows) => keyText(propertyValue(rows, dimension.property)) }),
    person: () => personSource(db, raw(table), dimension),
  };
  return sources[dimension.scope]();
}

/** A period has a row for each 24 hours that it touches, so that events find it by equality, without a sort. */
async function periodSource(db: Connection, table: Sql, { labels, edges }: Periods): Promise<Source> {
  const slotOf = (time: Sql): Sql => sql`(${time} - (${integer(edges[0])})) // ${integer(DAY_MS)}`;
  await db.run(sql`
    create temp table ${table} as
    select *, unnest(generate_series(${slotOf(sql`start`)}, ${slotOf(sql`stop - 1`)})) as slot from (
      select unnest(${labels}::date[]) as value, unnest(edges[:-2]) as start, unnest(edges[2:]) as stop
      from (select ${JSON.stringify(edges)}::bigint[] as edges))`);
  return { table, on: sql`${table}.slot = ${slotOf(sql`time`)} and time >= ${table}.start and time < ${table}.stop` };
}

async function personSource(db: Connection, table: Sql, { property }: StoredProperty): Promise<Source> {
  await db.run(sql`
    create temp table ${table} as
    select id, ${keyText({ text: sql`text`, kind: sql`kind` })} as value from members join ${await currentValues(db, await readState(db), [property])} using (root)`);
  return { table, on: sql`${table}.id = actor` };
}
