import { ALL_TIME, type ZoneOffsets } from "../../../model/calendar.ts";
import { DAY_MS } from "../../../model/duration.ts";
import { passesWithNoEvents } from "../../../query/expr/conditions.ts";
import { type Among, byType, type Condition, type Did, type Ids, type Leaf } from "../../../query/expr/plan.ts";
import { scratchWords, withScratch } from "../../kernels/scratch.ts";
import { firstAtOrAfter, type Matched, matchPeople, NOBODY } from "../../kernels/timelines.ts";
import { numbersIn, TIME } from "../blocks/rows.ts";
import type { Mask } from "../blocks/select.ts";
import { codeMasker, type Masker, masker } from "./filters.ts";
import { type People, RowReaders, type ScanContext, wallTime } from "./row-readers.ts";

/** For each slot of a block, by its place among them, 1 if it passes. */
type Verdicts = Uint8Array;

/** Each one's rows from `starts[i]` up to `ends[i]`, which may be none. */
type Measured = Pick<People, "slots"> & { readonly [Field in keyof Matched]: ArrayLike<number> };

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
      return ({ slots }) => lookedUp(members, slots, 1);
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
        return ({ slots, block }) => lookedUp(verdictsIn(block), slots, this.#blocks);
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
    const [blocks, measuresIn] = [this.#blocks, measurer(did, this.#context)];
    const { least, most } = did;
    const verdicts = new Uint8Array(Math.floor(this.#context.dictionaries.job.idCount / blocks) + 1);
    let judged = -1;
    return (block) => {
      if (block === judged) return verdicts;
      verdicts.fill(+passesWithNoEvents(did));
      withScratch(() => {
        const { slots, measureOf } = measuresIn(block);
        for (let person = 0; person < slots.length; person++) {
          const measure = measureOf(person);
          verdicts[(slots[person] / blocks) | 0] = +(measure >= least) & +(measure <= most);
        }
      });
      if (block === 0) verdicts[NOBODY] = 0;
      judged = block;
      return verdicts;
    };
  }
}

function lookedUp(verdicts: Uint8Array, slots: Uint32Array, slotsApart: number): Mask {
  const mask = scratchWords(slots.length);
  for (let person = 0; person < slots.length; person++) mask[person] = verdicts[(slots[person] / slotsApart) | 0];
  return mask;
}

/** For each block: the people who have events to measure or an `after` event, and a way to measure each. */
function measurer(
  { selector, measure, period }: Did,
  context: ScanContext,
): (block: number) => { slots: Uint32Array; measureOf(person: number): number } {
  const readers = new RowReaders(context);
  const readAmounts = measure.type === "sum" ? readers.numbers(measure.amount) : undefined;
  const readRows = context.rowsOf(selector, readers);
  const readAnchors = "after" in period ? context.rowsOf(period.after) : undefined;
  return (block) => {
    const [rows, anchors] = [readRows(block), readAnchors?.(block)];
    const times = numbersIn(rows, TIME);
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
    const [{ slots, starts, ends }, amounts] = [measured, readAmounts?.({ rows, block })];
    if (amounts) return { slots, measureOf: (person) => sumOf(amounts, starts[person], ends[person]) };
    if (measure.type !== "days") return { slots, measureOf: (person) => ends[person] - starts[person] };
    return { slots, measureOf: (person) => countDays(times, starts[person], ends[person], measure.zone) };
  };
}

/** Leaves each person the rows of their own period. */
function cut(
  people: Measured,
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
