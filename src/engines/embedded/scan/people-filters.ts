import { ALL_TIME, type ZoneOffsets } from "../../../model/calendar.ts";
import { DAY_MS } from "../../../model/duration.ts";
import { passesWithNoEvents } from "../../../query/expr/conditions.ts";
import { type Among, byType, type Condition, type Did, type Ids, type Leaf } from "../../../query/expr/plan.ts";
import { scratchWords, withScratch } from "../../kernels/scratch.ts";
import { firstAtOrAfter, type Matched, matchPeople, NOBODY } from "../../kernels/timelines.ts";
import { numbersIn, type Rows, slotsIn, TIME } from "../blocks/rows.ts";
import type { Mask } from "../blocks/select.ts";
import { codeMasker, type Masker, masker } from "./filters.ts";
import { type People, RowReaders, type ScanContext, wallTime } from "./row-readers.ts";

/** For each slot of a block, by its place among them, 1 if it passes. */
type Verdicts = Mask;

/** Each one's rows from `starts[i]` up to `ends[i]`, which may be none. */
type Measured = Pick<Rows, "slots" | "starts" | "ends">;

/** What some rows of a list add up to; `undefined` for their number. */
type Measure = ((start: number, end: number) => number) | undefined;

/** One job's conditions about people. A `did` is judged once for each block, however many selectors have it. */
export class PeopleFilters {
  readonly #context: ScanContext;
  readonly #blocks: number;
  readonly #dids = new Map<Did, (block: number) => Verdicts>();

  constructor(context: ScanContext, blocks: number) {
    this.#context = context;
    this.#blocks = blocks;
  }

  mask(condition: Condition): Masker<People> {
    return masker(
      condition,
      (leaf) => this.#leaf(leaf),
      ({ slots }) => slots.length,
    );
  }

  #leaf(leaf: Leaf): Masker<People> {
    const { dictionaries } = this.#context;
    const isMember = (membership: Among | Ids): Masker<People> => {
      const members = dictionaries.job.members.get(membership) as Uint8Array;
      return ({ slots }) => membersAmong(slots, members);
    };
    const notAboutPeople = (): never => {
      throw new Error(`A condition of type ${leaf.type} is not about people.`);
    };
    return byType<Leaf, Masker<People>>(leaf, {
      ...{ among: isMember, ids: isMember, named: notAboutPeople, first: notAboutPeople },
      test(test) {
        const person = test.of.type === "person" ? dictionaries.person(test.of.property) : notAboutPeople();
        const maskOf = codeMasker(test, person.dictionary);
        return ({ slots, block }) =>
          maskOf(person.codesOf(slots, block), { starts: Uint32Array.of(0), ends: Uint32Array.of(slots.length) });
      },
      did: (did) => {
        const verdictsIn = this.#dids.get(did) ?? this.#judge(did);
        this.#dids.set(did, verdictsIn);
        return ({ slots, block }) => verdictsOn(slots, verdictsIn(block), this.#blocks);
      },
      somebody:
        () =>
        ({ slots }) =>
          scratchWords(slots.length)
            .fill(1)
            .fill(0, 0, +(slots[0] === NOBODY)),
    });
  }

  #judge(did: Did): (block: number) => Verdicts {
    const [blocks, measuresIn, { idCount }] = [
      this.#blocks,
      measurer(did, this.#context),
      this.#context.dictionaries.job,
    ];
    const space = new Uint32Array(slotsIn(0, blocks, idCount));
    let [judged, verdicts] = [-1, space];
    return (block) => {
      if (block === judged) return verdicts;
      verdicts = space.subarray(0, slotsIn(block, blocks, idCount)).fill(+passesWithNoEvents(did));
      withScratch(() => judge(did, ...measuresIn(block), verdicts, blocks));
      if (block === 0) verdicts[NOBODY] = 0;
      judged = block;
      return verdicts;
    };
  }
}

