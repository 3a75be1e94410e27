import sql, { join, type Sql } from "sql-template-tag";
import {
  type ChangePlan,
  type FunnelItems,
  isRatio,
  MOMENTS,
  SQUARES,
  type TrendItems,
  WITH_REST,
} from "../../query/kinds/change/plan.ts";
import { countsPeople } from "../../query/kinds/trend/plan.ts";
import { QUESTION_LIMITS } from "../../query/limits.ts";
import type { Compiler } from "./compiler.ts";
import { allOf, copies, double, nth, onlyIf, picked, whole, withColumns } from "./expressions.ts";
import { entriesOf } from "./funnel-attempts.ts";
import { decodeKey, encodeKey, keyPart, type Labelled } from "./groups.ts";
import { Scan } from "./scan.ts";
import type { Tables } from "./tables.ts";

/** Split 0 is the whole, and the properties follow. `moment_i` has the moment at that place. */
type MomentsRow = Labelled & { readonly split: number; readonly key: string } & Record<`moment_${number}`, number>;

export const changeCompiler: Compiler<ChangePlan, MomentsRow> = {
  tally(plan, tables, labelled) {
    const places = isRatio(plan.items) ? [0, 1, 2, 3] : [0, 1];
    const [own, total] = ["own", "total"].map((name) => places.map((j) => nth(name, j)));
    const count = plan.splits.length + 1;
    const key = picked(sql`split`, count, (split) => (split === 0 ? sql`''` : nth("key", split - 1)));
    const sums = places.map(
      (j) =>
        sql`sum(case when period = ${whole(j % 2)} then ${j < 2 ? sql`amount` : double(1)} else 0 end) as ${own[j]}`,
    );
    const byPerson = sql`(
      select split, key, person, loner, ${join(sums)}
      from (select *, ${key} as key from ${itemsOf(plan, tables)} ${copies("split", count)})
      group by split, key, person, loner)`;
    const withTotals = withColumns(
      byPerson,
      places.map((j) => sql`sum(${own[j]}) over (partition by split, person, loner) as ${total[j]}`),
    );
    const moment = (place: number, term: Sql): Sql => sql`sum(${term}) as ${nth("moment", place)}`;
    const moments = places.flatMap((j) => [
      moment(j, own[j]),
      ...places.slice(j).map((k) => moment(SQUARES + 4 * j + k, sql`${own[j]} * ${own[k]}`)),
      ...places.map((k) => moment(WITH_REST + 4 * j + k, sql`${own[j]} * (${total[k]} - ${own[k]})`)),
    ]);
    const numbered = sql`(
      select split, key, ${join(moments)}, row_number() over (partition by split order by key) as place
      from ${withTotals} group by split, key)`;
    return sql`select * from ${labelled(numbered)} where place <= ${whole(QUESTION_LIMITS.changeValues + 1)} order by place`;
  },

  countsOf({ splits }, rows) {
    const momentsOf = (row?: MomentsRow): number[] =>
      Array.from({ length: MOMENTS }, (_, i) => row?.[`moment_${i}`] ?? 0);
    return {
      whole: momentsOf(rows.find(({ split }) => split === 0)),
      splits: splits.map((_, i) => {
        const own = rows.filter(({ split }) => split === i + 1);
        if (own.length > QUESTION_LIMITS.changeValues) return null;
        return own
          .map((row) => ({ value: decodeKey(row.key)[0], moments: momentsOf(row) }))
          .filter(({ moments }) => moments.some((sum) => sum !== 0));
      }),
    };
  },

  people() {
    throw new Error("A change lists no people.");
  },
};

/** `period, person, loner, amount`, and `key_i` for each split. `loner` makes each event of nobody a person. */
function itemsOf({ items, splits, without, covers }: ChangePlan, tables: Tables): Sql {
  const rows = items.measure === "conversion" ? entries(items, splits, tables) : events(items, splits, covers, tables);
  const keys = splits.map((_, i) => keyPart(sql`keys`, i));
  const isByPerson = items.measure === "conversion" ? !items.funnels[0].countsEntries : countsPeople(items);
  const columnsOf = (pick: (key: Sql) => Sql, amount: Sql): Sql =>
    join([
      sql`period, person, loner, ${amount} as amount`,
      ...keys.map((key, i) => sql`${pick(key)} as ${nth("key", i)}`),
    ]);
  const ofFirst = (key: Sql): Sql => sql`min(${onlyIf(sql`time = first_time`, key)})`;
  const all = isByPerson
    ? sql`(
      select ${columnsOf(ofFirst, items.measure === "perPerson" ? sql`sum(amount)` : sql`max(amount)`)}
      from ${withColumns(rows, [sql`min(time) over (partition by period, person) as first_time`])}
      group by period, person, loner)`
    : sql`(select ${columnsOf((key) => key, sql`amount`)} from ${rows})`;
  const isKept = allOf(without.map(({ split, value }) => sql`${nth("key", split)} <> ${encodeKey([value])}`));
  return sql`(select * from ${all} where ${isKept})`;
}

/** This and the next give `period, person, loner, time, keys, amount`. */
function events(items: TrendItems, splits: ChangePlan["splits"], covers: ChangePlan["covers"], tables: Tables): Sql {
  const scan = new Scan(tables, covers, [items.selector]);
  const one = items.measure === "perPerson" ? scan.shareOf(double(1)) : double(1);
  const columns = [sql`${scan.key(splits)} as keys, ${items.amount ? scan.number(items.amount) : one} as amount`];
  const rows = countsPeople(items) ? scan.ofPeople(columns) : scan.rows([sql`${scan.person()} as person`, ...columns]);
  const numbered = withColumns(rows, [sql`case when person is null then row_number() over () else 0 end as loner`]);
  const [start, end] = (["start", "end"] as const).map((edge) =>
    picked(sql`period`, 2, (period) => whole(items.ranges[period][edge])),
  );
  return sql`(select * from ${numbered} ${copies("period", 2)} where amount is not null and time >= ${start} and time < ${end})`;
}

function entries({ funnels }: FunnelItems, splits: ChangePlan["splits"], tables: Tables): Sql {
  const selects = funnels.map((funnel, period) => {
    const amount = sql`case when depth = ${whole(funnel.steps.length)} then ${double(1)} else ${double(0)} end`;
    const rows = entriesOf({ ...funnel, breakdown: { properties: splits, limit: 0 } }, tables);
    return sql`select ${whole(period)} as period, person, 0 as loner, time, key as keys, ${amount} as amount from ${rows}`;
  });
  return sql`(${join(selects, " union all ")})`;
}
