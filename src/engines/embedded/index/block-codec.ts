import { packedTimelines, type Timelines } from "../../kernels/timelines.ts";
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
  return joined([
    Float64Array.of(earliest),
    ...[slotSteps.subarray(0, people), counts.subarray(0, people), low, high].map(pack),
  ]);
}

export function decodeTimes(bytes: Uint8Array): Timelines {
  if (bytes.length === 0) return packedTimelines(new Uint32Array(0), new Uint32Array(1), new Float64Array(0));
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
  return packedTimelines(slots, offsets, times);
}

/**
 * A column of codes as runs of equal ones: run `i` ends before row `ends[i]`. A person's rows tend to share their country,
 * and to lack a rare property, so a filter has far fewer runs than rows to look at.
 */
export interface CodeRuns {
  readonly ends: Uint32Array;
  readonly codes: Uint32Array;
}

export function runsOf(column: Uint32Array): CodeRuns {
  const [ends, codes] = [new Uint32Array(column.length), new Uint32Array(column.length)];
  let runs = 0;
  for (let row = 0; row < column.length; row++) {
    if (row === 0 || column[row] !== column[row - 1]) codes[runs++] = column[row];
    ends[runs - 1] = row + 1;
  }
  return { ends: ends.slice(0, runs), codes: codes.slice(0, runs) };
}

/** Two packed arrays: each run's rows after its first, and the codes. */
export function encodeCodes(column: Uint32Array): Uint8Array {
  const { ends, codes } = runsOf(column);
  for (let run = ends.length - 1; run >= 0; run--) ends[run] -= (run > 0 ? ends[run - 1] : 0) + 1;
  return joined([pack(ends), pack(codes)]);
}

export function decodeCodes(bytes: Uint8Array): CodeRuns {
  if (bytes.length === 0) return runsOf(new Uint32Array(0));
  const packed = new Unpacker(bytes);
  const [ends, codes] = [packed.next(), packed.next()];
  for (let run = 0, end = 0; run < ends.length; run++) ends[run] = end += ends[run] + 1;
  return { ends, codes };
}

function joined(arrays: readonly ArrayBufferView[]): Uint8Array {
  return Buffer.concat(arrays.map((array) => new Uint8Array(array.buffer, 0, array.byteLength)));
}
