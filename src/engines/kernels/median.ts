import quickselect from "quickselect";
import { FootfallError } from "../../model/errors.ts";
import { MemoryBudget } from "./memory-budget.ts";
import { NumberList } from "./number-list.ts";

// An exact median without keeping every value. People are dealt into blocks evenly, so the first blocks show about
// where the middle lies. From then on only values near it are kept, and lower ones are counted. If the middle turns out
// to lie elsewhere, the question runs again and keeps everything.

export const MEDIAN_MISSED = "median_missed";

const FIRST_SAMPLE = 2_500;
/** The span is narrowed again each time the values have multiplied by this. */
const GROWTH = 4;
/** To either side, in standard errors of the sample's middle rank. */
const MARGIN = 5;

/** Values are sifted through this, so many at a time. */
const near = new Float64Array(4_096);

/** Every value from `low` to `high`, and how many lie below. */
export interface Middle {
  readonly low: number;
  readonly high: number;
  readonly below: number;
  readonly values: Float64Array;
}

export class MiddleValues {
  #low = Number.NEGATIVE_INFINITY;
  #high = Number.POSITIVE_INFINITY;
  #below = 0;
  #count = 0;
  #narrowsAt = FIRST_SAMPLE;
  #kept = new NumberList(MemoryBudget.spend);

  add(value: number): void {
    // Half of all values are low, so a branch on that alone would be mispredicted half the time.
    const isLow = +(value < this.#low);
    this.#count++;
    this.#below += isLow;
    if ((isLow | +(value > this.#high)) === 0) this.#kept.push(value);
  }

  addAll(values: Float64Array): void {
    this.#count += values.length;
    this.#sift(values);
  }

  /** Call it between blocks. It takes effect when there are enough values. */
  narrow(): void {
    if (this.#count < this.#narrowsAt) return;
    this.#narrowsAt = GROWTH * this.#count;
    const sample = this.#kept.values;
    const [middle, margin] = [this.#count / 2 - this.#below, (MARGIN * Math.sqrt(this.#count)) / 2];
    const isKept = (rank: number): boolean => rank >= 0 && rank < sample.length;
    if (isKept(Math.floor(middle - margin))) this.#low = select(sample, Math.floor(middle - margin));
    if (isKept(Math.ceil(middle + margin))) this.#high = select(sample, Math.ceil(middle + margin));
    this.#kept = new NumberList(MemoryBudget.spend);
    this.#sift(sample);
  }

  /** Takes in what another thread kept. Only the span that both have kept stays known. */
  merge({ low, high, below, values }: Middle): void {
    const own = this.#kept.values;
    this.#low = Math.max(this.#low, low);
    this.#high = Math.min(this.#high, high);
    this.#below += below;
    this.#kept = new NumberList(MemoryBudget.spend);
    this.#sift(own);
    this.#sift(values);
  }

  state(): Middle {
    return { low: this.#low, high: this.#high, below: this.#below, values: this.#kept.values.slice() };
  }

  /** Of all `count` values; of an even count, the mean of the middle two. */
  median(count: number): number {
    const [lower, upper] = [Math.floor((count - 1) / 2) - this.#below, Math.floor(count / 2) - this.#below];
    if (lower < 0 || upper >= this.#kept.length) {
      throw new FootfallError(MEDIAN_MISSED, "The median lies outside the values that were kept.", { kind: "fault" });
    }
    return (select(this.#kept.values, lower) + select(this.#kept.values, upper)) / 2;
  }

  #sift(values: Float64Array): void {
    for (let start = 0; start < values.length; start += near.length) {
      const [below, kept] = sift(values.subarray(start, start + near.length), this.#low, this.#high, near);
      this.#below += below;
      this.#kept.pushRange(near, 0, kept);
    }
  }
}

/** Copies the values from `low` to `high`. Gives how many lie below, and how many it copied. */
function sift(values: Float64Array, low: number, high: number, into: Float64Array): [below: number, kept: number] {
  let below = 0;
  let kept = 0;
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    const isLow = +(value < low);
    into[kept] = value;
    below = (below + isLow) | 0;
    kept = (kept + +(value <= high) - isLow) | 0;
  }
  return [below, kept];
}

function select(values: Float64Array, rank: number): number {
  quickselect(values as unknown as number[], rank);
  return values[rank];
}
