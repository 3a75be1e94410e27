import quickselect from "quickselect";
import type { FunnelCounts, FunnelPlan } from "../../../query/funnel.ts";
import type { FunnelFocus } from "../../../query/people.ts";
import { Buckets } from "./buckets.ts";
import { type Attempt, Attempts } from "./funnel-attempts.ts";
import { ALL, type CellsState, GroupCells } from "./group-cells.ts";
import { type Kernel, rankByCount, type Tally } from "./kernel.ts";
import { NumberList } from "./number-list.ts";
import type { Timelines } from "./timelines.ts";

export const funnelKernel: Kernel<FunnelPlan, FunnelCounts, FunnelFocus> = {
  selections: ({ steps, holdConstant }) => [
    ...steps.map(({ selector }, i) => ({
      selectors: [selector],
      isKeyed: i === 0,
      ...(holdConstant.length > 0 && { compared: holdConstant }),
    })),
    ...steps.map(({ barriers }) => ({ selectors: barriers })),
  ],

  ranking: (plan) =>
    rankByCount((lists, count) => new Attempts(plan, lists).each(wholeRange(plan), ({ key }) => count(key))),

  tally: (plan, shown) => new FunnelTally(plan, shown),

  findPeople(plan, { step, outcome, bucket }, lists, found) {
    const range = bucket === null ? wholeRange(plan) : new Buckets(plan.periodEdges?.slice(bucket, bucket + 2) ?? []);
    new Attempts(plan, lists).each(range, ({ slot, key, depth, isPending }) => {
      if (outcome === "reached" ? depth >= step : depth === step - 1 && isPending === (outcome === "pending"))
        found(slot, key);
    });
  },
};

function wholeRange({ range }: FunnelPlan): Buckets {
  return new Buckets([range.start, range.end]);
}

interface FunnelState extends CellsState {
  readonly elapsed: Map<number, Float64Array>;
}

/** A row has the whole range, then each period; each of those has two cells a step: reached, and pending. */
class FunnelTally implements Tally<FunnelCounts> {
  readonly #plan: FunnelPlan;
  readonly #whole: Buckets;
  readonly #periods: Buckets | null;
  readonly #funnels: number;
  readonly #funnelWidth: number;
  readonly #groups: GroupCells;
  /** Every time taken to a step, by the step's cell. The shown groups have the same rows on every thread. */
  readonly #elapsed: (NumberList | undefined)[];

  constructor(plan: FunnelPlan, shown: readonly number[]) {
    this.#plan = plan;
    this.#whole = wholeRange(plan);
    this.#periods = plan.periodEdges && new Buckets(plan.periodEdges);
    this.#funnels = 1 + (this.#periods?.count ?? 0);
    this.#funnelWidth = 2 * plan.steps.length;
    this.#groups = new GroupCells(this.#funnels * this.#funnelWidth, shown);
    this.#elapsed = new Array(this.#groups.cells.length);
  }

  add(lists: readonly Timelines[]): void {
    const attempts = new Attempts(this.#plan, lists);
    attempts.each(this.#whole, (attempt) => this.#count(0, attempt));
    if (this.#periods) attempts.each(this.#periods, (attempt) => this.#count(1 + attempt.bucket, attempt));
  }

  #count(funnel: number, attempt: Attempt): void {
    const offset = funnel * this.#funnelWidth;
    this.#countFrom(offset, attempt);
    if (attempt.key !== ALL) this.#countFrom(this.#groups.rowOf(attempt.key) + offset, attempt);
  }

  #countFrom(first: number, { depth, isPending, elapsedMs }: Attempt): void {
    const { cells } = this.#groups;
    cells[first]++;
    for (let step = 1; step < depth; step++) {
      cells[first + 2 * step]++;
      this.#elapsedAt(first + 2 * step).push(elapsedMs[step]);
    }
    if (isPending) cells[first + 2 * depth + 1]++;
  }

  #elapsedAt(cell: number): NumberList {
    this.#elapsed[cell] ??= new NumberList();
    return this.#elapsed[cell];
  }

  countsOf(key: number): FunnelCounts {
    const row = this.#groups.rowOf(key);
    const { cells } = this.#groups;
    return Array.from({ length: this.#funnels }, (_, funnel) =>
      this.#plan.steps.map((_step, step) => {
        const cell = row + funnel * this.#funnelWidth + 2 * step;
        const medianMs = cells[cell] === 0 ? null : step === 0 ? 0 : median(this.#elapsedAt(cell).values);
        return { reached: cells[cell], pending: cells[cell + 1], medianMs };
      }),
    );
  }

  keys(): number[] {
    return this.#groups.keys();
  }

  state(): FunnelState {
    const elapsed = new Map<number, Float64Array>();
    for (const [cell, list] of this.#elapsed.entries()) if (list) elapsed.set(cell, list.values.slice());
    return { ...this.#groups.state(), elapsed };
  }

  merge(state: FunnelState): void {
    this.#groups.merge(state);
    for (const [cell, values] of state.elapsed) this.#elapsedAt(cell).pushAll(values);
  }
}

/** By selection, in place: sorting would cost as much as the funnel. */
function median(values: Float64Array): number {
  const middle = values.length >>> 1;
  quickselect(values as unknown as number[], middle);
  if (values.length % 2 === 1) return values[middle];
  let below = values[0];
  for (let i = 1; i < middle; i++) if (values[i] > below) below = values[i];
  return (below + values[middle]) / 2;
}
