import sql, { raw, type Sql } from "sql-template-tag";
import { type EventRows, jsonRows } from "./event-rows.ts";
import type { Segment, Snapshot } from "./snapshot.ts";

export const NO_EVENTS = jsonRows(sql`(from fresh where false)`);

/** The segments as they will be after a deletion or an erasure. The fresh events keep changing, so only its commit reads those. */
export class StayingEvents {
  readonly #snapshot: Snapshot;
  readonly #segments: readonly Segment[];
  readonly #tables = new Set<string>();

  constructor(snapshot: Snapshot, segments: readonly Segment[]) {
    this.#snapshot = snapshot;
    this.#segments = segments;
  }

  /**
   * Adds to a temporary table what `select` makes of the segments that hold any `batch` of a relation. It may get them
   * in several parts. For an empty relation, no file is read.
   */
  async gather(table: string, relation: Sql, select: (events: readonly EventRows[]) => Sql): Promise<void> {
    const { db } = this.#snapshot;
    const rows = await db.rows<{ batch: number }>(sql`select distinct batch from ${relation}`);
    const wanted = new Set(rows.map(({ batch }) => batch));
    const segments = this.#segments.filter(({ batches }) => batches.some((batch) => wanted.has(batch)));
    for await (const events of this.#snapshot.batchesOf(segments)) {
      const start = this.#tables.has(table) ? `insert into ${table}` : `create or replace temp table ${table} as`;
      await db.run(sql`${raw(start)} ${select([NO_EVENTS, ...events])}`);
      this.#tables.add(table);
    }
  }
}
