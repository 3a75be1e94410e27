import type { FunnelPlan } from "../../../query/kinds/funnel/plan.ts";
import type { Buckets } from "../buckets.ts";
import { firstAtOrAfter, NOBODY, type Timelines } from "../timelines.ts";

/**
 * The entries that compete to be one attempt: a person's in a bucket, or, when entries are counted, each on its own.
 * Columns, `length` long and in order of slot, then time. They are kept from block to block, and only ever grow.
 */
export class Candidates {
  length = 0;
  slots = new Uint32Array(0);
  /** Their places in the list of the entries. */
  people = new Uint32Array(0);
  buckets = new Uint32Array(0);
  /** The entries are the rows from `firsts[i]` up to `ends[i]`. */
  firsts = new Uint32Array(0);
  ends = new Uint32Array(0);
  /** When entries are counted: the time of the person's next entry, in the range or not, by which a chain must end. */
  deadlines = new Float64Array(0);

  list(plan: FunnelPlan, entries: Timelines, buckets: Buckets): void {
    const most = Math.min(entries.times.length, plan.countsEntries ? Infinity : entries.slots.length * buckets.count);
    if (most > this.slots.length) {
      const room = Math.ceil(1.2 * most);
      [this.slots, this.people, this.buckets, this.firsts, this.ends] = Array.from(
        { length: 5 },
        () => new Uint32Array(room),
      );
      this.deadlines = new Float64Array(plan.countsEntries ? room : 0);
    }
    const { slots, starts, ends, times } = entries;
    const { slots: owners, people, firsts, ends: lasts } = this;
    const { start: rangeStart, end: rangeEnd } = buckets;
    const isPlain = buckets.count === 1 && !plan.firstEntryOnly && !plan.countsEntries;
    let length = 0;
    for (let person = slots[0] === NOBODY ? 1 : 0; person < slots.length; person++) {
      let first = starts[person];
      let end = ends[person];
      if (times[first] < rangeStart) first = firstAtOrAfter(times, first, end, rangeStart);
      if (!isPlain) {
        const listed = this.#listInBuckets(plan, times, buckets, first, end, length);
        for (; length < listed; length++) {
          owners[length] = slots[person];
          people[length] = person;
        }
        continue;
      }
      if (times[end - 1] >= rangeEnd) end = firstAtOrAfter(times, first, end, rangeEnd);
      if (first === end) continue;
      owners[length] = slots[person];
      people[length] = person;
      firsts[length] = first;
      lasts[length++] = end;
    }
    if (isPlain) this.buckets.fill(0, 0, length);
    this.length = length;
  }

  /** Lists one person's rows from `first` up to `end`, after the `listed` candidates. Gives the new number of those. */
  #listInBuckets(
    plan: FunnelPlan,
    times: Float64Array,
    buckets: Buckets,
    first: number,
    end: number,
    listed: number,
  ): number {
    while (first < end && times[first] < buckets.end) {
      const bucket = buckets.indexOf(times[first]);
      const next = firstAtOrAfter(times, first, end, buckets.edges[bucket + 1]);
      const last = plan.firstEntryOnly ? firstAtOrAfter(times, first, next, times[first] + 1) : next;
      for (let later = first; first < last; listed++) {
        this.buckets[listed] = bucket;
        this.firsts[listed] = first;
        if (plan.countsEntries) {
          while (later < end && times[later] <= times[first]) later++;
          this.deadlines[listed] = later < end ? times[later] : Number.POSITIVE_INFINITY;
        }
        first = plan.countsEntries ? first + 1 : last;
        this.ends[listed] = first;
      }
      first = next;
    }
    return listed;
  }
}
