import sql, { join, raw, type Sql } from "sql-template-tag";
import type { Range } from "../../model/calendar.ts";
import { FootfallError } from "../../model/errors.ts";
import type { Id } from "../../model/ids.ts";
import { REPEAT_WINDOW_MS } from "../../model/repeats.ts";
import { quoted } from "../../model/text.ts";
import type { Catalog, Commit } from "../catalog.ts";
import { rewrite } from "../compaction.ts";
import { type Connection, integer } from "../database.ts";
import { CORE_COLUMNS, type EventRows, jsonRows, propertyEntries } from "../event-rows.ts";
import { IdentityFollower } from "../identity.ts";
import { noteRemoval } from "../removals.ts";
import { countLosses, recountImports } from "../replaced-imports.ts";
import { settleWords, surveyWords } from "../replaced-words.ts";
import { swapSegments } from "../segments.ts";
import { overlaps, type Segment, type Snapshot } from "../snapshot.ts";
import { StayingEvents } from "../staying-events.ts";
import type { Store } from "../store.ts";
import { IS_THEIR_HELD_FACT, IS_THEIR_REJECT, isErased, isErasedText, listErased, unknownIds } from "./erased-ids.ts";

export interface Erased {
  /** All the ids of the people, not only those that were named. */
  readonly ids: number;
  readonly events: number;
  readonly profileWrites: number;
  readonly rejects: number;
  /** The named ids that were found nowhere. */
  readonly unknown: readonly Id[];
}

const IS_THEIRS = isErased("actor");
/** Another person's event on their device stays, without the device. */
const WITHOUT_DEVICE = sql`if(anonymous_id in (select text from erased where kind = 'anonymous'), null, anonymous_id)`;
const HAS_THEIR_DEVICE = sql`${WITHOUT_DEVICE} is distinct from anonymous_id`;
const THEIR_EVENTS = sql`(from erased_sealed union all from fresh where ${IS_THEIRS})`;
/** A repeat of their event is a copy of it, whatever ids it came with. */
const IS_THEIR_REPEAT = sql`(${IS_THEIRS} or exists (from ${THEIR_EVENTS} as original
  where original.event_id = repeats.event_id and abs(original.time - repeats.time) <= ${integer(REPEAT_WINDOW_MS)}))`;

const IS_THEIR_LINK = sql`${isErased("from_id")} or ${isErased("to_id")}`;
const IS_THEIR_MERGE = sql`${isErased("low_id")} or ${isErased("high_id")}`;
/** Their rows in the tables that remember an import. */
const THEIR_FACTS: Readonly<Record<string, Sql>> = {
  links: IS_THEIR_LINK,
  stated_links: sql`${isErasedText(sql`from_kind`, sql`from_text`)} or ${isErasedText(sql`'user'`, sql`user_id`)}`,
  merges: IS_THEIR_MERGE,
  profile_writes: IS_THEIRS,
  rejects: IS_THEIR_REJECT,
};

const TRIES = 3;

/** Afterwards no answer has these people. Their bytes stay until the project is wiped. */
export function erasePeople(store: Store, named: readonly Id[]): Promise<Erased> {
  return store.exclusively(async () => {
    for (let tries = 0; tries < TRIES; tries++) {
      await store.releaseHeld();
      const erased = await store.catalog.database.using((db) =>
        new Erasure(store.catalog, db.background, named).run(() => store.writer.forgetIds()),
      );
      if (erased) return erased;
    }
    const message =
      "New ids kept joining this person, so nothing was erased. Stop sending their events, and try again.";
    throw new FootfallError("still_changing", message, { kind: "busy" });
  });
}

/** One try at taking people out of every table and segment. No import, sealing or merging may run meanwhile. */
class Erasure {
  readonly #catalog: Catalog;
  readonly #db: Connection;
  readonly #named: readonly Id[];
  readonly #identity = new IdentityFollower();
  readonly #removed: Segment[] = [];
  readonly #added: Segment[] = [];

  constructor(catalog: Catalog, db: Connection, named: readonly Id[]) {
    this.#catalog = catalog;
    this.#db = db;
    this.#named = named;
  }

