import sql, { raw } from "sql-template-tag";
import { FootfallError } from "../../../model/errors.ts";
import { flatten, plainText, type Value } from "../../../model/values.ts";
import { propertiesJson } from "../../../store/catalog/event-rows.ts";
import type { Cell } from "../../../store/duckdb/database.ts";
import { isPrivateColumn } from "../inference/column-names.ts";
import type { Job } from "../job/job.ts";
import { type Column, type LoadedTable, pickOrigins, SAMPLE_ROWS, type Table } from "../tables/table.ts";
import { isJsonLines, type JsonFile, type JsonRecord, jsonRecords } from "./json-records.ts";

/** Names past this many are still stored as properties, but cannot be given a role. */
const MOST_COLUMNS = 10_000;

/** The whole file is read for its names, since a field such as the user id may first appear far into it. */
export async function jsonTable(job: Job, file: JsonFile): Promise<Table> {
  const samples = new Map<string, string[]>();
  for await (const records of jsonRecords(job, file, "finding columns")) {
    for (const record of records) {
      for (const [name, value] of fieldsOf(record).fields) {
        if (!samples.has(name) && samples.size < MOST_COLUMNS) samples.set(name, []);
        const sample = samples.get(name);
        if (value !== null && sample && sample.length < SAMPLE_ROWS) sample.push(plainText(value).slice(0, 100).trim());
      }
    }
  }
  const columns = [...samples].map(([name, sample], index): Column => ({ index, name, sample, holds: "json" }));
  return { format: isJsonLines(file) ? "JSON Lines" : "JSON", columns, load: (roles) => load(job, file, roles) };
}

async function load(job: Job, file: JsonFile, withRoles: readonly Column[]): Promise<LoadedTable> {
  const { db } = job.staging;
  const table = job.scratchTable();
  const definitions = ["flaw", "properties", ...withRoles.map(({ index }) => `c${index}`)].map((c) => `${c} varchar`);
  await db.run(sql`create temp table ${table} (${raw(definitions.join(", "))})`);
  const areRecords = job.options.records !== undefined;
  const cellsOf = (record: JsonRecord): Cell[] => {
    const { fields, flaw } = fieldsOf(record);
    const values = withRoles.map(({ name }) => fields.get(name) ?? null);
    const list = withRoles.find((_, i) => Array.isArray(values[i]) && plainText(values[i]) !== "[]");
    for (const { name } of withRoles) fields.delete(name);
    if (areRecords) for (const name of fields.keys()) if (isPrivateColumn(name)) fields.delete(name);
    return [
      flaw ?? (list ? `The field ${JSON.stringify(list.name)} must be text or a number, not a list.` : null),
      propertiesJson(fields, areRecords),
      ...values.map((value) => (value === null ? null : plainText(value))),
    ];
  };
  for await (const records of jsonRecords(job, file)) await db.append(`temp.${table.text}`, records.map(cellsOf));
  return {
    from: sql`(select rowid as position, * from ${table})`,
    propertiesJson: sql`properties`,
    origins: (positions) => pickOrigins(jsonRecords(job, file), positions),
  };
}

function fieldsOf({ value, flaw }: JsonRecord): { fields: Map<string, Value | null>; flaw?: string } {
  try {
    return { fields: flatten(value), flaw };
  } catch (error) {
    if (!(error instanceof FootfallError)) throw error;
    return { fields: new Map(), flaw: error.message };
  }
}
