import type { FunnelCounts, FunnelPlan, StepCounts } from "../../../query/kinds/funnel/plan.ts";
import { Buckets } from "../buckets.ts";
import { type CellsState, GroupCells, OTHER } from "../group-cells.ts";
import { type Kernel, type Ranking, rankByCount, type Tally } from "../kernel.ts";
import { type Middle, MiddleValues } from "../median.ts";
import type { Timelines } from "../timelines.ts";
import { Attempts } from "./attempts.ts";
import type { AttemptColumns } from "./each-entry.ts";
import { funnelPeople } from "./people.ts";

export const funnelKernel: Kernel<FunnelPlan> = {
  selections({ steps, inAnyOrder, holdConstant }) {
    const selectors = steps.map(({ selector }) => selector);
    if (inAnyOrder) return [{ selectors, isKeyed: true }, ...selectors.map((selector) => ({ selectors: [selector] }))];
    return [
      ...selectors.map((selector, i) => ({
        selectors: [selector],
        isKeyed: i === 0,
        ...(holdConstant.length > 0 && { compared: holdConstant }),
      })),
      ...steps.map(({ barriers }) => ({ selectors: barriers })),
    ];
  },

  ranking(plan) {
    const attempts = new Attempts(plan);
    return rankByCount(([entries], count) => {
      const keys = attempts.keysOnly(entries, wholeRange(plan));
      for (let i = 0; i < keys.length; i++) if (!Number.isNaN(keys[i])) count(keys[i]);
    });
  },

  tally: (plan, shown, keepsAll) => new FunnelTally(plan, shown, keepsAll),

  // With periods it takes two passes, since a group that occurs only in some period belongs among the rest.
  rankedTally: (plan) =>
    plan.periodEdges ? undefined : (keyCount, keepsAll) => new FunnelTally(plan, [...Array(keyCount).keys()], keepsAll),

  ...funnelPeople,
};

function wholeRange({ range }: FunnelPlan): Buckets {
  return new Buckets([range.start, range.end]);
}

interface FunnelState extends CellsState {
  readonly elapsed: Map<number, Middle>;
}

/** A row has the whole range, then each period. Each of those counts its attempts by depth: closed, then still open. */
class FunnelTally implements Tally<FunnelCounts>, Ranking {
  readonly #plan: FunnelPlan;
  readonly #keepsAll: boolean;
  readonly #attempts: Attempts;
  readonly #periods: Buckets | null;
  readonly #funnels: number;
  readonly #funnelWidth: number;
  readonly #groups: GroupCells;
  /** The times taken to a step, keyed by half the number of that depth's cell. The shown groups have the same rows on every thread. */
  readonly #elapsed: (MiddleValues | undefined)[];

  constructor(plan: FunnelPlan, shown: readonly number[], keepsAll: boolean) {
    this.#plan = plan;
    this.#keepsAll = keepsAll;
    this.#attempts = new Attempts(plan);
    this.#periods = plan.periodEdges && new Buckets(plan.periodEdges);
    this.#funnels = 1 + (this.#periods?.count ?? 0);
    this.#funnelWidth = 2 * plan.steps.length;
    this.#groups = new GroupCells(this.#funnels * this.#funnelWidth, shown);
    this.#elapsed = new Array(this.#groups.cells.length / 2).fill(undefined);
  }

  add(lists: readonly Timelines[]): void {
    const isKeyed = lists[0].keys !== undefined;
    const attempts = this.#attempts.find(lists, wholeRange(this.#plan));
    const byGroup = (): AttemptColumns => attempts.byGroup((key) => this.#groups.rowOf(key));
    this.#countWhole(attempts);
    if (isKeyed) this.#countApart(byGroup(), 0, true);
    if (this.#periods) {
      attempts.find(lists, this.#periods);
      this.#countApart(attempts, 1, false);
      if (isKeyed) this.#countApart(byGroup(), 1, true);
    }
    if (!this.#keepsAll) for (const times of this.#elapsed) times?.narrow();
  }

  /** Everyone over the whole range. All go to one funnel, so nothing is looked up for each. */
  #countWhole({ length, depths, isOpen, arrivalCounts, elapsedMs }: Attempts): void {
    const byDepth = new Int32Array(2 + this.#funnelWidth);
    for (let i = 0; i < length; i++) byDepth[2 * depths[i] + isOpen[i]]++;
    for (let cell = 0; cell < this.#funnelWidth; cell++) this.#groups.cells[cell] += byDepth[2 + cell];
    for (let step = 1; step < arrivalCounts.length; step++) {
      this.#elapsedAt(2 * step).addAll(elapsedMs[step].subarray(0, arrivalCounts[step]));
    }
  }

  /** By period, by group, or both. */
  #countApart(attempts: AttemptColumns, firstFunnel: number, byGroup: boolean): void {
    const { length, buckets, keys, depths, isOpen, arrivalCounts, arrivers, elapsedMs } = attempts;
    const groups = this.#groups;
    const width = this.#funnelWidth;
    // The row for the other groups has room from the start, so the cells stay where they are.
    const { cells } = groups;
    const firstCells = new Uint32Array(length);
    for (let i = 0; i < length; i++) {
      if (depths[i] === 0) continue;
      firstCells[i] = (byGroup ? groups.rowOf(keys[i]) : 0) + (firstFunnel + buckets[i]) * width;
      cells[firstCells[i] + 2 * (depths[i] - 1) + isOpen[i]]++;
    }
    for (let step = 1; step < arrivalCounts.length; step++) {
      const [which, times] = [arrivers[step], elapsedMs[step]];
      for (let i = 0; i < arrivalCounts[step]; i++) this.#elapsedAt(firstCells[which[i]] + 2 * step).add(times[i]);
    }
  }

  #elapsedAt(cell: number): MiddleValues {
    this.#elapsed[cell >> 1] ??= new MiddleValues();
    return this.#elapsed[cell >> 1] as MiddleValues;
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
        medianMs: reached === 0 ? null : this.#elapsedAt(cell).median(reached),
      };
    });
  }

  keys(): number[] {
    return this.#groups.keys().filter((key) => key === OTHER || this.sizeOf(key) > 0);
  }

  sizeOf(key: number): number {
    const row = this.#groups.rowOf(key);
    return this.#groups.cells.subarray(row, row + this.#funnelWidth).reduce((sum, count) => sum + count);
  }

  state(): FunnelState {
    return {
      ...this.#groups.state(),
      elapsed: new Map(this.#elapsed.flatMap((times, half) => (times ? [[2 * half, times.state()]] : []))),
    };
  }

  merge(state: FunnelState): void {
    this.#groups.merge(state);
    for (const [cell, middle] of state.elapsed) this.#elapsedAt(cell).merge(middle);
  }
}
