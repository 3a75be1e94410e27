import type { DriversPlan } from "../../../query/kinds/drivers/plan.ts";
import { scratchBytes } from "../scratch.ts";
import { matchPeople, type Timelines } from "../timelines.ts";

/** What became of a person. Only the first two count. */
export const [MISSED, REACHED, EARLY, PENDING, OUTSIDE] = [0, 1, 2, 3, 4];

/** For each person of `anchors`. `goals` has only the rows in their windows. */
export function outcomesOf(plan: DriversPlan, anchors: Timelines, goals: Timelines): Uint8Array {
  const { range, settled, observeMs, leavesOutEarly } = plan;
  const [outcomes, { starts, ends }] = [scratchBytes(anchors.slots.length), matchPeople(anchors.slots, goals)];
  const { times } = goals;
  for (let person = 0; person < outcomes.length; person++) {
    const anchor = anchors.times[anchors.starts[person]];
    if (anchor < range.start || anchor >= range.end) outcomes[person] = OUTSIDE;
    else if (anchor >= settled.end) outcomes[person] = PENDING;
    else if (starts[person] === ends[person]) outcomes[person] = MISSED;
    else if (leavesOutEarly && times[starts[person]] <= anchor + observeMs) outcomes[person] = EARLY;
    else outcomes[person] = times[ends[person] - 1] > anchor + observeMs ? REACHED : MISSED;
  }
  return outcomes;
}

/** Of a person's start events at their anchor, the first value in key order. It is NaN if none has one. */
export function valueAtAnchor({ starts, ends, values }: Timelines, person: number): number {
  let first = Number.NaN;
  for (let row = starts[person]; row < ends[person]; row++) {
    const value = (values as Float64Array)[row];
    if (value < first || Number.isNaN(first)) first = value;
  }
  return first;
}
