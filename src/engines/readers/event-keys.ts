import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import sql, { type Sql } from "sql-template-tag";
import type { EventFile, RemoteEventFiles } from "../../store/catalog/event-file-folder.ts";
import { type EventRows, unionOf } from "../../store/catalog/event-rows.ts";
import type { Snapshot } from "../../store/catalog/snapshot.ts";
import { readState } from "../../store/catalog/state.ts";
import { type Connection, integer } from "../../store/duckdb/database.ts";
import { keysIn, unitValue, withColumns } from "./unit-values.ts";

const MOST_UNITS = 16;
/** For all of a project's units together. One with more is read again for each search. */
const MOST_KEPT_BYTES = 64 << 20;
const PIECE_BYTES = 1 << 18;
const FILES_AT_ONCE = 8;

/** Within an epoch, events are only added. So each event file is read once, even by a search that is cancelled. */
interface Tally {
  /** The files whose keys are in `pieces`. */
  readonly files: ReadonlySet<string>;
  /** JSON lists of keys. Only DuckDB reads them, so a million keys are a few hundred strings here. */
  readonly pieces: readonly string[];
  readonly bytes: number;
}

const KEPT = sql`(select unnest(from_json(piece, '["varchar"]')) as key from key_pieces)`;

/** The keys that events have, for the units that were last searched. They are only in memory. */
export class EventKeys {
  readonly #tallies = new LRUCache<string, Tally>({
    max: MOST_UNITS,
    maxSize: MOST_KEPT_BYTES,
    sizeCalculation: ({ bytes }) => bytes + 1,
  });
  readonly #turns = pLimit(1);
  #epoch = "";

  /** A relation of `key`, with repeats. */
  async read(snapshot: Snapshot, names: readonly string[]): Promise<Sql> {
    await this.#turns(() => this.#readSealed(snapshot, names));
    const fresh = keysIn(valuesIn(await snapshot.events(() => false), names));
    return sql`(from ${KEPT} union all from unkept_keys union all from ${fresh})`;
  }

  /** Leaves the event files' keys in the tables `key_pieces` and `unkept_keys`. */
  async #readSealed(snapshot: Snapshot, names: readonly string[]): Promise<void> {
    const { db } = snapshot;
    const { epoch } = await readState(db);
    if (epoch !== this.#epoch) this.#tallies.clear();
    this.#epoch = epoch;
    const id = JSON.stringify(names);
    let tally: Tally | undefined = this.#tallies.get(id) ?? { files: new Set(), pieces: [], bytes: 0 };
    await db.createTemp(
      "key_pieces",
      "piece varchar",
      tally.pieces.map((piece) => [piece]),
    );
    await db.createTemp("unkept_keys", "key varchar", []);

    const { files } = tally;
    const unread = (await snapshot.eventFiles()).filter(({ file }) => !files.has(file));
    const absent = snapshot.files.absent(unread);
    const local = unread.filter((eventFile) => !absent.includes(eventFile));
    const groups = absent.length > 0 ? [absent] : [];
    while (local.length > 0) groups.push(local.splice(0, FILES_AT_ONCE));
    for (const group of groups) {
      const values =
        group === absent ? await remoteValues(snapshot, names, group) : valuesIn(await snapshot.rowsOf(group), names);
      await db.run(sql`insert into unkept_keys from ${keysIn(values)} anti join ${KEPT} using (key)`);
      tally &&= await withNewKeys(db, tally, group);
      if (tally) this.#tallies.set(id, tally);
    }
  }
}

/** `text, kind`: a unit's values on all the stored events. It fetches no event file. */
export async function eventValues(snapshot: Snapshot, names: readonly string[]): Promise<Sql> {
  const absent = snapshot.pin(await snapshot.eventFiles());
  const local = valuesIn(await snapshot.events(({ file }) => !absent.some((other) => other.file === file)), names);
  return absent.length === 0
    ? local
    : sql`(from ${local} union all from ${await remoteValues(snapshot, names, absent)})`;
}

function valuesIn(parts: readonly EventRows[], names: readonly string[]): Sql {
  return unionOf(parts, (rows) => {
    const { text, kind } = unitValue(rows, names);
    return sql`distinct ${text} as text, ${kind} as kind`;
  });
}

async function remoteValues(
  { db, files }: Snapshot,
  names: readonly string[],
  absent: readonly EventFile[],
): Promise<Sql> {
  const values = await (files.remote as RemoteEventFiles).valuesIn(await withColumns(db, names), absent);
  await db.createTemp(
    "remote_values",
    "text varchar, kind tinyint",
    values.map(({ text, kind }) => [text, kind]),
  );
  return sql`remote_values`;
}

/** Moves the `unkept_keys` to `key_pieces`, unless they do not fit. */
async function withNewKeys(db: Connection, tally: Tally, read: readonly EventFile[]): Promise<Tally | undefined> {
  const size = sql`strlen(key) + 3`;
  const bytes = tally.bytes + (await db.value<number>(sql`select coalesce(sum(${size}), 0) from unkept_keys`));
  if (bytes >= MOST_KEPT_BYTES) return undefined;
  const pieces = await db.column<string>(sql`
    select to_json(list(key))::varchar
    from (select key, sum(${size}) over (rows unbounded preceding) // ${integer(PIECE_BYTES)} as place from unkept_keys)
    group by place`);
  await db.append(
    "temp.key_pieces",
    pieces.map((piece) => [piece]),
  );
  await db.createTemp("unkept_keys", "key varchar", []);
  const files = new Set([...tally.files, ...read.map(({ file }) => file)]);
  return { files, pieces: [...tally.pieces, ...pieces], bytes };
}
