import { drawnRows, type SeriesName } from "../../query/kinds/trend/drawn-series.ts";
import type { TrendAnswer } from "../../query/kinds/trend/present.ts";
import type { Display } from "../../query/report.ts";
import { comparedSegments } from "../../query/report-questions.ts";
import type { CardAnswer } from "./protocol.ts";

export const HIDDEN = "(hidden)";

type Group = NonNullable<TrendAnswer["groups"]>[number];

/** One group of one compared segment. Without a breakdown it has no group, and without segments no `side`. */
interface Slice {
  readonly side: readonly (string | null)[];
  readonly group: Group | undefined;
  readonly rank: number;
}

/** A trend's group that is not drawn keeps only its place, so that the colours and the legend stay the same. */
export function withDrawnSeries(
  all: readonly CardAnswer[],
  { chart = "", segments, series: choices }: Display,
  periods: number,
): { answers: readonly CardAnswer[]; series?: Display["series"] } {
  if (all[0].query.kind !== "trend" || ["table", "totals"].includes(chart)) return { answers: all };
  const answers = all as readonly TrendAnswer[];
  const { metrics, formulas } = answers[0].query;
  const columns = [
    ...metrics.map((_, index) => ({ of: "metric" as const, index })),
    ...formulas.map((_, index) => ({ of: "formula" as const, index })),
  ];
  const rows = slicesOf(answers, segments, periods).flatMap((slice) =>
    columns.map((column) => ({ slice, series: { ...column, group: nameOf(slice.side, slice.group) } })),
  );
  const drawn = new Set(drawnRows(rows, choices));
  const shown = new Set([...drawn].map(({ slice }) => slice.group));
  const published = (group: Group, rank: number): Group => (shown.has(group) ? group : blank(group, rank));
  return {
    answers: answers.map((answer, i) => (i % periods ? answer : { ...answer, groups: answer.groups?.map(published) })),
    series: rows.map((row) => {
      const { side, group, rank } = row.slice;
      return { ...row.series, group: nameOf(side, group && published(group, rank)), drawn: drawn.has(row) };
    }),
  };
}

/** In the chart's order: every segment's first group, then every second one. */
function slicesOf(answers: readonly TrendAnswer[], segments: Display["segments"], periods: number): Slice[] {
  const names = comparedSegments(segments);
  const sides = segments && names.length > 0 ? segments.map((name) => [name]) : [[]];
  return sides
    .flatMap((side) => {
      const { groups = [undefined] } = answers[periods * (names.indexOf(side[0] as string) + 1)];
      return groups.map((group, rank) => ({ side, group, rank }));
    })
    .sort((a, b) => a.rank - b.rank);
}

function nameOf(side: Slice["side"], group: Group | undefined): SeriesName["group"] {
  return side.length > 0 ? [...side, ...(group?.key ?? [])] : group?.key && [...group.key];
}

function blank(group: Group, rank: number): Group {
  const empty = (list: Group["metrics"]): Group["metrics"] => list.map(() => ({ values: [], total: null }));
  const numbers = { metrics: empty(group.metrics), formulas: empty(group.formulas) };
  return group.other ? { ...group, ...numbers } : { key: group.key.map(() => `${HIDDEN} ${rank}`), ...numbers };
}
