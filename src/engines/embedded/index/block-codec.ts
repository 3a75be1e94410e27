import type { Timelines } from "../kernels/timelines.ts";
import { pack, Unpacker } from "./bit-packing.ts";

// A block of times: the earliest time as a double, then four packed arrays: the steps between slots, each person's
// number of rows, and the low and high words of each time's step from the one before (a person's first: from the earliest).

const WORD = 2 ** 32;

/** `slots` and `times` are row for row, in order of slot, then time. */
export function encodeTimes(slots: Uint32Array, times: Float64Array): Uint8Array {
  let earliest = times[0];
  for (let row = 1; row < times.length; row++) if (times[row] < earliest) earliest = times[row];
  const [slotSteps, counts, low, high] = Array.from({ length: 4 }, () => new Uint32Array(times.length));
  let people = 0;
  for (let row = 0; row < times.length; row++) {
    const isFirst = row === 0 || slots[row] !== slots[row - 1];
    if (isFirst) slotSteps[people++] = slots[row] - (row === 0 ? 0 : slots[row - 1]);
    counts[people - 1]++;
    const step = times[row] - (isFirst ? earliest : times[row - 1]);
    low[row] = step;
    high[row] = step / WORD;
  }
  const arrays = [
    Float64Array.of(earliest),
    ...[slotSteps.subarray(0, people), counts.subarray(0, people), low, high].map(pack),
  ];
  return Buffer.concat(arrays.map((array) => new Uint8Array(array.buffer, 0, array.byteLength)));
}

export function decodeTimes(bytes: Uint8Array): Timelines {
  if (bytes.length === 0) return { slots: new Uint32Array(0), offsets: new Uint32Array(1), times: new Float64Array(0) };
  const [earliest] = new Float64Array(bytes.buffer, bytes.byteOffset, 1);
  const packed = new Unpacker(bytes, 8);
  const [slots, counts, low, high] = [packed.next(), packed.next(), packed.next(), packed.next()];
  const offsets = new Uint32Array(slots.length + 1);
  const times = new Float64Array(low.length);
  for (let person = 0, row = 0; person < slots.length; person++) {
    if (person > 0) slots[person] += slots[person - 1];
    const end = row + counts[person];
    for (let time = earliest; row < end; row++) {
      time += low[row] + high[row] * WORD;
      times[row] = time;
    }
    offsets[person + 1] = end;
  }
  return { slots, offsets, times };
}

export function encodeCodes(codes: Uint32Array): Uint32Array {
  return pack(codes).slice();
}

export function decodeCodes(bytes: Uint8Array): Uint32Array {
  return bytes.length === 0 ? new Uint32Array(0) : new Unpacker(bytes).next();
}
