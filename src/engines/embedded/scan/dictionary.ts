/** The different texts of a property, numbered from 0 in code-point order. */
export interface Texts {
  readonly size: number;
  textAt(entry: number): string;
}

/** The texts of one index file. They stay UTF-8 until asked for, whose byte order is code-point order. */
export class Dictionary implements Texts {
  readonly size: number;
  readonly byteLength: number;
  readonly #ends: Uint32Array;
  readonly #bytes: Buffer;

  constructor(ends: Uint8Array, bytes: Uint8Array) {
    this.#ends = new Uint32Array(ends.buffer);
    this.#bytes = Buffer.from(bytes.buffer);
    this.size = this.#ends.length - 1;
    this.byteLength = ends.byteLength + bytes.byteLength;
  }

  textAt(entry: number): string {
    return this.#bytes.toString("utf8", this.#ends[entry], this.#ends[entry + 1]);
  }

  compare(entry: number, other: Dictionary, otherEntry: number): number {
    const [start, end] = [this.#ends[entry], this.#ends[entry + 1]];
    return this.#bytes.compare(other.#bytes, other.#ends[otherEntry], other.#ends[otherEntry + 1], start, end);
  }
}

/** One numbering for the texts of several files. Every thread arrives at the same one. */
export class JointDictionary implements Texts {
  readonly size: number;
  readonly byteLength: number;
  /** For each of the dictionaries, the joint entry of each of its own. */
  readonly entries: readonly Uint32Array[];
  readonly #dictionaries: readonly Dictionary[];
  /** For each joint entry, a dictionary that has it, and its entry there. */
  readonly #sources: Uint32Array;

  constructor(dictionaries: readonly Dictionary[]) {
    const entries = dictionaries.map(({ size }) => new Uint32Array(size));
    const sources = new Uint32Array(2 * dictionaries.reduce((sum, { size }) => sum + size, 0));
    const cursors = new Uint32Array(dictionaries.length);
    const least: number[] = [];
    let size = 0;
    for (; ; size++) {
      least.length = 0;
      for (let i = 0; i < dictionaries.length; i++) {
        if (cursors[i] === dictionaries[i].size) continue;
        const order =
          least.length === 0 ? 0 : dictionaries[i].compare(cursors[i], dictionaries[least[0]], cursors[least[0]]);
        if (order < 0) least.length = 0;
        if (order <= 0) least.push(i);
      }
      if (least.length === 0) break;
      sources[2 * size] = least[0];
      sources[2 * size + 1] = cursors[least[0]];
      for (const i of least) entries[i][cursors[i]++] = size;
    }
    this.size = size;
    this.entries = entries;
    this.#dictionaries = dictionaries;
    this.#sources = sources;
    this.byteLength = dictionaries.reduce((sum, { byteLength }) => sum + byteLength, 1.5 * sources.byteLength);
  }

  textAt(entry: number): string {
    return this.#dictionaries[this.#sources[2 * entry]].textAt(this.#sources[2 * entry + 1]);
  }
}
