import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { type RegistersExport, warehouseSql } from "../../library/registers.ts";
import { counted, quoted } from "../../model/text.ts";
import type { StoredProperty } from "../../query/expr/schema.ts";
import { BUILT_IN_DIMENSIONS, type RegisterDimension, type RegistersRequest } from "../../query/registers.ts";
import { DIALECT_NAMES, type DialectName } from "../../sketch/dialects.ts";
import { type Common, withOperations } from "../client.ts";
import { commonOf, printResult, usageError } from "../command.ts";
import { parseSelector, parseStoredProperty } from "../expressions.ts";
import { parseCount, parseNames } from "../shorthand.ts";

interface Options extends Pick<RegistersRequest, "from" | "to" | "timezone" | "registers"> {
  readonly of?: string;
  readonly by?: string[];
  readonly event?: string[];
  readonly out?: string;
  readonly sql?: DialectName;
  readonly table?: string;
  readonly into?: string;
}

const SYNTAX = `
A dimension is an event's property, person:NAME, or one of ${BUILT_IN_DIMENSIONS.join(", ")}.
A property that has one of those names is event:NAME. With --sql, --of and --by name the table's columns.`;

export function addRegistersCommand(program: Command): void {
  const command = program
    .command("registers")
    .description("export distinct counts that a BI tool can re-aggregate, or print SQL that builds them in a warehouse")
    .option("--of <property>", "count its different values (default: people)")
    .option("--by <dimensions>", "keep these apart", parseNames)
    .option("--out <file>", "the .csv or .parquet file to write")
    .option("--event <names>", "only these events, such as 'view|search'; may be repeated", parseEvents)
    .option("--from <date>", "the first day (default: of the first event)")
    .option("--to <date>", "the last day (default: of the last event)")
    .option("--timezone <zone>", "the zone of the calendar (default: the project's)")
    .option("--registers <n>", "the size of a sketch: a power of two from 256 to 65536 (default: 4096)", parseCount)
    .addOption(
      new Option("--sql <dialect>", "print SQL for a warehouse instead")
        .choices(DIALECT_NAMES)
        .conflicts(["out", "event", "from", "to", "timezone"]),
    )
    .addOption(new Option("--table <name>", "with --sql, the table to read").conflicts("out"))
    .addOption(new Option("--into <name>", "with --sql, the table to create (default: registers)").conflicts("out"))
    .addHelpText("after", SYNTAX);
  command.action(({ sql, ...options }: Options) =>
    sql ? printWarehouseSql(sql, options, commonOf(command)) : writeFile(options, commonOf(command)),
  );
}

async function writeFile(
  { out, of, by, event, from, to, timezone, registers }: Options,
  common: Common,
): Promise<void> {
  if (out === undefined) throw usageError("Name a file with --out, or a warehouse's dialect with --sql.");
  const sketched = { of: of === undefined ? undefined : parseScoped(of), by: by?.map(parseDimension), registers };
  const request = { ...sketched, out: resolve(out), event, from, to, timezone };
  printResult(common, await withOperations(common, (call) => call("exportRegisters", request)), render);
}

function printWarehouseSql(dialect: DialectName, { table, of, by, into, registers }: Options, common: Common): void {
  if (table === undefined || of === undefined)
    throw usageError("--sql needs --table, and --of with the column whose values are counted.");
  printResult(common, warehouseSql({ dialect, table, of, by, into, registers }), ({ build, estimate }) => [
    "-- Build the registers.",
    ...build.flatMap(statement),
    "",
    "-- Estimate from them. Any of the dimensions may be left out, or filtered.",
    ...statement(estimate),
  ]);
}

function render(written: RegistersExport): string[] {
  const { path, rows, dimensions, from, to, timezone, standardError, tableau, sql } = written;
  return [
    `Wrote ${counted(rows, "row")} to ${path}, for ${from} to ${to} in ${timezone}.`,
    ...dimensions
      .filter(({ name, column }) => name !== column)
      .map(({ name, column }) => `The dimension ${quoted(name)} is the column ${quoted(column)}.`),
    `Estimates have a standard error of ${(100 * standardError).toFixed(1)}%.`,
    "",
    "In Tableau, make [register] a dimension, add these calculated fields, and put [Estimate] in any view:",
    ...tableau.flatMap(({ name, formula }) => ["", `// ${name}`, ...formula.split("\n")]),
    "",
    "In SQL, with any of the dimensions (the first statement is DuckDB's):",
    "",
    ...[sql.view, sql.estimate].flatMap(statement),
  ];
}

function statement(text: string): string[] {
  return `${text};`.split("\n");
}

function parseEvents(text: string, earlier: readonly string[] = []): string[] {
  const { event, filters } = parseSelector(text);
  if (event === undefined || filters.length > 0)
    throw new InvalidArgumentError("Expected names without filters. For every event, leave it out.");
  return [...earlier, ...[event].flat()];
}

function parseDimension(text: string): RegisterDimension {
  return BUILT_IN_DIMENSIONS.find((name) => name === text) ?? parseScoped(text);
}

function parseScoped(text: string): StoredProperty {
  return text.startsWith("event:")
    ? { property: text.slice("event:".length), scope: "event" }
    : parseStoredProperty(text);
}
