/** UTF-8 texts end to end: the one at index `i` lies between `ends[i]` and `ends[i + 1]`. */
export interface PackedTexts {
  readonly ends: Uint32Array;
  readonly bytes: Uint8Array;
}

/**
 * Numbers texts from 1, in the order they are added. Kept in buffers: a `Map` holds only 2^24 keys, all on the heap.
 * They are shared memory, so that another thread can read the texts without a copy.
 */
export class Numbering {
  #bytes: Buffer;
  /** Text `n` lies between `ends[n - 1]` and `ends[n]`. Its length is a power of two. */
  #ends: Uint32Array;
  /** Open addressing, at most half full; 0 is empty. It is made when a text is first looked for. */
  #table: Uint32Array | undefined;
  #size: number;

  /** These texts get the first numbers. */
  constructor({ ends, bytes }: PackedTexts = { ends: new Uint32Array(1), bytes: new Uint8Array(0) }) {
    this.#size = ends.length - 1;
    this.#bytes = Buffer.from(new SharedArrayBuffer(ends[this.#size] + (1 << 12)));
    this.#ends = new Uint32Array(new SharedArrayBuffer(4 * 2 ** Math.ceil(Math.log2(ends.length + 1_000))));
    this.#bytes.set(bytes.subarray(0, ends[this.#size]));
    this.#ends.set(ends);
  }

  get size(): number {
    return this.#size;
  }

  /** The texts so far. Adding more does not change them. */
  get texts(): PackedTexts {
    return { ends: this.#ends.subarray(0, this.#size + 1), bytes: this.#bytes.subarray(0, this.#ends[this.#size]) };
  }

  /** Gives the text's number, a new one if need be. */
  add(text: string): number {
    return this.#addUpTo(this.#writeAtEnd(text));
  }

  /** As `add`, for a text in UTF-8. */
  addBytes(text: Uint8Array): number {
    const start = this.#reserve(text.length);
    this.#bytes.set(text, start);
    return this.#addUpTo(start + text.length);
  }

  /** The text's number, or 0. */
  numberOf(text: string): number {
    const table = this.#table ?? this.#newTable();
    return table[this.#find(table, this.#ends[this.#size], this.#writeAtEnd(text))];
  }

  /** The number's text is unknown from now on, and gets a new number if it is added again. */
  forget(number: number): void {
    // No UTF-8 has this byte.
    this.#bytes.fill(0xff, this.#ends[number - 1], this.#ends[number]);
  }

  /** For the text that has been written after all others. */
  #addUpTo(end: number): number {
    const table = this.#table ?? this.#newTable();
    const place = this.#find(table, this.#ends[this.#size], end);
    if (table[place] !== 0) return table[place];
    table[place] = ++this.#size;
    this.#ends[this.#size] = end;
    if (this.#size + 1 === this.#ends.length) this.#grow();
    return this.#size;
  }

  #writeAtEnd(text: string): number {
    const start = this.#reserve(3 * text.length);
    return start + this.#bytes.write(text, start);
  }

  /** Makes room for so many more bytes, and gives where they start. */
  #reserve(length: number): number {
    const start = this.#ends[this.#size];
    if (start + length > this.#bytes.length) {
      const wider = Buffer.from(new SharedArrayBuffer(Math.ceil((start + length) * 1.5)));
      wider.set(this.#bytes);
      this.#bytes = wider;
    }
    return start;
  }

  /** The place in the table that has these bytes, or the empty one where they belong. */
  #find(table: Uint32Array, start: number, end: number): number {
    const bytes = this.#bytes;
    const mask = table.length - 1;
    let hash = 0x811c9dc5;
    for (let i = start; i < end; i++) hash = Math.imul(hash ^ bytes[i], 0x01000193);
    for (let place = (hash ^ (hash >>> 15)) & mask; ; place = (place + 1) & mask) {
      const number = table[place];
      if (number === 0) return place;
      let other = this.#ends[number - 1];
      if (this.#ends[number] - other !== end - start) continue;
      let i = start;
      while (i < end && bytes[i] === bytes[other++]) i++;
      if (i === end) return place;
    }
  }

  #grow(): void {
    const ends = new Uint32Array(new SharedArrayBuffer(2 * this.#ends.byteLength));
    ends.set(this.#ends);
    this.#ends = ends;
    this.#table = undefined;
  }

  #newTable(): Uint32Array {
    const [ends, table] = [this.#ends, new Uint32Array(2 * this.#ends.length)];
    for (let number = 1; number <= this.#size; number++)
      table[this.#find(table, ends[number - 1], ends[number])] = number;
    this.#table = table;
    return table;
  }
}
