import type { DuckDBConnection } from "@duckdb/node-api";
import { DAY_MS } from "../../src/model/duration.ts";
import type { DriversCounts } from "../../src/query/kinds/drivers/plan.ts";
import type { Reach } from "../../src/query/kinds/drivers/result.ts";
import { THRESHOLDS } from "../../src/query/kinds/drivers/schema.ts";
import { total } from "../../src/stats/moments.ts";
import { DAYS, nameDeck, type Shape, START, trafficSql } from "../speed/traffic.ts";

export const QUESTION = { start: "view", goal: "purchase", observeDays: 7, windowDays: 28 };

/** In place of a name, in the rows of everyone who counts. */
const EVERYONE = -1;
const MOST_TIMES = Math.max(...THRESHOLDS);

/** A name is known by its place here. */
const namesOf = ({ names }: Shape): string[] => [...new Set(nameDeck(names))];

/** As in the speed benchmark, the tables are in memory and sorted by person and time, and people and names are numbers. */
export async function loadDuckDb(db: DuckDBConnection, shape: Shape): Promise<void> {
  const names = namesOf(shape);
  await db.run(`
    CREATE TYPE event_name AS ENUM ('${names.join("', '")}');
    CREATE TABLE active AS SELECT person, time - ${START} AS time, enum_code(event::event_name) AS name
    FROM (${trafficSql(shape, 0, 1)}) WHERE event <> 'exposure' ORDER BY person, time;
    CREATE TABLE starts AS SELECT person, time FROM active WHERE name = ${names.indexOf(QUESTION.start)};
    CREATE TABLE goals AS SELECT person, time FROM active WHERE name = ${names.indexOf(QUESTION.goal)}`);
  // The threshold lets GROUP BY person index an array instead of hashing.
  await db.run("SET perfect_ht_threshold = 24");
}

/** Each gives rows of a name, how many times, whether the goal was reached, and the people. */
export function formulations(shape: Shape): Record<string, string> {
  const [observeMs, windowMs] = [QUESTION.observeDays, QUESTION.windowDays].map((days) => days * DAY_MS);
  const { length } = namesOf(shape);
  const lastAnchor = DAYS * DAY_MS - windowMs - 1;
  const watched = `(
    SELECT person, name, reached FROM active JOIN counted USING (person)
    WHERE time <= ${lastAnchor + observeMs} AND time BETWEEN anchor AND anchor + ${observeMs})`;
  const from = (timesByName: string): string => `
    WITH anchors AS MATERIALIZED (SELECT person, min(time) AS anchor FROM starts WHERE time <= ${lastAnchor} GROUP BY person),
    achievers AS (
      SELECT person, 1 AS mark FROM goals JOIN anchors USING (person)
      WHERE time > anchor + ${observeMs} AND time <= anchor + ${windowMs} GROUP BY person),
    counted AS MATERIALIZED (
      SELECT person, anchor, coalesce(mark, 0)::UTINYINT AS reached FROM anchors LEFT JOIN achievers USING (person))
    SELECT name, least(times, ${MOST_TIMES})::UTINYINT, reached, count(*) FROM (${timesByName}) GROUP BY ALL
    UNION ALL SELECT ${EVERYONE}, 0, reached, count(*) FROM counted GROUP BY reached`;
  const keyType = 2 * length * shape.people < 2 ** 31 ? "INTEGER" : "BIGINT";
  const counts = Array.from({ length }, (_, name) => `sum((name = ${name})::INTEGER)::INTEGER`);
  return {
    "groups of person and name": from(
      `SELECT name, reached, count(*) AS times FROM ${watched} GROUP BY person, name, reached`,
    ),
    "groups of one packed number": from(`
      SELECT (key // 2 % ${length})::USMALLINT AS name, (key % 2)::UTINYINT AS reached, times FROM (
        SELECT (person::${keyType} * ${length} + name) * 2 + reached AS key, count(*) AS times FROM ${watched} GROUP BY key)`),
    "a column for each name": from(`
      FROM (
        SELECT unnest(range(${length})) AS name, unnest(counts) AS times, reached
        FROM (SELECT [${counts.join(", ")}] AS counts, min(reached) AS reached FROM ${watched} GROUP BY person)
      ) WHERE times > 0`),
  };
}

export function countsOf(rows: readonly number[][], shape: Shape): DriversCounts {
  const reach = (name: number, least: number): Reach => {
    const own = rows.filter(([rowName, times]) => rowName === name && times >= least);
    return { people: total(own, (row) => row[3]), reached: total(own, ([, , reached, people]) => reached * people) };
  };
  const events = namesOf(shape).map((event, name) => ({
    event,
    atLeast: THRESHOLDS.map((least) => reach(name, least)),
  }));
  return { ...reach(EVERYONE, 0), pending: 0, early: 0, events, values: [] };
}
