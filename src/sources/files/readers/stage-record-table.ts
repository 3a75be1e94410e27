import sql from "sql-template-tag";
import { counted, quoted } from "../../../model/text.ts";
import type { TableRows } from "../../../store/staging/staging.ts";
import type { Job } from "../job/job.ts";

const TOTAL = /^(grand |sub)?(totals?|sum|summe|gesamt):?$/i;

/** Stages a table whose rows have a `record_key`. Of several rows for one key and time, the last counts. */
export async function stageRecordTable(job: Job, unit: string, table: TableRows): Promise<void> {
  const { staging } = job;
  const repeated = job.scratchTable();
  await staging.db.run(sql`
    create temp table ${repeated} as select record_key, time, max(position) as last_position
    from ${table.from} where time is not null group by all having count(*) > 1`);
  const { keys, example } = await staging.db.row<{ keys: number; example: string }>(sql`
    select count(distinct record_key) as keys, arg_min(record_key, last_position) as example from ${repeated}`);
  if (keys > 0)
    job.warn(
      `${job.name} has several rows for ${counted(keys, "key")}, such as ${quoted(example)}. Only the last row of each counts.`,
    );
  const lastKey = await staging.db.value<string | null>(
    sql`select arg_max(record_key, position) from ${table.from} where time is not null`,
  );
  if (TOTAL.test(lastKey ?? ""))
    job.warn(
      `${job.name}: the last row has the key ${quoted(lastKey as string)}. If it only sums up the others, take it out.`,
    );
  await staging.db.run(sql`
    insert into staged_keys select distinct ${unit}, record_key, key_as_cell from ${table.from} where record_key <> key_as_cell`);
  const lastRows = sql`(
    from ${table.from} left join ${repeated} using (record_key, time) where position = coalesce(last_position, position))`;
  const overruled = await job.watch("reading values", () =>
    staging.addRecords(unit, keys > 0 ? { ...table, from: lastRows } : table),
  );
  if (overruled > 0) job.warn("Some keys are in several files. Where those differ, the last file counts.");
}
