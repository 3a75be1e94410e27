// Memory for the lists of one block, used again for the next. Fresh arrays would have to be zeroed, faulted in and
// collected, which costs more than filling them. A worker reads one block at a time, so one space serves all its questions.

const KEPT_BYTES = 256 << 20;

let space = new ArrayBuffer(0);
let used = 0;

/** Voids every array given out so far. */
export function clearScratch(): void {
  used = 0;
}

/** So that one wide question does not keep its memory for good. */
export function trimScratch(): void {
  if (space.byteLength > KEPT_BYTES) space = new ArrayBuffer(0);
}

/** Its contents are arbitrary, as with `scratchWords`. */
export function scratchDoubles(length: number): Float64Array {
  const offset = reserve(8 * length);
  return new Float64Array(space, offset, length);
}

export function scratchWords(length: number): Uint32Array {
  const offset = reserve(8 * Math.ceil(length / 2));
  return new Uint32Array(space, offset, length);
}

function reserve(bytes: number): number {
  if (used + bytes > space.byteLength) {
    space = new ArrayBuffer(2 * (used + bytes));
    used = 0;
  }
  used += bytes;
  return used - bytes;
}
