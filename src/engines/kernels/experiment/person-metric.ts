import type { PersonMetric } from "../../../query/kinds/experiment/plan.ts";
import type { Selection } from "../kernel.ts";
import { scratchDoubles } from "../scratch.ts";
import { firstAtOrAfter, Seeker, type Timelines } from "../timelines.ts";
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
  priors({ length, slots, starts }: Subjects): Float64Array | undefined {
    const { lookbackMs } = this.#metric;
    if (lookbackMs !== undefined)
      return this.values({
        length,
        slots,
        starts: starts.map((start) => start - lookbackMs),
        lasts: starts.map((start) => start - 1),
      });
    if (!this.#priors) return undefined;
    const { times, values } = this.#priors as Timelines & { values: Float64Array };
    const [priors, own] = [scratchDoubles(length), new Seeker(this.#priors)];
    for (let i = 0; i < length; i++) {
      own.seek(slots[i]);
      let greatest = Number.NEGATIVE_INFINITY;
      for (
        let row = firstAtOrAfter(times, own.start, own.end, starts[i]);
        row < own.end && times[row] === starts[i];
        row++
      )
        if (values[row] > greatest) greatest = values[row];
      priors[i] = Number.isFinite(greatest) ? greatest : 0;
    }
    return priors;
  }
}

/** Testing so many rows without a branch is quicker than searching them. */
const FEW_ROWS = 16;

type Windows = Pick<Subjects, "length" | "slots" | "starts" | "lasts">;

function totals({ length, slots, starts, lasts }: Windows, list: Timelines, isSum: boolean, cap: number): Float64Array {
  const totals = scratchDoubles(length);
  const own = new Seeker(list);
  const { times } = list;
  const amounts = isSum ? list.values : undefined;
  for (let i = 0; i < length; i++) {
    own.seek(slots[i]);
    const start = starts[i];
    const last = lasts[i];
    let { start: row, end } = own;
    if (end - row > FEW_ROWS) {
      row = firstAtOrAfter(times, row, end, start);
      end = firstAtOrAfter(times, row, end, last + 1);
    }
    let total = 0;
    for (; row < end; row++) {
      const isInside = +(times[row] >= start) & +(times[row] <= last);
      total += amounts ? isInside * (amounts[row] || 0) : isInside;
    }
    totals[i] = Math.min(cap, total);
  }
  return totals;
}

/** The window is fixed, so the earliest event of each step is always the best. */
function conversions(
  { length, slots, starts, lasts }: Windows,
  steps: readonly Timelines[],
  minGapsMs: readonly number[],
): Float64Array {
  const reached = scratchDoubles(length);
  reached.set(starts.subarray(0, length));
  for (const [step, list] of steps.entries()) {
    const own = new Seeker(list);
    const [{ times }, minGapMs] = [list, minGapsMs[step]];
    for (let i = 0; i < length; i++) {
      own.seek(slots[i]);
      const row = firstAtOrAfter(times, own.start, own.end, reached[i] + minGapMs);
      reached[i] = row < own.end ? times[row] : Number.POSITIVE_INFINITY;
    }
  }
  for (let i = 0; i < length; i++) reached[i] = +(reached[i] <= lasts[i]);
  return reached;
}
