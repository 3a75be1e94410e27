import sql, { empty, join, raw, type Sql } from "sql-template-tag";
import { readInstant } from "../../../model/calendar.ts";
import { readEventName } from "../../../model/facts.ts";
import { LIMITS } from "../../../model/limits.ts";
import { KINDS } from "../../../model/values.ts";
import type { ValueSql } from "../../../store/catalog/event-rows.ts";
import { integer } from "../../../store/duckdb/database.ts";
import { type DecimalMarks, withPlainNumber } from "../inference/decimal-marks.ts";
import type { Roles } from "../inference/roles.ts";
import type { Job } from "../job/job.ts";
import type { Flaw } from "../tables/bad-rows.ts";
import { constant, idOf, isTooLong, personIds, ROUNDED_ID, Stages, storedValue, trimmed } from "../tables/cell-sql.ts";
import { type Column, columnSql } from "../tables/table.ts";
import { type TimeFormat, timeOf } from "../tables/time-sql.ts";
import { IN_FUTURE, isInFuture, isPlaceholderTime, PLACEHOLDER_TIME } from "./unlikely-times.ts";

/** Every decision about how a table's rows are read. */
export interface TablePlan {
  readonly roles: Roles;
  readonly properties: readonly Column[];
  /** The key's column holds numbers that the file has no spelling for, as Parquet's decimals. */
  readonly isKeyNumber: boolean;
  readonly timeFormat: TimeFormat | undefined;
  readonly decimalMarks: DecimalMarks;
  /** With `--row-ids`, what sets this table's ids apart from those of any other. */
  readonly rowIdPrefix: string;
}

interface RowSql {
  /** The columns of `TableRows.from`, `is_blank`, and for records `key_as_cell`. Blank and unreadable rows have no `time`. */
  readonly from: Sql;
  readonly cells: ReadonlyMap<string, ValueSql>;
  /** The unreadable rows: `position` and the fields of a `Flaw`. */
  readonly flaws: Sql;
}

interface Check extends Pick<Flaw, "reason" | "column"> {
  readonly fails: Sql;
  readonly value?: Sql;
}

const TIME_STAGE = 6;

/** The text of each row's time, which may be in two columns. */
export function timeText({ time, clock }: Roles, textOf: (column: Column) => Sql): Sql {
  if (!time) return sql`null`;
  return clock ? sql`(${textOf(time)} || coalesce(' ' || ${textOf(clock)}, ''))` : textOf(time);
}

/** The properties' values as they are stored. */
export function cellValues(stages: Stages, columns: readonly Column[], marks: DecimalMarks): Map<string, ValueSql> {
  const cells = new Map<string, ValueSql>();
  for (const column of columns.filter(({ holds }) => holds !== "json")) {
    const cell = columnSql(column);
    const bare = column.holds === "words" ? cell : sql`nullif(${cell}, '')`;
    const isTyped = column.holds === "cell" || column.holds === "version";
    let text = stages.define(0, columnSql(column, "t"), isTyped ? trimmed(column) : bare);
    const mark = marks.get(column);
    if (mark) text = stages.define(1, columnSql(column, "plain"), withPlainNumber(text, mark));
    const value = storedValue(stages, column, text);
    cells.set(column.name, column.recordKeys ? keepingKeys(value, columnSql(column, "t"), column.recordKeys) : value);
  }
  return cells;
}

/** A cell stays as it was typed if only that spelling has a record. */
function keepingKeys({ text, number, kind }: ValueSql, typed: Sql, keys: Sql): ValueSql {
  const stays = sql`(${typed} in ${keys} and ${text} not in ${keys})`;
  return {
    text: sql`if(${stays}, ${typed}, ${text})`,
    number,
    kind: sql`if(${stays}, ${integer(KINDS.text)}::tinyint, ${kind})`,
  };
}

