import { mirrored } from "../../../model/writes.ts";
import { scratchWords } from "../../kernels/scratch.ts";
import { firstAtOrAfter, matchPeople } from "../../kernels/timelines.ts";
import { codesIn, entryOf, numbersIn, type Rows, TIME } from "../blocks/rows.ts";
import { Dictionary } from "./dictionary.ts";
import { codesOf, fieldKey, type IndexSnapshot, type Job, type SharedTexts } from "./job.ts";
import { Lists, type WorkerState } from "./lists.ts";

const UNSET = 0;

/** One person property, derived for the people of a block. */
export interface PersonValues {
  readonly dictionary: Dictionary;
  /** A code for each of the slots, which ascend. Blocks come in turn. */
  codesOf(slots: Uint32Array, block: number): Uint32Array;
}

export function personValues(property: string, job: Job, worker: WorkerState): PersonValues {
  const computed = job.computed.get(property);
  if (computed) {
    const { codes, texts } = computed;
    return { dictionary: new Dictionary(texts), codesOf: (slots) => slots.map((slot) => codes[slot]) };
  }
  const writes = job.writes as IndexSnapshot;
  const { id, texts } = writes.fields.get(fieldKey(codesOf({ property }))) as { id: string; texts: SharedTexts };
  const [dictionary, spec] = [new Dictionary(texts), { names: [property], ids: [id] }];
  const lists = new Lists(writes, [spec], worker);
  return { dictionary, codesOf: (slots, block) => foldWrites(slots, lists.rowsOf(spec, block), id, dictionary) };
}

/**
 * A property's value is a fold of its writes in order of time: a set or an unset replaces the value, and a set-once
 * fills it if there is none. Nothing before the last set or unset matters, so the fold starts there.
 */
function foldWrites(slots: Uint32Array, writes: Rows, id: string, dictionary: Dictionary): Uint32Array {
  const [times, written] = [numbersIn(writes, TIME), codesIn(writes, id)];
  const isGreater = (code: number, other: number): boolean =>
    other === UNSET || (code !== UNSET && (dictionary.compare(entryOf(code), entryOf(other)) || code - other) > 0);
  /** Of the rows that tie with the one before `end`. */
  const greatestBefore = (end: number, start: number): number => {
    let code = UNSET;
    for (let row = end - 1; row >= start && times[row] === times[end - 1]; row--)
      if (isGreater(written[row], code)) code = written[row];
    return code;
  };

  const codes = scratchWords(slots.length).fill(UNSET);
  const { starts, ends } = matchPeople(slots, writes);
  for (let i = 0; i < slots.length; i++) {
    const start = starts[i];
    const end = ends[i];
    if (start === end) continue;
    // The last row is the last set or unset, or else the earliest set-once, which always has a value.
    codes[i] =
      greatestBefore(end, start) ||
      greatestBefore(firstAtOrAfter(times, start, end, mirrored(times[end - 1]) + 1), start);
  }
  return codes;
}
