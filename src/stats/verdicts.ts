import { criticalValue, normalCdf, twoSidedP } from "./distributions.ts";
import { type Contrast, cautiousVariance, type Fit } from "./fit.ts";
import { sequentialReach } from "./sequential.ts";

/** No verdict is given, and no bandit moves, before each arm has this many people. */
export const LEAST_PER_ARM = 100;

type Verdict = "better" | "worse" | "undecided";
export type Interval = readonly [low: number, high: number];

export interface TestSettings {
  readonly alpha: number;
  readonly horizon: "sequential" | "fixed";
  readonly plannedPerArm: number;
  readonly direction: "up" | "down";
  /** Whether each value is 0 or 1. */
  readonly isRate: boolean;
}

export interface Comparison {
  readonly difference: number | null;
  readonly lift: number | null;
  /** Two-sided, for a fixed horizon, and not corrected for the number of arms. */
  readonly pValue: number | null;
  /** Of the difference. */
  readonly interval: Interval | null;
  readonly liftInterval: Interval | null;
  readonly chanceToWin: number | null;
  /** `null` for the control. */
  readonly verdict: Verdict | null;
}

const NO_COMPARISON = {
  difference: null,
  lift: null,
  pValue: null,
  interval: null,
  liftInterval: null,
  chanceToWin: null,
  verdict: null,
};

/** Each arm against the first, which is the control. */
export function compareArms(fit: Fit, settings: TestSettings): Comparison[] {
  const { alpha, horizon, plannedPerArm, direction, isRate } = settings;
  const [base, ...means] = fit.means;
  // An empty arm is no chance to be wrong.
  const rivals = means.filter((mean) => mean !== null).length;
  const contrasts = means.map((_, i) => fit.contrast(i + 1, 0));
  const pValues = contrasts.map((contrast) => contrast && pValueOf(contrast, isRate));
  const corrected = holm(
    pValues.map((p) => p ?? 1),
    rivals,
  );
  const sign = direction === "up" ? 1 : -1;

  const compare = (contrast: Contrast | null, i: number): Comparison => {
    const mean = means[i];
    const difference = mean === null || base === null ? null : mean - base;
    const plain = {
      ...NO_COMPARISON,
      difference,
      lift: difference !== null && base ? difference / Math.abs(base) : null,
    };
    if (!contrast) return { ...plain, verdict: "undecided" };

    const cautiousError = Math.sqrt(cautiousVariance(contrast));
    const halfWidth =
      horizon === "fixed"
        ? criticalValue(alpha, isRate ? undefined : contrast.degrees) * Math.sqrt(contrast.variance)
        : sequentialReach(alpha / rivals, contrast.effectivePerArm, plannedPerArm) * cautiousError;
    const isClear = horizon === "fixed" ? corrected[i] < alpha : Math.abs(contrast.difference) > halfWidth;
    const hasEnough = Math.min(fit.totals[0].people, fit.totals[i + 1].people) >= LEAST_PER_ARM;
    return {
      ...plain,
      pValue: pValues[i],
      interval: [contrast.difference - halfWidth, contrast.difference + halfWidth],
      liftInterval: liftIntervalOf(contrast, halfWidth),
      chanceToWin: normalCdf((sign * contrast.difference) / cautiousError),
      verdict: isClear && hasEnough ? (sign * contrast.difference > 0 ? "better" : "worse") : "undecided",
    };
  };
  return [NO_COMPARISON, ...contrasts.map(compare)];
}

function pValueOf({ difference, variance, pooledVariance, degrees }: Contrast, isRate: boolean): number {
  return isRate
    ? twoSidedP(difference / Math.sqrt(pooledVariance))
    : twoSidedP(difference / Math.sqrt(variance), degrees);
}

/**
 * Fieller's: the lifts that the data do not rule out. It excludes 0 just when the difference's interval does, and has
 * no ends while the control's mean might be 0.
 */
function liftIntervalOf(
  { difference, base, variance, baseVariance, covariance }: Contrast,
  halfWidth: number,
): Interval | null {
  // In units of the base, or the fourth powers of large values would overflow.
  const [lift, reach] = [difference / Math.abs(base), halfWidth / Math.abs(base)];
  const a = 1 - reach ** 2 * (baseVariance / variance);
  const b = lift - Math.sign(base) * reach ** 2 * (covariance / variance);
  const root = Math.sqrt(b ** 2 - a * (lift ** 2 - reach ** 2));
  return a > 0 && Number.isFinite(root) ? [(b - root) / a, (b + root) / a] : null;
}

/** Holm's step-down correction. */
function holm(pValues: readonly number[], tests: number): number[] {
  const ascending = pValues.toSorted((a, b) => a - b);
  return pValues.map((own) => Math.max(...ascending.map((p, rank) => (p <= own ? p * (tests - rank) : 0))));
}
