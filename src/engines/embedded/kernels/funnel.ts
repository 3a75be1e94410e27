import type { FunnelCounts, FunnelPlan, StepCounts } from "../../../query/funnel.ts";
import type { FunnelFocus } from "../../../query/people.ts";
import { Buckets } from "./buckets.ts";
import { Attempts } from "./funnel-attempts.ts";
import { ALL, type CellsState, GroupCells } from "./group-cells.ts";
import { type Kernel, rankByCount, type Tally } from "./kernel.ts";
import { median } from "./median.ts";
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

  ranking(plan) {
    const attempts = new Attempts();
    return rankByCount((lists, count) => {
      const { length, depths, keys } = attempts.find(plan, lists, wholeRange(plan));
      for (let i = 0; i < length; i++) if (depths[i] > 0) count(keys[i]);
    });
  },

  tally: (plan, shown) => new FunnelTally(plan, shown),

  findPeople(plan, { step, outcome, bucket }, lists, found) {
    const range = bucket === null ? wholeRange(plan) : new Buckets(plan.periodEdges?.slice(bucket, bucket + 2) ?? []);
    const { length, slots, keys, depths, isOpen } = new Attempts().find(plan, lists, range);
    for (let i = 0; i < length; i++) {
      const stoppedHere = depths[i] > 0 && depths[i] === step - 1;
      const isFound = outcome === "reached" ? depths[i] >= step : stoppedHere && isOpen[i] === +(outcome === "pending");
      if (isFound) found(slots[i], lists[0].keys ? keys[i] : ALL);
    }
  },
};

function wholeRange({ range }: FunnelPlan): Buckets {
  return new Buckets([range.start, range.end]);
}

interface FunnelState extends CellsState {
  readonly elapsed: Map<number, Float64Array>;
}

/** A row has the whole range, then each period. Each of those counts its attempts by depth: closed, then still open. */
class FunnelTally implements Tally<FunnelCounts> {
  readonly #plan: FunnelPlan;
  readonly #attempts = new Attempts();
  readonly #periods: Buckets | null;
  readonly #funnels: number;
  readonly #funnelWidth: number;
  readonly #groups: GroupCells;
  /** Every time taken to a step, under the cell of that depth. The shown groups have the same rows on every thread. */
  readonly #elapsed: (NumberList | undefined)[];

  constructor(plan: FunnelPlan, shown: readonly number[]) {
    this.#plan = plan;
    this.#periods = plan.periodEdges && new Buckets(plan.periodEdges);
    this.#funnels = 1 + (this.#periods?.count ?? 0);
    this.#funnelWidth = 2 * plan.steps.length;
    this.#groups = new GroupCells(this.#funnels * this.#funnelWidth, shown);
    this.#elapsed = new Array(this.#groups.cells.length);
  }

  add(lists: readonly Timelines[]): void {
    for (const [firstFunnel, buckets] of [wholeRange(this.#plan), this.#periods].entries()) {
      if (buckets === null) continue;
      const attempts = this.#attempts.find(this.#plan, lists, buckets);
      this.#count(attempts, firstFunnel, false);
      if (lists[0].keys) this.#count(attempts, firstFunnel, true);
    }
  }

  #count({ length, buckets, keys, depths, isOpen, elapsedMs }: Attempts, firstFunnel: number, byGroup: boolean): void {
    const groups = this.#groups;
    const width = this.#funnelWidth;
    for (let i = 0, read = 0; i < length; i++) {
      const depth = depths[i];
      if (depth === 0) continue;
      const first = (byGroup ? groups.rowOf(keys[i]) : 0) + (firstFunnel + buckets[i]) * width;
      groups.cells[first + 2 * (depth - 1) + isOpen[i]]++;
      for (let step = 1; step < depth; step++) this.#elapsedAt(first + 2 * step).push(elapsedMs[read++]);
    }
  }

  #elapsedAt(cell: number): NumberList {
    this.#elapsed[cell] ??= new NumberList();
    return this.#elapsed[cell];
  }

  countsOf(key: number): FunnelCounts {
    const row = this.#groups.rowOf(key);
    return Array.from({ length: this.#funnels }, (_, funnel) => this.#stepsAt(row + funnel * this.#funnelWidth));
  }

  #stepsAt(first: number): StepCounts[] {
    const { cells } = this.#groups;
    return this.#plan.steps.map((_, step) => {
      const cell = first + 2 * step;
      const reached = cells.subarray(cell, first + this.#funnelWidth).reduce((sum, count) => sum + count, 0);
      if (step === 0) return { reached, pending: 0, medianMs: reached === 0 ? null : 0 };
      return {
        reached,
        pending: cells[cell - 1],
        medianMs: reached === 0 ? null : median(this.#elapsedAt(cell).values),
      };
    });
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
