import sql, { join, type Sql } from "sql-template-tag";
import { quoted } from "../../model/text.ts";
import type { Staging } from "../../store/staging.ts";
import { constant, mayBeNumber } from "./cell-sql.ts";
import type { Job } from "./job.ts";
import { type Column, columnSql } from "./table.ts";

const GAP = String.raw`\p{Zs}'’`;
const NUMBER = String.raw`[\d０-９](?:[\d０-９.,．${GAP}]*[\d０-９])?`;
const MONEY = String.raw`(?:(?:\p{Sc}\p{Zs}*)?${NUMBER}|${NUMBER}\p{Zs}?\p{Sc})`;
/** As a spreadsheet shows money, losses and an accountant's zero. */
const AMOUNT = constant(
  String.raw`\s*(?:[-−+]?${MONEY}|\(${MONEY}\)|${MONEY}-|\p{Sc}\p{Zs}*(?:[-−]${NUMBER}|\(${NUMBER}\)|-))\s*`,
);
const MARK = constant(String.raw`[\p{Sc}(０-９]|\d-\s*$`);
/** Where these signs lead, a comma parts the thousands. */
const WITH_THOUSANDS = constant(String.raw`[$£¥₹][^\d]*\d{1,3}(,\d{2,3})*,\d{3}(\.\d+)?[^\d,]*$`);
const PERCENTAGE = constant(String.raw`-?${NUMBER}\p{Zs}?%`);

interface Evidence {
  readonly example: string | null;
  readonly currencies: number;
  /** Whether most cells are numbers or amounts, and not all are in brackets, as the marks of footnotes are. */
  readonly isOfNumbers: boolean;
}

/** The table with `$5`, `5 €`, `(5)` and `5-` as bare numbers, in the columns of numbers that have one currency at most. */
export async function withBareAmounts(job: Job, from: Sql, columns: readonly Column[]): Promise<Sql> {
  if (columns.length === 0) return from;
  const { db } = job.staging;
  const { marked } = await db.row<{ marked: (boolean | null)[] }>(sql`
    select [${join(columns.map((column) => sql`bool_or(${isMarked(columnSql(column))})`))}] as marked from ${from}`);
  const replaced: Sql[] = [];
  for (const column of columns.filter((_, i) => marked[i])) {
    const cell = columnSql(column);
    const { example, currencies, isOfNumbers } = await db.row<Evidence>(sql`
      select min(${cell}) filter (${isMarked(cell)}) as example,
        count(distinct nullif(regexp_extract(${cell}, '\\p{Sc}'), '')) as currencies,
        2 * count_if(regexp_full_match(${cell}, ${AMOUNT})) > count(*) and not bool_and(regexp_matches(${cell}, '^\\s*\\(\\d+\\)')) as "isOfNumbers"
      from ${from} where trim(${cell}) <> ''`);
    if (currencies > 1 || !isOfNumbers) continue;
    job.warn(
      `The column ${quoted(column.name)} has amounts such as ${quoted(example as string)}, which are stored as numbers.`,
    );
    replaced.push(sql`if(${isMarked(cell)}, ${bare(cell)}, ${cell}) as ${cell}`);
  }
  return replaced.length === 0 ? from : sql`(select * replace (${join(replaced)}) from ${from})`;
}

function isMarked(cell: Sql): Sql {
  const mayBe = sql`${cell} < '0' or strlen(${cell}) <> length(${cell}) or contains(${cell}, '$') or suffix(${cell}, '-') or suffix(${cell}, ' ')`;
  return sql`case when not ${mayBeNumber(cell)} then false
    when ${mayBe} then regexp_matches(${cell}, ${MARK}) and regexp_full_match(${cell}, ${AMOUNT}) else false end`;
}

/** Its decimal mark is settled later, with the column's. */
function bare(cell: Sql): Sql {
  const narrow = sql`translate(${cell}, '０１２３４５６７８９．', '0123456789.')`;
  const digits = sql`regexp_replace(${narrow}, '[^0-9.,]', '', 'g')`;
  const ungrouped = sql`if(regexp_matches(${narrow}, ${WITH_THOUSANDS}), replace(${digits}, ',', ''), ${digits})`;
  return sql`if(${digits} = '', '0', if(regexp_matches(${cell}, '[-−(]'), '-', '') || ${ungrouped})`;
}

/** A warning for each column whose percentages or amounts are still text, since sums would miss them. */
export async function warnOfAmounts(staging: Staging): Promise<string[]> {
  const { from, columns } = staging.rows(sql`staged_events`);
  const numeric = [...columns].filter(([, { isWords }]) => !isWords);
  if (numeric.length === 0) return [];
  const examples = numeric.map(([, { text, number }]) => {
    return sql`min(case when ${number} is not null or not ${mayBeNumber(text)} then null
      when ${isMarked(text)} or regexp_full_match(${text}, ${PERCENTAGE}) then ${text} end)`;
  });
  const { found } = await staging.db.row<{ found: (string | null)[] }>(
    sql`select [${join(examples)}] as found from ${from}`,
  );
  return numeric.flatMap(([name], i) => {
    const example = found[i];
    if (example === null) return [];
    return `The column ${quoted(name)} has values such as ${quoted(example)}, which stay text. Sums pass over them; --select can make them numbers.`;
  });
}
