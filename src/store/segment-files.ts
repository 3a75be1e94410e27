import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { join } from "node:path";
import bytes from "bytes";
import type { Range } from "../model/calendar.ts";
import { FootfallError } from "../model/errors.ts";
import { findDamage, sync } from "./disk.ts";
import type { Segment } from "./snapshot.ts";

/** Another place that has the segments, so that this disk need keep only a cache of them. */
export interface Depot {
  readonly cacheBytes: number;
  /** Those that are safe there, with the oldest events first. */
  kept(): readonly Pick<Segment, "file" | "bytes">[];
  fetch(segment: Segment, path: string): Promise<void>;
  /** The ids that have events in these segments. Like `timesOf`, it fetches nothing. */
  idsIn(segments: readonly Segment[]): Promise<Iterable<number>>;
  /** Spans that cover all the events of these ids in these segments. */
  timesOf(ids: readonly number[], segments: readonly Segment[]): Promise<Range[]>;
}

/**
 * The folder of segments. Parquet would read many kinds of damage as other values, so a file is checked before its first
 * use. With a depot, a file is fetched when it is needed, and stays at least while it is held.
 */
export class SegmentFiles {
  readonly path: string;
  depot: Depot | undefined;
  readonly #scratchPath: string;
  readonly #holds = new Set<Set<string>>();
  readonly #fetching = new Map<string, Promise<void>>();
  /** The files that have matched their checksums, each with its size and time of change then. */
  readonly #checked = new Map<string, string | undefined>();

  constructor(path: string, scratchPath: string) {
    this.path = path;
    this.#scratchPath = scratchPath;
  }

  pathOf({ file }: Pick<Segment, "file">): string {
    return join(this.path, file);
  }

  /** The files in `held` stay until `release`. */
  hold(held: Set<string>, segments: readonly Segment[]): void {
    if (!this.depot) return;
    this.#holds.add(held);
    for (const { file } of segments) held.add(file);
  }

  release(held: Set<string>): void {
    this.#holds.delete(held);
  }

  absent(segments: readonly Segment[]): Segment[] {
    return this.depot ? segments.filter((segment) => !existsSync(this.pathOf(segment))) : [];
  }

  /** Afterwards each is on this disk, and as it was written. Hold them first. */
  async fetch(segments: readonly Segment[]): Promise<void> {
    for (const segment of segments) {
      if (this.#checked.get(segment.file) === (this.#stampOf(segment) ?? "absent")) continue;
      const fetching = this.#fetching.get(segment.file) ?? this.#checkOrDownload(segment);
      this.#fetching.set(segment.file, fetching);
      await fetching.finally(() => this.#fetching.delete(segment.file));
    }
  }

  /** For a file whose checksum was just taken. */
  trust(segment: Segment): void {
    this.#checked.set(segment.file, this.#stampOf(segment));
  }

  /** Has them checked again on their next use. */
  doubt(segments: readonly Pick<Segment, "file">[]): void {
    for (const { file } of segments) this.#checked.delete(file);
  }

  /** Parts that fit the cache one after another. There is always one. */
  batches(segments: readonly Segment[]): Segment[][] {
    const mostBytes =
      this.absent(segments).length > 0 ? (this.depot as Depot).cacheBytes / 2 : Number.POSITIVE_INFINITY;
    const batches: Segment[][] = [[]];
    let size = 0;
    for (const segment of segments) {
      if (size > 0 && size + segment.bytes > mostBytes) {
        batches.push([]);
        size = 0;
      }
      batches[batches.length - 1].push(segment);
      size += segment.bytes;
    }
    return batches;
  }

  /** For work that needs all of history on this disk at once. */
  refuseBeyondCache(segments: readonly Segment[]): void {
    const size = segments.reduce((sum, segment) => sum + segment.bytes, 0);
    if (!this.depot || size <= this.depot.cacheBytes) return;
    const message = `This reads ${bytes(size)} of events, and this node keeps ${bytes(this.depot.cacheBytes)} of the lake. Use the views in Trino, or raise --lake-cache.`;
    throw new FootfallError("beyond_cache", message);
  }

  /** The newest events stay, since repeat checks read those. It does not wait, so no hold can slip in. */
  trim(roomBytes = 0): void {
    if (!this.depot) return;
    const here = new Set(readdirSync(this.path));
    const spare = this.depot.kept().filter(({ file }) => here.has(file));
    let excess = spare.reduce((sum, segment) => sum + segment.bytes, roomBytes - this.depot.cacheBytes);
    for (const segment of spare) {
      if (excess <= 0) return;
      if ([...this.#holds].some((held) => held.has(segment.file))) continue;
      rmSync(this.pathOf(segment), { force: true });
      excess -= segment.bytes;
    }
  }

  #stampOf(segment: Segment): string | undefined {
    const found = statSync(this.pathOf(segment), { throwIfNoEntry: false });
    return found && `${found.ino} ${found.size} ${found.mtimeMs}`;
  }

  async #checkOrDownload(segment: Segment): Promise<void> {
    const isElsewhere =
      this.absent([segment]).length > 0 || this.depot?.kept().some(({ file }) => file === segment.file);
    if (!isElsewhere) await refuseDamaged(segment, this.pathOf(segment));
    else if (await findDamage(this.pathOf(segment), segment)) await this.#download(segment);
    this.trust(segment);
  }

  async #download(segment: Segment): Promise<void> {
    const draft = join(this.#scratchPath, `${randomUUID()}.parquet`);
    this.trim(segment.bytes);
    try {
      await this.depot?.fetch(segment, draft);
      await refuseDamaged(segment, draft, `${segment.file} in the lake`);
      await sync(draft);
      await rename(draft, this.pathOf(segment));
    } finally {
      await rm(draft, { force: true });
    }
  }
}

export async function refuseDamaged(segment: Segment, path: string, shownAs = path): Promise<void> {
  const damage = await findDamage(path, segment);
  if (!damage) return;
  const message = `The segment ${shownAs} ${damage}. Copy that file back from a backup, or see "footfall check --help".`;
  throw new FootfallError("segment_damaged", message, { kind: "fault" });
}
