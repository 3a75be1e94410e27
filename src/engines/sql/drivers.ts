import sql, { join, type Sql } from "sql-template-tag";
import { ALL_TIME } from "../../model/calendar.ts";
import type { Selector } from "../../query/expr/plan.ts";
import type { DriversFocus, DriversPlan } from "../../query/kinds/drivers/plan.ts";
import type { Reach } from "../../query/kinds/drivers/result.ts";
import { THRESHOLDS } from "../../query/kinds/drivers/schema.ts";
import { QUESTION_LIMITS } from "../../query/limits.ts";
import type { Compiler } from "./compiler.ts";
import { countWhere, during, nth, whole } from "./expressions.ts";
import { decodeKey, encodeKey, hasUnset, type Labelled } from "./groups.ts";
import { Scan } from "./scan.ts";
import type { Tables } from "./tables.ts";

/** A row's `part` is one of these, or the place of a property. Its `key` is then a status, a name or a value. */
const [STATUSES, NAMES] = [-2, -1];

interface DriverRow extends Labelled, Reach {
  readonly part: number;
  readonly key: string;
  /** For a name: how many such events these people had, up to the last threshold. */
  readonly times: number;
}

const REACH = sql`count(*) as people, ${countWhere(sql`has_reached`)} as reached`;
const COUNTED = sql`(select * from starters where status = 'counted')`;

export const driversCompiler: Compiler<DriversPlan, DriverRow> = {
  tally(plan, tables, labelled) {
    const ofValues = plan.properties.map(
      (_, i) => sql`(
        select ${whole(i)}, ${nth("key", i)}, 0, ${REACH} from ${COUNTED} where not ${hasUnset(nth("key", i))}
        group by ${nth("key", i)} limit ${whole(QUESTION_LIMITS.driverValues + 1)})`,
    );
    const parts = [
      sql`select ${whole(STATUSES)} as part, status as key, 0 as times, ${REACH} from starters group by status`,
      sql`select ${whole(NAMES)}, key, least(times, ${whole(Math.max(...THRESHOLDS))}), ${REACH}
        from ${timesByName(plan, tables)} group by 2, 3`,
      ...ofValues,
    ];
    return sql`with starters as ${starters(plan, tables)} select * from ${labelled(sql`(${join(parts, " union all ")})`)}`;
  },

  countsOf({ properties }, rows) {
    const partOf = (wanted: number): DriverRow[] => rows.filter(({ part }) => part === wanted);
    const withStatus = (status: string): Reach => together(partOf(STATUSES).filter(({ key }) => key === status));
    const textOf = (key: string): string => decodeKey(key)[0] as string;
    const names = new Map<string, DriverRow[]>();
    for (const row of partOf(NAMES)) names.set(row.key, [...(names.get(row.key) ?? []), row]);
    return {
      ...withStatus("counted"),
      pending: withStatus("pending").people,
      early: withStatus("early").people,
      events: Array.from(names, ([key, own]) => ({
        event: textOf(key),
        atLeast: THRESHOLDS.map((least) => together(own.filter(({ times }) => times >= least))),
      })),
      values: properties.map((_, i) =>
        partOf(i).map(({ key, people, reached }) => ({ value: textOf(key), people, reached })),
      ),
    };
  },

  people(plan, { driver, has, reached }, tables) {
    const [rows, hasDriver] = withDriver(driver, plan, tables);
    const is = (wanted: boolean, condition: Sql): Sql => (wanted ? condition : sql`not (${condition})`);
    return sql`(
      with starters as ${starters(plan, tables)}
      select person from ${rows}
      where ${is(has, hasDriver)} and ${reached === null ? sql`true` : is(reached, sql`has_reached`)})`;
  },
};

function together(rows: readonly Reach[]): Reach {
  const sum = (field: keyof Reach): number => rows.reduce((total, row) => total + row[field], 0);
  return { people: sum("people"), reached: sum("reached") };
}

/** Those who count, and a condition on them. */
function withDriver(driver: DriversFocus["driver"], plan: DriversPlan, tables: Tables): [rows: Sql, has: Sql] {
  if (!driver) return [COUNTED, sql`true`];
  if ("value" in driver) return [COUNTED, sql`${nth("key", 0)} = ${encodeKey([driver.value])}`];
  const active = sql`(select person as doer, times from ${timesByName(plan, tables)})`;
  return [sql`${COUNTED} left join ${active} on doer = person`, sql`coalesce(times, 0) >= ${whole(driver.atLeast)}`];
}

/** `person, anchor, status, has_reached`, and a key for each property, of those whose anchor is in the range. */
function starters(plan: DriversPlan, tables: Tables): Sql {
  const { start, goal, properties, range, settled, observeMs, windowMs, leavesOutEarly } = plan;
  const scan = new Scan(tables, { start: ALL_TIME.start, end: range.end }, [start]);
  const starts = scan.ofPeople(properties.map(({ value }, i) => sql`${scan.key([value])} as ${nth("key", i)}`));
  const keys = properties.map((_, i) => sql`min(${nth("key", i)}) as ${nth("key", i)}`);
  const anchors = sql`(
    select ${join([sql`person`, sql`anchor`, ...keys])}
    from (select *, min(time) over (partition by person) as anchor from ${starts})
    where time = anchor and ${during(range)} group by person, anchor)`;
  const goals = new Scan(tables, { ...settled, end: settled.end + windowMs }, [goal]).ofPeople([]);
  const any = (condition: Sql): Sql => sql`${countWhere(condition)} > 0`;
  const isEarly = leavesOutEarly ? any(sql`time - anchor between 0 and ${whole(observeMs)}`) : sql`false`;
  const status = sql`case when anchor >= ${whole(settled.end)} then 'pending' when ${isEarly} then 'early' else 'counted' end`;
  const hasReached = any(sql`time - anchor > ${whole(observeMs)} and time - anchor <= ${whole(windowMs)}`);
  return sql`(
    select ${join([sql`person, anchor, ${status} as status, ${hasReached} as has_reached`, ...keys])}
    from ${anchors} left join (select person as achiever, time from ${goals}) on achiever = person
    group by person, anchor)`;
}

/** `person, has_reached, key, times`, for each name that a person who counts had while they were watched. */
function timesByName({ activity, name, settled, observeMs }: DriversPlan, tables: Tables): Sql {
  const scan = new Scan(tables, { ...settled, end: settled.end + observeMs }, [activity as Selector]);
  const events = scan.ofPeople([sql`${scan.key([name])} as key`]);
  return sql`(
    select person, has_reached, key, count(*) as times
    from (select person as doer, time, key from ${events}) join ${COUNTED} on doer = person
    where time - anchor between 0 and ${whole(observeMs)} group by person, has_reached, key)`;
}