/** The SQL that turns a loaded table into events, or into writes of properties. */
export function rowSql(job: Job, from: Sql, plan: TablePlan): RowSql {
  const { options, timezone } = job;
  const { roles, properties, timeFormat } = plan;
  const stages = new Stages();
  const checks: Check[] = [];
  const withRoles = [...new Set(Object.values(roles))];
  const textOf = (column: Column): Sql => columnSql(column, "t");
  for (const column of withRoles) stages.define(0, textOf(column), trimmed(column));
  const cells = cellValues(stages, properties, plan.decimalMarks);
  const check = (column: Column, fails: Sql, reason: string, value = textOf(column)): void => {
    checks.push({ fails, reason, column: column.name, value: sql`coalesce(${value}, '')` });
  };

  const fixedTime = options.at === undefined ? job.startedAt : readInstant(options.at, timezone);
  let time = sql`${String(fixedTime)}::bigint`;
  if (roles.time && timeFormat) {
    const text = timeText(roles, textOf);
    time = stages.define(TIME_STAGE, sql`read_time`, timeOf(stages, text, timeFormat, timezone));
    check(roles.time, sql`${text} is null`, "The row has no time.");
    const reason = "This is not a time that can be read. If the others are like it, pass --date-format.";
    check(roles.time, sql`${time} is null`, reason, text);
    check(roles.time, isInFuture(time, job.startedAt), IN_FUTURE, text);
    // With a unit named, small numbers are meant, such as the seconds since a test began.
    if (timeFormat.type !== "epoch") check(roles.time, isPlaceholderTime(time), PLACEHOLDER_TIME, text);
  }
  if (roles.event) {
    check(roles.event, sql`${textOf(roles.event)} is null`, "The event has no name.");
    check(roles.event, isTooLong(textOf(roles.event)), `The event name is over ${LIMITS.nameLength} characters.`);
  }
  const checkId = (column: Column, what: string): void => {
    const text = textOf(column);
    check(column, isTooLong(text), `The ${what} is over ${LIMITS.nameLength} characters.`);
    const isRounded = sql`if(contains(${text}, '+'), regexp_matches(${text}, ${constant(ROUNDED_ID.pattern)}), false)`;
    check(column, isRounded, ROUNDED_ID.reason);
  };
  if (roles.key) {
    check(roles.key, sql`${textOf(roles.key)} is null`, "The row has no key.");
    checkId(roles.key, "key");
  }
  const key = roles.key ? keyColumns(stages, roles.key, plan) : empty;
  const [user, anonymous, eventId] = (["user", "anonymous", "id"] as const).map((role) => {
    const column = roles[role];
    if (!column) return sql`null::varchar`;
    checkId(column, "id");
    return stages.define(1, raw(`read_${role}`), idOf(textOf(column)));
  });
  const ids = personIds(options.rowIds ? sql`(${plan.rowIdPrefix} || (position + 1))` : user, anonymous);
  const owner = roles.user ?? roles.anonymous;
  if (options.people && owner) check(owner, sql`coalesce(${user}, ${anonymous}) is null`, "The row has no id.");

  const all = [...withRoles, ...properties].filter(({ isPartition }) => !isPartition);
  const emptyCells = all.map((column) => sql`${textOf(column)} is null`);
  const isBlank = all.every(({ holds }) => holds === "json")
    ? sql`false`
    : sql`flaw is null and ${join(emptyCells, " and ")}`;
  const failures = checks.map(({ fails }, i) => sql`when ${fails} then ${raw(String(i + 1))}`);
  const checked = failures.length > 0 ? join(failures, " ") : empty;
  stages.define(TIME_STAGE + 1, sql`is_blank`, isBlank);
  stages.define(TIME_STAGE + 1, sql`failed`, sql`case when flaw is not null then 0 ${checked} end`);

  const name = roles.event ? textOf(roles.event) : options.eventName ? readEventName(options.eventName) : null;
  const rows = sql`(
    select *, if(failed is null and not is_blank, ${time}, null) as time, ${name}::varchar as name,
      ${ids.userId} as user_id, ${ids.anonymousId} as anonymous_id, ${eventId} as event_id ${key}
    from ${stages.over(from)})`;
  const ofFailed = (field: Exclude<keyof Flaw, "ids">): Sql =>
    sql`[${join([field === "reason" ? sql`flaw` : sql`null`, ...checks.map((one) => sql`${one[field] ?? null}::varchar`)])}][failed + 1]`;
  const flaws = sql`(
    select position, ${ofFailed("reason")} as reason, ${ofFailed("column")} as "column", ${ofFailed("value")} as value,
      if(flaw is null, list_filter([user_id, anonymous_id], lambda id: id is not null), null) as ids
      ${roles.key ? sql`, record_key as key` : empty}
    from ${rows} where failed is not null and not is_blank)`;
  return { from: rows, cells, flaws };
}

/** The key as it was typed, and as an event would have it from the same cell of a text table. */
function keyColumns(stages: Stages, column: Column, { decimalMarks, isKeyNumber }: TablePlan): Sql {
  const typed = columnSql(column, "t");
  const mark = decimalMarks.get(column);
  const plain = mark ? stages.define(1, columnSql(column, "plain"), withPlainNumber(typed, mark)) : typed;
  const { text } = storedValue(stages, { ...column, holds: column.holds === "words" ? "words" : "cell" }, plain);
  return sql`, ${isKeyNumber ? text : typed} as record_key, ${text} as key_as_cell`;
}
