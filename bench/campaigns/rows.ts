import type { DuckDBConnection } from "@duckdb/node-api";

export const FIRST_DAY = "2026-01-05";
const DAYS = 91;
const PEOPLE_PER_ROW = 0.05;

/** From 0 to 1, and the same in every run. */
const uniform = (salt: number, of = "i"): string => `((hash(${of}, ${salt}) >> 11) / 2 ** 53)`;
/** From 0 to `count`, the low ones far more often. */
const skewed = (count: number, salt: number, of?: string): string =>
  `floor(${count} * ${uniform(salt, of)} ** 2)::integer`;

/**
 * Creates `rows`, a mailing log in time order, as DuckDB is quickest with it: in memory, with every text as a number or
 * an enum. Writes the same events as Parquet for Footfall.
 */
export async function createRows(db: DuckDBConnection, count: number, file: string): Promise<void> {
  await db.run(`
    create type event_name as enum ('email_sent', 'email_open', 'email_click', 'purchase');
    create table rows as
    select timestamp '${FIRST_DAY}' + to_milliseconds((i * ${(DAYS * 86_400_000) / count})::bigint) as time,
      (i * ${DAYS / 7} // ${count})::utinyint as week,
      (case when kind < 0.7 then 'email_sent' when kind < 0.9 then 'email_open' when kind < 0.97 then 'email_click' else 'purchase' end)::event_name as event,
      person, ${skewed(200, 3)}::utinyint as campaign, ${skewed(50, 4, "person")}::utinyint as country,
      if(kind >= 0.97, floor(10000 * ${uniform(5)}) / 100, null) as revenue
    from (select i, ${uniform(1)} as kind, ${skewed(Math.ceil(count * PEOPLE_PER_ROW), 2)} as person from range(${count}) as numbers(i))`);
  await db.run(
    `copy (
      select time, event::varchar as event, 'u' || person as user_id, 'campaign-' || campaign as campaign, 'country-' || country as country, revenue
      from rows) to $file (format parquet)`,
    { file },
  );
}
