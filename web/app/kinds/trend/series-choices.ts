import { drawnRows, idOf } from "../../../../src/query/kinds/trend/drawn-series.ts";
import type { Column } from "../../../../src/query/kinds/trend/formats.ts";
import type { SeriesChoice } from "../../../../src/query/report.ts";
import type { TrendRow } from "./rows.ts";

// The series of a trend that were ticked or unticked. An empty list of choices is `undefined`, to keep it out of the address.

type Choices = SeriesChoice[] | undefined;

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
