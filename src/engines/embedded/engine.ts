import { FootfallError } from "../../model/errors.ts";
import type { EventsPage, EventsQuery, PeopleFound, PeopleSearchQuery } from "../../query/browse.ts";
import type { Engine, Reading, ReadSettings } from "../../query/engine.ts";
import type { Catalog } from "../../store/catalog.ts";
import { Census } from "../../store/census.ts";
import { EventLog } from "../../store/event-log.ts";
import { searchPeople } from "../../store/people-search.ts";
import { type PersonDetails, type Population, readPerson } from "../../store/profiles.ts";
import { PersonIndex, VIEW_OUTDATED } from "./index/person-index.ts";
import type { View } from "./index/present.ts";
import { INDEX_DAMAGED } from "./index/section-file.ts";
import type { Lanes } from "./lanes.ts";
import { type FromRollup, IndexReading } from "./reading.ts";
import { Rollups } from "./rollups/rollups.ts";

const MAX_TRIES = 3;

/** Answers from the person index, on worker threads of this process. */
export class EmbeddedEngine implements Engine {
  readonly name = "embedded";
  readonly rollups: Rollups;
  readonly #catalog: Catalog;
  readonly #index: PersonIndex;
  readonly #lanes: Lanes;
  readonly #log: EventLog;
  readonly #census = new Census();
  #lastPopulation: Population | undefined;

  private constructor(catalog: Catalog, index: PersonIndex, lanes: Lanes, rollups: Rollups) {
    this.rollups = rollups;
    this.#catalog = catalog;
    this.#log = new EventLog(catalog);
    this.#index = index;
    this.#lanes = lanes;
  }

  static async open(catalog: Catalog, lanes: Lanes, foldRows: number): Promise<EmbeddedEngine> {
    const index = await PersonIndex.open(catalog, lanes, foldRows);
    return new EmbeddedEngine(catalog, index, lanes, await Rollups.open(catalog, index));
  }

  async read<T>(work: (reading: Reading) => Promise<T>, { timezone, usesRollups, signal }: ReadSettings): Promise<T> {
    const fromRollup: FromRollup = async (plan, view) =>
      usesRollups ? this.rollups.count(plan, view, timezone, signal) : undefined;
    const stop = new Int32Array(new SharedArrayBuffer(4));
    const raiseStop = (): void => void Atomics.store(stop, 0, 1);
    signal?.throwIfAborted();
    signal?.addEventListener("abort", raiseStop);
    this.#lanes.start();
    try {
      return await this.#withView((view) =>
        work(new IndexReading(this.#index, view, this.#lanes, { signal, stop }, fromRollup)),
      );
    } catch (error) {
      throw signal?.aborted ? signal.reason : error;
    } finally {
      signal?.removeEventListener("abort", raiseStop);
    }
  }

  person(id: string): Promise<PersonDetails> {
    return this.#withView((view) => this.#index.readFor(view.state, ({ db }) => readPerson(db, view, id)));
  }

  async events(query: EventsQuery, signal?: AbortSignal): Promise<EventsPage> {
    signal?.throwIfAborted();
    // A person may be asked for by an id that only the newest view has.
    const population = (query.person === undefined && this.#unchangedPopulation()) || (await this.#population());
    return this.#log.read(population, query, signal);
  }

  async searchPeople(query: PeopleSearchQuery, signal?: AbortSignal): Promise<PeopleFound> {
    signal?.throwIfAborted();
    const population = await this.#population();
    return this.#catalog.read(
      async (snapshot) => searchPeople(snapshot.db, population, await this.#census.take(snapshot), query),
      signal,
    );
  }

  fold(): Promise<void> {
    return this.#index.fold();
  }

  close(): Promise<void> {
    return this.#index.close();
  }

  async #population(): Promise<Population> {
    this.#lastPopulation = await this.#withView(async ({ roots, state }) => ({ roots, state }));
    return this.#lastPopulation;
  }

  /** Until a link or a merge changes, the last one still says who is who, and each newer id is a person of its own. */
  #unchangedPopulation(): Population | undefined {
    const { state } = this.#catalog;
    const last = this.#lastPopulation;
    if (last?.state.epoch !== state.epoch || last.state.identityRevision !== state.identityRevision) return undefined;
    return { roots: last.roots, state };
  }

  /** Two mishaps call for a fresh view: an undo or a rollup's refresh under the question's feet, and an index file that has gone bad. */
  async #withView<T>(work: (view: View) => Promise<T>): Promise<T> {
    for (let tries = 1; ; tries++) {
      let used: View | undefined;
      try {
        return await this.#index.withView((view) => {
          used = view;
          return work(view);
        });
      } catch (error) {
        const code = error instanceof FootfallError ? error.code : undefined;
        if (tries === MAX_TRIES || (code !== VIEW_OUTDATED && code !== INDEX_DAMAGED)) throw error;
        if (code === INDEX_DAMAGED && used) await this.#index.discard(used);
      }
    }
  }
}
