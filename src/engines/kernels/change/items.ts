import type { ChangePlan, FunnelItems, TrendItems } from "../../../query/kinds/change/plan.ts";
import { countsPeople } from "../../../query/kinds/trend/plan.ts";
import { Buckets } from "../buckets.ts";
import { Attempts } from "../funnel/attempts.ts";
import { scratchDoubles, scratchWords } from "../scratch.ts";
import { firstAtOrAfter, NOBODY, type Split, type Timelines } from "../timelines.ts";

/** One block's events, people or attempts, by person. */
export interface Items {
  /** Four for each person: where their items of the earlier period start and end, and then those of the later. */
  readonly bounds: Uint32Array;
  /** Without these, each item's amount is 1. */
  readonly amounts: Float64Array | undefined;
  /** Each item's code in a split of the list. */
  codesIn(split: Split): Uint32Array;
}

/** The function that it gives keeps its arrays from block to block. */
export function itemsReader({ items }: ChangePlan): (lists: readonly Timelines[]) => Items {
  if (items.measure !== "conversion") return ([list]) => (countsPeople(items) ? peopleIn : eventsIn)(items, list);
  const attempts = items.funnels.map((funnel) => new Attempts(funnel));
  return (lists) => attemptsIn(items, attempts, lists);
}

/** Just those items whose place passes. */
export function keptItems(items: Items, isKept: (item: number) => boolean): Items {
  const { bounds, amounts } = items;
  let most = 0;
  for (let i = 0; i < bounds.length; i += 2) most += bounds[i + 1] - bounds[i];
  const [kept, places] = [scratchWords(bounds.length), scratchWords(most)];
  let count = 0;
  for (let i = 0; i < bounds.length; i += 2) {
    kept[i] = count;
    for (let item = bounds[i]; item < bounds[i + 1]; item++) if (isKept(item)) places[count++] = item;
    kept[i + 1] = count;
  }
  const keptAmounts = amounts && scratchDoubles(count);
  if (amounts && keptAmounts) for (let i = 0; i < count; i++) keptAmounts[i] = amounts[places[i]];
  return {
    bounds: kept,
    amounts: keptAmounts,
    codesIn(split) {
      const [all, codes] = [items.codesIn(split), scratchWords(count)];
      for (let i = 0; i < codes.length; i++) codes[i] = all[places[i]];
      return codes;
    },
  };
}

function eventsIn({ ranges }: TrendItems, list: Timelines): Items {
  const { slots, starts, ends, times, values } = list;
  const loose = slots[0] === NOBODY ? ends[0] - starts[0] : 0;
  const bounds = scratchWords(4 * (slots.length + loose));
  let end = boundsOfPeople(ranges, list, bounds);
  // Each event of nobody counts as a person.
  for (let row = starts[0]; row < starts[0] + loose; row++) {
    const [isBefore, isAfter] = [isIn(ranges[0], times[row]), isIn(ranges[1], times[row])];
    if (!isBefore && !isAfter) continue;
    bounds[end] = bounds[end + 2] = row;
    bounds[end + 1] = row + +isBefore;
    bounds[end + 3] = row + +isAfter;
    end += 4;
  }
  const events: Items = { bounds: bounds.subarray(0, end), amounts: values, codesIn: ({ codes }) => codes };
  return values ? keptItems(events, (row) => !Number.isNaN(values[row])) : events;
}

function isIn({ start, end }: TrendItems["ranges"][number], time: number): boolean {
  return time >= start && time < end;
}

/** Writes the rows of each person who has any in the periods, and gives how many numbers that took. */
function boundsOfPeople([before, after]: TrendItems["ranges"], list: Timelines, bounds: Uint32Array): number {
  const { slots, starts, ends, times } = list;
  const adjoin = before.end === after.start;
  let at = 0;
  for (let person = slots[0] === NOBODY ? 1 : 0; person < slots.length; person++) {
    const end = ends[person];
    bounds[at] = firstAtOrAfter(times, starts[person], end, before.start);
    bounds[at + 1] = firstAtOrAfter(times, bounds[at], end, before.end);
    bounds[at + 2] = adjoin ? bounds[at + 1] : firstAtOrAfter(times, starts[person], end, after.start);
    bounds[at + 3] = firstAtOrAfter(times, bounds[at + 2], end, after.end);
    if (bounds[at] < bounds[at + 1] || bounds[at + 2] < bounds[at + 3]) at += 4;
  }
  return at;
}

