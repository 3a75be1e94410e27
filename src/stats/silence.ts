import { DAY_MS } from "../model/duration.ts";

const WEEK_MS = 7 * DAY_MS;

/** How many weeks of hours to pass, and how many must lie between the first event and the last. */
export const SILENCE_WEEKS = { most: 6, least: 2 } as const;

/** Surprise is minus the logarithm of a chance, so this is about one in a million. */
const ENOUGH_SURPRISE = 14;
/** One empty hour is never enough, since a daily job may be late. */
const MOST_SURPRISE_AN_HOUR = ENOUGH_SURPRISE / 2;
/** Events come in visits, and only the visits are independent. */
const EVENTS_A_VISIT = 8;

/**
 * Whether the empty hours at the end are too many for these events' own rhythm. Each counts by how surely its weekday
 * and hour had events before, and together they must also be well beyond all but one of the earlier silences.
 * `walls` has each hour's start on the local clock, as if that were in UTC.
 */
export function hasStopped(walls: readonly number[], counts: readonly number[]): boolean {
  const [first, last] = [counts.findIndex(Boolean), counts.findLastIndex(Boolean)];
  if (first < 0 || walls[last] - walls[first] < SILENCE_WEEKS.least * WEEK_MS) return false;

  const slots = new Map<number, number[]>();
  for (let i = first; i <= last; i++)
    slots.set(walls[i] % WEEK_MS, [...(slots.get(walls[i] % WEEK_MS) ?? []), counts[i]]);
  const surprises = new Map(Array.from(slots, ([slot, past]) => [slot, surpriseOfNone(past)]));

  const earlier: number[] = [];
  let surprise = 0;
  for (let i = first; i < counts.length; i++) {
    if (counts[i] === 0) surprise += surprises.get(walls[i] % WEEK_MS) ?? 0;
    else if (surprise > 0) {
      earlier.push(surprise);
      surprise = 0;
    }
  }
  const [, secondWorst = 0] = earlier.sort((a, b) => b - a);
  return surprise >= Math.max(ENOUGH_SURPRISE, 3 * secondWorst);
}

function surpriseOfNone(past: readonly number[]): number {
  const byPresence = -Math.log(1 - past.filter(Boolean).length / (past.length + 1));
  // Given enough weeks, the lowest may be a past incident.
  const low = past.toSorted((a, b) => a - b)[past.length >= 4 ? 1 : 0];
  return Math.min(MOST_SURPRISE_AN_HOUR, Math.max(byPresence, low / EVENTS_A_VISIT));
}
