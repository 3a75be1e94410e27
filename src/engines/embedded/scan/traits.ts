import { entryOf, withEntry } from "../index/parts.ts";
import { Seeker, type Timelines } from "../kernels/timelines.ts";

/** One layer's codes as `values`, in the numbering that all layers share. */
export function withJointCodes(writes: Timelines, codes: Uint32Array, entries: Uint32Array): Timelines {
  const values = new Float64Array(codes.length);
  for (let row = 0; row < codes.length; row++) {
    if (codes[row] !== 0) values[row] = withEntry(codes[row], entries[entryOf(codes[row])]);
  }
  return { ...writes, values };
}

/** For each row of `list`, the code of its person's property: the latest write, and in a tie the greatest text. */
export function traitCodes(list: Timelines, writes: Timelines): Uint32Array {
  const { times } = writes;
  const own = new Seeker(writes);
  const written = writes.values as Float64Array;
  const codes = new Uint32Array(list.times.length);
  for (let person = 0; person < list.slots.length; person++) {
    if (!own.seek(list.slots[person])) continue;
    const last = own.end - 1;
    let code = 0;
    for (let i = last; i >= own.start && times[i] === times[last]; i--) code = Math.max(code, written[i]);
    for (let row = list.offsets[person]; row < list.offsets[person + 1]; row++) codes[row] = code;
  }
  return codes;
}