function judge(
  { least, most }: Did,
  { slots, starts, ends }: Measured,
  measure: Measure,
  verdicts: Verdicts,
  blocks: number,
): void {
  const perBlock = 1 / blocks;
  for (let person = 0; person < slots.length; person++) {
    const measured = measure ? measure(starts[person], ends[person]) : ends[person] - starts[person];
    verdicts[placeInBlock(slots[person], perBlock)] = +(measured >= least) & +(measured <= most);
  }
}

function verdictsOn(slots: Uint32Array, verdicts: Verdicts, blocks: number): Mask {
  const [mask, perBlock] = [scratchWords(slots.length), 1 / blocks];
  if (slots.length === verdicts.length) mask.set(verdicts);
  else for (let i = 0; i < slots.length; i++) mask[i] = verdicts[placeInBlock(slots[i], perBlock)];
  return mask;
}

/** It multiplies, which is several times as fast as dividing. The half keeps rounding from tipping the result. */
function placeInBlock(slot: number, perBlock: number): number {
  return ((slot + 0.5) * perBlock) | 0;
}

function membersAmong(slots: Uint32Array, members: Uint8Array): Mask {
  const mask = scratchWords(slots.length);
  for (let i = 0; i < slots.length; i++) mask[i] = members[slots[i]];
  return mask;
}

/** For each block: the people who have events to measure or an `after` event, and how to measure those. */
function measurer({ selector, measure, period }: Did, context: ScanContext): (block: number) => [Measured, Measure] {
  const readers = new RowReaders(context);
  const readAmounts = measure.type === "sum" ? readers.numbers(measure.amount) : undefined;
  const readRows = context.rowsOf(selector, readers);
  const readAnchors = "after" in period ? context.rowsOf(period.after) : undefined;
  return (block) => {
    const [rows, anchors] = [readRows(block), readAnchors?.(block)];
    const [times, amounts] = [numbersIn(rows, TIME), readAmounts?.({ rows, block })];
    let measured: Measured = rows;
    if (anchors && "after" in period) {
      const [matched, anchorTimes] = [matchPeople(anchors.slots, rows), numbersIn(anchors, TIME)];
      const startOf = (person: number): number => anchorTimes[anchors.starts[person]];
      measured = cut({ slots: anchors.slots, ...matched }, times, startOf, (start) => start + period.withinMs + 1);
    } else if ("start" in period && (period.start > ALL_TIME.start || period.end < ALL_TIME.end)) {
      measured = cut(
        rows,
        times,
        () => period.start,
        () => period.end,
      );
    }
    if (amounts) return [measured, (start, end) => sumOf(amounts, start, end)];
    return [measured, measure.type === "days" ? (start, end) => countDays(times, start, end, measure.zone) : undefined];
  };
}

/** Leaves each person the rows of their own period. */
function cut(
  people: Pick<Rows, "slots"> & (Matched | Measured),
  times: Float64Array,
  startOf: (person: number) => number,
  endAfter: (start: number) => number,
): Measured {
  const { slots } = people;
  const [starts, ends] = [scratchWords(slots.length), scratchWords(slots.length)];
  for (let person = 0; person < slots.length; person++) {
    const start = startOf(person);
    starts[person] = firstAtOrAfter(times, people.starts[person], people.ends[person], start);
    ends[person] = firstAtOrAfter(times, starts[person], people.ends[person], endAfter(start));
  }
  return { slots, starts, ends };
}

function sumOf(amounts: Float64Array, start: number, end: number): number {
  let sum = 0;
  for (let row = start; row < end; row++) sum += amounts[row] || 0;
  return sum;
}

function countDays(times: Float64Array, start: number, end: number, zone: ZoneOffsets): number {
  let days = 0;
  // Where the clocks go back across midnight, the day before comes again.
  for (let row = start, last = Number.NaN, before = Number.NaN; row < end; row++) {
    const day = Math.floor(wallTime(zone, times[row]) / DAY_MS);
    if (day === last || day === before) continue;
    before = last;
    last = day;
    days++;
  }
  return days;
}
