import { LRUCache } from "lru-cache";
import type {
  EventsPage,
  EventsQuery,
  KeysFound,
  KeysSearchQuery,
  PeopleFound,
  PeopleSearchQuery,
} from "../../query/browse.ts";
import type { ListedKey } from "../../query/people.ts";
import type { Catalog } from "../../store/catalog/catalog.ts";
import { readState } from "../../store/catalog/state.ts";
import { EventKeys } from "./event-keys.ts";
import { type Page, readPage } from "./event-pages.ts";
import { searchKeys } from "./keys.ts";
import { type PersonDetails, readMerged, readPerson, searchPeople } from "./people.ts";
import { readRecords } from "./record-pages.ts";
import { keysIn, personValues } from "./unit-values.ts";
import { type Population, readLatest, type ViewSource } from "./view.ts";
import { storedRecordWrites } from "./write-fold.ts";

const MOST_CACHED_PAGES = 16;
const MOST_CACHED_PAGE_BYTES = 1 << 20;

/** Lists stored events, people and keys. It reads the store and no index, so it is the same under every engine. */
export class Listings {
  readonly #catalog: Catalog;
  readonly #views: ViewSource;
  /** The first pages of events, which live feeds poll. Each is good until the next commit. */
  readonly #firstPages = new LRUCache<string, Page & { revision: number }>({ max: MOST_CACHED_PAGES });
  readonly #eventKeys = new EventKeys();
  #lastPopulation: Population | undefined;

  constructor(catalog: Catalog, views: ViewSource) {
    this.#catalog = catalog;
    this.#views = views;
  }

  person(id: string): Promise<PersonDetails> {
    return readLatest(this.#views, ({ db }, population) => readPerson(db, population, id));
  }

  merged(userIds: readonly [string, string]): Promise<PersonDetails> {
    return readLatest(this.#views, ({ db }, population) => readMerged(db, population, userIds));
  }

  async events(query: EventsQuery, signal?: AbortSignal): Promise<EventsPage> {
    signal?.throwIfAborted();
    // A person may be asked for by an id that only the newest view has.
    const isOfAll = query.person === undefined && query.ofKey === undefined;
    const population = (isOfAll && this.#unchangedPopulation()) || (await this.#population());
    const read = (): Promise<Page> => this.#catalog.read((snapshot) => readPage(snapshot, population, query), signal);
    if (!isOfAll || query.cursor) return (await read()).page;

    const { revision } = population.state;
    const key = JSON.stringify([query.names, query.limit]);
    const cached = this.#firstPages.get(key);
    const { page, bytes } = cached?.revision === revision ? cached : await read();
    this.#firstPages.set(key, bytes > MOST_CACHED_PAGE_BYTES ? undefined : { revision, page, bytes });
    return bytes > MOST_CACHED_PAGE_BYTES ? page : structuredClone(page);
  }

  async searchPeople(query: PeopleSearchQuery, signal?: AbortSignal): Promise<PeopleFound> {
    signal?.throwIfAborted();
    const population = await this.#population();
    return this.#catalog.read(
      async (snapshot) => searchPeople(snapshot.db, population, await this.#catalog.usedIds.read(snapshot), query),
      signal,
    );
  }

  async searchKeys(query: KeysSearchQuery, signal?: AbortSignal): Promise<KeysFound> {
    signal?.throwIfAborted();
    const { names, scope } = query.unit;
    const population = await this.#population();
    return this.#catalog.read(async (snapshot) => {
      const { db } = snapshot;
      const inUse = {
        event: () => this.#eventKeys.read(snapshot, names),
        person: async () => keysIn(await personValues(db, population, names)),
      }[scope];
      const records = await storedRecordWrites(db, population.state);
      return searchKeys(db, records, query.properties ? undefined : await inUse(), query);
    }, signal);
  }

  record(names: readonly string[], key: string): Promise<ListedKey> {
    return this.#catalog.read(async ({ db }) => {
      const writes = await storedRecordWrites(db, await readState(db));
      return (await readRecords([key], { writes, names, properties: null, run: (query) => db.rows(query) }))[0];
    });
  }

  async #population(): Promise<Population> {
    this.#lastPopulation = await this.#views.withView(async ({ roots, state }) => ({ roots, state }));
    return this.#lastPopulation;
  }

  /** Until a link or a merge changes, the last population still holds, and each newer id is a person of its own. */
  #unchangedPopulation(): Population | undefined {
    const { state } = this.#catalog;
    const last = this.#lastPopulation;
    if (last?.state.epoch !== state.epoch || last.state.identityRevision !== state.identityRevision) return undefined;
    return { roots: last.roots, state };
  }
}
