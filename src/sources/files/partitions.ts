import { sep } from "node:path";
import { unescape as percentDecoded } from "node:querystring";
import sql, { join, type Sql } from "sql-template-tag";
import { identifier, textLiteral } from "../../store/database.ts";
import { type Column, columnSql, sampleOf, type Table } from "./table.ts";

/** The keys and values of the Hive-style folders above a file, as in `dt=2026-03-01/country=DE/`. */
export type Partition = ReadonlyMap<string, string | null>;

const NO_PARTITION: Partition = new Map();

const NO_VALUE = "__HIVE_DEFAULT_PARTITION__";
const KEY_AND_VALUE = /^([^=]+)=(.*)$/s;

/** The partition of what lies in a folder of this name. */
export function partitionIn(outer: Partition, folder: string): Partition {
  const match = KEY_AND_VALUE.exec(folder);
  if (!match) return outer;
  const [key, value] = [percentDecoded(match[1]), percentDecoded(match[2]).trim()];
  return new Map([...outer, [key, value === "" || value === NO_VALUE ? null : value]]);
}

/** Of a folder that was named: only its last parts count, since one further up is no part of the table. */
export function partitionOfFolder(path: string): Partition {
  const folders = path.split(sep).filter((folder) => folder !== "" && folder !== ".");
  const outside = folders.findLastIndex((folder) => !KEY_AND_VALUE.test(folder));
  return folders.slice(outside + 1).reduce(partitionIn, NO_PARTITION);
}

/** The table with a column for each key that it has none for. */
export function withPartition(table: Table, partition: Partition): Table {
  const added = missingFrom(table.columns, partition).map(([name, value], i): Column => {
    return { index: table.columns.length + i, name, holds: "cell", sample: sampleOf([value]), isPartition: true };
  });
  if (added.length === 0) return table;
  const cells = added.map((column) => sql`${constant(partition.get(column.name))} as ${columnSql(column)}`);
  return {
    ...table,
    columns: [...table.columns, ...added],
    load: async (withRoles) => {
      const loaded = await table.load(withRoles.filter(({ isPartition }) => !isPartition));
      return { ...loaded, from: sql`(select *, ${join(cells)} from ${loaded.from})` };
    },
  };
}

/** The same for a relation with these columns. The added ones are text. */
export function selectWithPartition(from: Sql, columns: readonly Pick<Column, "name">[], partition: Partition): Sql {
  const cells = missingFrom(columns, partition).map(([name, value]) => sql`${constant(value)} as ${identifier(name)}`);
  return sql`select ${join([sql`*`, ...cells])} from ${from}`;
}

/** Hive writes its keys in lower case, whatever the columns were called. */
function missingFrom(columns: readonly Pick<Column, "name">[], partition: Partition): [string, string | null][] {
  return [...partition].filter(([key]) => !columns.some(({ name }) => name.toLowerCase() === key.toLowerCase()));
}

function constant(value: string | null | undefined): Sql {
  return sql`(${typeof value === "string" ? textLiteral(value) : sql`null`})::varchar`;
}
