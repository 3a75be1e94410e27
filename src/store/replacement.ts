import type { LimitFunction } from "p-limit";
import sql, { type Sql } from "sql-template-tag";
import { Calendar, type Range } from "../model/calendar.ts";
import { DAY_EDGE_MS } from "./bulk-repeats.ts";
import type { Catalog, Commit } from "./catalog.ts";
import { rewrite } from "./compaction.ts";
import { type Connection, integer } from "./database.ts";
import { type EventRows, rowsWhere, unionOf } from "./event-rows.ts";
import { noteRemoval } from "./removals.ts";
import { settleImports, surveyImports } from "./replaced-imports.ts";
import { settleLinks, surveyLinks } from "./replaced-links.ts";
import { settleWords, surveyWords } from "./replaced-words.ts";
import { swapSegments } from "./segments.ts";
import { overlaps, type Segment, type Snapshot, type State, within } from "./snapshot.ts";
import { StayingEvents } from "./staying-events.ts";
import { admitUncoveredRepeats, withRivalsAtHand } from "./uncovered-repeats.ts";

/** The dates `from` to `to`, both included, and the times that they span in `timezone`. */
export interface Days extends Range {
  readonly from: string;
  readonly to: string;
  readonly timezone: string;
}

/** What a backfill takes away. */
export interface Replaced extends Pick<Days, "from" | "to" | "timezone"> {
  readonly events: number;
  /** Links and merges that a call or a row of people stated. Those of events go with their events. */
  readonly links: number;
  /** Ids whose person properties were written. */
  readonly profiles: number;
}

interface Scope {
  readonly source: string;
  readonly days: Days;
  readonly began: State;
}

/**
 * The old side of a backfill: what a source had sent for some days when the backfill began. All that is slow happens in
 * `around`, beside the writer.
 */
export class Replacement {
  /** Of events, repeats and profile writes. */
  readonly isOld: Sql;
  /** Of stated links and merges, which have no `seq`. */
  readonly #isOldLink: Sql;
  readonly #days: Days;
  readonly #catalog: Catalog;
  readonly #db: Connection;
  readonly #rewrites: LimitFunction;
  readonly #removed: Segment[] = [];
  readonly #added: Segment[] = [];
  #times: Range | null = null;
  #replaced: Replaced | undefined;
  #mayBeListed = false;

  constructor(catalog: Catalog, db: Connection, { source, days, began }: Scope, rewrites: LimitFunction) {
    const isOfDays = sql`source = ${source} and time >= ${integer(days.start)} and time < ${integer(days.end)}`;
    this.isOld = sql`(${isOfDays} and ${within(began)})`;
    this.#isOldLink = sql`(${isOfDays} and revision <= ${began.revision})`;
    this.#days = days;
    this.#catalog = catalog;
    this.#db = db;
    this.#rewrites = rewrites;
  }

