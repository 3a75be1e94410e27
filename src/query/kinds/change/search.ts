import { criticalValue } from "../../../stats/distributions.ts";
import { partOf } from "./parts.ts";
import type { ChangeCounts, ChangePlan, Moments, ValueMoments } from "./plan.ts";
import { AMOUNT, Comparison, ITEMS, OWN, REST } from "./scores.ts";

// Takes the value that stands out most, counts again without it, and so on. Whatever stood out only because it
// overlaps with a cause then no longer does.

/** Half of the 5% that is promised, as the scores are only roughly normal. */
const FALSE_ALARMS = 0.025;
const MOST_CAUSES = 5;
const MOST_CLOSEST = 3;
/** A cause must have this share of the largest effect that stands out. With millions of people, trifles are significant too. */
const LEAST_EFFECT = 0.1;
/** Two values are a pair when each is this much of the other's rest. */
const PAIRED = 0.8;

/** A value of the property at this place among the splits. */
export type Place = ChangePlan["without"][number];

export interface Found extends Place {
  readonly by: "mix" | "rate" | undefined;
  readonly significant: boolean;
  readonly mirrors: readonly Place[];
}

export interface Search {
  readonly isRatio: boolean;
  readonly lengthRatio: number;
  /** Counts these splits again. Those of the others are `null`. */
  recount(splits: readonly number[], without: readonly Place[]): Promise<ChangeCounts>;
}

interface Candidate extends Place, Pick<Found, "by"> {
  readonly moments: Moments;
  readonly score: number;
  /** How much of the change would be gone had it moved as the rest did. */
  readonly effect: number;
  /** Whether it mostly traded places with another value, as when one version of an app replaces the last. */
  readonly isSwap?: boolean;
}

export async function findCauses(counts: ChangeCounts, search: Search): Promise<Found[]> {
  const values = counts.splits.reduce((sum, split) => sum + (split && split.length > 1 ? split.length : 0), 0);
  const leastScore = criticalValue(FALSE_ALARMS / Math.max(1, values * (search.isRatio ? 2 : 1)));
  const all = candidatesIn(counts, search);
  const standingOut = (candidates: readonly Candidate[]): Candidate[] =>
    candidates.filter(({ score }) => score >= leastScore).sort((a, b) => Number(a.isSwap) - Number(b.isSwap));
  const leastEffect = LEAST_EFFECT * standingOut(all).reduce((most, { effect }) => Math.max(most, effect), 0);
  const mattering = (candidates: readonly Candidate[]): Candidate[] =>
    standingOut(candidates).filter(({ effect }) => effect >= leastEffect);
  let left = mattering(all);
  if (left.length === 0) return closest(all);

  const found: Found[] = [];
  for (let current = counts; left.length > 0 && found.length < MOST_CAUSES; ) {
    const [cause, ...others] = left;
    const splits = [...new Set(others.map(({ split }) => split))];
    const next = splits.length > 0 ? await search.recount(splits, [...found, cause].map(placeOf)) : undefined;
    left = mattering(next ? candidatesIn(next, search) : []);
    const explained = others.filter((one) => one.split !== cause.split && !left.some((still) => isAt(one, still)));
    const mirrors = next ? explained.filter((one) => holdsMostOf(one, cause, current, next, search)) : [];
    found.push({ ...placeOf(cause), by: cause.by, significant: true, mirrors: mirrors.map(placeOf) });
    current = next ?? current;
  }
  return found;
}

/** Whether the number as a whole moved by more than chance. */
export function hasMoved({ whole }: ChangeCounts, { isRatio, lengthRatio }: Omit<Search, "recount">): boolean {
  const all = new Comparison(whole, whole);
  return Math.abs(isRatio ? all.ratioScore() : all.growthScore(lengthRatio)) >= criticalValue(FALSE_ALARMS);
}

/** The highest scores first. Equal ones stay in the order of the properties. */
function candidatesIn({ whole, splits }: ChangeCounts, search: Search): Candidate[] {
  const candidates = splits.flatMap((values, split) => {
    if (!values || values.length < 2) return [];
    const scored = values.map((one) => candidateOf(split, one, whole, search));
    const still = stillOfPair(scored, whole, search);
    return scored
      .filter((one) => one !== still && one.score > 0)
      .map((one) => ({ ...one, isSwap: !search.isRatio && isSwap(one.moments, values, whole, search) }));
  });
  // Mirrors' scores can differ by rounding.
  return candidates.sort((a, b) => Math.fround(b.score) - Math.fround(a.score));
}

