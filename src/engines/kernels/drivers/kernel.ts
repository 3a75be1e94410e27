import { ALL_TIME } from "../../../model/calendar.ts";
import { type DriversCounts, type DriversPlan, refuseManyValues } from "../../../query/kinds/drivers/plan.ts";
import type { Reach } from "../../../query/kinds/drivers/result.ts";
import { THRESHOLDS } from "../../../query/kinds/drivers/schema.ts";
import { ALL, type CellsState, GroupCells } from "../group-cells.ts";
import type { Kernel, KeyCodec, Tally } from "../kernel.ts";
import { scratchIntegers } from "../scratch.ts";
import { matchPeople, type Timelines } from "../timelines.ts";
import { EARLY, MISSED, OUTSIDE, outcomesOf, PENDING, REACHED, valueAtAnchor } from "./outcomes.ts";

/** The places of two of the selections. Those of the properties come last, and have the same people as the first. */
const [ACTIVITY, PROPERTIES] = [2, 3];

export const driversKernel: Kernel<DriversPlan> = {
  selections({ start, goal, activity, name, properties, settled, observeMs, windowMs }) {
    const atAnchor = { range: ALL_TIME, fromMs: 0, toMs: 0 };
    return [
      { selectors: [start], window: atAnchor },
      { selectors: [goal], window: { range: settled, fromMs: 0, toMs: windowMs } },
      activity
        ? { selectors: [activity], compared: [name], window: { range: settled, fromMs: 0, toMs: observeMs } }
        : { selectors: [] },
      ...properties.map(({ value }) => ({ selectors: [start], compared: [value], window: atAnchor })),
    ];
  },

  tally: (plan) => new DriversTally(plan),

  findPeople(plan, { driver, has, reached }, [anchors, goals, activity, property], found, codec) {
    const [outcomes, { starts, ends }] = [outcomesOf(plan, anchors, goals), matchPeople(anchors.slots, activity)];
    const value = driver && "value" in driver ? codec.comparedValue([driver.value], PROPERTIES) : Number.NaN;
    const hasDriver = (person: number): boolean =>
      !driver ||
      ("value" in driver ? valueAtAnchor(property, person) === value : ends[person] - starts[person] >= driver.atLeast);
    for (let person = 0; person < outcomes.length; person++) {
      const isSought = reached === null ? outcomes[person] <= REACHED : outcomes[person] === +reached;
      if (isSought && hasDriver(person) === has) found(anchors.slots[person], ALL);
    }
  },
};

/** A person's later events of a name all count as this one, which no threshold reads. */
const LAST_REPEAT = Math.max(...THRESHOLDS) + 1;
const NAME_CELLS = 2 * (LAST_REPEAT + 1);

interface DriversState {
  readonly outcomes: Float64Array;
  readonly repeats: Float64Array;
  readonly values: readonly CellsState[];
}

class DriversTally implements Tally<DriversCounts> {
  readonly #plan: DriversPlan;
  /** The people of each outcome. */
  readonly #outcomes = new Float64Array(OUTSIDE + 1);
  /** By name, then n, then outcome: the people who had an nth event of that name, and so at least n. */
  readonly #repeats: Float64Array;
  /** For each property, by value and then outcome. */
  readonly #values: readonly GroupCells[];

  constructor(plan: DriversPlan) {
    this.#plan = plan;
    this.#repeats = new Float64Array(plan.name.shown.size * NAME_CELLS);
    this.#values = plan.properties.map(() => new GroupCells(2, null));
  }

  add([anchors, goals, activity, ...properties]: readonly Timelines[]): void {
    const outcomes = outcomesOf(this.#plan, anchors, goals);
    for (let person = 0; person < outcomes.length; person++) this.#outcomes[outcomes[person]]++;
    countRepeats(anchors, outcomes, activity, this.#repeats);
    for (const [i, table] of this.#values.entries()) {
      countValues(outcomes, properties[i], table);
      refuseManyValues(this.#plan.properties[i], table.size - 1);
    }
  }

  countsOf(_: number, codec: KeyCodec): DriversCounts {
    const [outcomes, repeats] = [this.#outcomes, this.#repeats];
    const textOf = (value: number, selection: number): string => codec.comparedTexts(value, selection)[0] as string;
    const events = Array.from({ length: repeats.length / NAME_CELLS }, (_, name) => name).flatMap((name) => {
      const atLeast = THRESHOLDS.map((times) => reachAt(repeats, name * NAME_CELLS + 2 * times));
      return atLeast[0].people === 0 ? [] : { event: textOf(name, ACTIVITY), atLeast };
    });
    const values = this.#values.map((table, i) =>
      table.keys().map((key) => ({ value: textOf(key, PROPERTIES + i), ...reachAt(table.cells, table.rowOf(key)) })),
    );
    return { ...reachAt(outcomes, 0), pending: outcomes[PENDING], early: outcomes[EARLY], events, values };
  }

  keys(): number[] {
    return [];
  }

  state(): DriversState {
    return { outcomes: this.#outcomes, repeats: this.#repeats, values: this.#values.map((table) => table.state()) };
  }

  merge({ outcomes, repeats, values }: DriversState): void {
    for (let i = 0; i < outcomes.length; i++) this.#outcomes[i] += outcomes[i];
    for (let i = 0; i < repeats.length; i++) this.#repeats[i] += repeats[i];
    for (const [i, table] of this.#values.entries()) table.merge(values[i]);
  }
}

function reachAt(cells: Float64Array, first: number): Reach {
  return { people: cells[first + MISSED] + cells[first + REACHED], reached: cells[first + REACHED] };
}

function countRepeats(anchors: Timelines, outcomes: Uint8Array, activity: Timelines, repeats: Float64Array): void {
  const [{ starts, ends }, names] = [matchPeople(anchors.slots, activity), activity.values as Float64Array];
  // Each person counts on from a base above all earlier counts, so that nothing is cleared between people.
  const counts = scratchIntegers(repeats.length / NAME_CELLS).fill(0);
  for (let person = 0, base = 0; person < outcomes.length; person++) {
    const outcome = outcomes[person];
    if (outcome > REACHED) continue;
    for (let row = starts[person], end = ends[person]; row < end; row++) {
      const name = names[row] | 0;
      const earlier = counts[name] - base;
      const nth = (earlier & ~(earlier >> 31)) + +(earlier < LAST_REPEAT);
      counts[name] = base + nth;
      repeats[name * NAME_CELLS + 2 * nth + outcome]++;
    }
    base += LAST_REPEAT;
  }
}

function countValues(outcomes: Uint8Array, property: Timelines, table: GroupCells): void {
  for (let person = 0; person < outcomes.length; person++) {
    const value = outcomes[person] > REACHED ? Number.NaN : valueAtAnchor(property, person);
    if (Number.isNaN(value)) continue;
    const row = table.rowOf(value);
    table.cells[row + outcomes[person]]++;
  }
}
