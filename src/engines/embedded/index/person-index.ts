import { randomUUID } from "node:crypto";
import pLimit, { type LimitFunction } from "p-limit";
import { FootfallError } from "../../../model/errors.ts";
import type { Snapshot } from "../../../store/catalog/snapshot.ts";
import type { State } from "../../../store/catalog/state.ts";
import type { IndexProgress } from "../../project-engine.ts";
import type { ViewSource } from "../../readers/view.ts";
import type { BlockFiles, Removal } from "../blocks/block-files.ts";
import { type KeySpan, partOf, RowKeys } from "../blocks/keys.ts";
import { type Contents, type Field, fieldKey, type IndexedField, type IndexSnapshot } from "../scan/job.ts";
import type { WorkerPool } from "../worker-pool.ts";
import { type Base, deleteOtherFiles, hasRows, readTexts } from "./base.ts";
import { Filing } from "./filing.ts";
import { Log } from "./log.ts";
import { NameCodes } from "./name-codes.ts";
import { PropertyColumn } from "./property-column.ts";
import type { Source } from "./sources.ts";

export interface IndexSettings {
  /** The least size at which a log is folded into the files. */
  readonly foldRows: number;
  readonly pageRows: number;
  readonly cacheBytes: number;
}

/** What the indexes of a project share. */
export interface IndexContext extends IndexSettings {
  readonly workers: WorkerPool;
  readonly views: ViewSource;
  /** Of the properties' different texts. */
  readonly mostTextBytes: number;
  readonly scratchPath: string;
}

/** An index as of one commit. Its files stay until it is released. */
export interface Pinned {
  readonly base: Base;
  /** `undefined` if the index lacked some of that. */
  snapshotOf(contents: Contents): IndexSnapshot | undefined;
  release(): void;
}

/** A log is folded at this share of the store's rows, so that folding costs little for each. */
const FOLD_SHARE = 0.01;
/** A log may have a row for so many bytes of the cache. With its part from before the last fold, that takes about half. */
const CACHE_BYTES_PER_LOG_ROW = 256;
const LEAST_LOG_ROOM = 400_000;
const MOST_COLUMNS = 32;

/**
 * The main thread's part of one index: the base on disk, and the log of what has happened since. `catch-up.ts` adds to
 * the log, `fold.ts` moves the log into the base, and `fill.ts` adds properties to both.
 */
export class PersonIndex {
  readonly source: Source;
  readonly folder: string;
  readonly context: IndexContext;
  readonly log = new Log();
  readonly filing: Filing;
  readonly names: NameCodes;
  readonly keys: RowKeys;
  /** By `fieldKey`. */
  readonly columns = new Map<string, PropertyColumn>();
  /** The properties whose texts are too large for a dictionary. */
  readonly refused = new Set<string>();
  /** The lock for whatever writes files. Questions go on meanwhile. */
  readonly rewrites: LimitFunction = pLimit(1);
  /** Set to 1 on closing. It is shared memory, so the workers see it and stop. */
  readonly stop = new Int32Array(new SharedArrayBuffer(4));
  state: State;
  /** They cover every row, in the base and in the log. */
  keySpans: readonly KeySpan[];
  base: Base;
  /** The position in the log that the base is true for. */
  foldedAt = 0;
  /** What the store has lost since. The log has lost it already. */
  removals: readonly Removal[] = [];
  /** No fold should begin before this, by `performance.now`. */
  restsUntil = 0;
  progress: IndexProgress | undefined;
  /** About how many rows are being read from the store. */
  rowsBeingAdded = 0;
  readonly #closing = new AbortController();
  readonly #pins = new Set<{ readonly base: Base; readonly position: number }>();
  #generation = randomUUID();

  constructor(source: Source, folder: string, base: Base, context: IndexContext) {
    this.source = source;
    this.folder = folder;
    this.context = context;
    this.filing = new Filing(base.filing);
    this.names = new NameCodes(base.names);
    this.keys = new RowKeys(base.keyParts);
    this.state = base.state;
    this.keySpans = base.keys;
    this.base = base;
    for (const { id, field, pending, usedAt, textsFile } of base.columns) {
      const texts = textsFile === null ? undefined : readTexts(folder, textsFile);
      this.addColumn(new PropertyColumn(field, { id, usedAt, texts })).pending = pending;
    }
  }

  get files(): BlockFiles {
    const parts = new Set(this.base.keys.map(({ start }) => partOf(start)));
    const touchesBase = (removal: Removal): boolean =>
      (removal.times.length > 0 && hasRows(this.base)) || removal.parts.some((part) => parts.has(part));
    return { folder: this.folder, stems: this.base.stems, removals: this.removals.filter(touchesBase) };
  }

  get propertyIds(): string[] {
    return Array.from(this.columns.values(), ({ id }) => id);
  }

  /** Those of them that the base has files for. */
  get storedIds(): string[] {
    return this.propertyIds.filter((id) => this.base.columns.some((stored) => stored.id === id));
  }

  get hasRoomForColumn(): boolean {
    return this.columns.size < MOST_COLUMNS && this.#textBytes() < this.context.mostTextBytes / 2;
  }

  get logRows(): number {
    return this.log.end - this.foldedAt;
  }

