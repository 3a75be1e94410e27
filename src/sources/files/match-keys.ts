import sql from "sql-template-tag";
import { counted, quoted } from "../../model/text.ts";
import type { Glossary } from "../../query/definitions/glossary.ts";
import { isOfRecord, recordIdsSql } from "../../store/catalog/fact-cells.ts";
import type { Snapshot } from "../../store/catalog/snapshot.ts";
import type { Connection } from "../../store/duckdb/database.ts";
import type { Staging } from "../../store/staging/staging.ts";
import { listHeldKeys } from "./held-keys.ts";
import { constant } from "./tables/cell-sql.ts";

// An event that was sent with the text `1.10` has the key `1.10`. One from a CSV with that cell has the number 1.1.
// So records are staged under their keys as typed, and are then moved or copied to the spelling that events have.

/** As programs write a whole number that they hold as a fraction. */
const WHOLE = constant(/\d+[.,]0+/);
const FRACTION = constant(/\d+[.,]\d*[1-9]\d*/);

/** For an import with `--records`, once all its files are staged. Resolves to notes for its report. */
export async function matchKeys(snapshot: Snapshot, staging: Staging, { properties }: Glossary): Promise<string[]> {
  const { db } = staging;
  const [unit] = await db.column<string>(sql`
    from (select unit from staged_records limit 1) union all from (select unit from staged_keys limit 1)`);
  if (unit === undefined) return [];
  const hasOtherSpellings = await db.hasRows(sql`staged_keys`);
  // A note alone is not worth a query of the lake.
  if (!hasOtherSpellings && snapshot.files.absent(await snapshot.eventFiles()).length > 0) return [];
  await listHeldKeys(snapshot, staging, properties.spellingsOf(unit));
  const notes = hasOtherSpellings ? await respell(db, unit) : [];
  return [...notes, ...(await warnOfUnusedKeys(db, unit))];
}

async function respell(db: Connection, unit: string): Promise<string[]> {
  const hasFractions = await db.hasRows(sql`staged_records where regexp_full_match(key, ${FRACTION})`);
  // `1.1` is another thing than `1.10` wherever one table has listed both.
  await db.run(sql`
    create temp table respelled_keys as
    with pairs as (
      select typed, as_cell from (select distinct typed, as_cell from staged_keys)
      where as_cell not in (select key from staged_records) qualify count(*) over (partition by as_cell) = 1),
    stored as (select batch, key, name, time, text from record_writes where unit = ${unit}),
    told_apart as (
      select typed from pairs join stored as one on one.key = typed join stored as other on other.key = as_cell
      where (one.batch, one.name, one.time) = (other.batch, other.name, other.time) and one.text is distinct from other.text)
    select typed, as_cell, typed in (select key from held_keys) as is_copied
    from pairs anti join told_apart using (typed) left join held_keys on key = as_cell
    where is_literal or regexp_full_match(typed, ${WHOLE}) and not is_copied and (key is not null or not ${hasFractions})`);
  await db.run(sql`
    insert into staged_records
    select staged_records.* replace (as_cell as key) from staged_records join respelled_keys on key = typed;
    delete from staged_records using respelled_keys where key = typed and not is_copied`);
  const name = sql`${unit}::varchar`;
  await db.run(sql`
    update staged_rejects set ids = ${recordIdsSql(name, sql`[typed, as_cell]`)}
    from respelled_keys where ${isOfRecord(name, sql`typed`)}`);

  const groups = await db.rows<{ isCopied: boolean; keys: number; example: string; stored: string }>(sql`
    select is_copied as "isCopied", count(*) as keys, min(typed) as example, arg_min(as_cell, typed) as stored
    from respelled_keys where as_cell in (select key from held_keys) group by is_copied order by is_copied`);
  return groups.map(({ isCopied, keys, example, stored }) =>
    isCopied
      ? `Events spell ${counted(keys, "key")} in two ways, such as ${quoted(example)} and ${quoted(stored)}. Each spelling gets the record.`
      : `Stored ${counted(keys, "key")} in the spelling that events have, such as ${quoted(stored)} for ${quoted(example)}.`,
  );
}

/** Says nothing where the property has no values yet. */
async function warnOfUnusedKeys(db: Connection, unit: string): Promise<string[]> {
  if (await db.hasRows(sql`staged_records semi join held_keys using (key)`)) return [];
  const { given, held } = await db.row<{ given: string | null; held: string | null }>(sql`
    select (select min(key) from staged_records) as given, (select min(key) from held_keys) as held`);
  if (given === null || held === null) return [];
  return [
    `No event or person has any of these keys, such as ${quoted(given)}. The property ${quoted(unit)} has values such as ` +
      `${quoted(held)}. If another column has those, undo this import and name that column with --key.`,
  ];
}
