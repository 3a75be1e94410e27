import { criticalValue } from "./distributions.ts";

// Compares how often something happened in two groups. It all holds for small counts, and for counts of 0.

export interface Rate {
  readonly people: number;
  readonly reached: number;
}

/** Tables that are this much less likely than the likeliest change no verdict. */
const NEGLIGIBLE = 1e-18;

/** Fisher's exact test: twice the smaller tail. It takes about 20 steps for each standard deviation of a count. */
export function exactP(a: Rate, b: Rate): number {
  const reached = a.reached + b.reached;
  const likeliest = Math.floor(((a.people + 1) * (reached + 1)) / (a.people + b.people + 2));
  /** How much likelier it is that `a` has `k + 1` than `k`. */
  const ratio = (k: number): number => ((a.people - k) * (reached - k)) / ((k + 1) * (b.people - reached + k + 1));
  let [all, atMost, atLeast] = [0, 0, 0];
  const add = (k: number, weight: number): void => {
    all += weight;
    if (k <= a.reached) atMost += weight;
    if (k >= a.reached) atLeast += weight;
  };
  // At either end of what is possible, the weight becomes 0.
  for (let k = likeliest, weight = 1; weight > NEGLIGIBLE; weight *= ratio(k++)) add(k, weight);
  for (let k = likeliest - 1, weight = 1 / ratio(k); weight > NEGLIGIBLE; weight /= ratio(--k)) add(k, weight);
  return Math.min(1, (2 * Math.min(atMost, atLeast)) / all);
}

/** Koopman's score interval for the rate of `a` over that of `b`. Someone must have reached it. */
export function ratioInterval(a: Rate, b: Rate, alpha: number): [low: number, high: number | null] {
  const z = criticalValue(alpha);
  return [a.reached === 0 ? 0 : ratioWithScore(a, b, z), b.reached === 0 ? null : ratioWithScore(a, b, -z)];
}

/** The score falls as the ratio rises. */
function ratioWithScore(a: Rate, b: Rate, wanted: number): number {
  let [low, high] = [-40, 40];
  while (high - low > 1e-12) {
    const middle = (low + high) / 2;
    if (score(a, b, Math.exp(middle)) > wanted) low = middle;
    else high = middle;
  }
  return Math.exp(low);
}

function score(a: Rate, b: Rate, ratio: number): number {
  // The likeliest rates that have this ratio solve a quadratic.
  const [reached, linear] = [a.reached + b.reached, ratio * (a.people + b.reached) + a.reached + b.people];
  const root = Math.sqrt(Math.max(0, linear ** 2 - 4 * ratio * (a.people + b.people) * reached));
  const rateB = (2 * reached) / (linear + root);
  const rateA = ratio * rateB;
  const variance = (rateA * (1 - rateA)) / a.people + (ratio ** 2 * rateB * (1 - rateB)) / b.people;
  return (a.reached / a.people - (ratio * b.reached) / b.people) / Math.sqrt(Math.max(0, variance));
}
