import type { RowCell } from "../../../../src/query/csv.ts";
import type { FunnelAnswer } from "../../../../src/query/kinds/funnel/present.ts";
import { withShorterWindows } from "../../../../src/query/kinds/funnel/shorter-windows.ts";
import { isSplit, type Slice, sameSliceIn, slicesOf, splitLabel, wholeOf, wholesOf } from "../../answers/slices.ts";
import type { Answers, Download } from "../../answers/view.ts";
import type { Counted } from "../../api/units.ts";
import { seriesRows } from "../../charts/series.ts";
import { durationLabel, shareOf } from "../../lib/format.ts";
import { conversionSeries } from "./history.tsx";
import { countLabel, type FunnelFields, lastOf, type Stage, stagesOf, stepTitle } from "./stages.ts";

export const funnelDownload: Download<FunnelAnswer> = async ({ answers, chart }, counted, ask) => {
  const [answer] = answers;
  if (chart === "time" && answer.segments) return medianRows(answer, counted);
  if (chart === "time")
    return [
      ...medianRows(answer, counted),
      [],
      ...completionRows(await ask(withShorterWindows(answer.query)), counted),
    ];
  if (chart !== "history") return stepRows(answers, counted);
  const [starts = [], earlierStarts] = answers.map((one) => one?.periods?.map(({ start }) => start));
  return seriesRows(answer.query.interval ?? "period", conversionSeries(answers), starts, earlierStarts);
};

function stepRows([answer, previous]: Answers<FunnelAnswer>, counted: Counted): RowCell[][] {
  const headings = [
    countLabel(answer.query, counted),
    "Of the first step",
    "Of the step before",
    "Pending",
    "Dropped",
    "Median (ms)",
  ];
  const cells = (stage: Stage | undefined): RowCell[] =>
    stage
      ? [stage.reached, stage.ofFirst, stage.ofPrevious, stage.pending, stage.dropped, stage.medianMs]
      : headings.map(() => null);
  const earlier = previous ? headings.map((heading) => `${heading}, before`) : [];
  return bySlice(answer, counted, ["Step", ...headings, ...earlier], (slice) => {
    const same = previous && sameSliceIn<FunnelFields>(previous, slice);
    const before = previous && same && stagesOf(previous, same);
    return stagesOf(answer, slice).map((stage, i) => [
      stepTitle(answer.query, i),
      ...cells(stage),
      ...(previous ? cells(before?.[i]) : []),
    ]);
  });
}

function medianRows(answer: FunnelAnswer, counted: Counted): RowCell[][] {
  return bySlice(answer, counted, ["From the first step to", "Median (ms)"], (slice) =>
    stagesOf(answer, slice)
      .map(({ medianMs }, i) => [stepTitle(answer.query, i), medianMs])
      .slice(1),
  );
}

function completionRows(answers: readonly FunnelAnswer[], counted: Counted): RowCell[][] {
  const completed = answers.map((answer) => lastOf(stagesOf(answer, wholeOf(answer))).reached);
  const all = completed[completed.length - 1];
  return [
    ["Completed within", countLabel(answers[0].query, counted), "Share"],
    ...answers.map(({ query }, i) => [durationLabel(query.window), completed[i], shareOf(completed[i], all)]),
  ];
}

/** Everyone's rows or each segment's, and then each group's. */
function bySlice(
  answer: FunnelAnswer,
  { everyone }: Counted,
  header: string[],
  rows: (slice: Slice<FunnelFields>) => RowCell[][],
): RowCell[][] {
  if (!isSplit(answer)) return [header, ...rows(wholeOf(answer))];
  const slices = [
    ...wholesOf<FunnelFields>(answer).map((whole) => ({ ...whole, label: whole.label || everyone })),
    ...(answer.groups ? slicesOf<FunnelFields>(answer) : []),
  ];
  return [
    [splitLabel(answer), ...header],
    ...slices.flatMap((slice) => rows(slice).map((row) => [slice.label, ...row])),
  ];
}
