import sql, { join, raw, type Sql } from "sql-template-tag";
import { Calendar, type Range } from "../../model/calendar.ts";
import { DAY_MS } from "../../model/duration.ts";
import { compareText } from "../../model/text.ts";
import type { GroupKey } from "../../query/expr/plan.ts";
import type { Grouped } from "../../query/groups.ts";
import type { Series, TrendCounts, TrendPlan } from "../../query/kinds/trend/plan.ts";
import { isSketch, measuresOf } from "../../query/rollup.ts";
import { estimateOf } from "../../sketch/hyperloglog.ts";
import type { EventRows } from "../../store/catalog/event-rows.ts";
import type { Snapshot } from "../../store/catalog/snapshot.ts";
import { type Connection, integer } from "../../store/duckdb/database.ts";
import { Buckets } from "../kernels/buckets.ts";
import { ALL, OTHER } from "../kernels/group-cells.ts";
import { largestKeys } from "../kernels/kernel.ts";
import { Amounts } from "../kernels/trend/measures.ts";
import type { Population } from "../readers/view.ts";
import { during, eventsToAdd, hasNewEvents, staleDays } from "./changes.ts";
import { MOST_ROWS, metricParts } from "./metric-parts.ts";
import { CODES_PER_REGISTER, merged } from "./parts.ts";
import type { Built, RollupTables } from "./tables.ts";

/** Counts from the cells that are still true, plus the raw events that they lack. `undefined` if the cells do not fit the trend. */
export async function countFromRollup(
  snapshot: Snapshot,
  { tables, built, now }: { tables: RollupTables; built: Built; now: Population },
  plan: TrendPlan,
  measures: readonly number[],
): Promise<Grouped<TrendCounts> | undefined> {
  if (!fitsCells(plan.edges, built, tables)) return undefined;
  const used = measures.map((place) => measuresOf(tables.rollup)[place]);
  const range = { start: plan.edges[0], end: plan.edges[plan.edges.length - 1] };
  const ofPeople = used.some(({ kind }) => kind === "people");
  const stale = (await staleDays(snapshot, tables, built, now, ofPeople))
    .map(({ start, end }): Range => ({ start: Math.max(start, range.start), end: Math.min(end, range.end) }))
    .filter(({ start, end }) => start < end);
  // This engine has every event file at hand, so the parts can be read together.
  const events: EventRows[] = [];
  for await (const part of eventsToAdd(snapshot, tables, built, now.state, stale, range)) events.push(...part);
  const cells = sql`${during([range])} and not ${during(stale)}`;
  const parts = await metricParts(snapshot.db, plan, measures, { tables, cells, events });
  const counts = parts && (await trendFromParts(snapshot.db, plan, parts, tables.rollup.registers));
  if (!counts) return undefined;
  const rawDays = stale.reduce((days, { start, end }) => days + Math.round((end - start) / DAY_MS), 0);
  return {
    ...counts,
    rollup: { name: tables.rollup.name, rawDays, addsFresh: hasNewEvents(built, now.state) },
    isApproximate: used.some(isSketch),
  };
}

/** Whether no cell lies across an edge: each is a midnight in the rollup's zone or, where cells are hours, a full hour. */
function fitsCells(edges: readonly number[], { hourlyFrom }: Built, { timezone }: RollupTables): boolean {
  const calendar = new Calendar(timezone);
  const hoursOf = new Map<string, readonly number[]>();
  return edges.every((edge) => {
    const date = calendar.dateOf(edge);
    if (edge < hourlyFrom) return calendar.startOf(date) === edge;
    if (!hoursOf.has(date)) hoursOf.set(date, calendar.periods("hour", date, date).edges);
    return hoursOf.get(date)?.includes(edge);
  });
}

/** One bucket of one group. */
interface Subtotal {
  readonly metric: number;
  readonly key: string;
  readonly bucket: number;
  readonly count: number;
  readonly sum: number | null;
}

