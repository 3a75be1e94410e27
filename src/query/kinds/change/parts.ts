import type { Moments } from "./plan.ts";
import type { Figures, Part } from "./result.ts";
import { AMOUNT, Comparison, difference, ITEMS } from "./scores.ts";

// From sums to the numbers of an answer.

export function figuresOf(sums: Moments, isRatio: boolean): Figures {
  const [before, after] = [0, 1].map((period) =>
    isRatio ? quotient(sums[AMOUNT + period], sums[ITEMS + period]) : sums[AMOUNT + period],
  );
  return { before, after };
}

export function restOf(own: Moments, whole: Moments): Moments {
  return whole.slice(0, 4).map((sum, i) => difference(sum, own[i]));
}

/**
 * A ratio's change is split as Kitagawa (1955) did, with each factor taken midway between the periods. The mix is
 * measured from the overall rate, so that more entrants of a kind that converts badly count against it.
 */
export function partOf(value: string | null, own: Moments, whole: Moments, isRatio: boolean): Part {
  const figures = { ...figuresOf(own, isRatio), score: new Comparison(own, whole).score(isRatio).score };
  if (!isRatio) return { value, ...figures, contribution: own[AMOUNT + 1] - own[AMOUNT] };
  const [before, after] = [0, 1].map((period) => quotient(own[ITEMS + period], whole[ITEMS + period]));
  const share = { before, after };
  if (before === null || after === null) return { value, ...figures, contribution: 0, mix: 0, rate: 0, share };
  // A value that is new or gone has one rate, and so is all mix.
  const [first, second] = [figures.before ?? figures.after ?? 0, figures.after ?? figures.before ?? 0];
  const overall = (whole[AMOUNT] / whole[ITEMS] + whole[AMOUNT + 1] / whole[ITEMS + 1]) / 2;
  const mix = (after - before) * ((first + second) / 2 - overall) + 0;
  const rate = ((before + after) / 2) * (second - first);
  return { value, ...figures, contribution: mix + rate, mix, rate, share };
}

function quotient(amount: number, by: number): number | null {
  return by === 0 ? null : amount / by;
}
