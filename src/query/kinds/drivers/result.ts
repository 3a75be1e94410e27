import type { Dimension } from "../../expr/schema.ts";
import type { Answered } from "../../kind.ts";
import type { DriversQuery } from "./schema.ts";

/** Some people, and how many of them reached the goal. */
export interface Reach {
  readonly people: number;
  readonly reached: number;
}

/** What a person has, or lacks. `property` is a name to show, and `dimension` the entry of `properties` that it is. */
export type Candidate =
  | { readonly event: string; readonly atLeast: number }
  | { readonly property: string; readonly dimension: Dimension; readonly value: string };

export type Driver = Candidate & {
  /** Neither side is empty. */
  readonly with: Reach;
  readonly without: Reach;
  /** Phi, from -1 to 1. It is negative where those with it reach the goal less often. */
  readonly correlation: number;
  /** The rate with it over the rate without. It is 0 if nobody with it reached the goal, and `null` if nobody without did. */
  readonly lift: number | null;
  /** The 95% interval of `lift`. It starts at 0 where that is 0, and has no upper end where that is `null`. */
  readonly interval: readonly [low: number, high: number | null];
  /** Whether it stands out from chance, given how many candidates were tried. */
  readonly significant: boolean;
};

export interface DriversResult extends Reach {
  /** Those whose anchor is in the range, and who do not count yet because their window is still open. */
  readonly pending: number;
  /** How many were tried. Each threshold of a name is one. */
  readonly candidates: number;
  /** By the size of `correlation`. There are none if nobody reached the goal, or everybody did. */
  readonly drivers: readonly Driver[];
}

export type DriversAnswer = Answered<DriversQuery, DriversResult>;