/** A trend from the parts of each of its metrics, or `null` if they are too many. */
async function trendFromParts(
  db: Connection,
  plan: TrendPlan,
  parts: readonly Sql[],
  registers: number,
): Promise<Grouped<TrendCounts> | null> {
  const { metrics, breakdown, leadIn } = plan;
  const estimates = metrics.map(({ measure }, i) =>
    measure === "people" || measure === "distinct" ? new Estimates(db, parts[i], plan, registers) : null,
  );
  // Of a sketch, this shows only which groups exist.
  const selects = parts.map(
    (own, i) =>
      sql`select ${estimates[i] ? sql`distinct` : sql``} ${integer(i)} as metric, key, bucket, ${estimates[i] ? sql`0 as count, 0 as sum` : sql`count, sum`} from ${own}`,
  );
  const subtotals = await db.rows<Subtotal>(sql`${join(selects, " union all ")} limit ${integer(MOST_ROWS + 1)}`);
  if (subtotals.length > MOST_ROWS) return null;

  // As in the index, a group is a number, and numbers order as keys do.
  const keys = [...new Set(subtotals.map(({ key }) => key))]
    .map((json) => ({ json, key: JSON.parse(json) as GroupKey }))
    .sort((a, b) => compareKeys(a.key, b.key));
  const numbers = new Map(keys.map(({ json }, number) => [json, number]));
  const gather = (metric: number, amounts: Amounts, bucketOf: (bucket: number) => number): Amounts => {
    for (const own of subtotals) {
      if (own.metric !== metric) continue;
      for (const key of [ALL, numbers.get(own.key) as number])
        amounts.addSubtotal(key, bucketOf(own.bucket), own.count, own.sum ?? 0);
    }
    return amounts;
  };

  let shown: number[] = [];
  if (breakdown) {
    const sketched = await estimates[0]?.totalsByKey();
    // Two buckets: the lead-in, and the range.
    const summed = gather(
      0,
      new Amounts({ ...metrics[0], leadIn: 1, reach: 0 }, new Buckets([0, 1, 2]), null),
      (bucket) => Number(bucket >= leadIn),
    );
    const sizeOf = (number: number): number =>
      sketched ? (sketched.get(keys[number].json) ?? 0) : (summed.seriesOf(number).total ?? Number.NEGATIVE_INFINITY);
    shown = largestKeys({ keys: () => [...keys.keys()], sizeOf }, breakdown.limit);
  }

  const readers: ((place: number) => Series)[] = [];
  for (const [i, metric] of metrics.entries()) {
    const sketched = await estimates[i]?.series(shown.map((number) => keys[number].json));
    const summed = sketched
      ? undefined
      : gather(i, new Amounts(metric, new Buckets(plan.edges), shown), (bucket) => bucket);
    readers.push(sketched ?? ((place) => (summed as Amounts).seriesOf(place < 0 ? place : shown[place])));
  }
  const countsOf = (place: number): TrendCounts => readers.map((read) => read(place));
  if (!breakdown) return { all: countsOf(ALL) };
  const groups = shown.map((number, place) => ({ key: keys[number].key, counts: countsOf(place) }));
  return {
    all: countsOf(ALL),
    groups: keys.length > shown.length ? [...groups, { key: null, counts: countsOf(OTHER) }] : groups,
  };
}

function compareKeys(a: GroupKey, b: GroupKey): number {
  const place = a.findIndex((text, i) => text !== b[i]);
  const [own, other] = [a[place], b[place]];
  return own === null ? 1 : other === null ? -1 : compareText(own, other);
}

const TOTAL = -1;

/** One sketched metric of a trend. Its registers are many, so they are merged where they lie. */
class Estimates {
  readonly #db: Connection;
  readonly #parts: Sql;
  readonly #plan: TrendPlan;
  readonly #registers: number;

  constructor(db: Connection, parts: Sql, plan: TrendPlan, registers: number) {
    this.#db = db;
    this.#parts = parts;
    this.#plan = plan;
    this.#registers = registers;
  }

  async totalsByKey(): Promise<Map<string, number>> {
    const inRange = sql`(from ${this.#parts} where bucket >= ${integer(this.#plan.leadIn)})`;
    const rows = await this.#db.rows<{ key: string; value: number }>(this.#estimate(inRange, sql`key`));
    return new Map(rows.map(({ key, value }) => [key, value]));
  }

  /** The series of `ALL`, of `OTHER`, or of a shown key by its place. */
  async series(shown: readonly string[]): Promise<(place: number) => Series> {
    const { edges, leadIn } = this.#plan;
    const count = edges.length - 1 - leadIn;
    const placed =
      shown.length === 0
        ? sql`(select *, ${integer(ALL)} as target from ${this.#parts})`
        : sql`(
          select *, unnest([${integer(ALL)}, coalesce(place, ${integer(OTHER)})]) as target from ${this.#parts}
          left join (select unnest(keys) as key, generate_subscripts(keys, 1) - 1 as place from (select ${shown} as keys)) using (key))`;
    // A bucket counts in its own value, in the next `leadIn`, and unless it is before the range in the total.
    const spread = sql`(
      select target, count, sum, code, unnest(list_concat(
        range(greatest(bucket - ${integer(leadIn)}, 0), least(bucket + 1, ${integer(count)})),
        if(bucket >= ${integer(leadIn)}, [${integer(TOTAL)}], []))) as position
      from ${merged(placed, sql`target, bucket`)})`;
    const rows = await this.#db.rows<{ target: number; position: number; value: number }>(
      this.#estimate(spread, sql`target, position`),
    );
    const values = new Map(rows.map(({ target, position, value }) => [`${target} ${position}`, value]));
    const at = (place: number, position: number): number => values.get(`${place} ${position}`) ?? 0;
    return (place) => ({
      values: Array.from({ length: count }, (_, position) => at(place, position)),
      total: at(place, TOTAL),
    });
  }

  #estimate(parts: Sql, columns: Sql): Sql {
    return sql`
      select ${columns}, round(${raw(estimateOf({ filled: "filled", harmonic: "harmonic" }, this.#registers))}) as value from (
        select ${columns}, count(code)::double as filled, coalesce(sum(power(0.5, code % ${integer(CODES_PER_REGISTER)})), 0) as harmonic
        from ${merged(parts, columns)} group by ${columns})`;
  }
}
