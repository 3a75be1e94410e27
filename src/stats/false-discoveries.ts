/**
 * Benjamini and Hochberg's rule: the largest p-value that is a discovery, or -1 if none is.
 * `tried` also counts the tests whose p-values are not given, and which therefore cannot be discoveries.
 */
export function largestDiscovery(pValues: readonly number[], tried: number, rate: number): number {
  return pValues.toSorted((a, b) => a - b).findLast((p, i) => p <= (rate * (i + 1)) / tried) ?? -1;
}
