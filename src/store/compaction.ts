import sql from "sql-template-tag";
import type { Catalog } from "./catalog.ts";
import { jsonRows, rowsWhere } from "./event-rows.ts";
import { chooseLayout, swapSegments, writeSegment } from "./segments.ts";
import { type Segment, type Snapshot, within } from "./snapshot.ts";
import { squashTraffic } from "./traffic.ts";
import { squashVocabulary } from "./vocabulary.ts";

// These write their file beside the writer, and hold it only for the swap. Callers run one of them at a time.

/** Moves the fresh events into a segment. Resolves to their number. */
export async function seal(catalog: Catalog, signal?: AbortSignal): Promise<number> {
  const sealed = within(catalog.state);
  const rows = [rowsWhere(jsonRows(sql`fresh`), sealed)];
  const added = await catalog.read(async ({ db }) => {
    if ((await db.rows(sql`select 1 from fresh limit 1`)).length === 0) return [];
    return writeSegment(catalog, db, rows, await chooseLayout(catalog, db, rows));
  }, signal);
  if (added.length === 0) return 0;
  await catalog.commit(async ({ db }) => {
    await swapSegments(db, [], added);
    await db.run(sql`delete from fresh where ${sealed}`);
    await squashVocabulary(db);
    await squashTraffic(db);
  });
  return added[0].rows;
}

/** Merges neighbours in time up to the target size. Resolves to the number of files fewer. */
export async function mergeSmallSegments(catalog: Catalog, signal?: AbortSignal): Promise<number> {
  const groups = mergeGroups(await catalog.read((snapshot) => snapshot.segments()), catalog.settings.segmentRows);
  for (const group of groups) {
    const added = await catalog.read((snapshot) => rewrite(catalog, snapshot, group), signal);
    await catalog.commit(({ db }) => swapSegments(db, group, added));
    await catalog.discard(group);
  }
  return groups.reduce((fewer, group) => fewer + group.length - 1, 0);
}

/** Writes the events of these segments that pass `keep` as one file. */
export async function rewrite(
  catalog: Catalog,
  snapshot: Snapshot,
  segments: readonly Segment[],
  keep = sql`true`,
): Promise<Segment[]> {
  const parts = (await snapshot.rowsOf(segments)).map((rows) => rowsWhere(rows, keep));
  return writeSegment(catalog, snapshot.db, parts, await chooseLayout(catalog, snapshot.db, parts));
}

function mergeGroups(segments: readonly Segment[], targetRows: number): Segment[][] {
  const groups: Segment[][] = [];
  let rows = Number.POSITIVE_INFINITY;
  for (const segment of segments.filter((candidate) => candidate.rows <= targetRows / 2)) {
    if (rows + segment.rows > targetRows) {
      groups.push([]);
      rows = 0;
    }
    groups[groups.length - 1].push(segment);
    rows += segment.rows;
  }
  return groups.filter((group) => group.length > 1);
}
