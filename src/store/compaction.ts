import sql from "sql-template-tag";
import type { Catalog } from "./catalog.ts";
import { integer } from "./database.ts";
import { type EventRows, jsonRows, rowsWhere } from "./event-rows.ts";
import { chooseLayout, swapSegments, writeSegment } from "./segments.ts";
import { type Segment, type Snapshot, within } from "./snapshot.ts";
import { squashTraffic } from "./traffic.ts";
import { squashVocabulary } from "./vocabulary.ts";

// These write their file beside the writer, and hold it only for the swap. Callers run one of them at a time.

const LAYOUT_SAMPLE = 20_000;
const TIER_FANOUT = 8;

/** Moves the fresh events into a segment. Resolves to their number. */
export async function seal(catalog: Catalog, signal?: AbortSignal): Promise<number> {
  const sealed = within(catalog.state);
  const rows = [rowsWhere(jsonRows(sql`fresh`), sealed)];
  const added = await catalog.readInBackground(async ({ db }) => {
    const { count } = await db.urgent.row<{ count: number }>(sql`select count(*) as count from fresh`);
    if (count === 0) return [];
    // Parsing the properties is most of the work, and a sample shows well enough which are common.
    const sample = rowsWhere(
      jsonRows(sql`(from fresh where hash(seq) % ${integer(Math.ceil(count / LAYOUT_SAMPLE))} = 0)`),
      sealed,
    );
    return writeSegment(catalog, db, rows, await chooseLayout(catalog, db, [sample]));
  }, signal);
  if (added.length === 0) return 0;
  await catalog.commit(async ({ db }) => {
    await swapSegments(db, [], added);
    await db.run(sql`delete from fresh where ${sealed}`);
    await squashVocabulary(db);
    await squashTraffic(db);
    await db.run(sql`delete from state`);
  });
  await catalog.checkpoint();
  return added[0].rows;
}

/**
 * Merges neighbours in time up to the target size. Resolves to the number of files fewer.
 * `sparingly` waits until several of like size have gathered, so that steady traffic rewrites each event only a few times.
 */
export async function mergeSmallSegments(catalog: Catalog, sparingly: boolean, signal?: AbortSignal): Promise<number> {
  const { segmentRows } = catalog.settings;
  const small = (await catalog.read((snapshot) => snapshot.segments())).filter(({ rows }) => rows <= segmentRows / 2);
  const tierOf = ({ rows }: Segment): number => (sparingly ? Math.floor(Math.log(rows) / Math.log(TIER_FANOUT)) : 0);
  const isWorthIt = (group: readonly Segment[]): boolean =>
    group.length >= (sparingly ? TIER_FANOUT : 2) || group.reduce((sum, { rows }) => sum + rows, 0) > segmentRows / 2;
  const groups = [...new Set(small.map(tierOf))]
    .flatMap((tier) =>
      neighbours(
        small.filter((segment) => tierOf(segment) === tier),
        segmentRows,
      ),
    )
    .filter(isWorthIt);
  for (const group of groups) {
    const added = await catalog.readInBackground((snapshot) => rewrite(catalog, snapshot, group), signal);
    await catalog.commit(({ db }) => swapSegments(db, group, added));
    await catalog.discard(group);
  }
  return groups.reduce((fewer, group) => fewer + group.length - 1, 0);
}

/** Writes the events of these segments as one file, after `edit`. */
export async function rewrite(
  catalog: Catalog,
  snapshot: Snapshot,
  segments: readonly Segment[],
  edit: (rows: EventRows) => EventRows = (rows) => rows,
): Promise<Segment[]> {
  // Damage that came since the last check would get a valid checksum.
  catalog.files.doubt(segments);
  const parts = (await snapshot.rowsOf(segments)).map(edit);
  return writeSegment(catalog, snapshot.db, parts, await chooseLayout(catalog, snapshot.db, parts));
}

function neighbours(segments: readonly Segment[], targetRows: number): Segment[][] {
  const groups: Segment[][] = [];
  let rows = Number.POSITIVE_INFINITY;
  for (const segment of segments) {
    if (rows + segment.rows > targetRows) {
      groups.push([]);
      rows = 0;
    }
    groups[groups.length - 1].push(segment);
    rows += segment.rows;
  }
  return groups;
}
