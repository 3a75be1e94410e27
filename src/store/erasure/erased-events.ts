import sql from "sql-template-tag";
import type { Catalog } from "../catalog.ts";
import { rewrite } from "../compaction.ts";
import type { Connection } from "../database.ts";
import { type EventRows, rowsWhere } from "../event-rows.ts";
import { swapSegments, writeSegment } from "../segments.ts";
import { overlaps, type Segment, type Snapshot } from "../snapshot.ts";
import { NO_EVENTS } from "../staying-events.ts";
import { isErased } from "./erased-ids.ts";

export const IS_THEIRS = isErased("actor");
/** Another person's event on their device stays, without the device. */
const WITHOUT_DEVICE = sql`if(anonymous_id in (select text from erased where kind = 'anonymous'), null, anonymous_id)`;
export const HAS_THEIR_DEVICE = sql`${WITHOUT_DEVICE} is distinct from anonymous_id`;

interface Swap {
  readonly removed: Segment;
  readonly added: readonly Segment[];
  /** Set for a segment in the trash. */
  readonly deletion?: number;
}

/** Writes the segments again without the ids in `erased`. Nothing reads the new ones until `swap`. */
export class SegmentErasure {
  readonly #catalog: Catalog;
  readonly #db: Connection;
  readonly #swaps: Swap[] = [];
  /** Unlisted files with the events that go. A table could not hold them in bounded memory, and the old files may be in the lake. */
  readonly #taken: Segment[] = [];

  constructor(catalog: Catalog, db: Connection) {
    this.#catalog = catalog;
    this.#db = db;
  }

  /** One segment at a time, each in a short transaction. */
  async rewrite(): Promise<void> {
    const [catalog, db] = [this.#catalog, this.#db];
    const living = await catalog.readOn(db, suspectSegments);
    const trashed = await catalog.readOn(db, (snapshot) => snapshot.trashedSegments());
    for (const segment of [...living, ...trashed]) {
      const { deletion } = segment as Pick<Swap, "deletion">;
      // The links of trashed events are gone, so there any actor may have one of their devices.
      const isSuspect = deletion === undefined ? sql`actor in (from suspects)` : sql`true`;
      await catalog.readOn(db, async (snapshot) => {
        const [rows] = await snapshot.rowsOf([segment]);
        const found = await db.rows(sql`
          select 1 from ${rows.from} where ${isSuspect} and (${IS_THEIRS} or ${HAS_THEIR_DEVICE}) limit 1`);
        if (found.length === 0) return;
        this.#swaps.push({
          removed: segment,
          added: await rewrite(catalog, snapshot, [segment], withoutThem),
          deletion,
        });
        if (deletion === undefined)
          this.#taken.push(...(await writeSegment(catalog, db, [rowsWhere(rows, IS_THEIRS)], new Map())));
      });
    }
  }

  /** The sealed events that go, but for those in the trash. */
  async takenEvents(snapshot: Snapshot): Promise<EventRows[]> {
    return [NO_EVENTS, ...(await snapshot.rowsOf(this.#taken))];
  }

  /** The living segments as they will be. */
  async staying(snapshot: Snapshot): Promise<Segment[]> {
    const replacements = new Map(this.#swaps.map(({ removed, added }) => [removed.file, added]));
    return (await snapshot.segments()).flatMap((segment) => replacements.get(segment.file) ?? segment);
  }

  /** Inside the commit. */
  async swap(db: Connection): Promise<void> {
    for (const owner of new Set(this.#swaps.map(({ deletion }) => deletion))) {
      const swaps = this.#swaps.filter(({ deletion }) => deletion === owner);
      const removed = swaps.map((swap) => swap.removed);
      const added = swaps.flatMap((swap) => swap.added);
      await swapSegments(db, removed, added, owner);
    }
  }

  /** Deletes the files that are not listed. After a commit that failed, either side may be, so both stay. */
  discard(outcome: "swapped" | "not swapped" | "unknown"): Promise<void> {
    const spare = ({ removed, added }: Swap): readonly Segment[] =>
      ({ swapped: [removed], "not swapped": added, unknown: [] })[outcome];
    return this.#catalog.discard([...this.#taken, ...this.#swaps.flatMap(spare)]);
  }
}

/** Those in the lake are fetched only for the days on which the people, or others on their devices, have events. */
export async function suspectSegments(snapshot: Snapshot): Promise<Segment[]> {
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
