import { CHECKS_INVARIANTS } from "../../model/invariant.ts";

// Memory for the lists of one block, used again for the next. Fresh arrays would have to be zeroed, faulted in and
// collected, which costs more than filling them. A worker reads one block at a time, so one space serves all its questions.

const KEPT_BYTES = 256 << 20;

let space = new ArrayBuffer(0);
let used = 0;
/** While checking: the space of the block before, and the bytes of each array given out. */
let spare = new ArrayBuffer(0);
const given: Uint8Array[] = [];

/** Every array given out so far must not be used again. */
export function clearScratch(): void {
  // While checking, two spaces take turns. So an array kept into the next block reads as NaN, not as plausible data.
  for (const bytes of given.splice(0)) bytes.fill(0xff);
  if (CHECKS_INVARIANTS) [space, spare] = [spare, space];
  used = 0;
}

/** So that one wide question does not keep its memory for good. */
export function trimScratch(): void {
  if (space.byteLength > KEPT_BYTES) replaceSpace(0);
}

/** As `clearScratch`, for work that will take about so much. Growing step by step would leave gigabytes of garbage. */
export function clearScratchFor(bytes: number): void {
  clearScratch();
  // What is never written takes no memory.
  if (space.byteLength < bytes) replaceSpace(2 * bytes);
}

function replaceSpace(bytes: number): void {
  // A transfer gives the memory to a new object, which is collected far sooner than an old one.
  structuredClone(space, { transfer: [space] });
  space = new ArrayBuffer(bytes);
  given.length = 0;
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

export function scratchIntegers(length: number): Int32Array {
  const offset = reserve(8 * Math.ceil(length / 2));
  return new Int32Array(space, offset, length);
}

export function scratchBytes(length: number): Uint8Array {
  const offset = reserve(8 * Math.ceil(length / 8));
  return new Uint8Array(space, offset, length);
}

/** Frees the arrays that `work` takes, and no earlier ones. */
export function withScratch(work: () => void): void {
  const [usedBefore, givenBefore] = [used, given.length];
  work();
  for (const bytes of given.splice(givenBefore)) bytes.fill(0xff);
  used = usedBefore;
}

function reserve(bytes: number): number {
  if (used + bytes > space.byteLength) {
    space = new ArrayBuffer(2 * (used + bytes));
    used = 0;
  }
  // Fresh memory is zero, which would hide a read of what was never written.
  if (CHECKS_INVARIANTS) given.push(new Uint8Array(space, used, bytes).fill(0xff));
  used += bytes;
  return used - bytes;
}
