import sql, { join, raw, type Sql } from "sql-template-tag";
import type { GroupKey } from "../../query/groups.ts";
import type { Dialect } from "./dialects.ts";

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

export function hasUnset(key: Sql): Sql {
  return sql`(strpos(${key}, '${raw(UNSET)}') > 0)`;
}
