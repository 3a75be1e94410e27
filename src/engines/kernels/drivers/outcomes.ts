import type { DriversPlan } from "../../../query/kinds/drivers/plan.ts";
import type { Reach } from "../../../query/kinds/drivers/result.ts";
import { scratchBytes } from "../scratch.ts";
import { matchPeople, type Split, type Timelines } from "../timelines.ts";

/** What became of a person. Only the first two count. */
export const [MISSED, REACHED, EARLY, PENDING, OUTSIDE] = [0, 1, 2, 3, 4];

/** From two cells that count people by their outcome. */
export function reachAt(cells: Float64Array, first: number): Reach {
  return { people: cells[first + MISSED] + cells[first + REACHED], reached: cells[first + REACHED] };
}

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

/** Of a person's start events at their anchor, the first key. That of an unset value comes last. */
export function keyAtAnchor({ starts, ends }: Timelines, { codes, keys }: Split, person: number): number {
  let first = keys[codes[starts[person]]];
  for (let row = starts[person] + 1; row < ends[person]; row++) first = Math.min(first, keys[codes[row]]);
  return first;
}
