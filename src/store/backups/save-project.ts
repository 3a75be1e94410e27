import { stat } from "node:fs/promises";
import { join } from "node:path";
import sql from "sql-template-tag";
import type { Catalog } from "../catalog.ts";
import { findDamage, linkOrCopy } from "../disk.ts";
import type { Depot } from "../segment-files.ts";
import { readState, type Segment, type Snapshot } from "../snapshot.ts";
import { type BackedUpFile, type BackedUpProject, placeChecked } from "./backup-folder.ts";
import { writeTables } from "./tables.ts";

export interface SavedProject extends Omit<BackedUpProject, "entry"> {
  /** Those of its files that the backup lacked. */
  readonly copied: readonly BackedUpFile[];
}

interface Parcel extends BackedUpFile {
  readonly source: Parameters<typeof placeChecked>[0];
}

/**
 * Copies one commit of a project. Its transaction only writes the tables and links the segments to the scratch folder,
 * so that a slow target holds up no compaction.
 */
export async function saveProject(
  catalog: Catalog,
  pathOf: (file: BackedUpFile) => string,
  lastWrittenMs: number,
  signal?: AbortSignal,
): Promise<SavedProject> {
  const isLacking = async (file: BackedUpFile): Promise<boolean> => {
    const there = await stat(pathOf(file)).catch(() => undefined);
    return (
      there?.size !== file.bytes || (there.mtimeMs >= lastWrittenMs && Boolean(await findDamage(pathOf(file), file)))
    );
  };
  const lackingOf = async <T>(all: readonly T[], asFile: (one: T) => BackedUpFile): Promise<T[]> => {
    const lacking: T[] = [];
    for (const one of all) if (await isLacking(asFile(one))) lacking.push(one);
    return lacking;
  };

  return catalog.withScratchFolder(async (scratch) => {
    const { parcels, ...saved } = await catalog.readInBackground(async (snapshot) => {
      const segments = await snapshot.segments();
      const tables = await writeTables(snapshot.db, scratch);
      const lacking = await lackingOf(segments, fileOf);
      const { fresh } = await snapshot.db.row<{ fresh: number }>(sql`select count(*) as fresh from fresh`);
      return {
        revision: (await readState(snapshot.db)).revision,
        events: segments.reduce((sum, { rows }) => sum + rows, fresh),
        files: [...tables.map(({ source: _, ...file }) => file), ...segments.map(fileOf)],
        parcels: [...(await lackingOf(tables, (table) => table)), ...(await linkSegments(snapshot, lacking, scratch))],
      };
    }, signal);

    for (const parcel of parcels) {
      signal?.throwIfAborted();
      await placeChecked(parcel.source, pathOf(parcel), parcel, `The copy of ${parcel.name}`);
    }
    return { ...saved, copied: parcels };
  });
}

function fileOf({ file, bytes, checksum }: Segment): BackedUpFile {
  return { name: `segments/${file}`, bytes, checksum };
}

/** Those that only the lake has go from there straight to the backup. */
async function linkSegments(snapshot: Snapshot, segments: readonly Segment[], scratch: string): Promise<Parcel[]> {
  const { files } = snapshot;
  const absent = new Set(snapshot.pin(segments).absent);
  const parcels: Parcel[] = [];
  for (const segment of segments) {
    let source: Parcel["source"] = (draft) => (files.depot as Depot).fetch(segment, draft);
    if (!absent.has(segment)) {
      source = join(scratch, segment.file);
      await snapshot.fetch([segment]);
      await linkOrCopy(files.pathOf(segment), source);
    }
    parcels.push({ ...fileOf(segment), source });
  }
  return parcels;
}
