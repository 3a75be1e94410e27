import sql, { join, raw, type Sql } from "sql-template-tag";
import type { Breakdown, GroupKey } from "../../query/expr/plan.ts";
import type { Grouped } from "../../query/groups.ts";
import type { Dialect } from "./dialects.ts";
import { copies, double, onlyIf, whole, withColumns } from "./expressions.ts";

// In SQL a group's key is one text that sorts as keys do: each value's bytes in hexadecimal, or `UNSET`, and then `END`.

const UNSET = "~";
const END = ",";

export function keySql(dialect: Dialect, texts: readonly Sql[]): Sql {
  if (texts.length === 0) return sql`''`;
  const parts = texts.map((text) => sql`coalesce(${dialect.hex(text)}, '${raw(UNSET)}') || '${raw(END)}'`);
  return sql`(${join(parts, " || ")})`;
}

/** The first values of a key give the start of its text. */
export function encodeKey(key: GroupKey): string {
  return key.map((text) => (text === null ? UNSET : Buffer.from(text).toString("hex").toUpperCase()) + END).join("");
}

export function decodeKey(text: string): GroupKey {
  return text
    .split(END)
    .slice(0, -1)
    .map((part) => (part === UNSET ? null : Buffer.from(part, "hex").toString()));
}

/** One of a key's values, counted from 0, as a key of its own. */
export function keyPart(key: Sql, place: number): Sql {
  return sql`(split_part(${key}, '${raw(END)}', ${whole(place + 1)}) || '${raw(END)}')`;
}

export function hasUnset(key: Sql): Sql {
  return sql`(strpos(${key}, '${raw(UNSET)}') > 0)`;
}

// A row's `label` says which part of the answer it counts for: everyone, the rest, or a shown group by its rank and key.
// Labels sort in the order of the answer.

const EVERYONE = "";
const THE_REST = "~";
const RANK_DIGITS = 6;

export const IS_EVERYONE = raw(`label = '${EVERYONE}'`);
export const IS_THE_REST = raw(`label = '${THE_REST}'`);

export interface Labelled {
  readonly label: string;
}

/** `shown_key, shown_label` of the largest groups. `sizes` has `key, size`. */
export function largestGroups(sizes: Sql, { limit }: Breakdown): Sql {
  // A sum that overflowed comes last.
  const size = onlyIf(sql`abs(size) <= ${double(Number.MAX_VALUE)}`, sql`size`);
  const order = sql`order by ${size} desc nulls last, key`;
  return sql`(
    select key as shown_key, lpad(cast(row_number() over (${order}) as varchar), ${whole(RANK_DIGITS)}, '0') || key as shown_label
    from (select key, size from ${sizes} ${order} limit ${whole(limit)}))`;
}

/** Gives each row a `label`. With groups it comes twice: for everyone, and for its own group, unless its `key` is NULL. */
export function labelled(rows: Sql, shown: Sql | null): Sql {
  const everyone = raw(`'${EVERYONE}'`);
  if (!shown) return withColumns(rows, [sql`${everyone} as label`]);
  return sql`(
    select *, case when for_group = 0 then ${everyone} else coalesce(shown_label, '${raw(THE_REST)}') end as label
    from ${rows} left join ${shown} on key = shown_key ${copies("for_group", 2)}
    where for_group = 0 or key is not null)`;
}

export function groupedCounts<Row extends Labelled, Counts>(
  rows: readonly Row[],
  breakdown: Breakdown | null,
  countsOf: (rows: readonly Row[]) => Counts,
): Grouped<Counts> {
  const byLabel = new Map<string, Row[]>([[EVERYONE, []]]);
  for (const row of rows) {
    if (!byLabel.has(row.label)) byLabel.set(row.label, []);
    byLabel.get(row.label)?.push(row);
  }
  const [everyone, ...groups] = [...byLabel.keys()].sort().map((label) => ({
    key: label === THE_REST ? null : decodeKey(label.slice(RANK_DIGITS)),
    counts: countsOf(byLabel.get(label) as Row[]),
  }));
  return { all: everyone.counts, ...(breakdown && { groups }) };
}
