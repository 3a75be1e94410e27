/** Finds the bucket of a time. Buckets are nearly equal in length, so a guess by proportion is seldom far off. */
export class Buckets {
  readonly edges: Float64Array;
  readonly count: number;
  readonly start: number;
  readonly end: number;
  /** Half a millisecond early, so that rounding never moves a time across an edge of equal buckets. */
  readonly origin: number;
  readonly perMs: number;
  /** `null` where all buckets are equal, so that the guess is right. */
  readonly unevenEdges: Float64Array | null;

  constructor(edges: readonly number[]) {
    this.edges = Float64Array.from(edges);
    this.count = edges.length - 1;
    this.start = edges[0];
    this.end = edges[this.count];
    this.origin = this.start - 0.5;
    this.perMs = this.count / (this.end - this.start);
    this.unevenEdges = edges.every((edge, i) => edge === edges[0] + i * (edges[1] - edges[0])) ? null : this.edges;
  }

  /** For a time from `start` up to `end`. */
  indexOf(time: number): number {
    return bucketOf(time, this.origin, this.perMs, this.unevenEdges);
  }
}

/** `indexOf` for the hottest loops. Reading the fields once, before the loop, halves their time. */
export function bucketOf(time: number, origin: number, perMs: number, unevenEdges: Float64Array | null): number {
  let bucket = ((time - origin) * perMs) | 0;
  if (unevenEdges === null) return bucket;
  while (time < unevenEdges[bucket]) bucket--;
  while (time >= unevenEdges[bucket + 1]) bucket++;
  return bucket;
}
