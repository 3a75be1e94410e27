import { hash } from "node:crypto";
import sql, { join, type Sql } from "sql-template-tag";
import { readInstant } from "../../../model/calendar.ts";
import { FootfallError } from "../../../model/errors.ts";
import { MOST_STAGED_COLUMNS, type TableRows } from "../../../store/staging/staging.ts";
import { isPrivateColumn, isUtcName } from "../inference/column-names.ts";
import { chooseDecimalMarks } from "../inference/decimal-marks.ts";
import { markKeyCells } from "../inference/key-cells.ts";
import { findRoles, listed } from "../inference/roles.ts";
import { isSharedDevice } from "../inference/shared-devices.ts";
import { chooseTimeFormat, describeTimeFormat } from "../inference/time-format.ts";
import { markVersions } from "../inference/versions.ts";
import type { Job, ReadPlan } from "../job/job.ts";
import type { Choice } from "../job/report.ts";
import { locateRow, rejectRows } from "../tables/bad-rows.ts";
import { mayNeedParsing } from "../tables/cell-sql.ts";
import { type Column, columnSql, type LoadedTable, type Table } from "../tables/table.ts";
import { amendRecordRejects } from "./rejected-record-rows.ts";
import { rowSql, type TablePlan, timeText } from "./row-sql.ts";
import { stageRecordTable } from "./stage-record-table.ts";

const ALL_ROWS = sql`9007199254740991`;

/** Decides how a table is read. `identity` is unique to the table, and goes into the ids of `--row-ids`. */
export async function readTable(given: Job, table: Table, identity: string): Promise<ReadPlan> {
  const { roles, problem } = findRoles(given, table.columns);
  if (problem) throw problem;
  const withRoles = [...new Set(Object.values(roles))];
  const rest = table.columns.filter((column) => !withRoles.includes(column));
  const dropped = roles.key ? rest.filter(({ name }) => isPrivateColumn(name)) : [];
  const others = rest.filter((column) => !dropped.includes(column));
  if (dropped.length > 0)
    given.warn(`Left out ${listed(dropped, ", ")}, since Footfall stores no IP address or user agent in a record.`);
  if (roles.key && others.length === 0)
    throw new FootfallError(
      "no_properties",
      `${given.name} has no column beside its key, so its records would be empty.`,
    );
  const loaded = await table.load(withRoles);
  if (await isSharedDevice(given, loaded, roles))
    return readTable({ ...given, options: { ...given.options, noAnonymous: true } }, table, identity);

  const isUtc = given.options.timezone === undefined && roles.time && isUtcName(roles.time.name);
  const job = isUtc ? { ...given, timezone: "UTC" } : given;
  job.progress("checking dates and numbers");
  const keys = roles.key ? [roles.key] : [];
  const marked = await markVersions(job, loaded, await markWords(job, loaded.from, [...keys, ...others]));
  const cells = await markKeyCells(job, marked);
  const plan: TablePlan = {
    roles: roles.key ? { ...roles, key: cells[0] } : roles,
    properties: cells.slice(keys.length),
    isKeyNumber: roles.key?.holds === "cell" && table.delimiter === undefined,
    timeFormat: roles.time && (await chooseTimeFormat(job, loaded.from, timeText(roles, columnSql), roles.time.name)),
    decimalMarks: await chooseDecimalMarks(job, table, loaded, cells, roles.key && cells[0]),
    rowIdPrefix: `row-${hash("sha256", identity + [...job.partition].join()).slice(0, 12)}-`,
  };
  return {
    format: table.format,
    choices: choicesOf(job, plan),
    recipe: recipeOf(job, table, plan),
    stage: () => stage(job, table, loaded, plan),
  };
}

/** Finds the columns of plain words. Looking for one cell that needs parsing is far cheaper than parsing them all. */
async function markWords(job: Job, from: Sql, columns: readonly Column[]): Promise<Column[]> {
  const cells = columns.filter(
    ({ holds, sample }) => holds === "cell" && !sample.some((cell) => /^[-+.\d]/.test(cell)),
  );
  if (cells.length === 0) return [...columns];
  const tests = cells.map((column) => {
    const isRepetitive = new Set(column.sample).size <= column.sample.length / 2;
    // The limit keeps the test from being pushed down to every row.
    const values = isRepetitive ? sql`(select distinct ${columnSql(column)} from ${from} limit ${ALL_ROWS})` : from;
    return sql`exists (from ${values} where ${mayNeedParsing(column)})`;
  });
  const { found } = await job.staging.db.row<{ found: boolean[] }>(sql`select [${join(tests)}] as found`);
  const words = new Set(cells.filter((_, i) => !found[i]));
  return columns.map((column) => (words.has(column) ? { ...column, holds: "words" } : column));
}

