import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import type { RandomGenerator } from "pure-rand/types/RandomGenerator";

export interface Weighted {
  readonly weight: number;
}

const HEX_BYTES = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));

/** Seeded draws from the few distributions that traffic needs. */
export class Random {
  readonly #generator: RandomGenerator;

  constructor(seed: number) {
    const generator = xoroshiro128plus(seed);
    // The first draws of neighbouring seeds are alike.
    generator.jump();
    this.#generator = generator;
  }

  /** Strictly between 0 and 1, so that its logarithm is finite. */
  fraction(): number {
    return ((this.#generator.next() >>> 0) + 0.5) / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  exponential(mean: number): number {
    return -mean * Math.log(this.fraction());
  }

  /** Positive with a long right tail. `spread` is the standard deviation of its logarithm. */
  logNormal(median: number, spread: number): number {
    const normal = Math.sqrt(-2 * Math.log(this.fraction())) * Math.cos(2 * Math.PI * this.fraction());
    return median * Math.exp(spread * normal);
  }

  /** Weights must add up to 1: see `shares`. */
  pick<Option extends Weighted>(options: readonly Option[]): Option {
    let left = this.fraction();
    for (const option of options) {
      left -= option.weight;
      if (left < 0) return option;
    }
    return options[options.length - 1];
  }

  uuid(): string {
    const [a, b, c, d] = [this.#hexWord(), this.#hexWord(), this.#hexWord(), this.#hexWord()];
    return `${a}-${b.slice(0, 4)}-4${b.slice(5)}-a${c.slice(1, 4)}-${c.slice(4)}${d}`;
  }

  #hexWord(): string {
    const word = this.#generator.next();
    return (
      HEX_BYTES[word >>> 24] + HEX_BYTES[(word >>> 16) & 255] + HEX_BYTES[(word >>> 8) & 255] + HEX_BYTES[word & 255]
    );
  }
}

/** The same options, with weights that add up to 1. */
export function shares<Option extends Weighted>(options: readonly Option[]): readonly Option[] {
  const total = options.reduce((sum, option) => sum + option.weight, 0);
  return options.map((option) => ({ ...option, weight: option.weight / total }));
}

/** Weights by Zipf's law: the first option is twice as common as the second, and ten times the tenth. */
export function byRank<Option extends object>(options: readonly Option[]): readonly (Option & Weighted)[] {
  return shares(options.map((option, rank) => ({ ...option, weight: 1 / (rank + 1) })));
}
