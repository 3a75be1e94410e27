import { hash, randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import sql from "sql-template-tag";
import { Numbering } from "../../../identity/numbering.ts";
import { haveSameFacts, type State, within } from "../../../store/catalog/state.ts";
import type { Connection } from "../../../store/duckdb/database.ts";
import { forEachId, numberColumn } from "../../../store/duckdb/number-columns.ts";
import { watchProgress } from "../../../store/duckdb/watch-progress.ts";
import { createMembers } from "../../../store/identity/ids.ts";
import type { IndexProgress } from "../../project-engine.ts";
import { currentValues, isAmong } from "../../readers/write-fold.ts";
import type { ValuesBySlot } from "../scan/job.ts";
import { NEEDS_SQL } from "../scan/key-space.ts";
import type { View } from "../views/follower.ts";
import type { IndexContext } from "./person-index.ts";
import { addTexts } from "./read-values.ts";
import { readRecord, saveRecord, wordsOf } from "./record-file.ts";

const MOST_KEPT = 16;
/** Of the cache's budget, which they take besides. */
const CACHE_SHARE = 0.25;

/** Everyone's value of a property at one commit, with the slot that each id had then. */
interface Known {
  readonly state: State;
  readonly slots: Uint32Array;
  readonly codes: Uint32Array;
  readonly dictionary: Numbering;
  readonly textsId: string;
}

/**
 * The person properties that operations change. A sum or an edited list is no text that was written, so DuckDB folds
 * the writes: once for everyone, and then for those who have changed since.
 */
export class ComputedValues {
  progress: IndexProgress | undefined;
  readonly #folder: string;
  readonly #context: IndexContext;
  readonly #known: LRUCache<string, Known>;
  /** By the epoch and the property, where its texts were too large. */
  readonly #refusals = new Map<string, unknown>();
  readonly #turns = pLimit(1);

  constructor(folder: string, context: IndexContext) {
    this.#folder = folder;
    this.#context = context;
    const maxSize = Math.ceil(CACHE_SHARE * context.cacheBytes) + 1;
    // One always fits.
    const sizeCalculation = ({ slots, codes }: Known): number => Math.min(maxSize, slots.byteLength + codes.byteLength);
    this.#known = new LRUCache({ max: MOST_KEPT, maxSize, sizeCalculation });
  }

  /** Work that has begun is finished, even if the question has gone. */
  at(view: View, property: string): Promise<ValuesBySlot> {
    return this.#turns(async () => {
      const key = `${view.state.epoch} ${property}`;
      if (this.#refusals.has(key)) throw this.#refusals.get(key);
      const earlier = this.#known.get(property) ?? this.#load(property, view.state);
      const isCurrent = earlier && haveSameFacts(earlier.state, view.state);
      const known = isCurrent
        ? earlier
        : await this.#compute(view, property, earlier).catch((error) => {
            if (error.code === NEEDS_SQL) this.#refusals.set(key, error);
            throw error;
          });
      this.#known.set(property, known);
      return { codes: known.codes, texts: { id: known.textsId, ...known.dictionary.texts } };
    });
  }

  wipe(): Promise<void> {
    return this.#turns(() => {
      this.#known.clear();
      this.#refusals.clear();
      return rm(this.#folder, { recursive: true, force: true });
    });
  }

  async #compute(view: View, property: string, known: Known | undefined): Promise<Known> {
    const [{ state, slots }, { views, mostTextBytes, foldRows }] = [view, this.#context];
    // Sums that have moved on leave their texts behind.
    const earlier = known?.state.epoch === state.epoch && known.dictionary.size <= 2 * slots.length ? known : undefined;
    const { dictionary, textsId } = earlier ?? { dictionary: new Numbering(), textsId: randomUUID() };
    const codes = new Uint32Array(new SharedArrayBuffer(4 * slots.length));
    codes.set(earlier?.codes.subarray(0, slots.length) ?? []);
    const report = (share = 0): void => {
      this.progress = { property, share };
    };
    const changed = await views
      .readFor(state, async ({ db }) => {
        const people = await changedPeople(db, view, property, earlier);
        if (people.length === 0) return 0;
        for (const slot of people) codes[slot] = 0;
        await createMembers(db, slots, people);
        const values = await currentValues(db, state, [property]);
        const compute = (): Promise<number> => db.run(sql`create temp table computed as from ${values}`);
        await (people.length > foldRows / 10 ? watchProgress(db, compute, report) : compute());
        const coded = await addTexts(db, sql`computed`, dictionary, mostTextBytes);
        for await (const { chunk, codes: values } of coded(sql`root::uinteger`, people.length))
          for (const [row, slot] of numberColumn(chunk, 1, Uint32Array).entries()) codes[slot] = values[row];
        return people.length;
      })
      .finally(() => {
        this.progress = undefined;
      });
    const computed = { state, slots, codes, dictionary, textsId };
    // It is only a cache, and the answer does not need it.
    if (changed > foldRows / 10) await this.#save(property, computed).catch(() => {});
    return computed;
  }

  async #save(property: string, { state, slots, codes, dictionary }: Known): Promise<void> {
    const { ends, bytes } = dictionary.texts;
    await saveRecord(this.#pathOf(property), state, [slots, codes, ends, bytes], this.#context.workers);
  }

  #load(property: string, now: State): Known | undefined {
    const record = readRecord<State>(this.#pathOf(property));
    if (!record || record.head.revision > now.revision) return undefined;
    const [slots, codes, ends, bytes] = record.arrays;
    const dictionary = new Numbering({ ends: wordsOf(ends), bytes });
    return { state: record.head, slots: wordsOf(slots), codes: wordsOf(codes), dictionary, textsId: randomUUID() };
  }

  /** Names are users' text, so files are named by their hash. */
  #pathOf(property: string): string {
    return join(this.#folder, hash("sha256", property).slice(0, 32));
  }
}

/** The slots of those who have a write in only one of the two states, or who have gained or lost an id. */
async function changedPeople(
  db: Connection,
  view: View,
  property: string,
  other: Known | undefined,
): Promise<number[]> {
  const { state, slots } = view;
  const changed = new Uint8Array(slots.length);
  const isNew = other ? sql`${within(state)} <> ${within(other.state)}` : within(state);
  const writers = sql`select distinct actor from profile_writes where ${isNew} and ${isAmong(sql`${["", property]}`)}`;
  await forEachId(db, writers, (id) => {
    if (id < slots.length) changed[slots[id]] = 1;
  });
  for (let id = 1; other && id < Math.max(slots.length, other.slots.length); id++) {
    const [now, then] = [slots[id] ?? id, other.slots[id] ?? id];
    if (now !== then) for (const member of [id, then]) if (member < slots.length) changed[slots[member]] = 1;
  }
  const people: number[] = [];
  for (let slot = 1; slot < changed.length; slot++) if (changed[slot] === 1) people.push(slot);
  return people;
}
