import { grown } from "../model/typed-arrays.ts";
/** Who everyone is at one moment, by id number. */
export interface Resolution {
  /** The person's member with the lowest hash, which gives them their `person_id`. */
  readonly roots: Uint32Array;
  /** The person's lowest id number. Unlike the root it stays put when a device joins, so the index files them under it. */
  readonly slots: Uint32Array;
}

/**
 * Which ids are one person: union-find over id numbers, with union by hash and path compression, at 32 bytes an id. The
 * root of a set is its member with the lowest hash, whatever order the edges came in. Id 0 is nobody.
 */
export class People {
  #count = 1;
  #hashes: BigUint64Array = new BigUint64Array(1);
  #parents: Uint32Array = new Uint32Array(1);
  /** The members of each set form a ring, so that a set can be taken apart without a search. */
  #nextMember: Uint32Array = new Uint32Array(1);
  /** Under each root, the lowest number in its set. */
  #slots: Uint32Array = new Uint32Array(1);
  /** The one link that each id follows, or 0, and its time. */
  #follows: Uint32Array = new Uint32Array(1);
  #linkTimes: Float64Array = new Float64Array(1);
  #merges = new Map<number, number[]>();
  /** Set while `changesOf` runs. */
  #changed: number[] | undefined;

  /** Gives the next id numbers these hashes. Each starts as a person of its own. */
  addIds(hashes: BigUint64Array): void {
    const first = this.#count;
    this.#count += hashes.length;
    this.reserve(this.idCount);
    this.#hashes.set(hashes, first);
    for (let id = first; id < this.#count; id++) this.#isolate(id);
  }

  /** The highest id number. */
  get idCount(): number {
    return this.#count - 1;
  }

  /** Sets the link that each of `ids` follows, or with 0 removes it. */
  follow(ids: ArrayLike<number>, targets: ArrayLike<number>, times: ArrayLike<number>): void {
    const cut: number[] = [];
    for (let i = 0; i < ids.length; i++) {
      const previous = this.#follows[ids[i]];
      if (previous !== 0 && previous !== targets[i]) cut.push(ids[i]);
      this.#follows[ids[i]] = targets[i];
      this.#linkTimes[ids[i]] = times[i];
      if (targets[i] !== 0) this.#union(ids[i], targets[i]);
    }
    if (cut.length > 0) this.#recompute(cut);
  }

  merge(a: number, b: number): void {
    const partners = this.#merges.get(a) ?? [];
    partners.push(b);
    this.#merges.set(a, partners);
    this.#union(a, b);
  }

  /** Replaces all merges. */
  setMerges(pairs: Iterable<readonly [number, number]>): void {
    const previous = this.#merges;
    this.#merges = new Map();
    for (const [a, b] of pairs) this.merge(a, b);
    const lostAPartner = ([id, partners]: [number, number[]]): boolean => {
      const standing = new Set(this.#merges.get(id));
      return partners.some((partner) => !standing.has(partner));
    };
    this.#recompute([...previous].filter(lostAPartner).map(([id]) => id));
  }

  resolve(): Resolution {
    const roots = new Uint32Array(this.#count);
    const slots = new Uint32Array(this.#count);
    for (let id = 1; id < this.#count; id++) {
      roots[id] = this.rootOf(id);
      slots[id] = this.#slots[roots[id]];
    }
    return { roots, slots };
  }

  isFollowing(id: number): boolean {
    return this.#follows[id] !== 0;
  }

  linkOf(id: number): { readonly target: number; readonly time: number } | undefined {
    return this.isFollowing(id) ? { target: this.#follows[id], time: this.#linkTimes[id] } : undefined;
  }

  /** Runs `work`, and gives the ids whose root or slot it may have changed, some perhaps twice. */
  changesOf(work: () => void): number[] {
    const changed: number[] = [];
    this.#changed = changed;
    try {
      work();
      return changed;
    } finally {
      this.#changed = undefined;
    }
  }

  slotOf(id: number): number {
    return this.#slots[this.rootOf(id)];
  }

  rootOf(id: number): number {
    const parents = this.#parents;
    let root = id;
    while (parents[root] !== root) root = parents[root];
    for (let member = id; member !== root; ) {
      const parent = parents[member];
      parents[member] = root;
      member = parent;
    }
    return root;
  }

  membersOf(id: number): number[] {
    const members = [id];
    for (let member = this.#nextMember[id]; member !== id; member = this.#nextMember[member]) members.push(member);
    return members;
  }

  #union(a: number, b: number): void {
    const rootA = this.rootOf(a);
    const rootB = this.rootOf(b);
    if (rootA === rootB) return;
    const root = this.#hashes[rootA] < this.#hashes[rootB] ? rootA : rootB;
    const slot = Math.min(this.#slots[rootA], this.#slots[rootB]);
    if (this.#changed)
      for (const side of [rootA, rootB].filter((side) => side !== root || this.#slots[side] !== slot))
        for (const member of this.membersOf(side)) this.#changed.push(member);
    this.#parents[rootA] = this.#parents[rootB] = root;
    this.#slots[root] = slot;
    const afterA = this.#nextMember[rootA];
    this.#nextMember[rootA] = this.#nextMember[rootB];
    this.#nextMember[rootB] = afterA;
  }

  /** Union-find cannot split, so a set that lost an edge is taken apart and joined again from the edges it still has. */
  #recompute(ids: readonly number[]): void {
    const members = [...new Set(ids.map((id) => this.rootOf(id)))].flatMap((root) => this.membersOf(root));
    const changed = this.#changed;
    this.#changed = undefined;
    for (const member of members) {
      changed?.push(member);
      this.#isolate(member);
    }
    for (const member of members) {
      if (this.#follows[member] !== 0) this.#union(member, this.#follows[member]);
      for (const partner of this.#merges.get(member) ?? []) this.#union(member, partner);
    }
    this.#changed = changed;
  }

  #isolate(id: number): void {
    this.#parents[id] = id;
    this.#nextMember[id] = id;
    this.#slots[id] = id;
  }

  /** Makes room for so many ids in all. */
  reserve(idCount: number): void {
    if (idCount < this.#parents.length) return;
    const capacity = Math.ceil(1.5 * (idCount + 1));
    this.#hashes = grown(this.#hashes, capacity);
    this.#linkTimes = grown(this.#linkTimes, capacity);
    this.#parents = grown(this.#parents, capacity);
    this.#slots = grown(this.#slots, capacity);
    this.#nextMember = grown(this.#nextMember, capacity);
    this.#follows = grown(this.#follows, capacity);
  }
}
