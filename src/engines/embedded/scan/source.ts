import type { Thinning } from "../../kernels/thinning.ts";
import type { Timelines } from "../../kernels/timelines.ts";
import type { CodeRuns } from "../index/block-codec.ts";
import type { Dictionary, OrderedDictionary } from "./dictionary.ts";

export type ByBlock<T> = (block: number) => T;

/** Some of one list's rows, sorted: those of the base, or a stretch of its log. Columns are row for row beside the times. */
export interface Source {
  /** The same for every state of the list's base or log. */
  readonly name: string;
  /** With no rows between people. Given a thinning, it may leave rows out, and then fits no column. */
  times(thinning?: Thinning): ByBlock<Timelines>;
  /** Only the base has it: a log is short, and soon changes. */
  timesByCode?(property: string): ByBlock<ReadonlyMap<number, Timelines>>;
  codes(property: string): ByBlock<CodeRuns>;
  numbers(property: string): ByBlock<Float64Array>;
  dictionary(property: string): Dictionary;
  orderedDictionary(property: string): OrderedDictionary;
}
