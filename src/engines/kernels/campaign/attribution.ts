import type { CampaignPlan } from "../../../query/kinds/campaign/plan.ts";
import type { CampaignRole } from "../../../query/kinds/campaign/schema.ts";
import { UNATTRIBUTED } from "../group-cells.ts";
import { scratchBytes, scratchDoubles, scratchWords } from "../scratch.ts";
import { firstAtOrAfter, firstKeyAt, matchPeople, NOBODY, skipBefore, type Timelines } from "../timelines.ts";

/** The events of one role in the range, each under the key that it counts for. Some people may have none. */
export interface RoleEvents {
  readonly slots: Uint32Array;
  readonly starts: Uint32Array;
  readonly ends: Uint32Array;
  readonly times: Float64Array;
  readonly keys: Float64Array;
  readonly amounts: Float64Array | undefined;
  /** 1 for a conversion that an impression earns. */
  readonly isByView: Uint8Array | undefined;
}

const LIST_OF: Record<CampaignRole, number> = { impression: 0, open: 1, click: 2, conversion: 3, cost: 4 };

export function eventsOfRole(plan: CampaignPlan, lists: readonly Timelines[], role: CampaignRole): RoleEvents {
  const list = lists[LIST_OF[role]];
  const { slots, times, values: amounts } = list;
  const [rangeStart, rangeEnd] = [plan.edges[0], plan.edges[plan.edges.length - 1]];
  const [starts, ends] = [scratchWords(slots.length), scratchWords(slots.length)];
  for (let person = 0; person < slots.length; person++) {
    starts[person] = firstAtOrAfter(times, list.starts[person], list.ends[person], rangeStart);
    ends[person] = firstAtOrAfter(times, starts[person], list.ends[person], rangeEnd);
  }
  if (role !== "conversion")
    return { slots, starts, ends, times, keys: list.keys as Float64Array, amounts, isByView: undefined };

  const [keys, isByView] = [scratchDoubles(times.length).fill(UNATTRIBUTED), scratchBytes(times.length).fill(0)];
  const events = { slots, starts, ends, times, keys, amounts, isByView };
  credit(events, lists[LIST_OF.click], plan.windowMs, plan.takesFirstTouch, undefined);
  credit(events, lists[LIST_OF.impression], plan.viewWindowMs, plan.takesFirstTouch, isByView);
  return events;
}

/** Gives each conversion that is still unattributed the key of the touch that earns it, and a 1 in `isEarned`. */
function credit(
  { slots, starts, ends, times, keys }: RoleEvents,
  touches: Timelines,
  windowMs: number,
  takesFirst: boolean,
  isEarned: Uint8Array | undefined,
): void {
  const { starts: firstTouches, ends: touchEnds } = matchPeople(slots, touches);
  const [touchTimes, touchKeys] = [touches.times, touches.keys as Float64Array];
  // The last answer is kept: with many touches at one time, finding the first key again would be quadratic.
  let lastTouch = -1;
  let lastKey = UNATTRIBUTED;
  for (let person = slots[0] === NOBODY ? 1 : 0; person < slots.length; person++) {
    const start = firstTouches[person];
    const end = touchEnds[person];
    // Past the touches at or before the conversion.
    let cursor = start;
    for (let row = starts[person] | 0, rowsEnd = start < end ? ends[person] | 0 : 0; row < rowsEnd; row++) {
      const time = times[row];
      cursor = skipBefore(touchTimes, cursor, end, time + 1);
      if (cursor === start || touchTimes[cursor - 1] < time - windowMs || keys[row] !== UNATTRIBUTED) continue;
      const isAlone = !takesFirst && (cursor - 1 === start || touchTimes[cursor - 2] < touchTimes[cursor - 1]);
      const touch = isAlone
        ? cursor - 1
        : firstAtOrAfter(touchTimes, start, cursor, takesFirst ? time - windowMs : touchTimes[cursor - 1]);
      if (touch !== lastTouch) lastKey = firstKeyAt(touchTimes, touchKeys, touch, cursor);
      lastTouch = touch;
      keys[row] = lastKey;
      if (isEarned) isEarned[row] = 1;
    }
  }
}
