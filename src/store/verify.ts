import { join } from "node:path";
import sql from "sql-template-tag";
import { FootfallError } from "../model/errors.ts";
import type { Catalog } from "./catalog.ts";
import { tablesOf } from "./catalog-file.ts";
import { identifier } from "./database.ts";
import { findDamage, UNREADABLE } from "./disk.ts";
import type { Depot } from "./segment-files.ts";
import type { Segment, Snapshot } from "./snapshot.ts";

/** A file that is not as it was written. */
export interface Damage {
  readonly file: string;
  /** Words to follow its name. */
  readonly problem: string;
}

export function isTrashed(segment: Segment): segment is Segment & { readonly deletion: number } {
  return "deletion" in segment;
}

/** Reads every value, so that DuckDB checks every block. It throws for a damaged one. */
export function readWholeCatalog(catalog: Catalog, signal?: AbortSignal): Promise<void> {
  return catalog.readInBackground(async ({ db }) => {
    for (const table of await tablesOf(db)) await db.run(sql`select max(hash(columns(*))) from ${identifier(table)}`);
  }, signal);
}

/** The trash too. Those that only the lake has are read from there. Each takes a short snapshot, so compaction goes on. */
export async function verifySegments(
  catalog: Catalog,
  signal?: AbortSignal,
): Promise<{ segments: Segment[]; damage: (Damage & { segment: Segment })[] }> {
  const segments = await catalog.read(async (snapshot) => [
    ...(await snapshot.segments()),
    ...(await snapshot.trashedSegments()),
  ]);
  const damage: (Damage & { segment: Segment })[] = [];
  for (const segment of segments) {
    signal?.throwIfAborted();
    const found = await catalog.read((snapshot) => verifySegment(catalog, snapshot, segment));
    if (found) damage.push({ ...found, segment });
  }
  return { segments, damage };
}

/** The damaged or missing segments that have no whole copy in the lake. One that cannot be read may yet be whole. */
export async function findLostSegments(catalog: Catalog): Promise<Segment[]> {
  const lost: Segment[] = [];
  for (const { segment, file, problem } of (await verifySegments(catalog)).damage) {
    if (problem.includes(UNREADABLE)) {
      const message = `${file} ${problem}, so it may be whole. Make it readable, or move it away to give it up.`;
      throw new FootfallError("segment_unreadable", message, { kind: "fault" });
    }
    if (!catalog.files.depot || isTrashed(segment) || (await verifyInLake(catalog, segment))) lost.push(segment);
  }
  return lost;
}

async function verifySegment(catalog: Catalog, snapshot: Snapshot, segment: Segment): Promise<Damage | undefined> {
  const { files } = catalog;
  const list = isTrashed(segment) ? sql`trashed_segments` : sql`segments`;
  if ((await snapshot.db.rows(sql`select 1 from ${list} where file = ${segment.file}`)).length === 0) return undefined;
  if (isTrashed(segment) || snapshot.pin([segment]).absent.length === 0) {
    const problem = await findDamage(files.pathOf(segment), segment);
    if (problem) files.doubt([segment]);
    return problem ? { file: files.pathOf(segment), problem } : undefined;
  }
  return verifyInLake(catalog, segment);
}

function verifyInLake(catalog: Catalog, segment: Segment): Promise<Damage | undefined> {
  return catalog.withScratchFolder(async (scratch) => {
    const copy = join(scratch, segment.file);
    // A file that the lake lacks is then reported as missing. A lake that is down is no damage.
    await (catalog.files.depot as Depot)
      .fetch(segment, copy)
      .catch((error) => error.kind === "fault" || Promise.reject(error));
    const problem = await findDamage(copy, segment);
    return problem ? { file: segment.file, problem: `in the lake ${problem}` } : undefined;
  });
}
