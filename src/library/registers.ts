import { resolve } from "node:path";
import * as z from "zod";
import { registerRows } from "../engines/readers/register-rows.ts";
import { readPropertyNames, spanOfEvents, WORD_KINDS } from "../engines/readers/stored-names.ts";
import { FootfallError } from "../model/errors.ts";
import { quoted, suggestion } from "../model/text.ts";
import { validate } from "../model/validation.ts";
import {
  type RegistersQuery,
  type RegistersRequest,
  registerColumnName,
  registerCountSchema,
  registersRequestSchema,
} from "../query/registers.ts";
import { Timeframe } from "../query/timeframe.ts";
import { DIALECT_NAMES } from "../sketch/dialects.ts";
import { standardError } from "../sketch/hyperloglog.ts";
import { columnsFor } from "../sketch/names.ts";
import * as recipes from "../sketch/recipes.ts";
import { type EventName, readEventNames } from "../store/catalog/vocabulary.ts";
import { type Connection, exactPath, textLiteral } from "../store/duckdb/database.ts";
import { tableFormatOf, writeTableFile } from "../store/duckdb/table-file.ts";
import type { ProjectHandle } from "./runtime/project-handle.ts";

export interface RegistersExport {
  readonly path: string;
  readonly rows: number;
  /** Each with the column that it got. */
  readonly dimensions: readonly { readonly name: string; readonly column: string }[];
  readonly from: string;
  readonly to: string;
  readonly timezone: string;
  readonly registers: number;
  readonly standardError: number;
  readonly tableau: readonly recipes.TableauField[];
  /** A DuckDB statement that shows the file as a `view`, and the query to `estimate` from that by every dimension. */
  readonly sql: { readonly view: string; readonly estimate: string };
}

const name = z.string().min(1);
const tableSchema = z.strictObject({ table: name, by: z.array(name).default([]), registers: registerCountSchema });
const warehouseSchema = tableSchema.extend({ dialect: z.enum(DIALECT_NAMES), of: name, into: name.optional() });

/**
 * A query for the `estimate` of each group, from a table of registers. It is the same in every dialect.
 *
 * @example
 * estimateSql({ table: "registers", by: ["country"] });
 */
export function estimateSql(table: recipes.RegisterTable): string {
  return recipes.estimateSql(validate(tableSchema, table, "request"));
}

/** Statements that `build` registers from a table in a warehouse, and the query to `estimate` from them. */
export function warehouseSql(source: recipes.WarehouseSource): recipes.WarehouseSql {
  return recipes.warehouseSql(validate(warehouseSchema, source, "request"));
}

export function exportRegisters(
  handle: ProjectHandle,
  request: RegistersRequest,
  signal?: AbortSignal,
): Promise<RegistersExport> {
  return handle.using(({ store }) => {
    const query = validate(registersRequestSchema, request, "request");
    const { registers } = query;
    const path = resolve(query.out);
    const view = viewOf(path);
    const names = query.by.map(registerColumnName);
    const columns = columnsFor(names);
    return store.catalog.readInBackground(async (snapshot) => {
      const events = await readEventNames(snapshot.db);
      await refuseUnknownNames(snapshot.db, query, events);
      const span = spanOfEvents(events);
      const timeframe = new Timeframe(query, { ...handle.info(), clockMs: Date.now(), span });
      const { from, to, timezone } = timeframe.fields;
      return {
        path,
        rows: await writeTableFile(snapshot.db, await registerRows(snapshot, query, columns, timeframe), path),
        dimensions: names.map((name, i) => ({ name, column: columns[i] })),
        from,
        to,
        timezone,
        registers,
        standardError: standardError(registers),
        tableau: recipes.tableauFields(registers),
        sql: { view, estimate: recipes.estimateSql({ table: recipes.DEFAULT_TABLE, by: columns, registers }) },
      };
    }, signal);
  });
}

function viewOf(path: string): string {
  const file = textLiteral(exactPath(path)).text;
  // Guessed types would make one value of "1" and "01".
  const csvOptions = `header = true, delim = ',', quote = '"', escape = '"', all_varchar = true, types = {'register': 'integer', 'rank': 'tinyint'}`;
  const reader = tableFormatOf(path) === "csv" ? `read_csv(${file}, ${csvOptions}` : `read_parquet(${file}`;
  return `create view ${recipes.DEFAULT_TABLE} as from ${reader}, hive_partitioning = false)`;
}

/** A question only warns of unknown names. Here a typing mistake would replace a good file with an empty one. */
async function refuseUnknownNames(db: Connection, query: RegistersQuery, events: readonly EventName[]): Promise<void> {
  const hint = (typed: string, known: readonly { name: string }[]): string => {
    const names = known.map(({ name }) => name);
    return `${quoted(typed)}.${suggestion(typed, names)}`;
  };
  for (const event of [query.event ?? []].flat()) {
    if (!events.some(({ name }) => name === event))
      throw new FootfallError("unknown_event", `No event is named ${hint(event, events)}`);
  }
  for (const { property, scope } of [query.of, ...query.by].filter((one) => typeof one === "object")) {
    const kind = WORD_KINDS[scope];
    if ((await readPropertyNames(db, kind, property)).length > 0) continue;
    const message = `No ${scope} has the property ${hint(property, await readPropertyNames(db, kind))}`;
    throw new FootfallError("unknown_property", message);
  }
}
