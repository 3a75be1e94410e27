import { type Moments, SQUARES, WITH_REST } from "./plan.ts";

// How far each difference is beyond chance, in standard errors. People are the independent draws, never events.
// `docs/analyse/change.md` gives the reasons for these variances.

/** Weights on eight numbers of a person: the four of `Moments` under one value, and then those under the rest. */
type Form = readonly number[];

/** Where the numbers of the value, and of the rest, start in a form. */
export const [OWN, REST] = [0, 4];
/** From there, the two periods' amounts and items. */
export const [AMOUNT, ITEMS] = [0, 2];

const PLACES = [0, 1, 2, 3, 4, 5, 6, 7];
/** What is left of equal numbers after rounding. */
const ROUNDING = 1e-9;

const only = (place: number): Form => PLACES.map((i) => +(i === place));
const plus = (a: Form, b: Form, times = 1): Form => a.map((weight, i) => weight + times * b[i]);
const periodsOf = (first: number): Form[] => [only(first), only(first + 1)];

interface Difference {
  readonly size: number;
  readonly variance: number;
  /** Midway between the two ratios. */
  readonly level: number;
  /** What the variance would be if the items were independent, and each had a variance of 1. */
  readonly scarcity: number;
}

/** One value of a property beside all its other values. */
export class Comparison {
  /** Of the eight numbers. */
  readonly sums: readonly number[];
  readonly #products: readonly (readonly number[])[];

  constructor(own: Moments, whole: Moments) {
    const square = (moments: Moments, j: number, k: number): number =>
      moments[SQUARES + 4 * Math.min(j, k) + Math.max(j, k)];
    const withRest = (j: number, k: number): number => own[WITH_REST + 4 * j + k];
    const product = (j: number, k: number): number => {
      if (j > k) return product(k, j);
      if (k < REST) return square(own, j, k);
      if (j < REST) return withRest(j, k - REST);
      const [a, b] = [j - REST, k - REST];
      return square(whole, a, b) - square(own, a, b) - withRest(a, b) - withRest(b, a);
    };
    this.sums = PLACES.map((i) => (i < REST ? own[i] : difference(whole[i - REST], own[i - REST])));
    this.#products = PLACES.map((j) => PLACES.map((k) => product(j, k)));
  }

  /** Whether the value's total moved, other than by the periods' lengths. */
  growthScore(lengthRatio: number): number {
    const [before, after] = periodsOf(OWN + AMOUNT);
    const moved = plus(after, before, -lengthRatio);
    return scoreOf(difference(this.#sum(after), lengthRatio * this.#sum(before)), this.#product(moved, moved));
  }

  /** Whether its conversion or average moved. */
  ratioScore(): number {
    const { size, variance } = this.#ratioChange(OWN);
    return scoreOf(size, variance);
  }

  /** Whether the value moved differently from the rest. */
  score(isRatio: boolean): { score: number; by?: "mix" | "rate" } {
    if (!isRatio) return { score: Math.abs(this.#shareScore(AMOUNT)) };
    const [ofMix, ofRate] = [this.#mixScore(), Math.abs(this.#rateScore())];
    return ofMix > ofRate ? { score: ofMix, by: "mix" } : { score: ofRate, by: "rate" };
  }

  /** Whether its share of the amounts, or of the items, moved. */
  #shareScore(of: number): number {
    const [own, rest] = [periodsOf(OWN + of), periodsOf(REST + of)];
    const { size, variance } = this.#between(own, [plus(own[0], rest[0]), plus(own[1], rest[1])]);
    return scoreOf(size, variance);
  }

  /** A change of share matters only if the value's rate is not the rest's, so it takes both. */
  #mixScore(): number {
    const bothPeriods = (first: number): Form => plus(only(first), only(first + 1));
    const sides = (of: number): Form[] => [bothPeriods(REST + of), bothPeriods(OWN + of)];
    const gap = this.#between(sides(AMOUNT), sides(ITEMS));
    return agreed(this.#shareScore(ITEMS), scoreOf(gap.size, gap.variance), false);
  }

  /** Rates that all fell by 5 points moved alike, and so did rates that all fell by a fifth. So it takes both. */
  #rateScore(): number {
    const [own, rest] = [this.#ratioChange(OWN), this.#ratioChange(REST)];
    // A rate that is 0 throughout has kept in proportion with anything.
    if (Number.isNaN(own.size + rest.size) || own.level * rest.level === 0) return 0;
    const [ofOwn, ofRest] = [varianceBeside(own, rest), varianceBeside(rest, own)];
    const against = (times: number): number =>
      scoreOf(difference(own.size, times * rest.size), ofOwn + times ** 2 * ofRest);
    return own.level * rest.level > 0 ? agreed(against(1), against(own.level / rest.level), true) : against(1);
  }

  #ratioChange(side: number): Difference {
    return this.#between(periodsOf(side + AMOUNT), periodsOf(side + ITEMS));
  }

  /** The second ratio less the first. It is NaN where one has nothing to divide by. */
  #between(tops: readonly Form[], bottoms: readonly Form[]): Difference {
    const [[y0, y1], [n0, n1]] = [tops, bottoms].map((forms) => forms.map((form) => this.#sum(form)));
    if (n0 === 0 || n1 === 0)
      return { size: Number.NaN, variance: Number.NaN, level: Number.NaN, scarcity: Number.NaN };
    const residual = (side: number, ratio: number): Form => plus(tops[side], bottoms[side], -ratio);
    // Each side is measured from the other's ratio. So one person who makes up a side cannot vouch for it.
    const crossed = plus(
      residual(1, y0 / n0).map((weight) => weight / n1),
      residual(0, y1 / n1),
      -1 / n0,
    );
    // A small side may have no spread by luck, so it also borrows the other's. What both share cancels.
    const [e0, e1] = [0, 1].map((side) => residual(side, (y0 + y1) / (n0 + n1)));
    const shared = this.#product(e0, e1) * (n0 / n1 + n1 / n0);
    const pooled = n0 * n1 > 0 ? (this.#product(e0, e0) + this.#product(e1, e1) - shared) / (n0 * n1) : 0;
    return {
      size: difference(y1 / n1, y0 / n0),
      variance: Math.max(this.#product(crossed, crossed), pooled),
      level: (y0 / n0 + y1 / n1) / 2,
      scarcity: 1 / n0 + 1 / n1,
    };
  }

  #sum(form: Form): number {
    return form.reduce((sum, weight, i) => sum + weight * this.sums[i], 0);
  }

  #product(a: Form, b: Form): number {
    let sum = 0;
    for (const j of PLACES) if (a[j] !== 0) for (const k of PLACES) sum += a[j] * b[k] * this.#products[j][k];
    return sum;
  }
}

/** Three people who all convert, twice, show no spread. So the smaller side has at least the other's, scaled to its size and level. */
function varianceBeside(side: Difference, other: Difference): number {
  const scale = Math.min(1, (side.level / other.level) ** 2) * (side.scarcity / other.scarcity);
  return Math.max(side.variance, side.scarcity > other.scarcity ? scale * other.variance : 0);
}

export function difference(a: number, b: number): number {
  return Math.abs(a - b) <= ROUNDING * Math.abs(a) ? 0 : a - b;
}

function scoreOf(size: number, variance: number): number {
  const score = size / Math.sqrt(variance);
  return Number.isFinite(score) ? score : 0;
}

/** The weaker of two scores. */
function agreed(a: number, b: number, needsOneSign: boolean): number {
  return needsOneSign && a * b < 0 ? 0 : Math.min(Math.abs(a), Math.abs(b));
}
