import { durationMs } from "../../../model/duration.ts";
import { FootfallError } from "../../../model/errors.ts";
import { adjustByPriors } from "../../../stats/cuped.ts";
import { mergeMoments, noMoments, total } from "../../../stats/moments.ts";
import { Traffic } from "../../../stats/power.ts";
import type { Planner } from "../../planner.ts";
import type { Warning } from "../../warning.ts";
import {
  type ExperimentCounts,
  type ExperimentPlan,
  edgesWithin,
  longestLookbackMs,
  planMetric,
} from "../experiment/plan.ts";
import type { PowerQuery } from "./schema.ts";

/** What a test would meet, going by the project's own events. */
export interface MeasuredBaseline {
  readonly people: number;
  readonly traffic: Traffic;
  readonly baseline?: number;
  /** Left out for a plain rate, whose spread follows from it. */
  readonly sd?: number;
  readonly warnings: readonly Warning[];
}

/** An experiment of one arm, sliced by day and at the last start whose window has ended. */
export function planBaseline(
  { exposure = { filters: [] }, metric, window, filters }: PowerQuery,
  planner: Planner,
): { plan: ExperimentPlan; measure(counts: ExperimentCounts): MeasuredBaseline } {
  const { timeframe, nouns, unit } = planner;
  const { nowMs, fields } = timeframe;
  const windowMs = durationMs(window);
  const dayEdges = timeframe.periods("day").edges;
  const edges = edgesWithin(timeframe.range, [...dayEdges, nowMs - windowMs]);
  const exposures = planner.selector(exposure, filters);
  const metrics = metric ? [planMetric(metric, exposures, filters, planner)] : [];

  function measure({ cells }: ExperimentCounts): MeasuredBaseline {
    const people = total(cells, (cell) => cell.people);
    if (people < 2) {
      const message = `Too few ${nouns.plural} have the exposure from ${fields.from} to ${fields.to} to measure anything.`;
      throw new FootfallError("no_traffic", message, { path: "exposure" });
    }
    const newcomers = dayEdges.slice(1).map(() => 0);
    for (const { slice, people } of cells) newcomers[dayEdges.findLastIndex((edge) => edge <= edges[slice])] += people;
    // Days before the first exposure, and one that is not over, would make the traffic seem thinner than it is.
    const first = newcomers.findIndex((count) => count > 0);
    const ended = dayEdges.findLastIndex((edge) => edge <= nowMs);
    const traffic = new Traffic(newcomers.slice(first, Math.max(first + 1, ended)));
    return { people, traffic, warnings: [], ...(metric && baselineOf(cells)) };
  }

  function baselineOf(cells: ExperimentCounts["cells"]): Pick<MeasuredBaseline, "baseline" | "sd" | "warnings"> {
    const finished = cells.filter(({ pending }) => pending === 0);
    const hasFinished = total(finished, (cell) => cell.people) >= 2;
    const moments = (hasFinished ? finished : cells).reduce(
      (sum, cell) => mergeMoments(sum, cell.metrics[0]),
      noMoments(),
    );
    const { samples, removed } = adjustByPriors([[moments]]);
    const isRate = metrics[0].measure === "conversion" && removed === 0;
    const message = `${unit ? `No ${nouns.singular}` : "Nobody"}'s window of ${window} has ended yet, so the baseline may be too low. Use earlier dates or a shorter window.`;
    return {
      baseline: moments.sum / moments.people,
      sd: isRate ? undefined : Math.sqrt(samples[0][0].squares / (moments.people - 1)),
      warnings: hasFinished ? [] : [{ code: "unfinished", message }],
    };
  }

  const plan: ExperimentPlan = {
    kind: "experiment",
    exposure: exposures,
    variant: null,
    edges,
    covers: { start: timeframe.range.start, end: timeframe.range.end + windowMs },
    looksBackTo: timeframe.range.start - longestLookbackMs(metrics),
    windowMs,
    lastMs: Number.POSITIVE_INFINITY,
    keepsMixed: false,
    nowMs,
    metrics,
    breakdown: null,
  };
  return { plan, measure };
}
