import pLimit from "p-limit";
import { type Authorship, authorshipAfter, type ChangeControl } from "../../model/authorship.ts";
import { FootfallError } from "../../model/errors.ts";
import { quoted, suggestion } from "../../model/text.ts";
import type { Grouped } from "../../query/groups.ts";
import type { TrendCounts, TrendPlan } from "../../query/kinds/trend/plan.ts";
import { ROLLUP_LIMITS, type Rollup } from "../../query/rollup.ts";
import type { Catalog } from "../../store/catalog/catalog.ts";
import { Documents, type Stored } from "../../store/catalog/documents.ts";
import type { Snapshot } from "../../store/catalog/snapshot.ts";
import { haveSameFacts } from "../../store/catalog/state.ts";
import { type Population, readLatest, VIEW_OUTDATED, type ViewSource } from "../readers/view.ts";
import { measuresFor } from "./metric-parts.ts";
import { refreshRollup } from "./refresh.ts";
import {
  attachRollupFile,
  type Built,
  dropWhere,
  hasRollupFile,
  isDamage,
  type RollupTables,
  readBuilt,
  rollupTablesOf,
} from "./tables.ts";
import { countFromRollup } from "./trend.ts";

type RollupDocument = Rollup & Stored & { readonly authorship?: Authorship };

const DEFINITIONS = new Documents<RollupDocument>("rollup", 1);

const rollupOf = ({ id: _, version: __, authorship: ___, ...rollup }: RollupDocument): Rollup => rollup;

export interface RollupStatus extends Rollup, Authorship {
  /** `behind`: facts have changed since, and questions add them from raw events. `unbuilt`: questions use the index. */
  readonly status: "current" | "behind" | "unbuilt";
  readonly cells: number;
  readonly builtAt: string | null;
}

export interface StoredRollup {
  readonly tables: RollupTables;
  readonly built: Built | undefined;
}

/** A project's rollups: their definitions, their upkeep, and the choice of one for a trend. */
export class Rollups {
  readonly #catalog: Catalog;
  readonly #views: ViewSource;
  readonly #turns = pLimit(1);
  #rollups: readonly Rollup[] = [];
  #authorship = new Map<string, Authorship | undefined>();
  #attached: Promise<void> | undefined;

  private constructor(catalog: Catalog, views: ViewSource) {
    this.#catalog = catalog;
    this.#views = views;
  }

  static async open(catalog: Catalog, views: ViewSource): Promise<Rollups> {
    const rollups = new Rollups(catalog, views);
    await rollups.#load();
    // It must come before any commit, or cells left by a restore would look current. On a full disk the project must open anyway.
    if (hasRollupFile(catalog)) await rollups.#attach().catch(() => {});
    return rollups;
  }

  async list(timezone: string): Promise<RollupStatus[]> {
    return (await this.stored(timezone)).map(({ tables, built }) => ({
      ...tables.rollup,
      ...this.#authorship.get(tables.rollup.name),
      status: !built ? "unbuilt" : haveSameFacts(built.state, this.#catalog.state) ? "current" : "behind",
      cells: built?.cells ?? 0,
      builtAt: built?.builtAt ?? null,
    }));
  }

  async stored(timezone: string): Promise<StoredRollup[]> {
    const all: StoredRollup[] = [];
    for (const tables of this.#rollups.map((rollup) => rollupTablesOf(this.#catalog, rollup, timezone)))
      all.push({
        tables,
        built: await this.#despiteDamage(() => this.#catalog.read(({ db }) => readBuilt(db, tables))),
      });
    return all;
  }

  /** Replaces one of the same name. */
  async define(rollup: Rollup, control: ChangeControl): Promise<void> {
    await this.#catalog.commit(async ({ db }) => {
      const all = await DEFINITIONS.list(db);
      const old = all.find(({ id }) => id === rollup.name);
      if (!old && all.length >= ROLLUP_LIMITS.rollups)
        throw new FootfallError("too_many", `A project has at most ${ROLLUP_LIMITS.rollups} rollups.`);
      if (old && JSON.stringify(rollupOf(old)) === JSON.stringify(rollup)) return;
      const authorship = authorshipAfter(old && (old.authorship ?? {}), control);
      await DEFINITIONS.put(db, { ...rollup, id: rollup.name, authorship });
    });
    await this.#load();
  }

