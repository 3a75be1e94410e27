import { join } from "node:path";
import { FootfallError } from "../../model/errors.ts";
import type { Reader, ReadSettings } from "../../query/engine.ts";
import { unlessAborted } from "../../query/time-limit.ts";
import type { Catalog } from "../../store/catalog/catalog.ts";
import { sortableBytes } from "../../store/event-files/write.ts";
import type { IndexUpkeep, ProjectEngine } from "../project-engine.ts";
import { Listings } from "../readers/listings.ts";
import { VIEW_OUTDATED } from "../readers/view.ts";
import { Rollups } from "../rollups/rollups.ts";
import { INDEX_DAMAGED } from "./blocks/section-file.ts";
import { AheadOfNeed } from "./index/ahead.ts";
import { INDEX_OUTGROWN } from "./index/catch-up.ts";
import { ComputedValues } from "./index/computed-values.ts";
import { COMPUTED_FOLDER } from "./index/folder.ts";
import { Indexes } from "./index/indexes.ts";
import { joinNeeds, type Lease, type Needs } from "./index/lease.ts";
import type { IndexSettings } from "./index/person-index.ts";
import { Units } from "./index/unit-keys.ts";
import { IndexReader } from "./index-reader.ts";
import { NotIndexed } from "./jobs.ts";
import { CatalogFollower } from "./views/follower.ts";
import type { WorkerPool } from "./worker-pool.ts";

const MAX_TRIES = 4;
const RETRIED_CODES = [VIEW_OUTDATED, INDEX_DAMAGED, INDEX_OUTGROWN];

/** Answers from the person index, on worker threads of this process. */
export class EmbeddedEngine implements ProjectEngine {
  readonly name = "embedded";
  readonly rollups: Rollups;
  readonly listings: Listings;
  readonly index: IndexUpkeep;
  readonly #closing: AbortController;
  readonly #views: CatalogFollower;
  readonly #workers: WorkerPool;
  readonly #indexes: Indexes;
  readonly #computed: ComputedValues;
  readonly #units: Units;
  readonly #usedIds: Catalog["usedIds"];

  private constructor(
    catalog: Catalog,
    parts: { closing: AbortController; views: CatalogFollower; workers: WorkerPool; rollups: Rollups },
    settings: IndexSettings,
  ) {
    const { views, workers } = parts;
    const [path, { scratchPath }] = [join(catalog.path, "index"), catalog];
    // A dictionary is sorted in one piece.
    const context = { ...settings, views, workers, scratchPath, mostTextBytes: sortableBytes(catalog.settings) };
    const indexes = new Indexes(path, views, context);
    const ahead = new AheadOfNeed(indexes, context);
    this.rollups = parts.rollups;
    this.listings = new Listings(catalog, views);
    this.#closing = parts.closing;
    this.#views = views;
    this.#workers = workers;
    this.#indexes = indexes;
    this.#usedIds = catalog.usedIds;
    this.#computed = new ComputedValues(join(path, COMPUTED_FOLDER), context);
    this.#units = new Units(context);
    this.index = {
      status: () => ({
        building: indexes.progress ?? this.#computed.progress ?? null,
        isBehind: ahead.isDue(catalog.state),
      }),
      buildAhead: (signal) => withRetries(() => unlessAborted(ahead.run(signal), signal)),
      fold: () => withRetries(() => indexes.fold()),
      wipe: (isOnlyEvents) => this.#computed.wipe().then(() => indexes.wipe(isOnlyEvents)),
      verify: () => indexes.verify(),
    };
  }

  static async open(catalog: Catalog, workers: WorkerPool, settings: IndexSettings): Promise<EmbeddedEngine> {
    const closing = new AbortController();
    const views = new CatalogFollower(catalog, closing.signal);
    const rollups = await Rollups.open(catalog, views);
    return new EmbeddedEngine(catalog, { closing, views, workers, rollups }, settings);
  }

  async read<T>(work: (reader: Reader) => Promise<T>, settings: ReadSettings): Promise<T> {
    const { signal } = settings;
    const stop = new Int32Array(new SharedArrayBuffer(4));
    const raiseStop = (): void => void Atomics.store(stop, 0, 1);
    const parts = {
      views: this.#views,
      workers: this.#workers,
      rollups: this.rollups,
      computed: this.#computed,
      units: this.#units,
      usedIds: this.#usedIds,
    };
    signal?.throwIfAborted();
    signal?.addEventListener("abort", raiseStop);
    this.#workers.start();
    try {
      return await this.#withLease(async (lease) => {
        const reader = new IndexReader(parts, lease, settings, stop);
        const result = await work(reader);
        if (reader.jobs.notWaitedFor) this.#buildForNext(reader.jobs.notWaitedFor);
        return result;
      }, signal);
    } catch (error) {
      throw signal?.aborted ? signal.reason : error;
    } finally {
      signal?.removeEventListener("abort", raiseStop);
    }
  }

  close(): Promise<void> {
    this.#closing.abort(new FootfallError("closed", "The project was closed.", { kind: "busy" }));
    return this.#indexes.close();
  }

  /** A command closes the project at once, which ends this. The next question reports whatever goes wrong. */
  #buildForNext(needs: Needs): void {
    this.#indexes.lend(needs, this.#closing.signal).then(
      (lease) => lease.release(),
      () => {},
    );
  }

  /** A lease never changes. So when `work` needs more than it has, that is built, and `work` starts again on a new one. */
  #withLease<T>(work: (lease: Lease) => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    let needs: Needs | undefined;
    return withRetries(async () => {
      for (;;) {
        const lending = needs ? this.#indexes.lend(needs, signal) : this.#indexes.lendAsIs();
        try {
          return await work(await unlessAborted(lending, signal));
        } catch (error) {
          const isDamaged = error instanceof FootfallError && error.code === INDEX_DAMAGED;
          if (isDamaged) await this.#indexes.discardIfCurrent(await lending);
          if (!(error instanceof NotIndexed)) throw error;
          needs = joinNeeds(needs, error.needs);
        } finally {
          lending.then((lease) => lease.release()).catch(() => {});
        }
      }
    });
  }
}

/** Tries again if facts were removed or a rollup was refreshed meanwhile, or the index had to start afresh. */
async function withRetries<T>(work: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      const code = error instanceof FootfallError ? error.code : undefined;
      if (tries === MAX_TRIES || !RETRIED_CODES.some((retried) => retried === code)) throw error;
    }
  }
}
