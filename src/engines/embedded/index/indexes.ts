import { setImmediate as nextTurn } from "node:timers/promises";
import pLimit from "p-limit";
import { FootfallError } from "../../../model/errors.ts";
import type { IndexProgress } from "../../project-engine.ts";
import { VIEW_OUTDATED } from "../../readers/view.ts";
import { INDEX_DAMAGED } from "../blocks/section-file.ts";
import { type Contents, type Field, fieldKey } from "../scan/job.ts";
import { NEEDS_SQL } from "../scan/key-space.ts";
import type { CatalogFollower, Step, View } from "../views/follower.ts";
import { isFarBehind } from "./backlog.ts";
import { hasRows } from "./base.ts";
import { addNames, catchUp, follow, INDEX_OUTGROWN } from "./catch-up.ts";
import { fill, fillLog } from "./fill.ts";
import { dropUnusedTexts, findUsedTexts, fold } from "./fold.ts";
import { IndexFolder } from "./folder.ts";
import type { Lease, Needs } from "./lease.ts";
import type { IndexContext, PersonIndex } from "./person-index.ts";
import { SOURCE_NAMES, SOURCES, type SourceName } from "./sources.ts";

interface MissingField {
  readonly name: SourceName;
  readonly index: PersonIndex;
  readonly field: Field;
}

/** More commits than this are not kept for an index that is busy. It then reads them from the store. */
const MOST_WAITING_ROWS = 200_000;
/** Of the time. Folds come closer only where the log would take too much memory. */
const MOST_FOLDING_SHARE = 0.1;
const REST_AFTER_FAILURE_MS = 60_000;

/** A project's indexes. It loads each on first use, keeps it in step with the commits, and lends it to questions. */
export class Indexes {
  readonly #folder: IndexFolder;
  readonly #follower: CatalogFollower;
  readonly #context: IndexContext;
  /** The lock for whatever moves an index to another commit. To hold `rewrites` too, take this first. */
  readonly #turns = pLimit(1);
  /** Of the questions that are waiting for something to be built. */
  readonly #awaited = new Set<Needs>();
  /** The calls of `lendAsIs` that wait for their turn. Each is let go when a read of the store begins. */
  readonly #inLine = new Set<() => void>();
  #steps: Step[] = [];
  #waitingRows = 0;
  #isReadingStore = false;
  #isClosed = false;
  #retriesAt = 0;

