import type { SeriesChoice } from "../../report.ts";

// Which series a trend's chart draws. The dashboard imports this file, so keep it light.

export type SeriesName = Omit<SeriesChoice, "drawn">;

/** One for each of a chart's colours. */
const DRAWN_AT_FIRST = 8;

export const idOf = ({ of, index, group }: SeriesName): string => JSON.stringify({ of, index, group });

export function drawnRows<Row extends { readonly series: SeriesName }>(
  rows: readonly Row[],
  choices: readonly SeriesChoice[] = [],
): readonly Row[] {
  // A lone series has no checkbox, so it could never be shown again.
  if (rows.length === 1) return rows;
  // A formula is seldom on the scale of its metrics, so at first it is drawn without them.
  const of = rows.some(({ series }) => series.of === "formula") ? "formula" : "metric";
  const atFirst = rows.filter(({ series }) => series.of === of).slice(0, DRAWN_AT_FIRST);
  const chosen = new Map(choices.map((choice) => [idOf(choice), choice.drawn]));
  return rows.filter((row) => chosen.get(idOf(row.series)) ?? atFirst.includes(row));
}
