/** Finds the bucket of a time. Buckets are nearly equal in length, so a guess by proportion is off by one at most times. */
export class Buckets {
  readonly edges: Float64Array;
  readonly count: number;
  readonly start: number;
  readonly end: number;
  /** Half a millisecond early, so that rounding never moves a time across an edge of equal buckets. */
  readonly #origin: number;
  readonly #perMs: number;
  readonly #areEqual: boolean;

  constructor(edges: readonly number[]) {
    this.edges = Float64Array.from(edges);
    this.count = edges.length - 1;
    this.start = edges[0];
    this.end = edges[this.count];
    this.#origin = this.start - 0.5;
    this.#perMs = this.count / (this.end - this.start);
    this.#areEqual = edges.every((edge, i) => edge === edges[0] + i * (edges[1] - edges[0]));
  }

  /** For a time from `start` up to `end`. */
  indexOf(time: number): number {
    let bucket = ((time - this.#origin) * this.#perMs) | 0;
    if (this.#areEqual) return bucket;
    const { edges } = this;
    while (time < edges[bucket]) bucket--;
    while (time >= edges[bucket + 1]) bucket++;
    return bucket;
  }
}
