import sql, { join, type Sql } from "sql-template-tag";
import { compareText } from "../../model/text.ts";
import { restoreValue, type Value } from "../../model/values.ts";
import { type PeoplePage, type PeopleResult, type Person, withAttempts } from "../../query/people.ts";
import { fromHex } from "../readers/operation-fold.ts";
import { whole } from "./expressions.ts";
import { currentPersonProperties, personOf, type Tables } from "./tables.ts";

export type RunSql = <Row>(query: Sql) => Promise<Row[]>;

/** Gives a relation of `person, step, time` for this list of people. */
export type AttemptsOf = (people: Sql) => Sql;

export interface Arrival<Who = number> {
  readonly person: Who;
  readonly step: number;
  readonly time: number;
}

interface Listed {
  readonly person: number;
  readonly person_id: string;
  /** In hexadecimal, as a detail is. `null` for a user id. */
  readonly anonymous_id: string | null;
  readonly is_earlier: boolean;
  readonly total: number;
}

/** A user id has no `trait`. */
interface Detail {
  readonly holder: number;
  readonly trait: string | null;
  /** In hexadecimal, because DuckDB's driver drops a leading byte-order mark. */
  readonly bytes: string;
  readonly kind: number;
}

/** Keeps a statement well under Trino's default limit of a million characters. */
const PEOPLE_PER_STATEMENT = 20_000;

/** One page of the people in a relation with a `person` column. */
export async function readPage(
  found: Sql,
  page: PeoplePage,
  tables: Tables,
  run: RunSql,
  attemptsOf?: AttemptsOf,
): Promise<PeopleResult> {
  // The earlier pages' people are sorted last and not left out, so that even a page past the end learns the total.
  const listed = await run<Listed>(sql`
    select person, person_id, person_id <= ${page.after ?? ""} as is_earlier, count(*) over () as total,
      case when id_kind = 'anonymous' then ${tables.dialect.hex(sql`id_text`)} end as anonymous_id
    from (select distinct person from ${found}) join ${tables.ids()} on id = person
    order by is_earlier, person_id limit ${whole(page.limit + 1)}`);
  const later = listed.filter(({ is_earlier }) => !is_earlier);
  const shown = later.slice(0, page.limit);
  const details = new Map(shown.map(({ person }): [number, Detail[]] => [person, []]));
  const attempts = new Map(shown.map(({ person }): [number, number[]] => [person, []]));
  for (let first = 0; first < shown.length; first += PEOPLE_PER_STATEMENT) {
    const people = shown.slice(first, first + PEOPLE_PER_STATEMENT).map(({ person }) => person);
    for (const row of await run<Detail>(detailsOf(people, page.properties, tables))) details.get(row.holder)?.push(row);
    if (!attemptsOf) continue;
    for (const { person, step, time } of await run<Arrival>(sql`select * from ${attemptsOf(join(people.map(whole)))}`))
      (attempts.get(person) as number[])[step] = time;
  }
  const result = {
    total: listed[0]?.total ?? 0,
    people: shown.map((row) => personFrom(row, details.get(row.person) as Detail[])),
    cursor: (later.length > shown.length && shown.at(-1)?.person_id) || null,
  };
  return attemptsOf ? withAttempts(result, [...attempts.values()]) : result;
}

function detailsOf(people: readonly number[], properties: readonly string[] | null, tables: Tables): Sql {
  const { hex } = tables.dialect;
  const shown = join(people.map(whole));
  return sql`
    select holder, trait, ${hex(sql`write_text`)} as bytes, write_kind as kind
    from ${currentPersonProperties(tables, properties, sql`${personOf(sql`writer`)} in (${shown})`)}
    union all select root, null, ${hex(sql`id_text`)}, null from ${tables.ids()} where id_kind = 'user' and root in (${shown})`;
}

function personFrom({ person_id: personId, anonymous_id }: Listed, details: readonly Detail[]): Person {
  const userIds: string[] = [];
  const properties: [string, Value][] = [];
  for (const { trait, bytes, kind } of details) {
    const text = fromHex(bytes);
    if (trait === null) userIds.push(text);
    else properties.push([trait, restoreValue({ text, kind })]);
  }
  properties.sort(([a], [b]) => compareText(a, b));
  const anonymous = userIds.length === 0 && anonymous_id !== null && { anonymousId: fromHex(anonymous_id) };
  return { personId, userIds: userIds.sort(compareText), ...anonymous, properties: Object.fromEntries(properties) };
}
