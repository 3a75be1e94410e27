import sql, { join, raw, type Sql } from "sql-template-tag";
import type { Range, ZoneOffsets } from "../../model/calendar.ts";
import { DAY_MS } from "../../model/duration.ts";
import type { Dialect } from "./dialects.ts";

// Numbers are written into a statement by these. Any other value in a `sql` template is a text, and is bound.

/** Stands for infinity, with room to add a duration. */
export const FAR_MS = 4e18;

export const NO_NUMBER = sql`cast(null as double)`;

export function whole(number: number): Sql {
  const digits = BigInt(Math.max(-FAR_MS, Math.min(FAR_MS, number)));
  return raw(digits < 0 ? `(${digits})` : String(digits));
}

export function double(number: number): Sql {
  return raw(`cast('${number}' as double)`);
}

/** The name of one of a series of columns, such as `arrival_0_2`. */
export function nth(name: string, ...places: number[]): Sql {
  return raw([name, ...places].join("_"));
}

export function anyOf(conditions: readonly Sql[]): Sql {
  return conditions.length === 0 ? sql`false` : sql`(${join(conditions, " or ")})`;
}

export function allOf(conditions: readonly Sql[]): Sql {
  return conditions.length === 0 ? sql`true` : sql`(${join(conditions, " and ")})`;
}

/** The choice that a `number` from 0 up to `count` picks. */
export function picked(number: Sql, count: number, choice: (i: number) => Sql): Sql {
  const cases = Array.from({ length: count }, (_, i) => sql`when ${whole(i)} then ${choice(i)}`);
  return sql`case ${number} ${join(cases, " ")} end`;
}

/** The value beside the first condition that holds. */
export function firstCase(cases: readonly (readonly [condition: Sql, value: Sql])[], otherwise = sql`null`): Sql {
  const whens = cases.map(([condition, value]) => sql`when ${condition} then ${value}`);
  return cases.length === 0 ? otherwise : sql`case ${join(whens, " ")} else ${otherwise} end`;
}

/** To join with: each row comes `count` times, numbered from 0 in the column `name`. */
export function copies(name: string, count: number): Sql {
  const numbers = Array.from({ length: count }, (_, i) => `(${i})`);
  return raw(`cross join (values ${numbers.join(", ")}) as ${name}_copies (${name})`);
}

export function withColumns(rows: Sql, columns: readonly Sql[]): Sql {
  return sql`(select ${join([sql`*`, ...columns])} from ${rows})`;
}

export function during({ start, end }: Range): Sql {
  return sql`(time >= ${whole(start)} and time < ${whole(end)})`;
}

export function spanOf(edges: readonly number[]): Range {
  return { start: edges[0], end: edges[edges.length - 1] };
}

/** For a time that is not before the first edge. Past the last, it is at least the number of buckets. */
export function bucketOf(dialect: Dialect, time: Sql, edges: readonly number[]): Sql {
  const stepMs = edges[1] - edges[0];
  if (stepMs === 0 || edges.some((edge, i) => edge !== edges[0] + i * stepMs))
    return dialect.edgesReached(time, edges.slice(1));
  return dialect.quotient(sql`${time} - ${whole(edges[0])}`, whole(stepMs));
}

/** Whole weeks, so that no clock is negative and yet hours and weekdays stay as they are. */
const CLOCK_SHIFT_MS = 200_000 * 7 * DAY_MS;

/** How many hours or days the zone's clock has counted at `time`, from long before 1970. */
export function clockSteps(dialect: Dialect, { changes, offsetsMs }: ZoneOffsets, stepMs: number): Sql {
  const shifted = (i: number): Sql => whole(CLOCK_SHIFT_MS + offsetsMs[i]);
  const shift =
    changes.length === 0 ? shifted(0) : picked(dialect.edgesReached(sql`time`, changes), offsetsMs.length, shifted);
  return dialect.quotient(sql`time + ${shift}`, whole(stepMs));
}

/** Whole 1,024ths add up with no rounding, and what is left of each amount is too small for its rounding to show. */
export function exactSum(amount: Sql): Sql {
  const rest = sql`((${amount}) % ${double(2 ** -10)})`;
  return sql`coalesce(sum((${amount}) - ${rest}) + sum(${rest}), 0)`;
}

export function countWhere(condition: Sql): Sql {
  return sql`count(*) filter (where ${condition})`;
}

/** NULL where the condition fails, which aggregates pass over. */
export function onlyIf(condition: Sql, value: Sql): Sql {
  return sql`case when ${condition} then ${value} end`;
}
