import sql, { join } from "sql-template-tag";
import { quoted } from "../../model/text.ts";
import type { Staging } from "../../store/staging.ts";
import { constant, mayBeNumber } from "./cell-sql.ts";

const DIGITS = String.raw`\d[\d.,]*`;
const AMOUNT = constant(
  String.raw`[-(]?\p{Sc}\p{Zs}?-?${DIGITS}\)?|-?${DIGITS}\p{Zs}?[\p{Sc}%]|\(${DIGITS}\)|${DIGITS}-|[０-９．]+`,
);

/** A warning for each column with values such as `$5` or `(5)`. They are stored as text, and would be missed in sums. */
export async function warnOfAmounts(staging: Staging): Promise<string[]> {
  const { from, columns } = staging.rows(sql`staged_events`);
  const numeric = [...columns].filter(([, { isWords }]) => !isWords);
  if (numeric.length === 0) return [];
  const examples = numeric.map(([, { text, number }]) => {
    return sql`min(case when ${number} is not null or not ${mayBeNumber(text)} then null
      when regexp_full_match(${text}, ${AMOUNT}) then ${text} end)`;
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
