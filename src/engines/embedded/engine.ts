import { FootfallError } from "../../model/errors.ts";
import type { Engine, Reading } from "../../query/engine.ts";
import type { Catalog } from "../../store/catalog.ts";
import { type PersonDetails, readPerson } from "../../store/profiles.ts";
import { FACTS_UNDONE, PersonIndex, type View } from "./index/person-index.ts";
import { INDEX_DAMAGED } from "./index/section-file.ts";
import type { Lanes } from "./lanes.ts";
import { IndexReading } from "./reading.ts";

const MAX_TRIES = 3;

/** Answers from the person index, on worker threads of this process. */
export class EmbeddedEngine implements Engine {
  readonly name = "embedded";
  readonly #index: PersonIndex;
  readonly #lanes: Lanes;

  private constructor(index: PersonIndex, lanes: Lanes) {
    this.#index = index;
    this.#lanes = lanes;
  }

  static async open(catalog: Catalog, lanes: Lanes, foldRows: number): Promise<EmbeddedEngine> {
    return new EmbeddedEngine(await PersonIndex.open(catalog, lanes, foldRows), lanes);
  }

  async read<T>(work: (reading: Reading) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const stop = new Int32Array(new SharedArrayBuffer(4));
    const raiseStop = (): void => void Atomics.store(stop, 0, 1);
    signal?.throwIfAborted();
    signal?.addEventListener("abort", raiseStop);
    try {
      return await this.#withView((view) => work(new IndexReading(this.#index, view, this.#lanes, stop)));
    } catch (error) {
      throw signal?.aborted ? signal.reason : error;
    } finally {
      signal?.removeEventListener("abort", raiseStop);
    }
  }

  person(id: string): Promise<PersonDetails> {
    return this.#withView((view) => this.#index.readFor(view.state, ({ db }) => readPerson(db, view, id)));
  }

  fold(): Promise<void> {
    return this.#index.fold();
  }

  close(): Promise<void> {
    return this.#index.close();
  }

  /** Two mishaps call for a fresh view: an undo under the question's feet, and an index file that has gone bad. */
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
        if (tries === MAX_TRIES || (code !== FACTS_UNDONE && code !== INDEX_DAMAGED)) throw error;
        if (code === INDEX_DAMAGED && used) await this.#index.discard(used);
      }
    }
  }
}
