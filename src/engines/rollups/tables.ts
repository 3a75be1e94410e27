import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { join } from "node:path";
import sql, { raw, type Sql } from "sql-template-tag";
import { messageOf } from "../../model/errors.ts";
import { measuresOf, type Rollup } from "../../query/rollup.ts";
import type { Catalog } from "../../store/catalog/catalog.ts";
import type { State } from "../../store/catalog/state.ts";
import { sync } from "../../store/disk/files.ts";
import { type Connection, textLiteral } from "../../store/duckdb/database.ts";
import { AttachedFile } from "../../store/duckdb/shared-database.ts";

/** Raise it whenever the cells change their layout or meaning. Those of another version are dropped and built again. */
const CELLS_VERSION = 3;

/** One rollup's tables. Any change to what it holds, or to the zone of its days, makes another. */
export interface RollupTables {
  readonly rollup: Rollup;
  readonly timezone: string;
  readonly id: string;
  /** `id, json`: what each rollup was built from. */
  readonly built: Sql;
  /** `time, name, d0, d1, …, measure, count, sum, sketch`: one row for each hour or day, combination and measure. */
  readonly cells: Sql;
  /** `stand_ins` as of the build. */
  readonly standIns: Sql;
}

/** The cells hold every event of `state`. */
export interface Built {
  readonly state: State;
  /** A midnight. Cells from then on are hours, and earlier ones days. */
  readonly hourlyFrom: number;
  readonly cells: number;
  readonly builtAt: string;
}

export function rollupTablesOf(catalog: Catalog, rollup: Rollup, timezone: string): RollupTables {
  const { events, dimensions, hourlyFor, registers } = rollup;
  const id = hash(
    "sha256",
    JSON.stringify([CELLS_VERSION, timezone, events, dimensions, measuresOf(rollup), hourlyFor, registers]),
  ).slice(0, 24);
  return { rollup, timezone, id, ...tablesOf(catalog, id) };
}

function tablesOf({ rollups: { name } }: Catalog, id = ""): Pick<RollupTables, "built" | "cells" | "standIns"> {
  return {
    built: sql`${name}.built`,
    cells: sql`${name}.cells_${raw(id)}`,
    standIns: sql`${name}.stand_ins_${raw(id)}`,
  };
}

export function hasRollupFile(catalog: Catalog): boolean {
  return existsSync(catalog.rollups.path);
}

/** Rollups are a cache, in a database of their own: writing them holds up no commit, and a damaged one is thrown away. */
export async function attachRollupFile(catalog: Catalog, { afresh = false } = {}): Promise<void> {
  const { rollups } = catalog;
  const attach = async (): Promise<void> => {
    await rollups.detach();
    if (afresh) for (const file of [rollups.path, `${rollups.path}.wal`]) await rm(file, { force: true });
    await rollups.attach();
    await rollups.using(async ({ urgent: db }) => {
      await db.run(sql`create table if not exists built (id varchar, json varchar)`);
      // Cells from beyond the catalog's last commit are of another history, as after a restore.
      await dropWhere(catalog, db, (_, { state }) => state.revision > catalog.state.revision);
    });
  };
  await attach().catch((error) => (afresh ? Promise.reject(error) : attachRollupFile(catalog, { afresh: true })));
}

/** Deletes the file, so that no byte of any cell is left. Nobody may be reading them. */
export async function resetRollupFile(catalog: Catalog): Promise<void> {
  if (hasRollupFile(catalog)) await attachRollupFile(catalog, { afresh: true });
}

/** Copies the cells, which leaves the bytes of deleted ones behind. It gives the swap, during which nobody may read them. */
export async function copyRollupFile(catalog: Catalog): Promise<() => Promise<void>> {
  if (!hasRollupFile(catalog)) return async () => {};
  const { rollups } = catalog;
  const copy = new AttachedFile(rollups.instance, join(catalog.scratchPath, "rollups.draft"));
  for (const file of [copy.path, `${copy.path}.wal`]) await rm(file, { force: true });
  await copy.attach();
  await copy
    .using(({ background: db }) => db.run(sql`copy from database ${rollups.name} to ${copy.name}; checkpoint`))
    .finally(() => copy.detach());
  await sync(copy.path);
  return async () => {
    await rollups.detach();
    await rm(`${rollups.path}.wal`, { force: true });
    await rename(copy.path, rollups.path);
    await attachRollupFile(catalog);
  };
}

export function isDamage(error: unknown): boolean {
  return /corrupt|rollups\.duckdb/i.test(messageOf(error));
}

export async function readBuilt(db: Connection, { id, built }: RollupTables): Promise<Built | undefined> {
  const [row] = await db.urgent.rows<{ json: string }>(sql`select json from ${built} where id = ${textLiteral(id)}`);
  return row && JSON.parse(row.json);
}

export async function writeBuilt(db: Connection, { id, built: table }: RollupTables, built: Built): Promise<void> {
  await db.run(sql`delete from ${table} where id = ${id}`);
  await db.run(sql`insert into ${table} values (${id}, ${JSON.stringify(built)})`);
}

export function cellColumns({ dimensions }: Rollup): Sql {
  const values = raw(dimensions.map((_, i) => `d${i} varchar, `).join(""));
  return sql`(time bigint, name varchar, ${values} measure utinyint, count bigint, sum double, sketch uinteger[])`;
}

export async function createTables(db: Connection, { rollup, cells, standIns }: RollupTables): Promise<void> {
  await db.run(sql`
    create or replace table ${cells} ${cellColumns(rollup)};
    create or replace table ${standIns} (actor uinteger, stand_in uinteger)`);
}

export async function dropWhere(
  catalog: Catalog,
  db: Connection,
  isUnwanted: (id: string, built: Built) => boolean,
): Promise<void> {
  for (const { id, json } of await db.urgent.rows<{ id: string; json: string }>(sql`from ${tablesOf(catalog).built}`)) {
    if (!isUnwanted(id, JSON.parse(json))) continue;
    const { built, cells, standIns } = tablesOf(catalog, id);
    await db.run(sql`delete from ${built} where id = ${id}`);
    await db.run(sql`drop table ${cells}; drop table ${standIns}`);
  }
}
