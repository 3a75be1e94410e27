import sql, { join } from "sql-template-tag";
import { FootfallError } from "../../model/errors.ts";
import { quoted } from "../../model/text.ts";
import { placeOf } from "./bad-rows.ts";
import { constant } from "./cell-sql.ts";
import type { Job } from "./job.ts";
import { type Column, columnSql, type LoadedTable } from "./table.ts";

const STARTS_AS_TIME = constant(/^\s*(\d{1,4}[-/.]\d\d?[-/.]\d|\d{8})/);

/**
 * In a file written without quoting, `"red shoes` and a later `tv 32"` make one well-formed cell of all that lies
 * between them. Such a cell has a line break, a row's worth of delimiters, and a time between two of them.
 */
export async function refuseSwallowedRows(
  job: Job,
  loaded: LoadedTable,
  columns: readonly Column[],
  delimiter: string,
): Promise<void> {
  const suspects = columns.map((column) => {
    const cell = columnSql(column);
    const pieces = sql`string_split(replace(${cell}, chr(10), ${delimiter}), ${delimiter})`;
    return sql`case when contains(${cell}, chr(10)) then if(
      len(${pieces}) > ${columns.length} and len(string_split(${cell}, ${delimiter})) >= ${columns.length}
        and len(list_filter(${pieces}, lambda piece: regexp_matches(piece, ${STARTS_AS_TIME}))) > 0,
      ${cell}, null) end`;
  });
  const [found] = await job.staging.db.rows<{ position: number; cell: string }>(sql`
    select position, coalesce(${join(suspects)}) as cell from ${loaded.from} where cell is not null order by position limit 1`);
  if (!found) return;
  for await (const [origin] of loaded.origins([found.position])) {
    throw new FootfallError(
      "ambiguous_quotes",
      `${placeOf(job, origin)}: a quote opens a cell that seems to hold whole rows, ${quoted(found.cell)}. ` +
        "Pass --quotes off if quotes in this file are plain text, or --quotes on if the cell is right.",
      { path: "quotes" },
    );
  }
}
