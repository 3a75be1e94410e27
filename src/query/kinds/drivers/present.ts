import { compareText } from "../../../model/text.ts";
import { largestDiscovery } from "../../../stats/false-discoveries.ts";
import { exactP, ratioInterval } from "../../../stats/two-rates.ts";
import { dimensionLabel } from "../../expr/labels.ts";
import type { Dimension } from "../../expr/schema.ts";
import type { DriversCounts } from "./plan.ts";
import type { Candidate, Driver, DriversResult, Reach } from "./result.ts";
import { THRESHOLDS } from "./schema.ts";

/** The false discovery rate, and the share that intervals miss. */
const ALPHA = 0.05;

interface Tried {
  readonly candidate: Candidate;
  readonly has: Reach;
  readonly lacks: Reach;
  /** Phi's numerator. */
  readonly excess: number;
  /** It orders as the size of phi does. With no square root, ties stay ties. */
  readonly strength: number;
}

/** `properties` are those of `counts.values`. */
export function presentDrivers(counts: DriversCounts, properties: readonly Dimension[], limit: number): DriversResult {
  const { people, reached, pending } = counts;
  const groups = candidatesOf(counts, properties).filter((group) => group.length > 0);
  const candidates = groups.reduce((sum, { length }) => sum + length, 0);
  if (reached === 0 || reached === people) return { people, reached, pending, candidates, drivers: [] };

  const best = groups
    .map((group) => group.reduce((leader, one) => (one.strength > leader.strength ? one : leader)))
    .sort((a, b) => b.strength - a.strength || Math.sign(b.excess) - Math.sign(a.excess));
  // Every threshold counts as tried, but a name is one discovery. Else a true driver would lower the bar five times.
  const pValues = best.map(({ has, lacks }) => exactP(has, lacks));
  const largestP = largestDiscovery(pValues, candidates, ALPHA);
  const drivers = best.slice(0, limit).map(
    ({ candidate, has, lacks, excess, strength }, i): Driver => ({
      ...candidate,
      with: has,
      without: lacks,
      correlation: Math.sign(excess) * Math.sqrt(strength / (reached * (people - reached))),
      lift: lacks.reached === 0 ? null : (has.reached * lacks.people) / (has.people * lacks.reached),
      interval: ratioInterval(has, lacks, ALPHA),
      significant: pValues[i] <= largestP,
    }),
  );
  return { people, reached, pending, candidates, drivers };
}

/** A group for each name and each value, in the order that settles ties. */
function candidatesOf(counts: DriversCounts, properties: readonly Dimension[]): Tried[][] {
  const tried = (candidate: Candidate, { people, reached }: Reach): Tried[] => {
    const lacks = { people: counts.people - people, reached: counts.reached - reached };
    if (people === 0 || lacks.people === 0) return [];
    const excess = reached * lacks.people - lacks.reached * people;
    return [{ candidate, has: { people, reached }, lacks, excess, strength: excess ** 2 / (people * lacks.people) }];
  };
  const ofEvents = counts.events
    .toSorted((a, b) => compareText(a.event, b.event))
    .map(({ event, atLeast }) => THRESHOLDS.flatMap((times, i) => tried({ event, atLeast: times }, atLeast[i])));
  const ofValues = properties.flatMap((dimension, i) => {
    const property = "if" in dimension ? dimensionLabel(dimension) : dimension.property;
    return counts.values[i]
      .toSorted((a, b) => compareText(a.value, b.value))
      .map((own) => tried({ property, dimension, value: own.value }, own));
  });
  return [...ofEvents, ...ofValues];
}
