import { randomUUID } from "node:crypto";
import sql, { type Sql } from "sql-template-tag";
import type { Range } from "../../model/calendar.ts";
import type { Commit } from "../catalog/catalog.ts";
import type { State } from "../catalog/state.ts";
import type { Connection } from "../duckdb/database.ts";

/**
 * The only way to begin an epoch: call it in any commit that removes facts. `times` covers every event that the commit
 * removes or restores, so that rollups can keep their other days. It is `null` if there are none.
 */
export async function noteRemoval({ db, state }: Commit, times: Range | null): Promise<void> {
  await db.append("removals", [[state.revision, state.epoch, times?.start ?? 0, times?.end ?? 0]]);
  state.epoch = randomUUID();
}

/** The times of the events removed since an earlier state; `null` if that state is not in this catalog's history. */
export async function removedSince(db: Connection, earlier: State, now: State): Promise<Range[] | null> {
  return earlier.epoch === now.epoch ? [] : removalsSince(db, earlier);
}

/**
 * In a commit that removes all the events of an import, or of some ids, and changes no other event. `scope` selects
 * `batch, actor`, with one of them NULL. The index then need not read the removal's times again.
 */
export async function noteRemovalScope({ db, state }: Commit, scope: Sql): Promise<void> {
  await db.run(sql`insert into removal_scopes select ${state.revision}, * from (${scope})`);
}

/** As `noteRemoval`, in a commit that changes no id, link or write of a property. What is made of those stays true. */
export async function noteEventRemoval(commit: Commit, times: Range | null): Promise<void> {
  await noteRemoval(commit, times);
  await noteRemovalScope(commit, sql`select null, null`);
}

/** A condition on `revision`: that commit called `noteEventRemoval`. */
export const TOOK_ONLY_EVENTS = sql`(revision in (select revision from removal_scopes where batch is null and actor is null))`;

/** Whether every removal since an earlier state of this catalog was such a one. */
export async function hasLostOnlyEvents(db: Connection, earlier: State): Promise<boolean> {
  const others = sql`removals where revision > ${earlier.revision} and not ${TOOK_ONLY_EVENTS}`;
  return (await removalsSince(db, earlier)) !== null && !(await db.urgent.hasRows(others));
}

/** All events of some imports and some ids have gone, and those of some times may have changed in any way. */
export interface Removed {
  readonly batches: readonly number[];
  readonly ids: readonly number[];
  readonly times: readonly Range[];
}

/** For a state of an earlier epoch. It is `null` if that state is not in this catalog's history. */
export async function removedRowsSince(db: Connection, earlier: State): Promise<Removed | null> {
  const removals = await removalsSince(db, earlier);
  if (!removals) return null;
  const scopes = await db.urgent.rows<{ revision: number; batch: number | null; actor: number | null }>(
    sql`from removal_scopes where revision > ${earlier.revision} and not ${TOOK_ONLY_EVENTS}`,
  );
  const scoped = new Set(scopes.map(({ revision }) => revision));
  return {
    batches: scopes.flatMap(({ batch }) => batch ?? []),
    ids: scopes.flatMap(({ actor }) => actor ?? []),
    times: removals.filter(({ revision }) => !scoped.has(revision)).map(({ start, end }) => ({ start, end })),
  };
}

async function removalsSince(db: Connection, earlier: State): Promise<(Range & { revision: number })[] | null> {
  const removals = await db.urgent.rows<Range & { epoch: string; revision: number }>(sql`
    select ended_epoch as epoch, revision, start_time as start, end_time as "end" from removals
    where revision > ${earlier.revision} order by revision`);
  return removals[0]?.epoch === earlier.epoch ? removals.filter(({ start, end }) => start < end) : null;
}

export async function recountRows({ db, state }: Commit): Promise<void> {
  state.rowCount = await db.value(sql`
    select (select count(*) from fresh) + (select count(*) from profile_writes) + coalesce(sum(rows), 0) from segments`);
}
