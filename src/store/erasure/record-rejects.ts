import sql, { join, type Sql } from "sql-template-tag";
import { recordsInText } from "../../model/group-calls.ts";
import { isOfAnyRecord, isOfRecord } from "../catalog/fact-cells.ts";
import type { Connection } from "../duckdb/database.ts";
import { isDistinctive, rejectMentions } from "./erased-rejects.ts";

export interface RecordTarget {
  /** The unit's name, and any others that were merged with it. */
  readonly units: readonly string[];
  readonly key: string;
}

interface RecordRejects {
  /** A condition on rejects. */
  readonly isIts: Sql;
  /** How many rows have the key somewhere, though nothing shows that they are this record's. */
  readonly doubtful: number;
}

/**
 * Most rejects are stored with their record's name. The text of the others is read here: calls that were no JSON, rows
 * that broke before their key's column was known, and what earlier versions stored. `tables` selects the imports that
 * were tables of such records.
 */
export async function findRecordRejects(
  db: Connection,
  { units, key }: RecordTarget,
  tables: Sql,
): Promise<RecordRejects> {
  const unnamed = await db.rows<{ row: number; raw: string; isRow: boolean }>(sql`
    select rowid as row, raw, batch in (${tables}) as "isRow"
    from rejects where not ${isOfAnyRecord()} and ${rejectMentions(key)}`);
  const found: number[] = [];
  let doubtful = 0;
  for (const { row, raw, isRow } of unnamed) {
    const records = recordsInText(raw);
    if (records.some((record) => record.key === key && units.includes(record.unit))) found.push(row);
    else if (isRow && records.length === 0) {
      if (isDistinctive(key) || startsRow(raw, key)) found.push(row);
      else doubtful++;
    }
  }
  const named = units.map((unit) => isOfRecord(sql`${unit}::varchar`, sql`${key}::varchar`));
  const read = sql`rowid in (select unnest(${JSON.stringify(found)}::bigint[]))`;
  return { isIts: sql`(${join([...named, read], " or ")})`, doubtful };
}

/** A number in the first cell may as well be a count. */
function startsRow(raw: string, key: string): boolean {
  return /\p{L}/u.test(key) && raw.split(/[,;|\t]/, 1)[0].replace(/^[\s"]+|[\s"]+$/g, "") === key;
}
