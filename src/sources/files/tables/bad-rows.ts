import sql, { empty, type Sql } from "sql-template-tag";
import { FootfallError } from "../../../model/errors.ts";
import type { Reject } from "../../../model/facts.ts";
import { quoted } from "../../../model/text.ts";
import { numberColumn } from "../../../store/duckdb/number-columns.ts";
import type { Job } from "../job/job.ts";
import type { LoadedTable, Origin } from "./table.ts";

export interface Flaw {
  /** Why the row cannot be read, in whole sentences. */
  readonly reason: string;
  readonly column?: string;
  readonly value?: string;
  /** The ids of the row's person, if known, so that erasing them finds the reject. */
  readonly ids?: readonly string[];
}

/** As SQL gives a `Flaw`, with NULL for what it lacks. */
type FlawRow = Pick<Flaw, "reason"> & { [Field in keyof Flaw]: Flaw[Field] | null };

/** Changes a reject before it is staged. `key` is that of a row of records, as it was typed. */
export type AmendReject = (reject: Reject, origin: Origin, flaw: FlawRow & { readonly key?: string | null }) => Reject;

export function placeOf(job: Job, { line, unit }: Origin): string {
  return `${job.name}, ${unit ?? "line"} ${line}`;
}

/** Names the row at a position of a loaded table. It may read the file again. */
export async function locateRow(job: Job, table: LoadedTable, position: number): Promise<string> {
  for await (const [origin] of table.origins([position])) return placeOf(job, origin);
  return job.name;
}

/** Stops the import at an unreadable row, unless such rows are to be kept as rejects. */
export function rejectRow(job: Job, origin: Origin, flaw: FlawRow): Reject {
  const { reason } = flaw;
  const [column, value, ids] = [flaw.column ?? undefined, flaw.value ?? undefined, flaw.ids ?? undefined];
  if (job.options.skipBadRows) {
    return { type: "reject", reason, raw: origin.raw, file: job.name, line: origin.line, column, value, ids };
  }
  const place = [placeOf(job, origin)];
  if (column !== undefined) place.push(`column ${quoted(column)}`);
  if (value !== undefined) place.push(`value ${quoted(value)}`);
  const advice = "Nothing was stored. Pass --skip-bad-rows to keep such rows in the rejects list instead.";
  throw new FootfallError("bad_row", `${place.join(", ")}: ${reason} ${advice}`);
}

/** `rejectRow` for each row of `flaws`, which has `position` and the fields of a `Flaw`. Resolves to their number. */
export async function rejectRows(
  job: Job,
  table: Pick<LoadedTable, "origins">,
  flaws: Sql,
  amend: AmendReject = (reject) => reject,
): Promise<number> {
  const { db } = job.staging;
  const found = job.scratchTable();
  const limit = job.options.skipBadRows ? empty : sql`limit 1`;
  await job.watch("finding bad rows", () =>
    db.run(sql`create temp table ${found} as from ${flaws} order by position ${limit}`),
  );
  const { count } = await db.row<{ count: number }>(sql`select count(*) as count from ${found}`);
  if (count === 0) return 0;
  const positions = new Float64Array(count);
  let done = 0;
  for await (const chunk of db.chunks(sql`select position::double from ${found} order by position`)) {
    positions.set(numberColumn(chunk, 0, Float64Array), done);
    done += chunk.rowCount;
  }
  done = 0;
  for await (const origins of table.origins(positions)) {
    const some = await db.rows<FlawRow>(sql`
      from ${found} where position between ${positions[done]} and ${positions[done + origins.length - 1]} order by position`);
    const rejects = some.map((flaw, i) => amend(rejectRow(job, origins[i], flaw), origins[i], flaw));
    await job.staging.addFacts(rejects);
    done += origins.length;
  }
  return count;
}
