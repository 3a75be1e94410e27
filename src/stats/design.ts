import { inverse } from "ml-matrix";

/** People who were split between the arms in these shares. */
export interface Split {
  readonly people: number;
  readonly shares: readonly number[];
}

interface Design {
  /** Whether each arm ran beside the reference, or beside an arm that did. Only those can be compared. */
  readonly isLinked: readonly boolean[];
  /** An inverse of the covariance of the linked arms' counts, with zeros for the reference and the others. */
  readonly inverse: readonly (readonly number[])[];
}

/** The covariance is singular, as the counts add up to the people. Leaving out the reference makes it invertible. */
export function designOf(splits: readonly Split[], armCount: number, reference: number): Design {
  const arms = Array.from({ length: armCount }, (_, arm) => arm);
  const covariance = arms.map(() => arms.map(() => 0));
  for (const { people, shares } of splits) {
    for (const a of arms) for (const b of arms) covariance[a][b] += people * shares[a] * (Number(a === b) - shares[b]);
  }
  const linked = [reference];
  for (const a of linked) linked.push(...arms.filter((b) => covariance[a][b] < 0 && !linked.includes(b)));

  const free = linked.slice(1);
  const solved = free.length === 0 ? [] : inverse(free.map((a) => free.map((b) => covariance[a][b]))).to2DArray();
  return {
    isLinked: arms.map((arm) => linked.includes(arm)),
    inverse: arms.map((a) => arms.map((b) => solved[free.indexOf(a)]?.[free.indexOf(b)] ?? 0)),
  };
}