  /** `onCommit` runs while nothing else can commit. Gives `undefined` if live traffic changed who they are meanwhile. */
  async run(onCommit: () => void): Promise<Erased | undefined> {
    const [catalog, db] = [this.#catalog, this.#db];
    let mayBeListed = false;
    try {
      const ids = await catalog.readOn(db, () => listErased(db, this.#identity, this.#named));
      const unknown = await unknownIds(db);
      if (unknown.length === this.#named.length) throw nobodyHas(unknown[0]);
      await this.#rewriteSegments();
      const surveyed = await catalog.readOn(db, (snapshot) => this.#surveyWords(snapshot));

      const erased = await catalog.commit(async (commit) => {
        if (await this.#isOutdated(commit, ids)) return undefined;
        if ((await summary(commit.db)).events !== surveyed) await this.#surveyWords(commit.snapshot);
        mayBeListed = true;
        onCommit();
        await swapSegments(commit.db, this.#removed, this.#added);
        return { ids: ids.length, ...(await deleteFacts(commit)), unknown };
      }, db);
      if (erased) await catalog.discard(this.#removed);
      return erased;
    } finally {
      if (!mayBeListed) await catalog.discard(this.#added);
    }
  }

  /** One at a time, each in a short transaction. `erased_sealed` keeps the rows that they lose. */
  async #rewriteSegments(): Promise<void> {
    const [catalog, db] = [this.#catalog, this.#db];
    await db.run(sql`create temp table erased_sealed as from fresh limit 0`);
    for (const segment of await catalog.readOn(db, suspectSegments)) {
      await catalog.readOn(db, async (snapshot) => {
        const [rows] = await snapshot.rowsOf([segment]);
        const found = await db.rows(sql`
          select 1 from ${rows.from} where actor in (from suspects) and (${IS_THEIRS} or ${HAS_THEIR_DEVICE}) limit 1`);
        if (found.length === 0) return;
        await db.run(sql`
          insert into erased_sealed select ${CORE_COLUMNS}, to_json(map_from_entries(${propertyEntries(rows)}))
          from ${rows.from} where ${IS_THEIRS}`);
        this.#added.push(...(await rewrite(catalog, snapshot, [segment], withoutThem)));
        this.#removed.push(segment);
      });
    }
  }

  /** Resolves to the number of events that it covers. */
  async #surveyWords(snapshot: Snapshot): Promise<number> {
    const removed = new Set(this.#removed.map(({ file }) => file));
    const staying = [...(await snapshot.segments()).filter(({ file }) => !removed.has(file)), ...this.#added];
    const { events, ...times } = await summary(snapshot.db);
    await surveyWords(snapshot.db, [jsonRows(THEIR_EVENTS)], new StayingEvents(snapshot, staying), times);
    return events;
  }

  async #isOutdated({ db }: Commit, ids: readonly number[]): Promise<boolean> {
    if ((await listErased(db, this.#identity, this.#named)).join() !== ids.join()) return true;
    return (await db.rows(sql`select 1 from held where ${IS_THEIR_HELD_FACT} limit 1`)).length > 0;
  }
}

/** Those in the lake are fetched only for the days on which the people, or others on their devices, have events. */
async function suspectSegments(snapshot: Snapshot): Promise<Segment[]> {
  await snapshot.db.run(sql`
    create temp table suspects as
    select id as actor from erased where id is not null union select to_id from links where ${isErased("from_id")}`);
  const segments = await snapshot.segments();
  const absent = new Set(snapshot.pin(segments).absent);
  const times = await snapshot.timesElsewhere(sql`from suspects`);
  return segments.filter((segment) => !absent.has(segment) || times.some((span) => overlaps(segment, span)));
}

function withoutThem(rows: EventRows): EventRows {
  return {
    ...rows,
    from: sql`(select * replace (${WITHOUT_DEVICE} as anonymous_id) from ${rows.from} where not ${IS_THEIRS})`,
  };
}

function summary(db: Connection): Promise<Range & { events: number }> {
  return db.row(sql`
    select count(*) as events, coalesce(min(time), 0) as start, coalesce(max(time) + 1, 0) as "end" from ${THEIR_EVENTS}`);
}

async function deleteFacts(commit: Commit): Promise<Pick<Erased, "events" | "profileWrites" | "rejects">> {
  const { db, state } = commit;
  const { events, ...times } = await summary(db);
  const batches = Object.entries(THEIR_FACTS).map(
    ([table, isTheirs]) => sql`select batch from ${raw(table)} where ${isTheirs}`,
  );
  await countLosses(db, [jsonRows(THEIR_EVENTS)], sql`(${join(batches, " union ")})`, IS_THEIR_REPEAT);
  await db.run(sql`create temp table old_writers as select distinct batch from profile_writes where ${IS_THEIRS}`);

  const deleted: Record<string, number> = {};
  const others = {
    repeats: IS_THEIR_REPEAT,
    fresh: IS_THEIRS,
    removed_links: IS_THEIR_LINK,
    removed_merges: IS_THEIR_MERGE,
  };
  for (const [table, isTheirs] of Object.entries({ ...THEIR_FACTS, ...others }))
    deleted[table] = await db.run(sql`delete from ${raw(table)} where ${isTheirs}`);
  for (const table of ["fresh", "repeats"])
    await db.run(sql`update ${raw(table)} set anonymous_id = null where ${HAS_THEIR_DEVICE}`);
  // Numbers must stay dense, so each keeps a row that names nobody.
  await db.run(sql`
    update ids set kind = 'erased', text = id::varchar, hash = md5_number_upper('erased:' || id) where ${isErased("id")}`);
  await settleWords(db, sql`old_writers`);
  await recountImports(db);
  await db.run(sql`
    update property_columns set name = 'erased ' || number where name not in (select name from vocabulary where kind = 'property')`);

  state.rowCount -= events + deleted.profile_writes;
  state.identityRevision = state.revision;
  await noteRemoval(commit, times);
  await db.append("unwiped", [[state.revision]]);
  return { events, profileWrites: deleted.profile_writes, rejects: deleted.rejects };
}

function nobodyHas({ kind, text }: Id): FootfallError {
  const message = `Nobody has the ${kind} id ${quoted(text)}, so nothing was erased.`;
  return new FootfallError("unknown_id", message, { kind: "missing" });
}
