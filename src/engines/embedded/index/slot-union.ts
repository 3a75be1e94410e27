/** Of sets of people, each their slots in ascending order. */
export function union(sets: readonly Uint32Array[]): Uint32Array {
  return sets.toSorted((a, b) => a.length - b.length).reduce(unionOfTwo);
}

function unionOfTwo(a: Uint32Array, b: Uint32Array): Uint32Array {
  if (a.length === 0) return b;
  const both = new Uint32Array(a.length + b.length);
  let [i, j, count] = [0, 0, 0];
  while (i < a.length && j < b.length) {
    const [fromA, fromB] = [a[i], b[j]];
    both[count++] = Math.min(fromA, fromB);
    i += +(fromA <= fromB);
    j += +(fromB <= fromA);
  }
  while (i < a.length) both[count++] = a[i++];
  while (j < b.length) both[count++] = b[j++];
  return both.subarray(0, count);
}
