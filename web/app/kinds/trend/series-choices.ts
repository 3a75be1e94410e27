import type { SeriesChoice } from "../../../../src/query/report.ts";
import { COLOURS } from "../../charts/marks.tsx";
import type { Column } from "./formats.ts";
import { idOf, type TrendRow } from "./rows.ts";

// Which series a trend's chart draws. An empty list of choices is `undefined`, to keep it out of the address.

type Choices = SeriesChoice[] | undefined;

export function drawnRows(rows: readonly TrendRow[], choices: Choices = []): readonly TrendRow[] {
  // A lone series has no checkbox, so it could never be shown again.
  if (rows.length === 1) return rows;
  // A formula is seldom on the scale of its metrics, so at first it is drawn without them.
  const hasFormula = rows.some(({ series }) => series.of === "formula");
  const atFirst = rows.filter(({ series }) => series.of === (hasFormula ? "formula" : "metric")).slice(0, COLOURS);
  const chosen = new Map(choices.map((choice) => [idOf(choice), choice.drawn]));
  return rows.filter((row) => chosen.get(row.id) ?? atFirst.includes(row));
}

export function toggled(choices: Choices, row: TrendRow, rows: readonly TrendRow[]): Choices {
  const drawn = !drawnRows(rows, choices).includes(row);
  const others = choices?.filter((choice) => idOf(choice) !== row.id) ?? [];
  return orNone(drawnRows(rows).includes(row) === drawn ? others : [...others, { ...row.series, drawn }]);
}

/** Keeps the choices with their metrics and formulas as those move. `places` are their old indexes, in new order. */
export function rearranged<Choice extends Column>(
  choices: readonly Choice[] | undefined,
  places: Record<Column["of"], readonly number[]>,
): Choice[] | undefined {
  const moved = (choice: Choice): Choice[] =>
    places[choice.of].flatMap((old, index) => (old === choice.index ? { ...choice, index } : []));
  return orNone(choices?.flatMap(moved) ?? []);
}

function orNone<Choice>(choices: Choice[]): Choice[] | undefined {
  return choices.length > 0 ? choices : undefined;
}
