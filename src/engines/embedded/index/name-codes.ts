export interface StoredNames {
  /** Each one's code is its place, from 1. A name that was erased leaves `null`. */
  readonly list: readonly (string | null)[];
  readonly hasAll: boolean;
}

/** The names whose rows the index has. With `hasAll`, a new name joins them as it comes. */
export class NameCodes {
  hasAll: boolean;
  readonly #list: (string | null)[];
  readonly #codes = new Map<string, number>();

  constructor({ list, hasAll }: StoredNames) {
    this.hasAll = hasAll;
    this.#list = [...list];
    for (const [place, name] of list.entries()) if (name !== null) this.#codes.set(name, place + 1);
  }

  /** The highest code. */
  get count(): number {
    return this.#list.length;
  }

  get codes(): ReadonlyMap<string, number> {
    return this.#codes;
  }

  /** The codes that those of these names which it lacks would get from `add`. */
  codesForNew(names: readonly string[]): Map<string, number> {
    const added = [...new Set(names)].filter((name) => !this.#codes.has(name));
    return new Map(added.map((name, i) => [name, this.count + 1 + i]));
  }

  add(names: Iterable<string>): void {
    for (const name of names) if (!this.#codes.has(name)) this.#codes.set(name, this.#list.push(name));
  }

  keepOnly(names: ReadonlySet<string>): void {
    for (const [name, code] of this.#codes) {
      if (names.has(name)) continue;
      this.#codes.delete(name);
      this.#list[code - 1] = null;
    }
  }

  copy(): StoredNames {
    return { list: [...this.#list], hasAll: this.hasAll };
  }
}
