import { DAY_MS } from "../src/model/duration.ts";
import type { Extent } from "./peer-tables.ts";

/**
 * Ways to ask one question, by name. Which is fastest can change with the size and the machine, so the close
 * contenders all run, and the best time counts. The clear losers, tried on a million events, are in the comments.
 */
export type Formulations = Readonly<Record<string, string>>;

const WEEK_MS = 7 * DAY_MS;

/**
 * One row: the people at each step. Each event is given the latest entry that leads to it, since that one leaves the
 * most of the window, so this is the best attempt over all entries. The steps' names must differ.
 *
 * Lost: one chain of left joins (1.3 times the time), lists per person (2.2), running maxima in window functions (3.3),
 * forward ASOF joins from every entry (4.4). `count(DISTINCT)` and semi joins were level or slightly behind.
 */
export function funnelSql(extent: Extent, steps: readonly string[], windowMs: number): Formulations {
  const chain = (entries: string, advance: (reached: string, next: string) => string): string => {
    const later = steps.slice(1).map((name, i) => `step${i + 1} AS (${advance(`step${i}`, eventsNamed(name))})`);
    const counts = [eventsNamed(steps[0]), ...later.map((_, i) => `step${i + 1}`)].map(
      (reached) => `(SELECT bit_count(${bitmapOfPeople(extent)}) FROM ${reached})`,
    );
    return `WITH step0 AS (SELECT person, time, time AS entry FROM ${entries}), ${later.join(", ")}
      SELECT ${counts.join(", ")}`;
  };
  const inWindow = `reached.entry >= next.time - ${windowMs}`;
  const follows = "next.person = reached.person AND next.time >= reached.time";
  return {
    // Quadratic in one person's events, which this data does not punish.
    "hash joins": chain(
      eventsNamed(steps[0]),
      (reached, next) => `
        SELECT next.person, next.time, max(reached.entry) AS entry
        FROM ${reached} reached JOIN ${next} next ON ${follows} AND ${inWindow}
        GROUP BY ALL`,
    ),
    "ASOF joins": chain(
      `${eventsNamed(steps[0])} SEMI JOIN ${eventsNamed(steps[1])} USING (person)`,
      (reached, next) => `
        SELECT next.person, next.time, reached.entry
        FROM ${next} next ASOF JOIN ${reached} reached ON ${follows}
        WHERE ${inWindow}`,
    ),
  };
}

/**
 * Rows of cohort start (in milliseconds), week and people, for first-time cohorts. The data must span under 31 weeks.
 *
 * Lost: unpacking each person's mask without grouping equal masks first (1.4 times the time), joining events to
 * each person's first week (2.2), a window function over distinct weeks (4.3).
 */
export function retentionSql(extent: Extent, event: string, weeks: number): Formulations {
  const monday = mondayBefore(extent.firstTime);
  const week = `((time - ${monday}) // ${WEEK_MS})::INTEGER`;
  const cohortStart = `${monday} + cohort::BIGINT * ${WEEK_MS}`;
  return {
    "week masks": `
      WITH masks AS (SELECT bit_or(1 << ${week}) AS mask FROM ${eventsNamed(event)} GROUP BY person),
      patterns AS (SELECT mask, bit_count(xor(mask, mask - 1)) - 1 AS cohort, count(*) AS people FROM masks GROUP BY mask)
      SELECT ${cohortStart}, later, sum(people)
      FROM patterns, range(${weeks}) AS columns(later)
      WHERE (mask >> (cohort + later)) & 1 = 1
      GROUP BY cohort, later`,
    bitmaps: `
      WITH weeks AS (SELECT ${week} AS week, ${bitmapOfPeople(extent)} AS active FROM ${eventsNamed(event)} GROUP BY ALL),
      cohorts AS (
        SELECT week AS cohort, coalesce(active & ~(bit_or(active) OVER earlier), active) AS members FROM weeks
        WINDOW earlier AS (ORDER BY week ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
      )
      SELECT ${cohortStart}, week - cohort, bit_count(members & active)
      FROM cohorts JOIN weeks ON week >= cohort AND week < cohort + ${weeks}`,
  };
}

/**
 * Rows of day start (in milliseconds) and people.
 *
 * Lost: `count(DISTINCT person)`, at best level with the distinct pairs.
 */
export function dailyPeopleSql(extent: Extent, event: string): Formulations {
  const days = `(SELECT time // ${DAY_MS} AS day, person FROM ${eventsNamed(event)})`;
  return {
    bitmaps: `SELECT day * ${DAY_MS}, bit_count(${bitmapOfPeople(extent)}) FROM ${days} GROUP BY day`,
    "distinct pairs": `SELECT day * ${DAY_MS}, count(*) FROM (SELECT DISTINCT day, person FROM ${days}) GROUP BY day`,
  };
}

function eventsNamed(name: string): string {
  return `(SELECT person, time FROM events WHERE event = '${name}')`;
}

/** An exact set of people with no hashing, which their dense numbers allow. */
function bitmapOfPeople({ people }: Extent): string {
  return `bitstring_agg(person, 0, ${people - 1})`;
}

function mondayBefore(time: number): number {
  const daysIn = (new Date(time).getUTCDay() + 6) % 7;
  return (Math.floor(time / DAY_MS) - daysIn) * DAY_MS;
}
