import sql, { join, raw, type Sql } from "sql-template-tag";
import { LIMITS } from "../../model/limits.ts";
import { KINDS, LIST_ELEMENT } from "../../model/values.ts";
import { LARGEST_ADDEND, OPERATIONS, type Operation, SUM_DECIMALS } from "../../model/writes.ts";
import { integer } from "../../store/duckdb/database.ts";

// Increments and list operations, as windows and groups in one pass over the writes. No step builds up a value write by
// write, so a person with a million of them costs a sort.

/** What DuckDB and Trino spell differently. */
export interface ListDialect {
  /** Each of the rows once for each text of its `list`, which is added as `element`, with its `ordinal` from 1. */
  unnested(rows: Sql, list: Sql): Sql;
  /** An aggregate: the texts that are not NULL, in this order, between commas. */
  joined(text: Sql, order: Sql): Sql;
  byteLength(text: Sql): Sql;
  /** With each of `JSON_ESCAPES` replaced in turn. */
  escaped(text: Sql): Sql;
  /** A text's UTF-8 bytes in upper-case hexadecimal. */
  hex(text: Sql): Sql;
}

/** The backslash, the quote and the control characters as `JSON.stringify` writes them, which neither engine's own JSON does. */
export const JSON_ESCAPES = [92, 34, ...Array(32).keys()].map((code) => ({
  character: raw(`chr(${code})`),
  spelling: raw(`'${JSON.stringify(String.fromCharCode(code)).slice(1, -1)}'`),
}));

export const DUCKDB_LISTS: ListDialect = {
  unnested: (rows, list) =>
    sql`(select *, unnest(${list}) as element, generate_subscripts(${list}, 1) as ordinal from ${rows})`,
  joined: (text, order) => sql`string_agg(${text}, ',' order by ${order})`,
  byteLength: (text) => sql`strlen(${text})`,
  hex: (text) => sql`hex(${text})`,
  escaped: (text) =>
    JSON_ESCAPES.reduce((inner, { character, spelling }) => sql`replace(${inner}, ${character}, ${spelling})`, text),
};

/** Reads what a dialect's `hex` gives. */
export function fromHex(bytes: string): string {
  return Buffer.from(bytes, "hex").toString();
}

function isOneOf(...operations: Operation[]): Sql {
  return sql`(operation in (${join(operations.map((name) => integer(OPERATIONS[name])))}))`;
}

const EXTENDS_LIST = isOneOf("append", "prepend", "preInsert", "union");
const IS_LIST = sql`(write_kind = ${integer(KINDS.list)})`;
const BY_PROPERTY = sql`partition by holder, trait`;

/** NULL for what cannot be added to. It is read from the text, since the engines round a double differently. */
const ADDEND = raw(`case
  when abs(write_number) < 1e-${SUM_DECIMALS + 1} then cast(0 as decimal(38, ${SUM_DECIMALS}))
  when abs(write_number) < ${LARGEST_ADDEND.toExponential()} then cast(write_text as decimal(38, ${SUM_DECIMALS})) end`);

/** A marker that no list has as an element. It gives each property a row, even if its list is empty. */
const HEAD = sql`'null'`;

/**
 * `holder, trait, write_text, write_number, write_kind` for each property that is set. `writes` also have an `operation`,
 * or 0 for none, and their `place` in the order of their property. None is an unset, and no set follows a value.
 */
export function applyOperations(writes: Sql, lists: ListDialect): Sql {
  const elements = remainingElements(withSums(writes), lists);
  // The brackets take one byte more than the last comma.
  const fitting = sql`(
    select * from (
      select *, sum(if(element = ${HEAD}, 0, ${lists.byteLength(sql`element`)} + 1)) over (
        ${BY_PROPERTY} order by place desc, ordinal desc rows unbounded preceding) as bytes from ${elements})
    where element = ${HEAD} or bytes < ${integer(LIMITS.personValueBytes)})`;
  const order = sql`if(${isOneOf("prepend", "preInsert")}, -place, place), ordinal`;
  const joined = lists.joined(sql`nullif(element, ${HEAD})`, order);
  return sql`(
    select holder, trait, coalesce(max(whole_text), '[' || coalesce(${joined}, '') || ']') as write_text,
      max(whole_number) as write_number, coalesce(max(whole_kind), ${integer(KINDS.list)}) as write_kind
    from ${fitting} group by holder, trait)`;
}

/**
 * The list operations, and the first write that gives a value, with the increments added to it. Those that come after a
 * list operation has made the value a list are left out, as are those of any other value that is no number.
 */
function withSums(writes: Sql): Sql {
  const counting = sql`(
    select *, place = first_place as is_first from (
      select *, min(if(${isOneOf("remove")}, null, place)) over (${BY_PROPERTY}) as first_place,
        min(if(${EXTENDS_LIST}, place, null)) over (${BY_PROPERTY}) as list_place from ${writes})
    where place = first_place or (place > first_place and operation > 0))`;
  const isAdded = sql`${isOneOf("add")} and not is_first and (list_place is null or place < list_place)`;
  const summed = sql`(
    select *, rtrim(rtrim(cast(${ADDEND} + added as varchar), '0'), '.') as total from (
      select *, sum(case when ${isAdded} then ${ADDEND} end) over (${BY_PROPERTY}) as added,
        bool_or(${isOneOf("remove")}) over (${BY_PROPERTY}) as has_removals from ${counting})
    where is_first or not ${isOneOf("add")})`;
  // A single value joins the list just before the operation that makes it one, so no earlier removal takes it.
  return sql`(
    select holder, trait, operation, is_first, list_place is not null or (has_removals and ${IS_LIST}) as is_edited,
      if(${IS_LIST} or list_place is null, 2 * place, 2 * list_place - 1) as place,
      coalesce(total, write_text) as write_text, coalesce(cast(total as double), write_number) as write_number,
      if(total is null, write_kind, ${integer(KINDS.number)}) as write_kind
    from ${summed})`;
}

/** A row for each element, as JSON, that is in its list at the end. A value that no list operation changes stays whole. */
function remainingElements(writes: Sql, lists: ListDialect): Sql {
  const json = sql`if(write_kind = ${integer(KINDS.text)}, '"' || ${lists.escaped(sql`write_text`)} || '"', write_text)`;
  const whole = (part: Sql): Sql => sql`case when not is_edited then ${part} end`;
  const cut = sql`(
    select holder, trait, operation, place,
      ${whole(sql`write_text`)} as whole_text, ${whole(sql`write_number`)} as whole_number, ${whole(sql`write_kind`)} as whole_kind,
      if(is_first, ${HEAD}, '') || ',' || if(is_edited, ${json}, '') as pieces
    from ${writes})`;
  const elements = sql`(
    select holder, trait, operation, place, whole_text, whole_number, whole_kind, element, ordinal
    from ${lists.unnested(cut, sql`regexp_extract_all(pieces, ${LIST_ELEMENT})`)})`;
  const notRemoved = sql`(
    select * from (
      select *, max(if(${isOneOf("remove")}, place, 0)) over (${BY_PROPERTY}, element) as last_removal from ${elements})
    where place > last_removal)`;
  return sql`(
    select * from (select *, row_number() over (${BY_PROPERTY}, element order by place, ordinal) as nth from ${notRemoved})
    where nth = 1 or not ${isOneOf("preInsert", "union")})`;
}
