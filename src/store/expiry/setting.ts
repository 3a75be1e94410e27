import { addDays, Calendar } from "../../model/calendar.ts";
import type { Catalog, Commit } from "../catalog/catalog.ts";
import { Documents, type Stored } from "../catalog/documents.ts";
import type { Connection } from "../duckdb/database.ts";

export interface ExpirySetting {
  /** For how many whole days before today events are kept; `null` for ever. */
  readonly days: number | null;
  /** Events before this time have expired; `null` if none ever has. It stays when expiry is turned off. */
  readonly cutAt: number | null;
  /** The date of the last run, by which a jump of the clock shows. */
  readonly ranOn: string | null;
}

/** The start of the oldest day that is kept. */
export interface Edge {
  readonly date: string;
  readonly time: number;
}

const DOCUMENTS = new Documents<Stored & ExpirySetting>("expiry", 1);
const OFF: ExpirySetting = { days: null, cutAt: null, ranOn: null };

/** Every question needs it. */
const settings = new WeakMap<Catalog, Promise<ExpirySetting>>();

export async function readExpiry(db: Connection): Promise<ExpirySetting> {
  const [{ days, cutAt, ranOn } = OFF] = await DOCUMENTS.list(db);
  return { days, cutAt, ranOn };
}

export function currentExpiry(catalog: Catalog): Promise<ExpirySetting> {
  const known = settings.get(catalog);
  if (known) return known;
  const setting = catalog.read(({ db }) => readExpiry(db));
  settings.set(catalog, setting);
  setting.catch(() => settings.delete(catalog));
  return setting;
}

/** In one commit, stores the setting that `write` gives. The caller runs in `Store.exclusively`. */
export async function commitExpiry(
  catalog: Catalog,
  write: (commit: Commit) => Promise<ExpirySetting>,
  connection?: Connection,
): Promise<void> {
  await catalog
    .commit(async (commit) => DOCUMENTS.put(commit.db, { id: "project", ...(await write(commit)) }), connection)
    .finally(() => settings.delete(catalog));
}

export function todayIn(timezone: string): string {
  return new Calendar(timezone).dateOf(Date.now());
}

export function edgeOf(days: number, today: string, timezone: string): Edge {
  const date = addDays(today, -days);
  return { date, time: new Calendar(timezone).startOf(date) };
}