function candidateOf(split: number, { value, moments }: ValueMoments, whole: Moments, search: Search): Candidate {
  const comparison = new Comparison(moments, whole);
  const { score, by } = comparison.score(search.isRatio);
  const own = { split, value, moments, score, by };
  if (by) return { ...own, effect: Math.abs(partOf(value, moments, whole, true)[by] ?? 0) };
  const [[before, after], [restBefore, restAfter]] = [OWN, REST].map((side) => comparison.sums.slice(side + AMOUNT));
  const expected = before * (restBefore === 0 ? search.lengthRatio : restAfter / restBefore);
  return { ...own, effect: Math.abs(after - expected) };
}

/** Another value made up for half of its move, which was a large move for that one too, and the whole moved little. */
function isSwap(own: Moments, values: readonly ValueMoments[], whole: Moments, { lengthRatio }: Search): boolean {
  const moveOf = (moments: Moments): number => moments[AMOUNT + 1] - lengthRatio * moments[AMOUNT];
  const makesUp = ({ moments }: ValueMoments): boolean =>
    moveOf(moments) / moveOf(own) <= -1 / 2 && Math.abs(moveOf(moments)) >= Math.abs(moments[AMOUNT + 1]) / 3;
  return Math.abs(moveOf(whole)) < Math.abs(moveOf(own)) / 2 && values.some(makesUp);
}

/** Where two values are nearly all there is, each differs from the other as much. This is the one that moved less. */
function stillOfPair(values: readonly Candidate[], whole: Moments, search: Search): Candidate | undefined {
  const volume = ({ moments }: Candidate): number => volumeOf(moments, search);
  const [first, second] = values.toSorted((a, b) => volume(b) - volume(a));
  if (volume(second) < PAIRED * (volumeOf(whole, search) - volume(first))) return undefined;
  const { by } = first.score >= second.score ? first : second;
  const [a, b] = [first, second].map(({ moments }) => {
    if (by === "rate") return Math.abs(moments[AMOUNT + 1] / moments[ITEMS + 1] - moments[AMOUNT] / moments[ITEMS]);
    const [before, after] = moments.slice(by === "mix" ? ITEMS : AMOUNT);
    const expected = search.lengthRatio * before;
    return Math.abs(after - expected) / (Math.abs(after) + Math.abs(expected));
  });
  return a > b ? second : first;
}

/** What a value loses when the cause is taken away is what the two have in common. */
function holdsMostOf(one: Candidate, cause: Candidate, was: ChangeCounts, is: ChangeCounts, search: Search): boolean {
  const [before, after] = [was, is].map(({ splits }) => {
    const own = splits[one.split]?.find(({ value }) => value === one.value);
    return own ? volumeOf(own.moments, search) : 0;
  });
  return before - after > volumeOf(cause.moments, search) / 2;
}

/** With nothing significant: each property's best value. Those with the very same sums are one. */
function closest(candidates: readonly Candidate[]): Found[] {
  const best = candidates.filter((one, i) => candidates.findIndex(({ split }) => split === one.split) === i);
  const alike = ({ moments }: Candidate): Candidate[] =>
    best.filter((other) => other.moments.every((sum, i) => Math.fround(sum) === Math.fround(moments[i])));
  return best
    .filter((one) => alike(one)[0] === one)
    .slice(0, MOST_CLOSEST)
    .map((one) => ({ ...placeOf(one), by: one.by, significant: false, mirrors: alike(one).slice(1).map(placeOf) }));
}

/** Over both periods. */
function volumeOf(moments: Moments, { isRatio }: Search): number {
  const first = isRatio ? ITEMS : AMOUNT;
  return Math.abs(moments[first]) + Math.abs(moments[first + 1]);
}

function placeOf({ split, value }: Place): Place {
  return { split, value };
}

function isAt(a: Place, b: Place): boolean {
  return a.split === b.split && a.value === b.value;
}