  /** The size from which the log is worth folding. */
  get foldRows(): number {
    return Math.max(this.context.foldRows, Math.min(FOLD_SHARE * this.state.rowCount, this.mostLogRows));
  }

  /** The size at which it must be. */
  get mostLogRows(): number {
    return Math.max(this.context.foldRows, this.context.cacheBytes / CACHE_BYTES_PER_LOG_ROW);
  }

  /** How many more rows the log may take while folds fail or fall behind. */
  get roomInLog(): number {
    return Math.max(0, Math.max(2 * this.mostLogRows, LEAST_LOG_ROOM) - this.logRows);
  }

  get isFoldDue(): boolean {
    if (this.rewrites.activeCount + this.rewrites.pendingCount > 0) return false;
    if (performance.now() < this.restsUntil) return this.logRows > this.mostLogRows;
    // Until removed rows are folded away, every list that is made again has to pass over them.
    return this.logRows > this.foldRows || (this.removals.length > 0 && this.files.removals.length > 0);
  }

  get isClosed(): boolean {
    return this.#closing.signal.aborted;
  }

  read<T>(state: State, work: (snapshot: Snapshot) => Promise<T>): Promise<T> {
    return this.context.views.readFor(state, work, this.#closing.signal);
  }

  /** Runs `work` under the lock `rewrites`, and then deletes the files that are no longer needed. */
  rewriting<T>(work: () => Promise<T>): Promise<T> {
    return this.rewrites(async () => {
      this.#closing.signal.throwIfAborted();
      try {
        return await work();
      } finally {
        await deleteOtherFiles(this.folder, [this.base, ...Array.from(this.#pins, ({ base }) => base)]);
      }
    });
  }

  deleteOldFiles(): Promise<void> {
    return this.rewriting(async () => {});
  }

  /** For when the log no longer leads from the lists that the workers have to the present. */
  dropCachedLists(): void {
    this.context.workers.forget(this.#generation);
    this.#generation = randomUUID();
  }

  addColumn(column: PropertyColumn): PropertyColumn {
    this.columns.set(fieldKey(column.field), column);
    this.log.addColumn(column.id);
    return column;
  }

  has(column: PropertyColumn): boolean {
    return this.columns.get(fieldKey(column.field)) === column;
  }

  dropColumn(column: PropertyColumn): void {
    if (this.has(column)) this.columns.delete(fieldKey(column.field));
    this.log.dropColumn(column.id);
  }

  /** Every column slows each write and each fold, and a dictionary is in memory. So the least recently used go. */
  trimColumns(needed: readonly Field[]): void {
    const keys = new Set(needed.map(fieldKey));
    const others = [...this.columns.values()].filter(
      ({ field, isBeingFilled }) => !isBeingFilled && !keys.has(fieldKey(field)),
    );
    for (const column of others.sort((a, b) => a.usedAt - b.usedAt)) {
      const freesTexts = column.textBytes > 0 && this.#textBytes() > this.context.mostTextBytes;
      if (freesTexts || this.columns.size > MOST_COLUMNS) this.dropColumn(column);
    }
  }

  pin(): Pinned {
    const complete = [...this.columns].filter(([, column]) => column.isComplete);
    const fields = new Map(complete.map(([key, column]) => [key, { column, id: column.id, texts: column.texts }]));
    const { count: nameCount, hasAll, codes } = this.names;
    const shared = {
      generation: this.#generation,
      files: this.files,
      foldedAt: this.foldedAt,
      log: this.log.rows(complete.map(([, { id }]) => id)),
      positionsInUse: [...new Set(Array.from(this.#pins, ({ position }) => position))],
      nameCount,
    };
    const pin = { base: this.base, position: this.log.end };
    this.#pins.add(pin);
    return {
      base: pin.base,
      snapshotOf({ names, allNames, fields: wanted }) {
        const nameCodes = new Map(names.map((name) => [name, codes.get(name) ?? Number.POSITIVE_INFINITY]));
        if ((allNames && !hasAll) || [...nameCodes.values()].some((code) => code > nameCount)) return undefined;
        const read = new Map<string, IndexedField>();
        for (const key of wanted.map(fieldKey)) {
          const field = fields.get(key);
          if (!field) return undefined;
          field.column.usedAt = Date.now();
          read.set(key, { id: field.id, texts: field.texts });
        }
        return { ...shared, nameCodes, fields: read };
      },
      release: () => {
        // A failure leaves the files to the next rewrite.
        if (this.#pins.delete(pin) && pin.base !== this.base) this.deleteOldFiles().catch(() => {});
      },
    };
  }

  /** Whoever still reads an older base finds its files gone, and starts again. */
  unpinOldBases(): void {
    for (const pin of this.#pins) if (pin.base !== this.base) this.#pins.delete(pin);
  }

  /** Stops what is being built. The files stay. */
  async close(): Promise<void> {
    this.#closing.abort(new FootfallError("closed", "The index was closed.", { kind: "busy" }));
    Atomics.store(this.stop, 0, 1);
    await this.rewrites(() => {});
    this.dropCachedLists();
  }

  #textBytes(): number {
    return [...this.columns.values()].reduce((sum, column) => sum + column.textBytes, 0);
  }
}
