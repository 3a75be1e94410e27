import sql from "sql-template-tag";
import { glossaryOf, readDefinitions } from "../../../engines/readers/definitions.ts";
import { looseName } from "../../../model/text.ts";
import type { Job } from "../job/job.ts";
import { constant } from "../tables/cell-sql.ts";
import type { Column } from "../tables/table.ts";

/** What might lose its spelling as a number or a boolean. */
const MAY_CHANGE = constant(String.raw`[-+−]?\d[\d\s.,'’]*[\s.,'’]\d+|(?i:true|false)`);

/**
 * The cell `1.10` is the number 1.1, unless its column names records and one of them has the key `1.10`. This gives
 * each such column the keys that its cells must keep.
 */
export async function markKeyCells(job: Job, columns: readonly Column[]): Promise<Column[]> {
  const { db } = job.staging;
  const units = await db.urgent.column<string>(
    sql`select distinct unit from record_writes where regexp_full_match(key, ${MAY_CHANGE})`,
  );
  if (units.length === 0) return [...columns];
  const { properties } = glossaryOf((await readDefinitions(db)).definitions);
  return columns.map((column) => {
    const isItsName = (name: string): boolean => looseName(name) === looseName(column.name);
    const own = column.holds === "cell" ? units.filter((unit) => properties.spellingsOf(unit).some(isItsName)) : [];
    return own.length === 0
      ? column
      : { ...column, recordKeys: sql`(select key from record_writes where unit in ${own})` };
  });
}
