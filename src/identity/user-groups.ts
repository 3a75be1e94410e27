import { LIMITS } from "../model/limits.ts";
import type { Standing } from "./sign-ins.ts";

const MOST: Readonly<Record<Standing, number>> = {
  signedIn: LIMITS.signedInUsersPerPerson,
  unsure: LIMITS.unsureIdsPerPerson,
};
const STANDINGS = Object.keys(MOST) as Standing[];

/**
 * Counts the signed-in users and the unsure ids among ids that are joined: union-find over id numbers, with path halving.
 * It never splits, so a group has everyone who could be one person by its joins, whichever links are followed.
 */
export class UserGroups {
  /** 0 for a root. */
  #parents = new Uint32Array(0);
  /** Under each root. */
  readonly #counts: Record<Standing, Uint32Array> = { signedIn: new Uint32Array(0), unsure: new Uint32Array(0) };

  areJoined(a: number, b: number): boolean {
    return this.#rootOf(a) === this.#rootOf(b);
  }

  /** Whether the id's group is over a limit. */
  isCrowded(id: number): boolean {
    const root = this.#rootOf(id);
    return STANDINGS.some((standing) => this.#counts[standing][root] > MOST[standing]);
  }

  /** Whether the ids are in two groups that both count towards a limit, and together would be over it. */
  wouldCrowd(a: number, b: number): boolean {
    const [rootA, rootB] = [this.#rootOf(a), this.#rootOf(b)];
    if (rootA === rootB) return false;
    return STANDINGS.some((standing) => {
      const counts = this.#counts[standing];
      return counts[rootA] > 0 && counts[rootB] > 0 && counts[rootA] + counts[rootB] > MOST[standing];
    });
  }

  /** Everyone in the groups of these ids. */
  membersWith(ids: readonly number[]): number[] {
    const roots = new Set(ids.map((id) => this.#rootOf(id)));
    const members: number[] = [];
    for (let id = 1; id < this.#parents.length; id++) if (roots.has(this.#rootOf(id))) members.push(id);
    return members;
  }

  add(id: number, standing: Standing | undefined, count = 1): void {
    if (standing === undefined) return;
    const root = this.#rootOf(id);
    this.#counts[standing][root] += count;
  }

  join(a: number, b: number): void {
    const [rootA, rootB] = [this.#rootOf(a), this.#rootOf(b)];
    if (rootA === rootB) return;
    const { signedIn } = this.#counts;
    const [root, other] = signedIn[rootA] > signedIn[rootB] ? [rootA, rootB] : [rootB, rootA];
    this.#parents[other] = root;
    for (const standing of STANDINGS) this.#counts[standing][root] += this.#counts[standing][other];
  }

  #rootOf(id: number): number {
    if (id >= this.#parents.length) {
      this.#parents = widened(this.#parents, id);
      for (const standing of STANDINGS) this.#counts[standing] = widened(this.#counts[standing], id);
    }
    const parents = this.#parents;
    let member = id;
    while (parents[member] !== 0) {
      parents[member] = parents[parents[member]] || parents[member];
      member = parents[member];
    }
    return member;
  }
}

function widened(array: Uint32Array, id: number): Uint32Array<ArrayBuffer> {
  const wider = new Uint32Array(Math.ceil(1.5 * (id + 1)));
  wider.set(array);
  return wider;
}
