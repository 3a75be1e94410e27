import sql, { type Sql } from "sql-template-tag";
import type { Unit } from "../../query/expr/plan.ts";
import { type ListedKey, type PeoplePage, type PeopleResult, withAttempts } from "../../query/people.ts";
import { fromHex } from "../readers/operation-fold.ts";
import { inStatements, pageOfKeys } from "../readers/record-pages.ts";
import { whole } from "./expressions.ts";
import type { Arrival, AttemptsOf, RunSql } from "./people.ts";
import type { Facts } from "./tables.ts";

// Lists of a unit's keys. Texts come in hexadecimal, because DuckDB's driver drops a leading byte-order mark.

type Records = Pick<Facts, "dialect" | "records">;

/** One page of the keys in a relation's `person` column. */
export async function readKeyPage(
  found: Sql,
  unit: Unit,
  page: PeoplePage,
  facts: Records,
  run: RunSql,
  attemptsOf?: AttemptsOf,
): Promise<PeopleResult<ListedKey>> {
  const { dialect } = facts;
  const { hex } = dialect;
  // The earlier pages' keys are sorted last and not left out, so that even a page past the end learns the total.
  const rows = await run<{ bytes: string; is_earlier: boolean; total: number }>(sql`
    select ${hex(sql`person`)} as bytes, ${page.after === null ? sql`false` : sql`person <= ${page.after}`} as is_earlier,
      count(*) over () as total
    from (select distinct person from ${found}) order by is_earlier, bytes limit ${whole(page.limit + 1)}`);
  const later = rows.flatMap(({ bytes, is_earlier }) => (is_earlier ? [] : fromHex(bytes)));
  const records = { writes: facts.records(), names: unit.recordNames, properties: page.properties, dialect, run };
  const listed = await pageOfKeys(later, { total: rows[0]?.total ?? 0, limit: page.limit }, records);
  if (!attemptsOf) return listed;
  const attempts = new Map(listed.people.map(({ key }): [string, number[]] => [key, []]));
  for (const some of inStatements([...attempts.keys()])) {
    const arrivals = sql`select ${hex(sql`person`)} as person, step, time from ${attemptsOf(some)}`;
    for (const { person, step, time } of await run<Arrival<string>>(arrivals))
      (attempts.get(fromHex(person)) as number[])[step] = time;
  }
  return withAttempts(listed, [...attempts.values()]);
}
