import pLimit from "p-limit";
import type { People, Resolution } from "../../../identity/people.ts";
import type { Catalog, CommitListener, OwnedFact } from "../../../store/catalog/catalog.ts";
import type { Snapshot } from "../../../store/catalog/snapshot.ts";
import { haveSameFacts, readState, type State } from "../../../store/catalog/state.ts";
import { readEventNames } from "../../../store/catalog/vocabulary.ts";
import { IdentityFollower } from "../../../store/identity/follower.ts";
import { readInEpoch, type ViewSource } from "../../readers/view.ts";
import { Names } from "./names.ts";

/** Who everyone is and which names exist, as of one commit. Its `roots` and `slots` are worked out on first use. */
export interface View extends Resolution {
  readonly state: State;
  readonly eventNames: readonly string[];
  readonly span: Names["span"];
  readonly names: Names;
}

/** What one commit added. */
export interface Step {
  readonly state: State;
  readonly rows: readonly OwnedFact[];
  /** The ids whose person may have changed, each with its slot now. */
  readonly moves: readonly Move[];
}

export interface Move {
  readonly id: number;
  readonly slot: number;
  readonly root: number;
}

interface Followed {
  readonly people: People;
  readonly names: Names;
  /** Who everyone was before the `moves`. */
  resolution: Resolution;
  moves: Move[];
  state: State;
  view?: View | undefined;
}

/** Past this share of the ids, the moves are applied for good. */
const MOST_MOVES_SHARE = 0.25;

/** Reads the catalog once, and carries that forward through live commits in memory, so that a view costs next to nothing. */
export class CatalogFollower implements ViewSource {
  readonly #catalog: Catalog;
  readonly #closing: AbortSignal;
  readonly #identity = new IdentityFollower();
  readonly #turns = pLimit(1);
  readonly #listeners: ((step: Step) => void)[] = [];
  /** Missing when the next view has to read the catalog. */
  #followed: Followed | undefined;
  /** The commits that come during such a read. */
  #missed: Parameters<CommitListener>[] | undefined;

  constructor(catalog: Catalog, closing: AbortSignal) {
    this.#catalog = catalog;
    this.#closing = closing;
    catalog.listen((state, live) => this.#hear(state, live));
  }

  /** The listener is not told of a commit that memory cannot follow, such as an import, nor of any before the next view. */
  listen(listener: (step: Step) => void): void {
    this.#listeners.push(listener);
  }

  /** With every commit so far. */
  view(): Promise<View> {
    return this.#turns(() => (this.#followed ? viewOf(this.#followed) : this.#read()));
  }

  async withView<T>(work: (view: View) => Promise<T>): Promise<T> {
    return work(await this.view());
  }

  readFor<T>(state: State, work: (snapshot: Snapshot) => Promise<T>, signal?: AbortSignal): Promise<T> {
    return readInEpoch(this.#catalog, state, work, signal ? AbortSignal.any([signal, this.#closing]) : this.#closing);
  }

  async #read(): Promise<View> {
    const missed: Parameters<CommitListener>[] = [];
    this.#missed = missed;
    try {
      this.#followed = await this.#catalog.read(async ({ db }) => {
        const state = await readState(db);
        const people = await this.#identity.follow(db.urgent, state);
        return { state, people, resolution: people.resolve(), moves: [], names: new Names(await readEventNames(db)) };
      });
      return viewOf(this.#followed);
    } finally {
      this.#missed = undefined;
      for (const commit of missed) this.#hear(...commit);
    }
  }

  #hear(...[state, live]: Parameters<CommitListener>): void {
    if (this.#missed) return void this.#missed.push([state, live]);
    const followed = this.#followed;
    if (!followed || state.revision <= followed.state.revision) return;
    this.#followed = undefined;
    try {
      const step = this.#advance(followed, state, live);
      if (!step) return;
      this.#followed = followed;
      for (const listener of this.#listeners) listener(step);
    } catch {
      // The commit stands. The next view reads it from the catalog, and reports whatever is wrong.
    }
  }

  #advance(followed: Followed, ...[state, live]: Parameters<CommitListener>): Step | undefined {
    const { people, names } = followed;
    const isUnchanged = haveSameFacts(state, followed.state) && state.idCount === followed.state.idCount;
    const changed = live ? this.#identity.advance(state, live) : isUnchanged ? [] : undefined;
    if (!changed) return undefined;
    const moves = changed.map((id) => ({ id, slot: people.slotOf(id), root: people.rootOf(id) }));
    for (const move of moves) followed.moves.push(move);
    if (followed.moves.length > MOST_MOVES_SHARE * state.idCount) {
      followed.resolution = resolveAfter(followed.resolution, followed.moves, state.idCount);
      followed.moves = [];
    }
    for (const { fact } of live?.rows ?? []) names.add(fact);
    followed.state = state;
    followed.view = undefined;
    return { state, rows: live?.rows ?? [], moves };
  }
}

function viewOf(followed: Followed): View {
  const { state, names, resolution, moves } = followed;
  const { length } = moves;
  let resolved: Resolution | undefined;
  const resolve = (): Resolution => (resolved ??= resolveAfter(resolution, moves.slice(0, length), state.idCount));
  followed.view ??= {
    state,
    eventNames: names.events,
    span: names.span,
    names,
    get roots(): Uint32Array {
      return resolve().roots;
    },
    get slots(): Uint32Array {
      return resolve().slots;
    },
  };
  return followed.view;
}

function resolveAfter(earlier: Resolution, moves: readonly Move[], idCount: number): Resolution {
  if (earlier.slots.length === idCount + 1 && moves.length === 0) return earlier;
  const [slots, roots] = [new Uint32Array(idCount + 1), new Uint32Array(idCount + 1)];
  slots.set(earlier.slots);
  roots.set(earlier.roots);
  for (let id = earlier.slots.length; id <= idCount; id++) slots[id] = roots[id] = id;
  for (const { id, slot, root } of moves) [slots[id], roots[id]] = [slot, root];
  return { slots, roots };
}
