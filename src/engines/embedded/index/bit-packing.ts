// Frames of 32 values, each frame as narrow as its largest value, so that a frame of width w is exactly w words.
// Layout in 32-bit words: the count, a byte of width for each frame, the frames.

const FRAME = 32;

export function pack(values: Uint32Array): Uint32Array {
  const frames = Math.ceil(values.length / FRAME);
  const words = new Uint32Array(1 + Math.ceil(frames / 4) + frames * FRAME);
  const widths = new Uint8Array(words.buffer, 4, frames);
  words[0] = values.length;
  let word = 1 + Math.ceil(frames / 4);
  for (let frame = 0; frame < frames; frame++) {
    const start = frame * FRAME;
    const end = Math.min(start + FRAME, values.length);
    let allBits = 0;
    for (let i = start; i < end; i++) allBits |= values[i];
    const width = 32 - Math.clz32(allBits);
    widths[frame] = width;
    for (let i = start, bit = 0; i < end && width > 0; i++, bit += width) {
      const at = word + (bit >>> 5);
      const shift = bit & 31;
      words[at] |= values[i] << shift;
      if (shift + width > 32) words[at + 1] |= values[i] >>> (32 - shift);
    }
    word += width;
  }
  return words.subarray(0, word);
}

/** Reads packed arrays that lie one after another. */
export class Unpacker {
  readonly #words: Uint32Array;
  #word: number;

  constructor(bytes: Uint8Array, byteOffset = 0) {
    this.#words = new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.byteLength / 4);
    this.#word = byteOffset / 4;
  }

  next(): Uint32Array {
    const words = this.#words;
    const values = new Uint32Array(words[this.#word]);
    const frames = Math.ceil(values.length / FRAME);
    const widths = new Uint8Array(words.buffer, words.byteOffset + 4 * (this.#word + 1), frames);
    let word = this.#word + 1 + Math.ceil(frames / 4);
    for (let frame = 0; frame < frames; frame++) {
      const width = widths[frame];
      if (width === 0) continue;
      const mask = -1 >>> (32 - width);
      const end = Math.min((frame + 1) * FRAME, values.length);
      for (let i = frame * FRAME, bit = 0; i < end; i++, bit += width) {
        const at = word + (bit >>> 5);
        const shift = bit & 31;
        const spill = shift + width > 32 ? words[at + 1] << (32 - shift) : 0;
        values[i] = ((words[at] >>> shift) | spill) & mask;
      }
      word += width;
    }
    this.#word = word;
    return values;
  }
}
