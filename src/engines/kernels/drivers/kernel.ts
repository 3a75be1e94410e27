import { ALL_TIME } from "../../../model/calendar.ts";
import { type DriversCounts, type DriversPlan, refuseManyValues } from "../../../query/kinds/drivers/plan.ts";
import { ALL, type CellsState, GroupCells } from "../group-cells.ts";
import type { Kernel, KeyCodec, Tally } from "../kernel.ts";
import { firstFrom, matchPeople, type Split, type Timelines } from "../timelines.ts";
import { EARLY, keyAtAnchor, OUTSIDE, outcomesOf, PENDING, REACHED, reachAt } from "./outcomes.ts";
import { Repeats } from "./repeats.ts";

export const driversKernel: Kernel<DriversPlan> = {
  selections({ start, goal, activity, properties, settled, observeMs, windowMs }) {
    return [
      {
        selectors: [start],
        splits: properties.map(({ value }) => value),
        window: { range: ALL_TIME, fromMs: 0, toMs: 0 },
      },
      { selectors: [goal], window: { range: settled, fromMs: 0, toMs: windowMs } },
      // A window would copy these rows, which takes longer than to count them.
      { selectors: activity ? [activity] : [], isNamed: true, range: { ...settled, end: settled.end + observeMs } },
    ];
  },

  tally: (plan) => new DriversTally(plan),

  findPeople(plan, { driver, has, reached }, [anchors, goals, activity], found, codec) {
    const [outcomes, { starts, ends }] = [outcomesOf(plan, anchors, goals), matchPeople(anchors.slots, activity)];
    const key = driver && "value" in driver ? codec.splitKey(0, driver.value) : Number.NaN;
    const hasDriver = (person: number): boolean => {
      if (!driver) return true;
      if ("value" in driver) return keyAtAnchor(anchors, anchors.splits?.[0] as Split, person) === key;
      const anchor = anchors.times[anchors.starts[person]];
      const last = firstFrom(activity.times, starts[person], ends[person], anchor) + driver.atLeast - 1;
      return last < ends[person] && activity.times[last] <= anchor + plan.observeMs;
    };
    for (let person = 0; person < outcomes.length; person++) {
      const isSought = reached === null ? outcomes[person] <= REACHED : outcomes[person] === +reached;
      if (isSought && hasDriver(person) === has) found(anchors.slots[person], ALL);
    }
  },
};

interface DriversState {
  readonly outcomes: Float64Array;
  readonly repeats: Float64Array;
  readonly values: readonly CellsState[];
}

class DriversTally implements Tally<DriversCounts> {
  readonly #plan: DriversPlan;
  /** The people of each outcome. */
  readonly #outcomes = new Float64Array(OUTSIDE + 1);
  readonly #repeats: Repeats;
  /** For each property, by value and then outcome. */
  readonly #values: readonly GroupCells[];

  constructor(plan: DriversPlan) {
    this.#plan = plan;
    this.#repeats = new Repeats(plan);
    this.#values = plan.properties.map(() => new GroupCells(2, null));
  }

  add([anchors, goals, activity]: readonly Timelines[], codec: KeyCodec): void {
    const outcomes = outcomesOf(this.#plan, anchors, goals);
    for (let person = 0; person < outcomes.length; person++) this.#outcomes[outcomes[person]]++;
    this.#repeats.add(anchors, outcomes, activity, codec);
    for (const [i, split] of anchors.splits?.entries() ?? []) {
      countValues(anchors, outcomes, split, this.#values[i]);
      refuseManyValues(this.#plan.properties[i], this.#values[i].size - 1);
    }
  }

  countsOf(_: number, codec: KeyCodec): DriversCounts {
    const [outcomes, events] = [this.#outcomes, this.#repeats.counts()];
    const values = this.#values.map((table, i) =>
      table.keys().map((key) => ({
        value: codec.splitText(i, key) as string,
        ...reachAt(table.cells, table.rowOf(key)),
      })),
    );
    return { ...reachAt(outcomes, 0), pending: outcomes[PENDING], early: outcomes[EARLY], events, values };
  }

  keys(): number[] {
    return [];
  }

  state(): DriversState {
    return {
      outcomes: this.#outcomes,
      repeats: this.#repeats.cells,
      values: this.#values.map((table) => table.state()),
    };
  }

  merge({ outcomes, repeats, values }: DriversState): void {
    for (let i = 0; i < outcomes.length; i++) this.#outcomes[i] += outcomes[i];
    for (let i = 0; i < repeats.length; i++) this.#repeats.cells[i] += repeats[i];
    for (const [i, table] of this.#values.entries()) table.merge(values[i]);
  }
}

function countValues(anchors: Timelines, outcomes: Uint8Array, split: Split, table: GroupCells): void {
  const unset = split.keys[0];
  for (let person = 0; person < outcomes.length; person++) {
    const key = outcomes[person] > REACHED ? unset : keyAtAnchor(anchors, split, person);
    if (key === unset) continue;
    const row = table.rowOf(key);
    table.cells[row + outcomes[person]]++;
  }
}
