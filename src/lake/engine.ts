import { rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { ProjectEngine } from "../engines/project-engine.ts";
import { Listings } from "../engines/readers/listings.ts";
import { storedProperties } from "../engines/readers/stored-names.ts";
import { sampleValues } from "../engines/readers/value-samples.ts";
import { Rollups } from "../engines/rollups/rollups.ts";
import { SqlCounter } from "../engines/sql/counter.ts";
import { FootfallError, messageOf } from "../model/errors.ts";
import type { Reader, ReadSettings } from "../query/engine.ts";
import { sync } from "../store/disk/files.ts";
import type { Store } from "../store/store.ts";
import { Trino } from "../trino/client.ts";
import { CatalogViewSource } from "./publishing/catalog-view-source.ts";
import { Publisher, type PublisherParts } from "./publishing/publisher.ts";
import { Lake } from "./querying/lake.ts";
import { LakeEventFiles } from "./querying/lake-event-files.ts";
import type { PublishedTables } from "./querying/published-tables.ts";
import { TrinoWarehouse } from "./querying/trino-warehouse.ts";
import { duckDbWarehouse } from "./querying/warehouse.ts";
import type { LakeSettings } from "./settings.ts";
import { fileNameOf } from "./storage/lake-files.ts";
import { filesOf } from "./storage/manifest.ts";
import { openBucket } from "./storage/open-bucket.ts";

export interface LakeStatus {
  /** The project's place in the lake. */
  readonly url: string;
  /** Of the snapshot that questions see. It is `null`, and has no files, until this process has seen one. */
  readonly asOf: string | null;
  readonly files: number;
  readonly bytes: number;
  /** Events and profile writes whose repeat check waits for the lake. */
  readonly held: number;
  /** Why the last try to publish failed. */
  readonly error: string | null;
}

/** How long a question waits for a first snapshot that is on its way. */
const FIRST_SNAPSHOT_WAIT_MS = 20_000;

/** Answers from the last snapshot in the lake, in SQL. It builds no index. */
export class LakeEngine implements ProjectEngine {
  readonly name: string;
  readonly rollups: Rollups;
  readonly listings: Listings;
  readonly #parts: PublisherParts;
  readonly #publisher: Publisher;
  readonly #closing: AbortController;
  readonly #turns = pLimit(1);
  #hasPublished = false;
  /** The publishing that a question began, for which the others wait too. */
  #onDemand: Promise<void> | undefined;
  #error: string | null = null;

  private constructor(parts: PublisherParts, closing: AbortController) {
    this.name = parts.lake.warehouse.name;
    this.rollups = parts.rollups;
    this.listings = new Listings(parts.store.catalog, parts.views);
    this.#parts = parts;
    this.#publisher = new Publisher(parts);
    this.#closing = closing;
  }

  /** It contacts neither the bucket nor Trino, so that collecting goes on while they are down. */
  static async open(
    store: Store,
    project: string,
    settings: LakeSettings,
    calendar: PublisherParts["calendar"],
  ): Promise<LakeEngine> {
    const { catalog } = store;
    const url = `${settings.url}/${project}`;
    const warehouse = settings.trino
      ? new TrinoWarehouse(new Trino(settings.trino), url, project)
      : duckDbWarehouse(catalog.database.instance, url);
    const lake = new Lake(url, await openBucket(url), warehouse);
    const closing = new AbortController();
    const remoteFiles = new LakeEventFiles(lake, settings.cacheBytes, closing.signal);
    catalog.files.remote = remoteFiles;
    await rm(join(catalog.path, "index"), { recursive: true, force: true });
    const views = new CatalogViewSource(catalog);
    const rollups = await Rollups.open(catalog, views);
    return new LakeEngine({ store, lake, remoteFiles, views, rollups, calendar, graceMs: settings.graceMs }, closing);
  }

  async read<T>(work: (reader: Reader) => Promise<T>, settings: ReadSettings): Promise<T> {
    const signal = this.#untilClosed(settings.signal);
    await this.#awaitSnapshot(settings.timezone, signal);
    return this.#parts.lake.read((tables) => work(this.#readerOf(tables, signal)), signal);
  }

  publish(timezone: string, signal?: AbortSignal, graceMs?: number): Promise<void> {
    this.#hasPublished = true;
    this.#onDemand = undefined;
    return this.#turns(async () => {
      try {
        await this.#publisher.publish(timezone, this.#untilClosed(signal), graceMs);
        this.#error = null;
      } catch (error) {
        this.#error = messageOf(error);
        throw error;
      }
    });
  }

  async status(): Promise<LakeStatus> {
    const { lake, store } = this.#parts;
    const files = lake.visible ? filesOf(lake.visible) : [];
    return {
      url: lake.url,
      asOf: lake.visible?.asOf ?? null,
      files: files.length,
      bytes: files.reduce((sum, { bytes }) => sum + bytes, 0),
      held: await store.countHeld(),
      error: this.#error,
    };
  }

  async fetchAll(): Promise<void> {
    const { store } = this.#parts;
    await store.catalog.read(async (snapshot) => snapshot.fetch(await snapshot.eventFiles()));
    await sync(store.catalog.files.path);
    await store.writeHeldForLake();
  }

  /** Fails unless another lake has every event file that this disk lacks. */
  async refuseUnlessAllAt(lakeUrl: string, project: string): Promise<void> {
    const { catalog } = this.#parts.store;
    const listing = await (await openBucket(`${lakeUrl}/${project}`)).list();
    const sizes = new Map([...listing].map(([key, bytes]) => [fileNameOf(key), bytes]));
    const absent = catalog.files.absent(await catalog.read((snapshot) => snapshot.eventFiles()));
    if (absent.every(({ file, bytes }) => sizes.get(file) === bytes)) return;
    const message = `Some events are only in ${this.#parts.lake.url}. Copy that to ${lakeUrl}/${project} first, or run "footfall lake leave".`;
    throw new FootfallError("lake_in_use", message);
  }

  /**
   * Drops the project's views and tables, and then deletes its files. Nothing is published afterwards.
   * With `despiteTrino`, the files go even if the views could not.
   */
  withdraw({ despiteTrino = false } = {}): Promise<void> {
    this.#closing.abort(new FootfallError("closed", "The project has left the lake.", { kind: "busy" }));
    const { signal } = new AbortController();
    return this.#turns(async () => {
      await this.#publisher.releaseClaim(signal);
      const [dropped] = await Promise.allSettled([this.#parts.lake.warehouse.dropAll()]);
      if (dropped.status === "fulfilled" || despiteTrino) await this.#publisher.deleteFiles(signal);
      if (dropped.status === "rejected") throw dropped.reason;
    });
  }

  async close(): Promise<void> {
    this.#closing.abort(new FootfallError("closed", "The project was closed.", { kind: "busy" }));
    await this.#turns(() => {});
  }

  /** The snapshot found at start-up may be of any age. So a question publishes, unless this process already has. */
  async #awaitSnapshot(timezone: string, signal: AbortSignal): Promise<void> {
    const { lake } = this.#parts;
    for (const deadline = performance.now() + FIRST_SNAPSHOT_WAIT_MS; ; await sleep(100, undefined, { signal })) {
      const isIdle = this.#turns.activeCount + this.#turns.pendingCount === 0;
      if (!this.#hasPublished || (isIdle && !lake.visible)) this.#onDemand = this.publish(timezone);
      // A failure still leaves the last snapshot, whose answer says how old it is.
      await this.#onDemand?.catch((error) => lake.visible || Promise.reject(error));
      if (lake.visible) return;
      if (performance.now() > deadline)
        throw new FootfallError("not_published", "The first snapshot is still being published. Try again soon.", {
          kind: "busy",
        });
    }
  }

  #readerOf(tables: PublishedTables, signal: AbortSignal): Reader {
    const { store, lake } = this.#parts;
    const counter = new SqlCounter(tables, (query) => lake.warehouse.rows(query, signal));
    const { asOf, eventNames, span } = tables.manifest;
    return {
      asOf,
      eventNames,
      span,
      ...storedProperties(store.catalog),
      sampleValues: (scope, properties, events) =>
        sampleValues(store.catalog.state, (work) => store.catalog.read(work, signal), { scope, properties, events }),
      count: (plan) => counter.count(plan),
      people: (plan) => counter.people(plan),
    };
  }

  #untilClosed(signal: AbortSignal | undefined): AbortSignal {
    return AbortSignal.any([this.#closing.signal, ...(signal ? [signal] : [])]);
  }
}
