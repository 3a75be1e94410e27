import sql from "sql-template-tag";
import { counted } from "../../model/text.ts";
import { type Connection, integer } from "../duckdb/database.ts";
import { describeDays } from "./describe.ts";
import { edgeOf, readExpiry, todayIn } from "./setting.ts";

/** Notes for the report of an import whose staged events are already too old. `timezone` is the project's. */
export async function warnOfExpiredRows(db: Connection, timezone: string): Promise<string[]> {
  const { days } = await readExpiry(db);
  if (days === null) return [];
  const { date, time } = edgeOf(days, todayIn(timezone), timezone);
  const old = await db.count(sql`staged_events where time < ${integer(time)}`);
  if (old === 0) return [];
  return [
    `This has ${counted(old, "event")} from before ${date}, and the project keeps events ${describeDays(days)}. ` +
      "The next run of expiry removes what is that old, for good.",
  ];
}
