import type { PersonMetric } from "../../../query/kinds/experiment/plan.ts";
import type { Selection } from "../kernel.ts";
import { scratchDoubles } from "../scratch.ts";
import { firstAtOrAfter, type Matched, skipBefore, type Timelines } from "../timelines.ts";
import type { Subjects } from "./subjects.ts";

/** Reads one metric of an experiment out of one block, for all its subjects at once. */
export class MetricReader {
  readonly #metric: PersonMetric;
  readonly #steps: readonly Timelines[];
  /** The exposures again, with a property as their values. */
  readonly #priors: Timelines | undefined;

  static selections({ steps, property, priorProperty }: PersonMetric, exposure: Selection): Selection[] {
    return [
      ...steps.map((step) => ({ selectors: [step], amount: property })),
      ...(priorProperty ? [{ selectors: exposure.selectors, amount: priorProperty }] : []),
    ];
  }

  /** Takes its own lists off the front of `lists`. */
  constructor(metric: PersonMetric, lists: Timelines[]) {
    this.#metric = metric;
    this.#steps = lists.splice(0, metric.steps.length);
    this.#priors = metric.priorProperty && lists.shift();
  }

  /** Of each one's events from their start to their last instant, both included. */
  values(windows: Windows): Float64Array {
    const { measure, cap, minGapsMs } = this.#metric;
    return measure === "conversion"
      ? conversions(windows, this.#steps, minGapsMs)
      : totals(windows, this.#steps[0], measure === "sum", cap);
  }

  /** For CUPED; `undefined` without it. */
  priors({ length, rowsIn, starts }: Subjects): Float64Array | undefined {
    const { lookbackMs } = this.#metric;
    if (lookbackMs !== undefined)
      return this.values({
        length,
        rowsIn,
        starts: starts.map((start) => start - lookbackMs),
        lasts: starts.map((start) => start - 1),
      });
    if (!this.#priors) return undefined;
    const { times, values } = this.#priors as Timelines & { values: Float64Array };
    const [priors, own] = [scratchDoubles(length), rowsIn(this.#priors)];
    for (let i = 0; i < length; i++) {
      let greatest = Number.NEGATIVE_INFINITY;
      for (
        let row = firstAtOrAfter(times, own.starts[i], own.ends[i], starts[i]);
        row < own.ends[i] && times[row] === starts[i];
        row++
      )
        if (values[row] > greatest) greatest = values[row];
      priors[i] = Number.isFinite(greatest) ? greatest : 0;
    }
    return priors;
  }
}

type Windows = Pick<Subjects, "length" | "rowsIn" | "starts" | "lasts">;

function totals(
  { length, rowsIn, starts, lasts }: Windows,
  list: Timelines,
  isSum: boolean,
  cap: number,
): Float64Array {
  const totals = scratchDoubles(length);
  const { starts: firsts, ends } = rowsIn(list);
  const { times } = list;
  const amounts = isSum ? list.values : undefined;
  for (let i = 0; i < length; i++) {
    const start = starts[i];
    const last = lasts[i];
    let total = 0;
    for (let row = firsts[i], end = ends[i]; row < end && times[row] <= last; row++)
      total += +(times[row] >= start) * (amounts ? amounts[row] || 0 : 1);
    totals[i] = Math.min(total, cap);
  }
  return totals;
}

/** The window is fixed, so the earliest event of each step is always the best. */
function conversions(
  { length, rowsIn, starts, lasts }: Windows,
  steps: readonly Timelines[],
  minGapsMs: readonly number[],
): Float64Array {
  const reached = scratchDoubles(length);
  reached.set(starts.subarray(0, length));
  for (const [step, list] of steps.entries()) moveOn(reached, rowsIn(list), list.times, minGapsMs[step]);
  for (let i = 0; i < length; i++) reached[i] = +(reached[i] <= lasts[i]);
  return reached;
}

function moveOn(reached: Float64Array, { starts, ends }: Matched, times: Float64Array, minGapMs: number): void {
  for (let i = 0; i < reached.length; i++) {
    const row = skipBefore(times, starts[i], ends[i], reached[i] + minGapMs);
    reached[i] = row < ends[i] ? times[row] : Number.POSITIVE_INFINITY;
  }
}
