/**
 * Counts the signed-in users among ids that are joined: union-find over id numbers, with path halving.
 * It never splits, so a group has everyone who could be one person by its joins, whichever links are followed.
 */
export class UserGroups {
  /** 0 for a root. */
  #parents = new Uint32Array(0);
  /** Under each root. */
  #users = new Uint32Array(0);

  usersWith(id: number): number {
    return this.#users[this.#rootOf(id)];
  }

  areJoined(a: number, b: number): boolean {
    return this.#rootOf(a) === this.#rootOf(b);
  }

  addUsers(id: number, count: number): void {
    const root = this.#rootOf(id);
    this.#users[root] += count;
  }

  join(a: number, b: number): void {
    const [rootA, rootB] = [this.#rootOf(a), this.#rootOf(b)];
    if (rootA === rootB) return;
    const [root, other] = this.#users[rootA] > this.#users[rootB] ? [rootA, rootB] : [rootB, rootA];
    this.#parents[other] = root;
    this.#users[root] += this.#users[other];
  }

  #rootOf(id: number): number {
    if (id >= this.#parents.length) {
      this.#parents = widened(this.#parents, id);
      this.#users = widened(this.#users, id);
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