async function stage(job: Job, table: Table, loaded: LoadedTable, plan: TablePlan): Promise<number> {
  const { staging } = job;
  const { from: allRows, cells: underHeaders, flaws } = rowSql(job, loaded.from, plan);
  const { people, records } = job.options;
  const unit = records === undefined ? undefined : await job.spellings.respellUnit(records);
  const cells = await job.spellings.respell(underHeaders, unit ? { unit } : people ? "trait" : "property");
  const locate = (position: number): Promise<string> => locateRow(job, loaded, position);
  const from = job.backfill ? await job.backfill.filterRows(staging.db, allRows, locate) : allRows;
  const uses = await countUses(job, loaded, plan.properties, cells);
  const rows: TableRows = { from, cells, uses, propertiesJson: loaded.propertiesJson, locate };
  if (people || unit) {
    const { key } = plan.roles;
    await rejectRows(job, loaded, flaws, unit && key ? amendRecordRejects(table, unit, key) : undefined);
    if (unit) await stageRecordTable(job, unit, rows);
    else await job.watch("reading values", () => staging.addProfiles(rows));
    const read = await staging.db.row<{ rows: number }>(sql`select count(*) as rows from ${from} where not is_blank`);
    return read.rows - (job.backfill?.leftOut ?? 0);
  }
  const { staged, leftOut } = await job.watch("reading values", () => staging.addEvents(rows));
  return staged + (leftOut === 0 ? 0 : await rejectRows(job, loaded, flaws));
}

/** `cells` are those of the columns, in their order and under the names that they are stored by. */
async function countUses(
  job: Job,
  { from }: LoadedTable,
  columns: readonly Column[],
  cells: TableRows["cells"],
): Promise<TableRows["uses"]> {
  if (cells.size <= MOST_STAGED_COLUMNS) return undefined;
  const counts = columns
    .filter(({ holds }) => holds !== "json")
    .map((column) => sql`count(${columnSql(column)})::double`);
  const { uses } = await job.staging.db.row<{ uses: number[] }>(sql`select [${join(counts)}] as uses from ${from}`);
  return new Map([...cells.keys()].map((name, i) => [name, uses[i]]));
}

/** Holds the decisions and not the options, so an option that only confirms a guess leaves it the same. */
function recipeOf({ options, timezone }: Job, table: Table, { roles, timeFormat, decimalMarks }: TablePlan): unknown {
  const { user, anonymous, time, clock, event, id } = roles;
  return [
    table.delimiter?.trim(),
    options.columns && table.columns.map(({ name }) => name),
    [user, anonymous, time, clock, event, id].map((column) => column?.name),
    options.eventName?.trim(),
    options.at === undefined ? time && [timeFormat, timezone] : readInstant(options.at, timezone),
    [...decimalMarks].map(([{ name }, mark]) => [name, mark]),
    [options.people ?? false, options.rowIds ?? false, options.quotes === "off"],
    ...(roles.key ? [options.records, roles.key.name] : []),
  ];
}

function choicesOf({ options, timezone }: Job, { roles, properties, timeFormat, decimalMarks }: TablePlan): Choice[] {
  const choices: Choice[] = [];
  const add = (role: "user" | "anonymous" | "event" | "id", value?: string, note?: string): void => {
    if (roles[role]) choices.push({ role, column: roles[role].name });
    else if (value !== undefined) choices.push({ role, value, note });
  };
  add("user", options.rowIds ? "one for each row" : options.nobody ? "nobody" : undefined);
  add("anonymous");
  if (roles.key) choices.push({ role: "key", column: roles.key.name, note: `for the property ${options.records}` });
  if (roles.time && timeFormat) {
    const notes = [
      roles.clock && `with the time of day in ${roles.clock.name}`,
      describeTimeFormat(timeFormat),
      timeFormat.type === "epoch" ? undefined : `${timezone} unless it has an offset`,
    ];
    choices.push({ role: "time", column: roles.time.name, note: notes.filter(Boolean).join("; ") });
  } else {
    choices.push({ role: "time", value: options.at ?? "the time of this import", note: "for every row" });
  }
  add("event", options.eventName, "for every row");
  add("id");
  if (properties.length > 0) choices.push({ role: "properties", value: listed(properties, ", ") });
  for (const [mark, note] of Object.entries({ ",": "decimal comma", ".": "decimal point" })) {
    const columns = properties.filter((column) => decimalMarks.get(column) === mark);
    if (columns.length > 0) choices.push({ role: "numbers", value: listed(columns, ", "), note });
  }
  return choices;
}
