import type { Dimension, Filter } from "../../expr/schema.ts";
import type { Answered } from "../../kind.ts";
import type { ChangeQuery } from "./schema.ts";

/** The number in each period. A conversion runs from 0 to 1. It is `null` where there is nothing to divide by. */
export interface Figures {
  readonly before: number | null;
  readonly after: number | null;
}

/** One value of a property. */
export interface PropertyValue {
  /** As in a table's heading: `country`, `person:plan`. */
  readonly property: string;
  /** `null` where the property is unset. */
  readonly value: string | null;
  /** Add it to the filters of `query.of` to chart this value. */
  readonly filter: Filter;
}

/** A value's part in the change. */
export interface Part extends Figures {
  readonly value: string | null;
  /** In the number's own unit. Those of one property's values add up to the whole change. */
  readonly contribution: number;
  /** Only for a conversion or an average: what of `contribution` comes from the change in its `share`. */
  readonly mix?: number;
  /** And what comes from the change in its own conversion or average. */
  readonly rate?: number;
  /** Its share, from 0 to 1, of what the number is divided by: entrants, people or events. */
  readonly share?: Figures;
  /** How differently from the rest it moved, in standard errors. Chance often gives 1 or 2. */
  readonly score: number;
}

export interface Cause extends PropertyValue, Part {
  /** The number for all but this value. */
  readonly rest: Figures;
  /** Only for a conversion or an average: which of the two sets it apart from the rest. */
  readonly by?: "mix" | "rate";
  /** Whether it is beyond chance, given all the values that were tried. */
  readonly significant: boolean;
  /** The values of other properties that are the same cause. */
  readonly mirrors: readonly PropertyValue[];
}

export interface ComparedPeriod {
  readonly from: string;
  readonly to: string;
  /** What was counted, as ISO instants. `end` is not included. An hour or an unfinished period is less than the dates. */
  readonly start: string;
  readonly end: string;
}

export interface ChangeResult extends Figures {
  /** One sentence, in plain text. */
  readonly summary: string;
  /** `cause`: one is significant. `alike`: the number moved, and no value stands out. `none`: it may all be chance. */
  readonly finding: "cause" | "alike" | "none";
  readonly periods: { readonly before: ComparedPeriod; readonly after: ComparedPeriod };
  /** Most telling first. Either all are significant, or none is, and they are just the closest. */
  readonly causes: readonly Cause[];
  /** Every property that was tried, with all its values, by the size of their contributions. */
  readonly breakdowns: readonly {
    readonly property: string;
    readonly dimension: Dimension;
    readonly values: readonly Part[];
  }[];
}

export type ChangeAnswer = Answered<ChangeQuery, ChangeResult>;
