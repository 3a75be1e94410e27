import { scratchDoubles, scratchWords } from "../../kernels/scratch.ts";
import { type Column, gather } from "./rows.ts";

// A page is arrays end to end, each in the narrowest type that holds its values, after its type's number and its length.
// Typed arrays convert between types natively, which is several times quicker than unpacking bits in a loop.

const TYPES = [Uint8Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array] as const;
const HEADER_BYTES = 8;
/** Runs are worth their lengths if they have this many rows on average. */
const LEAST_RUN = 3;
/** With more than this share of long steps, all get four bytes. */
const MOST_LONG_SHARE = 0.4;
const LONG_RUN = 128;

export class PageEncoder {
  readonly #pieces: Uint8Array[] = [];

  plain(values: Column): this {
    const type = values instanceof Uint32Array ? typeOfWords(values) : typeOfDoubles(values);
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
    const ends = scratchWords(values.length + 1);
    const runs = values instanceof Uint32Array ? endsOfWords(values, ends) : endsOfDoubles(values, ends);
    if (runs * LEAST_RUN > values.length) return this.plain(ends.subarray(0, 0)).plain(values);
    const [lengths, lasts] = [scratchWords(runs), ends.subarray(0, runs)];
    for (let run = 0, start = 0; run < runs; start = lasts[run++]--) lengths[run] = lasts[run] - start;
    const allocate = values instanceof Uint32Array ? scratchWords : scratchDoubles;
    return this.plain(lengths).plain(gather(values, lasts, allocate(runs)));
  }

  /**
   * For whole numbers that mostly rise a little, such as a person's times: each one's step from the one before. All steps
   * have their low bits stored. The few that are long or negative also have their place and the rest.
   */
  steps(values: Float64Array): this {
    const [lows, gaps, highs] = [
      scratchWords(values.length),
      scratchWords(values.length),
      scratchDoubles(values.length),
    ];
    let unit = 2 ** 16;
    let long = splitSteps(values, unit, lows, gaps, highs);
    if (long > MOST_LONG_SHARE * values.length) {
      unit = 2 ** 32;
      long = splitSteps(values, unit, lows, gaps, highs);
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

  runsOfWords(): Uint32Array {
    const [lengths, values] = [this.words(), this.words()];
    return lengths.length === 0 ? values : repeated(values, lengths);
  }

  runsOfDoubles(): Float64Array {
    const [lengths, values] = [this.words(), this.doubles()];
    if (lengths.length === 0) return values;
    const runs = repeated(
      lengths.map((_, run) => run),
      lengths,
    );
    return gather(values, runs, scratchDoubles(runs.length));
  }

  steps(): Float64Array {
    const [[first, unit], values, gaps, highs] = [this.doubles(), this.doubles(), this.words(), this.doubles()];
    for (let i = 0, row = 0; i < gaps.length; i++) {
      row += gaps[i];
      values[row] += highs[i] * unit;
    }
    addUp(values, first);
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

/** This and the next give a place in `TYPES`. */
function typeOfWords(values: Uint32Array): number {
  let bits = 0;
  for (let i = 0; i < values.length; i++) bits |= values[i];
  return bits >>> 8 === 0 ? 0 : bits >>> 16 === 0 ? 1 : 3;
}

function typeOfDoubles(values: Float64Array): number {
  let [areIntegers, areFloats] = [true, true];
  for (let i = 0; i < values.length && (areIntegers || areFloats); i++) {
    areIntegers &&= (values[i] | 0) === values[i];
    areFloats &&= Math.fround(values[i]) === values[i] || Number.isNaN(values[i]);
  }
  return areIntegers ? 2 : areFloats ? 4 : 5;
}

/** This and the next write where each run ends, and give the number of runs. */
function endsOfWords(values: Uint32Array, ends: Uint32Array): number {
  let run = 0;
  for (let row = 1; row < values.length; row++) {
    ends[run] = row;
    run += +(values[row] !== values[row - 1]);
  }
  ends[run] = values.length;
  return Math.min(run + 1, values.length);
}

function endsOfDoubles(values: Float64Array, ends: Uint32Array): number {
  let run = 0;
  for (let row = 1; row < values.length; row++)
    if (values[row] !== values[row - 1] && !(Number.isNaN(values[row]) && Number.isNaN(values[row - 1])))
      ends[run++] = row;
  ends[run] = values.length;
  return Math.min(run + 1, values.length);
}

function repeated(values: Uint32Array, lengths: Uint32Array): Uint32Array {
  let rows = 0;
  for (let run = 0; run < lengths.length; run++) rows += lengths[run];
  const column = scratchWords(rows + 4);
  for (let run = 0, row = 0; run < lengths.length; run++) {
    const end = (row + lengths[run]) | 0;
    const value = values[run];
    if (end - row >= LONG_RUN) column.fill(value, row, end);
    // Four at once, as the next run writes over any excess.
    else for (; row < end; row += 4) column[row] = column[row + 1] = column[row + 2] = column[row + 3] = value;
    row = end;
  }
  return column.subarray(0, rows);
}

/** Gives the number of long steps. */
function splitSteps(
  values: Float64Array,
  unit: number,
  lows: Uint32Array,
  gaps: Uint32Array,
  highs: Float64Array,
): number {
  const perUnit = 1 / unit;
  let long = 0;
  lows[0] = 0;
  for (let row = 1; row < values.length; row++) {
    const step = values[row] - values[row - 1];
    const high = Math.floor(step * perUnit);
    lows[row] = step - high * unit;
    gaps[long] = row;
    highs[long] = high;
    long += +(high !== 0);
  }
  for (let i = long - 1; i > 0; i--) gaps[i] -= gaps[i - 1];
  return long;
}

/** Turns steps into the values that they lead to. */
function addUp(steps: Float64Array, first: number): void {
  let [row, value] = [0, first];
  for (; row + 1 < steps.length; row += 2) {
    const step = steps[row];
    steps[row] = value + step;
    steps[row + 1] = value += step + steps[row + 1];
  }
  if (row < steps.length) steps[row] += value;
}
