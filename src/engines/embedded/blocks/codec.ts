import { scratchDoubles, scratchWords } from "../../kernels/scratch.ts";
import type { Column } from "./rows.ts";

// A page is arrays end to end, each in the narrowest type that holds its values, after its type's number and its length.
// Typed arrays convert between types natively, which is several times quicker than unpacking bits in a loop.

const TYPES = [Uint8Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array] as const;
const HEADER_BYTES = 8;
/** Runs are worth their lengths if they have this many rows on average. */
const LEAST_RUN = 3;
/** With more than this share of long steps, all get four bytes. */
const MOST_LONG_SHARE = 0.4;
const LONG_RUN = 32;

export class PageEncoder {
  readonly #pieces: Uint8Array[] = [];

  plain(values: Column): this {
    const type = narrowestType(values);
    const { buffer } = new TYPES[type](values);
    const padding = new Uint8Array(-buffer.byteLength & 7);
    this.#pieces.push(new Uint8Array(Uint32Array.of(type, values.length).buffer), new Uint8Array(buffer), padding);
    return this;
  }

  /**
   * The lengths of the runs of equal values, and then those values; or no lengths, and every value. A person's rows tend
   * to share their country, and to lack a rare property.
   */
  runs(values: Column): this {
    const [lengths, firsts] = [scratchWords(values.length), scratchDoubles(values.length)];
    let runs = 0;
    for (let row = 0, start = 0; row < values.length; row++) {
      if (row + 1 < values.length && Object.is(values[row], values[row + 1])) continue;
      firsts[runs] = values[row];
      lengths[runs++] = row + 1 - start;
      start = row + 1;
    }
    if (runs * LEAST_RUN > values.length) return this.plain(lengths.subarray(0, 0)).plain(values);
    return this.plain(lengths.subarray(0, runs)).plain(firsts.subarray(0, runs));
  }

  /**
   * For whole numbers that mostly rise a little, such as a person's times: each one's step from the one before. All steps
   * have their low bits stored. The few that are long or negative also have their place and the rest.
   */
  steps(values: Float64Array): this {
    let long = 0;
    for (let row = 1; row < values.length; row++)
      long += +(values[row] < values[row - 1]) | +(values[row] - values[row - 1] >= 2 ** 16);
    const unit = long > MOST_LONG_SHARE * values.length ? 2 ** 32 : 2 ** 16;
    const [lows, gaps, highs] = [scratchWords(values.length), scratchWords(long + 1), scratchDoubles(long + 1)];
    long = 0;
    for (let row = 0, last = 0, before = values[0]; row < values.length; before = values[row++]) {
      const high = Math.floor((values[row] - before) / unit);
      lows[row] = values[row] - before - high * unit;
      if (high === 0) continue;
      gaps[long] = row - last;
      highs[long++] = high;
      last = row;
    }
    return this.plain(Float64Array.of(values[0], unit))
      .plain(lows)
      .plain(gaps.subarray(0, long))
      .plain(highs.subarray(0, long));
  }

  bytes(): Uint8Array {
    return Buffer.concat(this.#pieces);
  }
}

/** Reads in the order of writing, into scratch memory. The bytes must start at a multiple of 8. */
export class PageDecoder {
  readonly #bytes: Uint8Array;
  #offset = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  words(): Uint32Array {
    return this.#plain(scratchWords);
  }

  doubles(): Float64Array {
    return this.#plain(scratchDoubles);
  }

  runs<T extends Column>(allocate: (length: number) => T): T {
    const [lengths, firsts] = [this.words(), this.#plain(allocate)];
    if (lengths.length === 0) return firsts;
    let rows = 0;
    for (let run = 0; run < lengths.length; run++) rows += lengths[run];
    const values = allocate(rows);
    for (let run = 0, row = 0; run < lengths.length; run++) {
      const end = (row + lengths[run]) | 0;
      const value = firsts[run];
      if (end - row >= LONG_RUN) values.fill(value, row, end);
      else while (row < end) values[row++] = value;
      row = end;
    }
    return values;
  }

  steps(): Float64Array {
    const [[first, unit], values, gaps, highs] = [this.doubles(), this.doubles(), this.words(), this.doubles()];
    for (let i = 0, row = 0; i < gaps.length; i++) {
      row += gaps[i];
      values[row] += highs[i] * unit;
    }
    for (let row = 0, value = first; row < values.length; row++) values[row] = value += values[row];
    return values;
  }

  #plain<T extends Column>(allocate: (length: number) => T): T {
    const [buffer, start] = [this.#bytes.buffer as ArrayBuffer, this.#bytes.byteOffset + this.#offset];
    const [type, length] = new Uint32Array(buffer, start, 2);
    const stored = new TYPES[type](buffer, start + HEADER_BYTES, length);
    this.#offset += HEADER_BYTES + stored.byteLength + (-stored.byteLength & 7);
    const values = allocate(length);
    values.set(stored);
    return values;
  }
}

/** Its place in `TYPES`. */
function narrowestType(values: Column): number {
  let [bits, areWords, areIntegers] = [0, true, true];
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    bits |= value;
    if (value >>> 0 !== value) areWords = false;
    if ((value | 0) !== value) areIntegers = false;
  }
  if (areIntegers) return bits >>> 8 === 0 ? 0 : bits >>> 16 === 0 ? 1 : 2;
  if (areWords) return 3;
  return values.every((value) => Object.is(Math.fround(value), value)) ? 4 : 5;
}
