import { createWalker, type Step, type Walker } from "./funnel-walkers.ts";
import { NumberList } from "./number-list.ts";
import { PairTable } from "./pair-table.ts";
import type { Track } from "./timelines.ts";

/**
 * For `holdConstant`. Each person's events are split into strands of equal held values, and each strand is walked
 * as if it were a person. That happens up front, so that entries can still be asked for in order of time.
 */
export class HeldWalker implements Walker {
  readonly ceiling: number;
  readonly reached: Float64Array;
  /** 0 for an entry with a held value unset. */
  readonly #depths: Uint8Array;
  /** Where each entry's times start in `arrivals`. */
  readonly #firstArrivals: Uint32Array;
  readonly #arrivals = new NumberList();

  /** `held` has each step's held values, row for row. */
  constructor(steps: readonly Step[], held: readonly Float64Array[], windowMs: number) {
    this.ceiling = steps.length;
    this.reached = new Float64Array(steps.length);
    this.#depths = new Uint8Array(steps[0].times.length);
    this.#firstArrivals = new Uint32Array(steps[0].times.length);

    const strands = new PairTable();
    eachRow(steps[0], held[0], (person, value) => strands.add(person, value));
    const split = steps.map((step, i) => splitIntoStrands(step, held[i], strands));
    const walker = createWalker(split.map(({ step }) => step));
    const { step: entries, rows } = split[0];
    for (let strand = 0; strand < strands.size; strand++) {
      walker.begin(strand);
      for (let entry = entries.starts[strand]; entry < entries.ends[strand]; entry++) {
        const depth = walker.walk(entry, entries.times[entry] + windowMs);
        this.#depths[rows[entry]] = depth;
        this.#firstArrivals[rows[entry]] = this.#arrivals.length;
        for (let step = 1; step < depth; step++) this.#arrivals.push(walker.reached[step]);
      }
    }
  }

  begin(): void {}

  walk(entry: number, limit: number): number {
    const depth = this.#depths[entry];
    for (let step = 1; step < depth; step++) {
      this.reached[step] = this.#arrivals.at(this.#firstArrivals[entry] + step - 1);
      if (this.reached[step] > limit) return step;
    }
    return depth;
  }
}

function eachRow(track: Track, held: Float64Array, visit: (person: number, value: number, row: number) => void): void {
  for (let person = 0; person < track.starts.length; person++) {
    for (let row = track.starts[person]; row < track.ends[person]; row++) {
      if (!Number.isNaN(held[row])) visit(person, held[row], row);
    }
  }
}

/** A counting sort by strand, which keeps the order of time. `rows` says where each row was before. */
function splitIntoStrands(step: Step, held: Float64Array, strands: PairTable): { step: Step; rows: Uint32Array } {
  const strandOfRow = new Int32Array(step.times.length).fill(-1);
  const starts = new Uint32Array(strands.size + 1);
  eachRow(step, held, (person, value, row) => {
    strandOfRow[row] = strands.indexOf(person, value);
    if (strandOfRow[row] >= 0) starts[strandOfRow[row] + 1]++;
  });
  for (let strand = 0; strand < strands.size; strand++) starts[strand + 1] += starts[strand];

  const ends = starts.slice(0, -1);
  const rows = new Uint32Array(starts[strands.size]);
  const times = new Float64Array(rows.length);
  for (let row = 0; row < strandOfRow.length; row++) {
    if (strandOfRow[row] < 0) continue;
    const place = ends[strandOfRow[row]]++;
    rows[place] = row;
    times[place] = step.times[row];
  }
  // Barriers ignore held values: a strand meets all of its person's.
  const byStrand = (byPerson: Uint32Array): Uint32Array => ends.map((_, strand) => byPerson[strands.firstOf(strand)]);
  const barriers = step.barriers && {
    times: step.barriers.times,
    starts: byStrand(step.barriers.starts),
    ends: byStrand(step.barriers.ends),
  };
  return { step: { times, starts, ends, minGapMs: step.minGapMs, barriers }, rows };
}