  async remove(name: string): Promise<void> {
    await this.#attach();
    // Checked inside the commit, since the write that defines it may be queued just ahead.
    const wasDefined = await this.#catalog.commit(({ db }) => DEFINITIONS.remove(db, name));
    await this.#load();
    if (wasDefined) return;
    const names = this.#rollups.map((rollup) => rollup.name);
    throw new FootfallError("unknown_rollup", `There is no rollup ${quoted(name)}.${suggestion(name, names)}`, {
      kind: "missing",
    });
  }

  /** Brings each up to date, and drops the cells that belong to none. Resolves to how many changed. */
  refresh(timezone: string, signal?: AbortSignal): Promise<number> {
    return this.#turns(async () => {
      if (this.#rollups.length === 0 && !this.#attached) return 0;
      const all = this.#rollups.map((rollup) => rollupTablesOf(this.#catalog, rollup, timezone));
      return this.#despiteDamage(async () => {
        const isUnused = (id: string): boolean => !all.some((tables) => tables.id === id);
        await this.#catalog.readInBackground(({ db }) => dropWhere(this.#catalog, db, isUnused), signal);
        let changed = 0;
        for (const tables of all) {
          const refresh = (snapshot: Snapshot, view: Population): Promise<boolean> =>
            refreshRollup(snapshot.background, tables, view, Date.now());
          changed += Number(await readLatest(this.#views, refresh, signal));
        }
        return changed;
      });
    });
  }

  /** `undefined` if no rollup gives this answer. Of several, one with fewer dimensions has fewer cells. */
  async count(
    plan: TrendPlan,
    view: Population,
    timezone: string,
    signal?: AbortSignal,
  ): Promise<Grouped<TrendCounts> | undefined> {
    for (const rollup of this.#rollups.toSorted((a, b) => a.dimensions.length - b.dimensions.length)) {
      const measures = measuresFor(rollup, plan);
      if (!measures) continue;
      await this.#attach();
      const tables = rollupTablesOf(this.#catalog, rollup, timezone);
      const count = async (snapshot: Snapshot): Promise<Grouped<TrendCounts> | undefined> => {
        const built = await readBuilt(snapshot.db, tables);
        // It may hold events that the view lacks. The next view has them.
        if (built && built.state.revision > view.state.revision)
          throw new FootfallError(VIEW_OUTDATED, "A rollup was refreshed while the question ran.", { kind: "busy" });
        return built && countFromRollup(snapshot, { tables, built, now: view }, plan, measures);
      };
      const counts = await this.#views
        .readFor(view.state, count, signal)
        .catch((error) => this.#startOverIfDamaged(error));
      if (counts) return counts;
    }
    return undefined;
  }

  /** Work that finds the file damaged runs once more, on an empty one. */
  async #despiteDamage<T>(work: () => Promise<T>): Promise<T> {
    await this.#attach();
    return work().catch((error) => this.#startOverIfDamaged(error).then(work));
  }

  /** Questions then go to the index, until the next refresh has built the cells again. */
  async #startOverIfDamaged(error: unknown): Promise<undefined> {
    if (!isDamage(error)) throw error;
    this.#attached = undefined;
    await this.#attach({ afresh: true });
  }

  async #load(): Promise<void> {
    const documents = await this.#catalog.read(({ db }) => DEFINITIONS.list(db));
    this.#rollups = documents.map(rollupOf);
    this.#authorship = new Map(documents.map(({ id, authorship }) => [id, authorship]));
  }

  #attach(how?: { afresh: boolean }): Promise<void> {
    this.#attached ??= attachRollupFile(this.#catalog, how).catch((error) => {
      this.#attached = undefined;
      throw error;
    });
    return this.#attached;
  }
}
