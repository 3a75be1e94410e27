import type { DriversCounts, DriversPlan } from "../../../query/kinds/drivers/plan.ts";
import { THRESHOLDS } from "../../../query/kinds/drivers/schema.ts";
import type { KeyCodec } from "../kernel.ts";
import { scratchIntegers } from "../scratch.ts";
import { firstFrom, matchPeople, type Timelines } from "../timelines.ts";
import { REACHED, reachAt } from "./outcomes.ts";

/** A person's later events of a name all count as this one, which no threshold reads. */
const LAST_REPEAT = Math.max(...THRESHOLDS) + 1;
const NAME_CELLS = 2 * (LAST_REPEAT + 1);
/** The people whose rows are fetched together. */
const AHEAD = 64;

/** Counts how often people had each name while they were watched. It reads each such event once, however many names there are. */
export class Repeats {
  /** By name, then n, then outcome: the people who had an nth event of that name, and so at least n. */
  readonly cells: Float64Array;
  readonly #plan: DriversPlan;
  readonly #names: readonly string[];
  /** By a stored name's code, the place of the name that it counts as. */
  #places: Int32Array | undefined;

  constructor(plan: DriversPlan) {
    this.#plan = plan;
    this.#names = [...new Set(plan.name.shown.values())];
    this.cells = new Float64Array(this.#names.length * NAME_CELLS);
  }

  add(anchors: Timelines, outcomes: Uint8Array, activity: Timelines, codec: KeyCodec): void {
    this.#places ??= this.#placesOf(codec);
    count(anchors, outcomes, activity, this.#plan.observeMs, this.#places, this.cells);
  }

  counts(): DriversCounts["events"] {
    return this.#names.flatMap((event, place) => {
      const atLeast = THRESHOLDS.map((times) => reachAt(this.cells, place * NAME_CELLS + 2 * times));
      return atLeast[0].people === 0 ? [] : { event, atLeast };
    });
  }

  #placesOf({ nameCodes }: KeyCodec): Int32Array {
    const byName = new Map(this.#names.map((name, place) => [name, place]));
    const places = new Int32Array(1 + [...nameCodes.values()].reduce((a, b) => Math.max(a, b), 0));
    for (const [stored, shown] of this.#plan.name.shown)
      if (nameCodes.has(stored)) places[nameCodes.get(stored) as number] = byName.get(shown) as number;
    return places;
  }
}

function count(
  anchors: Timelines,
  outcomes: Uint8Array,
  activity: Timelines,
  observeMs: number,
  places: Int32Array,
  cells: Float64Array,
): void {
  const { starts, ends } = matchPeople(anchors.slots, activity);
  const { times } = activity;
  const codes = activity.names as Uint32Array;
  // Each person counts on from a base above all earlier counts, so that nothing is cleared between people.
  const counts = scratchIntegers(cells.length / NAME_CELLS).fill(0);
  for (let person = 0, base = 0; person < outcomes.length; person++) {
    if (person % AHEAD === 0) fetchAhead(times, codes, starts, outcomes, person);
    const outcome = outcomes[person];
    if (outcome > REACHED) continue;
    const anchor = anchors.times[anchors.starts[person]];
    const last = anchor + observeMs;
    const end = ends[person];
    for (let row = firstFrom(times, starts[person], end, anchor); row < end && times[row] <= last; row++) {
      const name = places[codes[row]];
      const earlier = (counts[name] - base) | 0;
      const nth = ((earlier & ~(earlier >> 31)) + +(earlier < LAST_REPEAT)) | 0;
      counts[name] = base + nth;
      cells[(Math.imul(name, NAME_CELLS) + (nth << 1) + outcome) | 0]++;
    }
    base += LAST_REPEAT;
  }
}

/** Only so that the reads of `fetchAhead` are not optimised away. */
const fetched = new Float64Array(1);

/** Each person's first rows miss the processor's cache. In a loop this short, many of those misses overlap. */
function fetchAhead(
  times: Float64Array,
  codes: Uint32Array,
  starts: Int32Array,
  outcomes: Uint8Array,
  person: number,
): void {
  let sum = 0;
  for (let i = person, end = Math.min(starts.length, person + AHEAD), last = times.length - 32; i < end; i++) {
    const row = starts[i];
    if (row < last && outcomes[i] <= REACHED)
      sum += times[row] + times[row + 8] + times[row + 16] + times[row + 24] + codes[row] + codes[row + 16];
  }
  fetched[0] = sum;
}
