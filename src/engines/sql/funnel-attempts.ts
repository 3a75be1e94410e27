import sql, { empty, join, type Sql } from "sql-template-tag";
import type { FunnelPlan } from "../../query/kinds/funnel/plan.ts";
import { anyOf, bucketOf, copies, FAR_MS, nth, onlyIf, whole, withColumns } from "./expressions.ts";
import { hasUnset } from "./groups.ts";
import { Scan } from "./scan.ts";
import type { Tables } from "./tables.ts";

// Each person's events are sorted once, latest first. A running minimum then gives each event the earliest later one,
// so no event is joined to another, and a bot with a million events costs no more than a sort.

const TIME = sql`time`;

/**
 * `person, funnel, key, time, depth`, and `elapsed_k` for each later step that was reached.
 * Funnel 0 is the whole range, and then come the periods. With `people`, only theirs.
 */
export function entriesOf(plan: FunnelPlan, tables: Tables, people?: Sql): Sql {
  const all = eventsOf(plan, tables);
  const events = people ? sql`(select * from ${all} where person in (${people}))` : all;
  return placedEntries(
    plan,
    tables,
    (plan.inAnyOrder ? withArrivalsInAnyOrder : withArrivals)(plan, withLimits(plan, events)),
  );
}

/**
 * What counts once among these entries, with `is_open`: each of them, or a person's best attempt, with `best_time` in
 * place of `time` and under their first entry's key. With `apart`, a person has one for each value of that column.
 */
export function attemptsAmong(plan: FunnelPlan, entries: Sql, apart?: Sql): Sql {
  const isOpen = sql`time >= ${whole(plan.nowMs - plan.windowMs)}`;
  if (plan.countsEntries) return withColumns(entries, [sql`${isOpen} as is_open`]);

  const own = apart ? sql`person, funnel, ${apart}` : sql`person, funnel`;
  const ranked = withColumns(entries, [
    sql`rank() over (partition by ${own} order by depth desc, time) as place`,
    sql`max(depth) over (partition by ${own}) as best_depth, min(time) over (partition by ${own}) as entered`,
  ]);
  // Entries that tie in depth and time differ in their held values, and each step takes the quickest of them.
  const ofBest = (column: Sql): Sql => sql`min(${onlyIf(sql`place = 1`, column)})`;
  const columns = [
    sql`min(${onlyIf(sql`time = entered`, sql`key`)}) as key`,
    sql`max(depth) as depth, bool_or(depth = best_depth and ${isOpen}) as is_open`,
    sql`${ofBest(TIME)} as best_time`,
    ...laterSteps(plan).map((step) => sql`${ofBest(nth("elapsed", step))} as ${nth("elapsed", step)}`),
  ];
  return sql`(select ${own}, ${join(columns)} from ${ranked} group by ${own})`;
}

function eventsOf({ steps, range, windowMs, holdConstant, breakdown }: FunnelPlan, tables: Tables): Sql {
  const selectors = steps.flatMap(({ selector, barriers }) => [selector, ...barriers]);
  const scan = new Scan(tables, { start: range.start, end: range.end + windowMs }, selectors);
  return scan.ofPeople([
    sql`${scan.key(breakdown?.properties)} as key, ${scan.key(holdConstant)} as held`,
    ...steps.flatMap(({ selector, barriers }, step) => [
      sql`${scan.matches(selector)} as ${nth("is_step", step)}`,
      sql`${anyOf(barriers.map((barrier) => scan.matches(barrier)))} as ${nth("bars", step)}`,
    ]),
  ]);
}

/** `deadline`, and `latest_k`: the last time at which step k can follow this event. Both ignore held values. */
function withLimits({ steps, windowMs, endsBy, countsEntries }: FunnelPlan, events: Sql): Sql {
  const next = (condition: Sql): Sql =>
    sql`coalesce(min(${onlyIf(condition, TIME)}) ${overFuture(sql`person`, 1)}, ${whole(FAR_MS)})`;
  const ownEnd = sql`time + ${whole(windowMs)}`;
  const windowEnd = endsBy === undefined ? ownEnd : sql`least(${ownEnd}, ${whole(endsBy)})`;
  return withColumns(events, [
    sql`${countsEntries ? sql`least(${windowEnd}, ${next(nth("is_step", 0))})` : windowEnd} as deadline`,
    ...steps.flatMap(({ barriers, withinMs }, step) => {
      const limits = [
        ...(barriers.length > 0 ? [next(nth("bars", step))] : []),
        ...(withinMs === null ? [] : [sql`time + ${whole(withinMs)}`]),
      ];
      if (limits.length === 0) return [];
      return sql`${limits.length > 1 ? sql`least(${join(limits)})` : limits[0]} as ${nth("latest", step)}`;
    }),
  ]);
}

