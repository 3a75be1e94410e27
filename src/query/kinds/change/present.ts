import { dimensionLabel } from "../../expr/labels.ts";
import type { Dimension } from "../../expr/schema.ts";
import { figuresOf, partOf, restOf } from "./parts.ts";
import type { ComparedPeriods } from "./periods.ts";
import type { ChangeCounts, ValueMoments } from "./plan.ts";
import type { Cause, ChangeResult, PropertyValue } from "./result.ts";
import type { Found, Place } from "./search.ts";

/** A cause's numbers are over everything, as in its chart, also where it was found after others were taken away. */
export function presentCauses(
  found: readonly Found[],
  properties: readonly Dimension[],
  { whole, splits }: ChangeCounts,
  isRatio: boolean,
): Pick<ChangeResult, "before" | "after" | "causes" | "breakdowns"> {
  const named = ({ split, value }: Place): PropertyValue => ({
    property: dimensionLabel(properties[split]),
    value,
    filter: value === null ? { ...properties[split], op: "notSet" } : { ...properties[split], op: "eq", value },
  });
  const causes = found.map(({ split, value, by, significant, mirrors }): Cause => {
    const { moments } = (splits[split] ?? []).find((one) => one.value === value) as ValueMoments;
    return {
      ...named({ split, value }),
      ...partOf(value, moments, whole, isRatio),
      rest: figuresOf(restOf(moments, whole), isRatio),
      ...(by && { by }),
      significant,
      mirrors: mirrors.map(named),
    };
  });
  const breakdowns = properties.flatMap((dimension, split) => {
    const parts = splits[split]?.map(({ value, moments }) => partOf(value, moments, whole, isRatio));
    // Rounding must not decide between equal ones.
    const values = parts?.sort((a, b) => Math.fround(Math.abs(b.contribution)) - Math.fround(Math.abs(a.contribution)));
    return values ? { property: dimensionLabel(dimension), dimension, values } : [];
  });
  return { ...figuresOf(whole, isRatio), causes, breakdowns };
}

export function presentPeriods({ dates, ranges }: ComparedPeriods): ChangeResult["periods"] {
  const [before, after] = ranges.map(({ start, end }, i) => ({
    ...dates[i],
    start: new Date(start).toISOString(),
    end: new Date(end).toISOString(),
  }));
  return { before, after };
}