function peopleIn({ measure, ranges }: TrendItems, list: Timelines): Items {
  const bounds = scratchWords(4 * list.slots.length);
  const length = boundsOfPeople(ranges, list, bounds);
  const firsts = new FirstRows(list, length / 2);
  for (let i = 0; i < length; i += 2) {
    const [start, end] = [bounds[i], bounds[i + 1]];
    bounds[i] = firsts.count;
    if (start < end) firsts.add(start, end, end - start);
    bounds[i + 1] = firsts.count;
  }
  const amounts = measure === "perPerson" ? firsts.amounts : undefined;
  return { bounds: bounds.subarray(0, length), amounts, codesIn: (split) => firsts.codesIn(split) };
}

function attemptsIn({ funnels }: FunnelItems, attempts: readonly Attempts[], lists: readonly Timelines[]): Items {
  for (const [i, { range }] of funnels.entries()) attempts[i].find(lists, new Buckets([range.start, range.end]));
  const [[entries], [before, after], steps] = [lists, attempts, funnels[0].steps.length];
  const firsts = new FirstRows(entries, before.length + after.length);
  const bounds = scratchWords(4 * (before.length + after.length));
  const take = (own: Attempts, next: number, person: number, at: number): number => {
    bounds[at] = firsts.count;
    for (; next < own.length && own.people[next] === person; next++)
      if (own.depths[next] > 0) firsts.add(own.firsts[next], own.ends[next], +(own.depths[next] === steps));
    bounds[at + 1] = firsts.count;
    return next;
  };
  let at = 0;
  for (let i = 0, j = 0; i < before.length || j < after.length; ) {
    const person =
      j === after.length || (i < before.length && before.people[i] < after.people[j])
        ? before.people[i]
        : after.people[j];
    i = take(before, i, person, at);
    j = take(after, j, person, at + 2);
    if (bounds[at] < bounds[at + 3]) at += 4;
  }
  return { bounds: bounds.subarray(0, at), amounts: firsts.amounts, codesIn: (split) => firsts.codesIn(split) };
}

/** Items that take their values from the first of some rows. Of several at that time, each split takes its first key. */
class FirstRows {
  count = 0;
  readonly amounts: Float64Array;
  readonly #rows: Uint32Array;
  /** Pairs of an item and another row at its time. */
  readonly #ties: number[] = [];
  readonly #times: Float64Array;
  /** A row with a held value unset is no entry. */
  readonly #held: Float64Array | undefined;

  constructor({ times, values }: Timelines, most: number) {
    this.amounts = scratchDoubles(most);
    this.#rows = scratchWords(most);
    this.#times = times;
    this.#held = values;
  }

  add(start: number, end: number, amount: number): void {
    const times = this.#times;
    const held = this.#held;
    let row = start;
    if (held) while (Number.isNaN(held[row])) row++;
    for (let tied = row + 1; tied < end && times[tied] === times[row]; tied++)
      if (!held || !Number.isNaN(held[tied])) this.#ties.push(this.count, tied);
    this.#rows[this.count] = row;
    this.amounts[this.count++] = amount;
  }

  codesIn({ codes: all, keys }: Split): Uint32Array {
    const [rows, ties, codes] = [this.#rows, this.#ties, scratchWords(this.count)];
    for (let i = 0; i < codes.length; i++) codes[i] = all[rows[i]];
    for (let i = 0; i < ties.length; i += 2)
      if (keys[all[ties[i + 1]]] < keys[codes[ties[i]]]) codes[ties[i]] = all[ties[i + 1]];
    return codes;
  }
}
