import { rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { Browser } from "../engines/browser.ts";
import { Rollups } from "../engines/embedded/rollups/rollups.ts";
import { SqlCounter } from "../engines/sql/counter.ts";
import { storedProperties } from "../engines/stored-names.ts";
import { FootfallError, messageOf } from "../model/errors.ts";
import type { Engine, Reading, ReadSettings } from "../query/engine.ts";
import { sync } from "../store/disk.ts";
import type { Store } from "../store/store.ts";
import { openBucket } from "./bucket.ts";
import { CatalogViewer } from "./catalog-viewer.ts";
import { LakeDepot } from "./depot.ts";
import { duckDbWarehouse } from "./duckdb-warehouse.ts";
import { Lake } from "./lake.ts";
import { filesOf, type Manifest } from "./manifest.ts";
import type { PublishedTables } from "./published-tables.ts";
import { Publisher, type PublisherParts } from "./publisher.ts";
import type { LakeSettings } from "./settings.ts";
import { Trino } from "./trino.ts";
import { TrinoWarehouse } from "./trino-warehouse.ts";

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

/** How long the first question waits for a snapshot of the present. */
const PATIENCE_MS = 20_000;

/** Answers from the last snapshot in the lake, in SQL. It builds no index. */
export class LakeEngine implements Engine {
  readonly name: string;
  readonly rollups: Rollups;
  readonly browser: Browser;
  readonly #parts: PublisherParts;
  readonly #publisher: Publisher;
  readonly #closing: AbortController;
  readonly #turns = pLimit(1);
  #firstSnapshot: Promise<unknown> | undefined;
  #error: string | null = null;

  private constructor(parts: PublisherParts, closing: AbortController) {
    this.name = parts.lake.warehouse.name;
    this.rollups = parts.rollups;
    this.browser = new Browser(parts.store.catalog, parts.viewer);
    this.#parts = parts;
    this.#publisher = new Publisher(parts);
    this.#closing = closing;
  }

  /** It reaches for neither the bucket nor Trino, so that collecting goes on while they are down. */
  static async open(store: Store, project: string, settings: LakeSettings): Promise<LakeEngine> {
    const { catalog } = store;
    const url = `${settings.url}/${project}`;
    const warehouse = settings.trino
      ? new TrinoWarehouse(new Trino(settings.trino), url, project)
      : duckDbWarehouse(catalog.database, url);
    const lake = new Lake(url, await openBucket(url), warehouse);
    const closing = new AbortController();
    const depot = new LakeDepot(lake, settings.cacheBytes, closing.signal);
    catalog.files.depot = depot;
    await rm(join(catalog.path, "index"), { recursive: true, force: true });
    const viewer = new CatalogViewer(catalog);
    const rollups = await Rollups.open(catalog, viewer);
    return new LakeEngine({ store, lake, depot, viewer, rollups, graceMs: settings.graceMs }, closing);
  }

  async read<T>(work: (reading: Reading) => Promise<T>, settings: ReadSettings): Promise<T> {
    const { lake } = this.#parts;
    const signal = this.#untilClosed(settings.signal);
    await this.#awaitSnapshot(settings.timezone, signal);
    return lake.read(
      () => lake.visible as Manifest,
      (tables) => work(this.#readingOf(tables, signal)),
      signal,
    );
  }

  /** When it resolves, questions see everything that was stored before the call. */
  publish(timezone: string, signal?: AbortSignal): Promise<void> {
    const publishing = this.#turns(async () => {
      try {
        await this.#publisher.publish(timezone, this.#untilClosed(signal));
        this.#error = null;
      } catch (error) {
        this.#error = messageOf(error);
        throw error;
      }
    });
    this.#firstSnapshot ??= publishing;
    return publishing;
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

  /** Fetches every segment, and keeps them all from now on. */
  async bringHome(): Promise<void> {
    const { store, depot } = this.#parts;
    const { catalog } = store;
    depot.cacheBytes = Number.POSITIVE_INFINITY;
    await catalog.read(async (snapshot) => snapshot.rowsOf(await snapshot.segments()));
    await sync(catalog.files.path);
    await store.releaseHeld();
  }

  /** Deletes the project's files, tables and views. Nothing is published afterwards. */
  withdraw(): Promise<void> {
    this.#closing.abort(new FootfallError("closed", "The project has left the lake.", { kind: "busy" }));
    return this.#turns(() => this.#publisher.withdraw(new AbortController().signal));
  }

  async close(): Promise<void> {
    this.#closing.abort(new FootfallError("closed", "The project was closed.", { kind: "busy" }));
    await this.#turns(() => {});
  }

  /** Whatever the lake has when a process starts may be of any age, so the first question has the present published. */
  async #awaitSnapshot(timezone: string, signal: AbortSignal): Promise<void> {
    const { lake } = this.#parts;
    const isIdle = this.#turns.activeCount + this.#turns.pendingCount === 0;
    if (isIdle && !lake.visible) this.#firstSnapshot = undefined;
    const patience = new AbortController();
    const waited = sleep(PATIENCE_MS, undefined, { signal: AbortSignal.any([signal, patience.signal]) });
    try {
      await Promise.race([this.#firstSnapshot ?? this.publish(timezone), waited]);
    } catch (error) {
      signal.throwIfAborted();
      if (!lake.visible) throw error;
    } finally {
      patience.abort();
    }
    if (!lake.visible)
      throw new FootfallError("not_published", "The first snapshot is still being published. Try again soon.", {
        kind: "busy",
      });
    this.#firstSnapshot = Promise.resolve();
  }

  #readingOf(tables: PublishedTables, signal: AbortSignal): Reading {
    const { store, lake } = this.#parts;
    const counter = new SqlCounter(tables, (query) => lake.warehouse.rows(query, signal));
    const { asOf, eventNames, span } = tables.manifest;
    return {
      asOf,
      eventNames,
      span,
      ...storedProperties(store.catalog),
      count: (plan) => counter.count(plan),
      people: (plan) => counter.people(plan),
    };
  }

  #untilClosed(signal: AbortSignal | undefined): AbortSignal {
    return AbortSignal.any([this.#closing.signal, ...(signal ? [signal] : [])]);
  }
}