  async count(): Promise<Replaced> {
    const { from, to, timezone } = this.#days;
    this.#replaced ??= await this.#catalog.readOn(this.#db, async (snapshot) =>
      snapshot.db.row<Replaced>(sql`
        select ${from} as "from", ${to} as "to", ${timezone} as timezone,
          (select count(*) from ${unionOf(await this.#oldEvents(snapshot), () => sql`1`)}) as events,
          (select count(*) from stated_links where ${this.#isOldLink})
            + (select count(*) from merges where ${this.#isOldLink}) as links,
          (select count(distinct actor) from profile_writes where ${this.isOld}) as profiles`),
    );
    return this.#replaced;
  }

  /** The dates that have old events, and none among these new ones. */
  datesLeftEmpty(events: Sql): Promise<string[]> {
    const calendar = new Calendar(this.#days.timezone);
    return this.#catalog.readOn(this.#db, async (snapshot) => {
      const datesIn = async (relation: Sql): Promise<Set<string>> => {
        const steps = await snapshot.db.rows<{ step: number }>(sql`
          select distinct floor(time / ${DAY_EDGE_MS}) as step from ${relation} order by step`);
        return new Set(steps.map(({ step }) => calendar.dateOf(step * DAY_EDGE_MS)));
      };
      const filled = await datesIn(events);
      const old = await datesIn(unionOf(await this.#oldEvents(snapshot), () => sql`time`));
      return [...old].filter((date) => !filled.has(date));
    });
  }

  /** `store` must call `apply` in its commit. Sealing and merging wait meanwhile, so the segments stay as surveyed. */
  around<T>(store: () => Promise<T>): Promise<T> {
    return this.#rewrites(async () => {
      try {
        await this.#prepare();
        const stored = await withRivalsAtHand(this.#catalog, this.#times, store);
        await this.#catalog.discard(this.#removed);
        return stored;
      } finally {
        if (!this.#mayBeListed) await this.#catalog.discard(this.#added);
      }
    });
  }

  /** Writes the segments that take the place of those with old events, and works out what else will change. */
  async #prepare(): Promise<void> {
    const { events } = await this.count();
    await this.#catalog.readOn(this.#db, async (snapshot) => {
      const { db } = snapshot;
      const old = await this.#oldEvents(snapshot);
      const segments = await snapshot.segments();
      for (const segment of segments.filter((each) => overlaps(each, this.#days))) {
        const [{ from }] = await snapshot.rowsOf([segment]);
        const { rows } = await db.row<{ rows: number }>(sql`select count(*) as rows from ${from} where ${this.isOld}`);
        if (rows > 0) this.#removed.push(segment);
        if (rows > 0 && rows < segment.rows)
          this.#added.push(
            ...(await rewrite(this.#catalog, snapshot, [segment], (rows) => rowsWhere(rows, sql`not ${this.isOld}`))),
          );
      }
      if (events > 0) {
        this.#times = await db.row<Range>(sql`
          select min(time) as start, max(time) + 1 as "end" from ${unionOf(old, () => sql`time`)}`);
      }
      const untouched = segments.filter((segment) => !this.#removed.includes(segment));
      const staying = new StayingEvents(snapshot, [...untouched, ...this.#added]);
      const stated = sql`(from stated_links where ${this.#isOldLink})`;
      await db.run(sql`create temp table old_writers as select distinct batch from profile_writes where ${this.isOld}`);
      const others = sql`(
        from old_writers union select batch from ${stated} union select batch from merges where ${this.#isOldLink})`;
      await surveyWords(db, old, staying, this.#days);
      await surveyLinks(db, old, stated, staying, this.#days);
      await surveyImports(db, old, others, staying, this.isOld);
    });
  }

  /** In the commit of the new rows, after them: so they win over a repeat that only an old row had kept out. */
  async apply(commit: Commit, batch: number): Promise<void> {
    const { db, state } = commit;
    const { from, to, timezone, events, links, profiles } = await this.count();
    this.#mayBeListed = true;
    await db.append("backfills", [[batch, from, to, timezone, events, links, profiles]]);
    await swapSegments(db, this.#removed, this.#added);
    const rowsIn = (segments: readonly Segment[]): number => segments.reduce((sum, { rows }) => sum + rows, 0);
    state.rowCount -= rowsIn(this.#removed) - rowsIn(this.#added);
    state.rowCount -= await db.run(sql`delete from fresh where ${this.isOld}`);
    state.rowCount -= await db.run(sql`delete from profile_writes where ${this.isOld}`);
    await db.run(sql`delete from repeats where ${this.isOld}`);
    await db.run(sql`delete from stated_links where ${this.#isOldLink}`);
    await db.run(sql`delete from merges where ${this.#isOldLink}`);
    await settleWords(db, sql`old_writers`);
    await settleLinks(commit);
    await settleImports(db);
    // A new epoch has the index built again, which a backfill of empty days can spare it.
    if (events + links + profiles === 0) return;
    state.identityRevision = state.revision;
    await noteRemoval(commit, this.#times && (await admitUncoveredRepeats(commit, this.#times)));
  }

  async #oldEvents(snapshot: Snapshot): Promise<EventRows[]> {
    return (await snapshot.events((segment) => overlaps(segment, this.#days))).map((rows) =>
      rowsWhere(rows, this.isOld),
    );
  }
}
