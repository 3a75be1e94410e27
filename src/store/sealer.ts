import { stat } from "node:fs/promises";
import type { LimitFunction } from "p-limit";
import sql from "sql-template-tag";
import type { Fact } from "../model/facts.ts";
import type { Catalog } from "./catalog.ts";
import { heavyBytesIn, type Queue, readHeavyBytes, seal } from "./sealing.ts";
import { mostLogBytes } from "./shared-database.ts";
import { squashTraffic } from "./traffic.ts";
import { countWords, findRepeatedWords, squashVocabulary } from "./vocabulary.ts";

/** So many fresh events are sealed without waiting for the schedule, which keeps the catalog small. */
const SEAL_AT_EVENTS = 500_000;

/** Knows when a project's fresh events should be sealed, and tidies the catalog afterwards. */
export class Sealer {
  readonly #catalog: Catalog;
  readonly #rewrites: LimitFunction;
  /** Of the fresh events: see `heavyBytesIn`. */
  #heavyBytes = 0;
  /** The sealing that heavy events have asked for. It has begun, unless other work has the turn. */
  #pending: { readonly done: Promise<void>; hasBegun: boolean } | undefined;
  /** The rows of the vocabulary when it was last squashed. */
  #squashedWords = 0;
  /** The revision and the size of the log after the last run. */
  #tidied = { revision: -1, logBytes: 0 };

  constructor(catalog: Catalog, rewrites: LimitFunction) {
    this.#catalog = catalog;
    this.#rewrites = rewrites;
  }

  async afterOpening(): Promise<void> {
    // Damage is for whatever needs the events to report.
    await this.#sealIfHeavy(await this.#catalog.read(({ db }) => readHeavyBytes(db.urgent)).catch(() => 0));
  }

  /** Whoever sends heavy events waits while they are sealed, so that they do not gather faster than that. */
  afterWrite(facts: readonly Fact[]): Promise<void> {
    return this.#sealIfHeavy(heavyBytesIn(facts));
  }

  /** Whether so much has come that it should not wait for the schedule. */
  async isDue(freshEvents: number): Promise<boolean> {
    const newBytes = (await this.#logBytes()) - this.#tidied.logBytes;
    return freshEvents >= SEAL_AT_EVENTS || newBytes >= mostLogBytes(this.#catalog.settings) / 2;
  }

  /** Seals, leaves one row where each commit has added one, and empties the log. The caller has the turn for rewrites. */
  async run(signal?: AbortSignal, queue: Queue = "background"): Promise<number> {
    const catalog = this.#catalog;
    this.#heavyBytes = 0;
    if (catalog.state.revision === this.#tidied.revision) return 0;
    const sealed = await seal(catalog, signal, queue);
    const revision = await catalog.database.using(async (connection) => {
      // With millions of names, a few more rows are not worth reading them all.
      const squashesWords = (await countWords(connection)) > 1.1 * this.#squashedWords;
      if (squashesWords) await findRepeatedWords(connection[queue]);
      return catalog.commit(async ({ db, state }) => {
        if (squashesWords) this.#squashedWords = await squashVocabulary(db);
        await squashTraffic(db);
        await db.run(sql`delete from state`);
        // What came after the sealing began is still fresh.
        const isAllSealed = (await db.rows(sql`select 1 from fresh limit 1`)).length === 0;
        return isAllSealed ? state.revision : -1;
      }, connection);
    }, signal);
    await catalog.checkpoint(queue);
    this.#tidied = { revision, logBytes: await this.#logBytes() };
    return sealed;
  }

  async #logBytes(): Promise<number> {
    return (await stat(`${this.#catalog.database.path}.wal`).catch(() => undefined))?.size ?? 0;
  }

  async #sealIfHeavy(addedBytes: number): Promise<void> {
    this.#heavyBytes += addedBytes;
    const isHeavy = (): boolean => this.#heavyBytes > this.#catalog.settings.sqlMemoryBytes / 32;
    // Twice, since the first may have begun before these came.
    for (let runs = 0; runs < 2 && addedBytes > 0 && isHeavy(); runs++) {
      this.#pending ??= this.#sealSoon();
      // Nobody waits behind an erasure or a backfill.
      if (!this.#pending.hasBegun) return;
      await this.#pending.done;
    }
  }

  #sealSoon(): { readonly done: Promise<void>; hasBegun: boolean } {
    const hasBegun = this.#rewrites.activeCount + this.#rewrites.pendingCount === 0;
    const done = this.#rewrites(async () => {
      pending.hasBegun = true;
      // The events are stored, and the next compaction reports whatever is in the way.
      await this.run(undefined, "forWrite").catch(() => {});
      this.#pending = undefined;
    });
    const pending = { done, hasBegun };
    return pending;
  }
}
