import sql from "sql-template-tag";
import type { State } from "../../store/catalog/state.ts";
import { type Connection, integer } from "../../store/duckdb/database.ts";
import type { Population } from "./view.ts";

interface Found {
  readonly id: number;
  /** Otherwise the list has its hash, which is a `personId` only while this id is a root. */
  readonly isListed: boolean;
}

/** A segment's list stays the same object, so each later question looks only through the ids that are new. */
const known = new WeakMap<readonly string[], { readonly state: State; readonly found: readonly Found[] }>();

/** The numbers of the ids in a list of user ids, anonymous ids and `personId`s. */
export async function findListedIds(
  read: (work: (db: Connection) => Promise<Found[]>) => Promise<Found[]>,
  population: Population,
  texts: readonly string[],
): Promise<number[]> {
  const [{ state }, earlier] = [population, known.get(texts)];
  const usable = earlier?.state.epoch === state.epoch ? earlier : undefined;
  let found = usable?.found ?? [];
  if ((usable?.state.idCount ?? 0) < state.idCount) {
    const hashes = texts.filter((text) => /^[0-9a-f]{16}$/.test(text)).map((text) => `0x${text}`);
    const query = sql`
      select id, "isListed" from (
        select id, hash, kind <> 'erased' and text in (select unnest(${["", ...texts]})) as "isListed" from ids
        where id > ${integer(usable?.state.idCount ?? 0)} and id <= ${integer(state.idCount)})
      where "isListed" or hash in (select try_cast(unnest(${["", ...hashes]}) as ubigint))`;
    found = [...found, ...(await read((db) => db.rows<Found>(query)))];
    known.set(texts, { state, found });
  }
  const { roots } = population;
  return found.flatMap(({ id, isListed }) => (id <= state.idCount && (isListed || roots[id] === id) ? id : []));
}
