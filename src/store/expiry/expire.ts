import sql from "sql-template-tag";
import { daysBetween, type Range } from "../../model/calendar.ts";
import { FootfallError } from "../../model/errors.ts";
import { counted } from "../../model/text.ts";
import { type Connection, integer } from "../duckdb/database.ts";
import type { Store } from "../store.ts";
import { countExpired, type Expired, hasExpired, removeExpired } from "./removal.ts";
import { commitExpiry, currentExpiry, type Edge, type ExpirySetting, edgeOf, readExpiry, todayIn } from "./setting.ts";

/** What a run removed, or would. */
export interface ExpiryRun extends Expired {
  /** `true` if nothing was changed, and it only shows what would go. */
  readonly dryRun: boolean;
  /** `null`: events are kept for ever. */
  readonly days: number | null;
  /** The oldest date that is kept today, in the project's time zone. */
  readonly keepsFrom: string | null;
  /** All the project's events, before the run. */
  readonly ofEvents: number;
  /** ISO instants of the first and last of `events`; `null` if there are none. */
  readonly first: string | null;
  readonly last: string | null;
}

export interface ExpiryChange {
  readonly days: number | null;
  readonly confirm: boolean;
  readonly dryRun: boolean;
}

const NOTHING = { events: 0, trashed: 0, quarantined: 0, rejects: 0, times: null };

/** A run that comes this long after the last, or after a quarter of the set time if that is longer, needs an admin. */
const LEAST_GAP_DAYS = 3;

/** Stores the setting and removes what is too old. A change that loses anything, now or later, needs `confirm`. */
export async function setExpiry(
  store: Store,
  { days, confirm, dryRun }: ExpiryChange,
  timezone: string,
  signal?: AbortSignal,
): Promise<ExpiryRun> {
  const { catalog } = store;
  const today = todayIn(timezone);
  const edge = days === null ? null : edgeOf(days, today, timezone);
  if (edge) await releaseHeld(store, edge);
  const needsConfirmation = async (db: Connection): Promise<boolean> =>
    edge !== null && ((days as number) < ((await readExpiry(db)).days ?? Infinity) || hasExpired(db, edge.time));
  const preview = (): Promise<ExpiryRun> =>
    catalog.read(async (snapshot) => {
      const expired = edge ? await countExpired(snapshot, edge.time) : NOTHING;
      return reportOf({ dryRun: true, days, ofEvents: await countEvents(snapshot.db) }, edge, expired);
    }, signal);
  const isPreview = async (): Promise<boolean> => !confirm && catalog.read(({ db }) => needsConfirmation(db));

  // A preview waits for no import. The setting may change during that wait, so it is looked at again.
  if (dryRun || (await isPreview())) return preview();
  return store.exclusively(async () =>
    (await isPreview())
      ? preview()
      : run(store, { ...(await currentExpiry(catalog)), days, ranOn: today }, edge, signal),
  );
}

/** Removes what has grown too old since the last run. It gives `undefined` if there was nothing. */
export async function expireIfDue(
  store: Store,
  timezone: string,
  signal?: AbortSignal,
): Promise<ExpiryRun | undefined> {
  const { catalog } = store;
  const today = todayIn(timezone);
  const look = async (): Promise<{ setting: ExpirySetting; edge: Edge; isDue: boolean } | undefined> => {
    const setting = await currentExpiry(catalog);
    if (setting.days === null) return undefined;
    const edge = edgeOf(setting.days, today, timezone);
    await releaseHeld(store, edge);
    const isDue = await catalog.read(({ db }) => hasExpired(db, edge.time));
    return isDue || setting.ranOn !== today ? { setting, edge, isDue } : undefined;
  };
  // Also looked at before taking the locks, so that it does not wait for an import for nothing.
  if (!(await look())) return undefined;
  return store.exclusively(async () => {
    const found = await look();
    if (!found) return undefined;
    if (found.isDue) refuseLongGap(found.setting, today);
    const done = await run(store, { ...found.setting, ranOn: today }, found.edge, signal);
    return found.isDue ? done : undefined;
  });
}

/** Why runs are paused until an admin confirms the setting again, if they are. */
export function describeLongGap({ days, ranOn }: ExpirySetting, today: string): string | undefined {
  if (days === null || ranOn === null) return undefined;
  const gap = daysBetween(ranOn, today);
  if (gap <= Math.max(LEAST_GAP_DAYS, days / 4)) return undefined;
  return `Expiry is paused, because it last ran on ${ranOn} and the clock says ${today}, ${counted(gap, "day")} later.`;
}

function refuseLongGap(setting: ExpirySetting, today: string): void {
  const reason = describeLongGap(setting, today);
  if (reason === undefined) return;
  const advice = `If that date is right, confirm the setting again: "footfall expiry set ${setting.days}" shows what would go.`;
  throw new FootfallError("expiry_paused", `${reason} ${advice}`);
}

function run(store: Store, setting: ExpirySetting, edge: Edge | null, signal?: AbortSignal): Promise<ExpiryRun> {
  const { catalog } = store;
  return catalog.database.using(async ({ background: db }) => {
    const known = { dryRun: false, days: setting.days, ofEvents: await countEvents(db) };
    if (edge && (await hasExpired(db, edge.time)))
      return reportOf(known, edge, await removeExpired(catalog, db, edge.time, setting));
    await commitExpiry(catalog, async () => setting);
    return reportOf(known, edge, NOTHING);
  }, signal);
}

/** Old events that wait for the lake are stored first, and so expire with the others. */
async function releaseHeld(store: Store, edge: Edge): Promise<void> {
  const hasOld = await store.catalog.read(({ db }) => db.urgent.hasRows(sql`held where time < ${integer(edge.time)}`));
  if (hasOld) await store.writeHeldForLake();
}

function countEvents(db: Connection): Promise<number> {
  return db.urgent.value(sql`select (select count(*) from fresh) + coalesce(sum(rows), 0) from segments`);
}

function reportOf(
  known: Pick<ExpiryRun, "dryRun" | "days" | "ofEvents">,
  edge: Edge | null,
  { times, ...counts }: Expired & { times: Range | null },
): ExpiryRun {
  const [first, last] = times ? [times.start, times.end - 1].map((time) => new Date(time).toISOString()) : [null, null];
  return { ...known, keepsFrom: edge?.date ?? null, ...counts, first, last };
}