/**
 * `arrival_j_k`: for an event of step j, the earliest time at which a chain from it reaches step k, window aside.
 * Of the next step's events that get there at all, the earliest gets there first. So if that one is too late, all are.
 */
function withArrivals(plan: FunnelPlan, events: Sql): Sql {
  const strand = plan.holdConstant.length > 0 ? sql`person, held` : sql`person`;
  return laterSteps(plan).reduceRight((rows, next) => {
    const { minGapMs, withinMs, barriers } = plan.steps[next];
    const future = overFuture(strand, minGapMs);
    const arrivals = laterSteps(plan)
      .filter((target) => target >= next)
      .map((target) => {
        const onward = target === next ? onlyIf(nth("is_step", next), TIME) : nth("arrival", next, target);
        const isInTime =
          barriers.length > 0 || withinMs !== null
            ? sql`and min(${onlyIf(sql`${onward} is not null`, TIME)}) ${future} <= ${nth("latest", next)}`
            : empty;
        const arrival = onlyIf(sql`${nth("is_step", next - 1)} ${isInTime}`, sql`min(${onward}) ${future}`);
        return sql`${arrival} as ${nth("arrival", next - 1, target)}`;
      });
    return withColumns(rows, arrivals);
  }, events);
}

/** `arrival_0_k`: the time by which, from this event on, k + 1 of the steps have had one. */
function withArrivalsInAnyOrder(plan: FunnelPlan, events: Sql): Sql {
  const firsts = plan.steps.map(
    (_, step) =>
      sql`coalesce(min(${onlyIf(nth("is_step", step), TIME)}) ${overFuture(sql`person`, 0)}, ${whole(FAR_MS)})`,
  );
  return withColumns(
    withColumns(events, [sql`array_sort(array[${join(firsts)}]) as arrivals`]),
    laterSteps(plan).map((step) => sql`arrivals[${whole(step + 1)}] as ${nth("arrival", 0, step)}`),
  );
}

/** Each entry, once for the whole range and once for its period. */
function placedEntries(plan: FunnelPlan, { dialect }: Tables, events: Sql): Sql {
  const { range, periodEdges, firstEntryOnly } = plan;
  const isEntry = plan.inAnyOrder ? sql`true` : nth("is_step", 0);
  const inRange = sql`(select * from ${events} where ${isEntry} and time < ${whole(range.end)})`;
  const placed = periodEdges
    ? sql`(select *, for_period * (1 + ${bucketOf(dialect, TIME, periodEdges)}) as funnel from ${inRange} ${copies("for_period", 2)})`
    : withColumns(inRange, [sql`0 as funnel`]);
  const allowed = firstEntryOnly
    ? sql`(select * from ${withColumns(placed, [sql`min(time) over (partition by person, funnel) as first_time`])} where time = first_time)`
    : placed;
  const reaches = (step: number): Sql => sql`${nth("arrival", 0, step)} <= deadline`;
  const later = laterSteps(plan);
  const depth = join([sql`1`, ...later.map((step) => sql`case when ${reaches(step)} then 1 else 0 end`)], " + ");
  const elapsed = later.map(
    (step) => sql`${onlyIf(reaches(step), sql`${nth("arrival", 0, step)} - time`)} as ${nth("elapsed", step)}`,
  );
  return sql`(
    select ${join([sql`person, funnel, key, time, ${depth} as depth`, ...elapsed])}
    from ${allowed} where not ${hasUnset(sql`held`)})`;
}

function overFuture(partition: Sql, minGapMs: 0 | 1): Sql {
  const nearest = minGapMs === 0 ? sql`current row` : sql`1 preceding`;
  return sql`over (partition by ${partition} order by time desc range between unbounded preceding and ${nearest})`;
}

function laterSteps({ steps }: FunnelPlan): number[] {
  return [...steps.keys()].slice(1);
}
