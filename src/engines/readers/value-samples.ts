import { LRUCache } from "lru-cache";
import sql, { join, type Sql } from "sql-template-tag";
import { KINDS } from "../../model/values.ts";
import type { ValueSample } from "../../query/engine.ts";
import type { Scope } from "../../query/expr/schema.ts";
import { propertyValue, unionOf } from "../../store/catalog/event-rows.ts";
import type { Snapshot } from "../../store/catalog/snapshot.ts";
import type { State } from "../../store/catalog/state.ts";
import { integer } from "../../store/duckdb/database.ts";

const MOST_ROWS = 50_000;
const MOST_FILES = 8;

const remembered = new LRUCache<string, ValueSample>({ max: 5_000 });

/** Looks at some of each property's stored values. A large project's samples are kept until it has grown by a hundredth. */
export async function sampleValues(
  state: State,
  read: (work: (snapshot: Snapshot) => Promise<void>) => Promise<void>,
  asked: { scope: Scope; properties: readonly string[]; events: readonly string[] | null },
): Promise<ValueSample[]> {
  const { scope, properties, events } = asked;
  const size = state.rowCount < MOST_ROWS ? [state.revision] : Math.floor(100 * Math.log(state.rowCount));
  const keys = properties.map((property) => JSON.stringify([state.epoch, size, scope, property, events]));
  const samples = keys.map((key) => remembered.get(key));
  if (samples.every((sample) => sample !== undefined)) return samples;
  await read(async (snapshot) => {
    const valuesOf = scope === "event" ? await eventValues(snapshot, events) : personValues;
    for (const [i, property] of properties.entries()) {
      samples[i] ??= await snapshot.db.row<ValueSample>(sql`
        select count(*) as uses, count(distinct text) as "values",
          coalesce(bool_or(kind = ${integer(KINDS.list)} and json_array_length(if(kind = ${integer(KINDS.list)}, text, '[]')) <> 1), false) as "hasLists"
        from (select text, kind from ${valuesOf(property)} where text is not null limit ${integer(MOST_ROWS)})`);
      remembered.set(keys[i], samples[i]);
    }
  });
  return samples as ValueSample[];
}

function personValues(property: string): Sql {
  return sql`(select text, kind from profile_writes where name = ${property})`;
}

/** Of the newest events, and of files from all over history. */
async function eventValues(snapshot: Snapshot, events: readonly string[] | null): Promise<(property: string) => Sql> {
  const files = (await snapshot.eventFiles()).toSorted((a, b) => b.lastTime - a.lastTime);
  const step = Math.ceil(files.length / MOST_FILES);
  const chosen = new Set(files.filter((_, i) => i % step === 0).map(({ file }) => file));
  const parts = await snapshot.events(({ file }) => chosen.has(file));
  const isNamed = events ? sql`name in (${join(["", ...events])})` : sql`true`;
  return (property) => {
    const rows = unionOf(parts, (part) => {
      const { text, kind } = propertyValue(part, property);
      return sql`name, ${text} as text, ${kind} as kind`;
    });
    return sql`(select text, kind from ${rows} where ${isNamed})`;
  };
}