  constructor(path: string, follower: CatalogFollower, context: IndexContext) {
    this.#folder = new IndexFolder(path, context);
    this.#follower = follower;
    this.#context = context;
    follower.listen((step) => this.#hear(step));
  }

  get progress(): IndexProgress | undefined {
    return [...this.#folder.loaded.values()].find(({ progress }) => progress)?.progress;
  }

  get events(): PersonIndex | undefined {
    return this.#folder.loaded.get("events");
  }

  /** With the indexes that need nothing from the store to be current. */
  lendAsIs(): Promise<Lease> {
    return new Promise((resolve, reject) => {
      const lendNone = (): void => resolve(this.#follower.view().then((view) => this.#lease(view, [])));
      if (this.#isReadingStore) return lendNone();
      this.#inLine.add(lendNone);
      this.#turns(async () => {
        if (this.#inLine.delete(lendNone)) resolve(this.#lease(await this.#followAll(), [...this.#folder.loaded]));
      }).catch(reject);
    });
  }

  /** Builds what is missing first. A build that has begun is finished despite the signal, since it is likely to be needed. */
  async lend(needs: Needs, signal?: AbortSignal): Promise<Lease> {
    this.#awaited.add(needs);
    try {
      for (;;) {
        const found = await this.#turns(() => this.#lendOrListMissing(needs, signal));
        if (!Array.isArray(found)) return found;
        for (const { name, index, field } of found) {
          signal?.throwIfAborted();
          if (!(await this.fill(index, field, this.#context.mostTextBytes))) index.refused.add(fieldKey(field));
          // Or two questions could each drop what the other has just added.
          index.trimColumns([...this.#awaited].flatMap((other) => other[name]?.fields ?? []));
        }
      }
    } finally {
      this.#awaited.delete(needs);
    }
  }

  /** Resolves to whether the field's texts were small enough. */
  async fill(index: PersonIndex, field: Field, mostTextBytes: number): Promise<boolean> {
    return (await this.#checked(index, () => index.rewriting(() => fill(index, field, mostTextBytes)))) !== undefined;
  }

  /** Puts all that the indexes have so far into their files. */
  async fold(): Promise<void> {
    for (const name of SOURCE_NAMES) {
      const index = await this.#turns(() => this.#bringIfAny(name));
      if (!index || (index.base.state.revision === index.state.revision && index.logRows === 0)) continue;
      await this.#checked(index, () => index.rewriting(() => fold(index)));
    }
  }

  /** Clears what has been erased out of the files. Only the erased people's blocks are written again, if nothing else is new. */
  async wipe(isOnlyEvents: boolean): Promise<void> {
    if (!isOnlyEvents) await this.#turns(() => this.#folder.discard("writes"));
    await this.#folder.deleteStrays();
    try {
      const index = await this.#turns(() => this.#bringIfAny("events"));
      if (!index || !hasRows(index.base)) return await this.#turns(() => this.#folder.discard("events"));
      const used = await index.rewriting(() => fold(index).then(() => findUsedTexts(index)));
      await this.#turns(async () => {
        const view = await this.#follower.view();
        if ((await this.#bring("events", view)) !== index) throw new Error("The index was loaded again.");
        await index.rewriting(() => dropUnusedTexts(index, view, used).then(() => index.unpinOldBases()));
      });
    } catch {
      // Whatever is in the way, such as a full disk, the erased bytes must go.
      await this.#turns(() => this.#folder.discard("events"));
    }
  }

  /** Resolves to the damaged files. An index that has any is deleted. */
  async verify(): Promise<string[]> {
    const damaged: string[] = [];
    for (const name of SOURCE_NAMES) {
      const check = (): Promise<string[]> => this.#folder.findDamaged(name);
      // While the lock is held, no file is replaced.
      const found = await (this.#folder.loaded.get(name)?.rewriting(check) ?? this.#turns(check));
      if (found.length > 0) await this.#turns(() => this.#folder.discard(name));
      damaged.push(...found);
    }
    return damaged;
  }

  /** After a question has found a file damaged or missing. If that was of an older base, it may just have been wiped. */
  async discardIfCurrent({ pinned }: Lease): Promise<void> {
    for (const name of SOURCE_NAMES) {
      const isCurrent = (): boolean =>
        pinned[name] !== undefined && pinned[name].base === this.#folder.loaded.get(name)?.base;
      await this.#turns(async () => isCurrent() && this.#folder.discard(name));
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const closeAll = (): Promise<unknown> => Promise.all(SOURCE_NAMES.map((name) => this.#folder.unload(name)));
    await Promise.all([closeAll(), this.#turns(closeAll)]);
  }

  async #lendOrListMissing(needs: Needs, signal: AbortSignal | undefined): Promise<Lease | MissingField[]> {
    signal?.throwIfAborted();
    const view = await this.#followAll();
    const missing: MissingField[] = [];
    for (const name of SOURCE_NAMES) {
      const contents = needs[name];
      if (!contents) continue;
      const index = await this.#readingStore(name, () => this.#bring(name, view, contents));
      for (const field of contents.fields) if (lacks(index, field)) missing.push({ name, index, field });
    }
    return missing.length === 0 ? this.#lease(view, [...this.#folder.loaded]) : missing;
  }

  #hear(step: Step): void {
    if (this.#folder.loaded.size === 0) return;
    if (this.#waitingRows > MOST_WAITING_ROWS) [this.#steps, this.#waitingRows] = [[], 0];
    this.#waitingRows += step.rows.length + 1;
    if (this.#steps.push(step) > 1) return;
    // After the commit's senders have their replies. The next question reports whatever goes wrong.
    nextTurn()
      .then(() => this.#turns(async () => !this.#isClosed && this.#steps.length > 0 && this.#followAll()))
      .catch(() => {});
  }

  /** Takes the waiting commits into each index that has all those before them, and resolves to the view after them. */
  async #followAll(): Promise<View> {
    const view = await this.#follower.view();
    const waiting = this.#steps;
    [this.#steps, this.#waitingRows] = [[], 0];
    for (const step of waiting) if (step.state.revision > view.state.revision) this.#hear(step);
    for (const [name, index] of this.#folder.loaded) {
      const [from, to] = [index.state.revision, view.state.revision];
      const steps = waiting.filter(({ state }) => state.revision > from && state.revision <= to);
      if (steps.length > 0 && steps.length === to - from && index.roomInLog > 0)
        await follow(index, steps).catch((error) => this.#recover(name, error));
      this.#foldIfDue(index);
    }
    return view;
  }

  async #bringIfAny(name: SourceName): Promise<PersonIndex | undefined> {
    if (!this.#folder.loaded.has(name) && !this.#folder.stored(name)) return void (await this.#folder.discard(name));
    const view = await this.#followAll();
    return this.#readingStore(name, () => this.#bring(name, view));
  }

  /** Brings an index to the view, with the rows of these names, and the values that only its log lacks. */
  async #bring(name: SourceName, view: View, contents: Contents = { names: [], fields: [] }): Promise<PersonIndex> {
    let index = this.#folder.loaded.get(name) ?? (await this.#load(name, view));
    if (index.state.revision !== view.state.revision && !(await catchUp(index, view))) {
      await this.#folder.discard(name);
      index = await this.#load(name, view);
    }
    await addNames(index, view, contents);
    for (const column of contents.fields.flatMap((field) => index.columns.get(fieldKey(field)) ?? [])) {
      if (column.pending.length > 0) continue;
      await fillLog(index, column, this.#context.mostTextBytes).catch((error) =>
        error.code === NEEDS_SQL ? index.dropColumn(column) : Promise.reject(error),
      );
    }
    this.#foldIfDue(index);
    return index;
  }

  async #readingStore<T>(name: SourceName, work: () => Promise<T>): Promise<T> {
    this.#isReadingStore = true;
    for (const lendNone of this.#inLine) lendNone();
    this.#inLine.clear();
    try {
      return await work();
    } catch (error) {
      await this.#recover(name, error);
      throw error;
    } finally {
      this.#isReadingStore = false;
    }
  }

  /** A failure may have left an index halfway, so it is loaded again. */
  async #recover(name: SourceName, error: unknown): Promise<void> {
    const { code } = error as { code?: string };
    if (code !== VIEW_OUTDATED)
      await (code === INDEX_DAMAGED || code === INDEX_OUTGROWN
        ? this.#folder.discard(name)
        : this.#folder.unload(name));
  }

  /** For work that does not hold `#turns`. */
  async #checked<T>(index: PersonIndex, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      const name = SOURCE_NAMES.find((name) => SOURCES[name] === index.source) as SourceName;
      if (index.isClosed && !this.#isClosed)
        throw new FootfallError(VIEW_OUTDATED, "The index started afresh while the question ran.", { kind: "busy" });
      if ((error as { code?: string }).code === INDEX_DAMAGED)
        await this.#turns(async () => this.#folder.loaded.get(name) === index && this.#folder.discard(name));
      throw error;
    }
  }

  #foldIfDue(index: PersonIndex): void {
    const startedAt = performance.now();
    if (!index.isFoldDue || startedAt < this.#retriesAt) return;
    this.#checked(index, () => index.rewriting(() => fold(index))).then(
      () => {
        index.restsUntil = startedAt + (performance.now() - startedAt) / MOST_FOLDING_SHARE;
      },
      // A failure costs only speed, as the log still answers.
      () => {
        if (!index.isClosed) this.#retriesAt = performance.now() + REST_AFTER_FAILURE_MS;
      },
    );
  }

  #lease(view: View, indexes: readonly [SourceName, PersonIndex][]): Lease {
    const current = indexes.filter(([, index]) => index.state.revision === view.state.revision);
    const pinned = Object.fromEntries(current.map(([name, index]) => [name, index.pin()]));
    const refused = Object.fromEntries(current.map(([name, index]) => [name, index.refused]));
    const isFarFrom = (events: Contents): Promise<boolean> =>
      isFarBehind(this.events ?? this.#folder.stored("events"), view, events, this.#context);
    const release = (): void => Object.values(pinned).forEach((one) => void one.release());
    return { view, pinned, refused, isFarFrom, release };
  }

  #load(name: SourceName, view: View): Promise<PersonIndex> {
    if (this.#isClosed) throw new FootfallError("closed", "The project was closed.", { kind: "busy" });
    return this.#folder.load(name, view);
  }
}

function lacks({ columns, refused }: PersonIndex, field: Field): boolean {
  return !refused.has(fieldKey(field)) && !columns.get(fieldKey(field))?.isComplete;
}
