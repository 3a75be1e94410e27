/** Finds the bucket of a time. Buckets are nearly equal in length, so a guess by proportion is off by one at most times. */
export class Buckets {
  readonly edges: Float64Array;
  readonly count: number;
  readonly start: number;
  readonly end: number;
  readonly #perMs: number;

  constructor(edges: readonly number[]) {
    this.edges = Float64Array.from(edges);
    this.count = edges.length - 1;
    this.start = edges[0];
    this.end = edges[this.count];
    this.#perMs = this.count / (this.end - this.start);
  }

  /** For a time from `start` up to `end`. */
  indexOf(time: number): number {
    const { edges } = this;
    let bucket = ((time - this.start) * this.#perMs) | 0;
    while (time < edges[bucket]) bucket--;
    while (time >= edges[bucket + 1]) bucket++;
    return bucket;
  }
}
