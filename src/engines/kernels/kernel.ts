import type { Range } from "../../model/calendar.ts";
import type { CountsOf, Expression, FocusOf, GroupKey, Plan, Selector } from "../../query/expr/plan.ts";
import { type CellsState, GroupCells } from "./group-cells.ts";
import type { Thinning } from "./thinning.ts";
import type { Timelines } from "./timelines.ts";

/** One list that a kernel reads: the events of any of the selectors, and what must come beside their times. */
export interface Selection {
  readonly selectors: readonly Selector[];
  /** Whether each event comes with its group of the plan's breakdown, in `keys`. */
  readonly isKeyed?: boolean;
  /** Whether each event comes with its stored name's code, in `names`. Unlike a key, that takes no work for each row. */
  readonly isNamed?: boolean;
  /** For `values`: a property's number. */
  readonly amount?: Expression;
  /** For `values`: a number that is equal where all these properties are, in every list that compares them. */
  readonly compared?: readonly Expression[];
  /** For `splits`: properties that each group the same rows on their own. Only the first selection can have them. */
  readonly splits?: readonly Expression[];
  readonly thinning?: Thinning | undefined;
  /** The kernel reads no other times. The scan may drop them, and does where that saves it work. */
  readonly range?: Range;
  /** A unit's lists have no rows of nobody, unless this asks for them. */
  readonly needsNobody?: boolean;
  /** Set if the rows of different people are added up. Only SQL can share an event among several keys. */
  readonly isAddedUp?: boolean;
  /** Only these rows come, so that no others need keys or values. */
  readonly window?: Window;
}

/** Each person's rows from `fromMs` to `toMs` after their anchor: their first row in the range, in the first list. */
export interface Window {
  readonly range: Range;
  readonly fromMs: number;
  readonly toMs: number;
}

/** Kernels see texts as numbers. This translates, for the few places that need the text. */
export interface KeyCodec {
  /** Of the stored names that the lists can have. */
  readonly nameCodes: ReadonlyMap<string, number>;
  /** What a value of the first selection stands for, where that has `compared`. */
  comparedTexts(value: number): GroupKey;
  /** The value of a key in one of the `splits`, and the other way round: NaN if that value never occurs. */
  splitText(split: number, key: number): string | null;
  splitKey(split: number, text: string | null): number;
  groupTexts(key: number): GroupKey;
  /** The group keys that start with these texts are those from `low` up to `high`. */
  keysStarting(texts: GroupKey): [low: number, high: number];
}

/** Adds up the blocks of one thread. The states of all threads are then merged into a fresh one. */
export interface Accumulator<State = unknown> {
  /** Takes one block, which is a fair sample of people. The lists are in the order of the kernel's selections. */
  add(lists: readonly Timelines[], codec: KeyCodec): void;
  state(): State;
  merge(state: State): void;
}

interface Grouping<State = unknown> extends Accumulator<State> {
  /** The keys of the groups that it has met. */
  keys(): number[];
}

/** The first pass of a breakdown: only each group's size. */
export interface Ranking extends Grouping {
  sizeOf(key: number): number;
}

/** The full counts, for everyone and for the groups that are shown. */
export interface Tally<Counts> extends Grouping {
  countsOf(key: number, codec: KeyCodec): Counts;
}

/**
 * One kind of question, over typed arrays. A breakdown mostly takes two passes, one to rank the groups and one to
 * count the largest, so that a million groups never get a million full answers.
 */
export interface Kernel<P extends Plan> {
  selections(plan: P): Selection[];
  /** Only for a kind that has groups. */
  ranking?(plan: P): Ranking;
  /**
   * `shown` has the keys of the groups that get counts of their own. `keepsAll` keeps every duration, for a second try
   * after the shortcut in `median.ts` has missed.
   */
  tally(plan: P, shown: readonly number[], keepsAll: boolean): Tally<CountsOf<P>>;
  /** Ranks and counts in one pass, for where every key below `keyCount` can be shown. Not every plan has one. */
  rankedTally?(plan: P): ((keyCount: number, keepsAll: boolean) => Tally<CountsOf<P>> & Ranking) | undefined;
  /**
   * Reports the people behind one number, each as often as they count in it, in order of slot. `found` passes over
   * the keys that fail `isSought`.
   */
  findPeople(
    plan: P,
    focus: FocusOf<P>,
    lists: readonly Timelines[],
    found: (slot: number, key: number) => void,
    codec: KeyCodec,
    isSought: (key: number) => boolean,
  ): void;
  /** Of those `slots` whom `findPeople` reports: the times of the steps that they were counted for. Only for a funnel. */
  findAttempts?(
    plan: P,
    focus: FocusOf<P>,
    lists: readonly Timelines[],
    slots: ReadonlySet<number>,
    isSought: (key: number) => boolean,
  ): Map<number, number[]>;
}

/** For a kind that has no groups, and whose counts all lie in one table. */
export function tallyOfAll<Counts>(
  table: GroupCells,
  add: Tally<Counts>["add"],
  countsOf: Tally<Counts>["countsOf"],
): Tally<Counts> {
  return {
    add,
    countsOf,
    keys: () => [],
    state: () => table.state(),
    merge: (state: CellsState) => table.merge(state),
  };
}

/** Ranks groups by how often `eachKey` reports them. */
export function rankByCount(eachKey: (lists: readonly Timelines[], count: (key: number) => void) => void): Ranking {
  const sizes = new GroupCells(1, null);
  const count = (key: number): void => {
    const row = sizes.rowOf(key);
    sizes.cells[row]++;
  };
  return {
    add: (lists) => eachKey(lists, count),
    state: () => sizes.state(),
    merge: (state: CellsState) => sizes.merge(state),
    keys: () => sizes.keys(),
    sizeOf: (key) => sizes.cells[sizes.rowOf(key)],
  };
}

interface Ranked {
  readonly key: number;
  readonly size: number;
}

const inOrder = (a: Ranked, b: Ranked): number => (a.size === b.size ? a.key - b.key : b.size - a.size);

/** Ties in size go by key, and a sum that overflowed comes last. Of a million groups it holds twice the limit at a time. */
export function largestKeys(ranking: Pick<Ranking, "keys" | "sizeOf">, limit: number): number[] {
  const best: Ranked[] = [];
  let toBeat: Ranked | undefined;
  for (const key of ranking.keys()) {
    const size = ranking.sizeOf(key);
    const group = { key, size: Number.isFinite(size) ? size : Number.NEGATIVE_INFINITY };
    if (toBeat && inOrder(group, toBeat) > 0) continue;
    if (best.push(group) < 2 * limit) continue;
    best.sort(inOrder).length = limit;
    toBeat = best[limit - 1];
  }
  return best
    .sort(inOrder)
    .slice(0, limit)
    .map(({ key }) => key);
}
