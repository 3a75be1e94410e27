import type { FunnelFocus, FunnelPlan } from "../../../query/kinds/funnel/plan.ts";
import { Buckets } from "../buckets.ts";
import { ALL } from "../group-cells.ts";
import type { Kernel } from "../kernel.ts";
import type { Timelines } from "../timelines.ts";
import { Attempts } from "./attempts.ts";
import type { AttemptColumns } from "./each-entry.ts";

/** The people behind one number of a funnel, and when they took its steps. */
export const funnelPeople: Pick<Kernel<FunnelPlan>, "findPeople" | "findAttempts"> = {
  findPeople(plan, focus, lists, found, _, isSought) {
    const { length, slots, keys, depths, isOpen } = attemptsFor(plan, focus, lists, isSought);
    for (let i = 0; i < length; i++)
      if (hasOutcome(focus, depths[i], isOpen[i])) found(slots[i], lists[0].keys ? keys[i] : ALL);
  },

  findAttempts(plan, focus, [entries, ...others], wanted, isSought) {
    const attempts = attemptsFor(plan, focus, [onlyOf(entries, wanted), ...others], isSought);
    const { slots, keys, depths, isOpen } = attempts;
    const best = new Map<number, number[]>();
    for (const [i, times] of stepTimesOf(attempts).entries()) {
      if (hasOutcome(focus, depths[i], isOpen[i]) && isSought(entries.keys ? keys[i] : ALL))
        best.set(slots[i], betterOf(best.get(slots[i]) ?? [], times));
    }
    return best;
  },
};

function attemptsFor(
  plan: FunnelPlan,
  { bucket }: FunnelFocus,
  lists: readonly Timelines[],
  isSought: (key: number) => boolean,
): AttemptColumns {
  const edges = bucket === null ? [plan.range.start, plan.range.end] : plan.periodEdges?.slice(bucket, bucket + 2);
  return new Attempts(plan).find(lists, new Buckets(edges ?? [])).byGroup((key) => +isSought(key));
}

function hasOutcome({ step, outcome }: FunnelFocus, depth: number, isOpen: number): boolean {
  if (outcome === "reached") return depth >= step;
  return depth > 0 && depth === step - 1 && isOpen === +(outcome === "pending");
}

function onlyOf({ slots, starts, ends, times, keys, values }: Timelines, wanted: ReadonlySet<number>): Timelines {
  const kept: number[] = [];
  for (let person = 0; person < slots.length; person++) if (wanted.has(slots[person])) kept.push(person);
  const pick = (column: Uint32Array): Uint32Array => Uint32Array.from(kept, (person) => column[person]);
  return { slots: pick(slots), starts: pick(starts), ends: pick(ends), times, keys, values };
}

function stepTimesOf(attempts: AttemptColumns): number[][] {
  const { length, arrivalCounts, arrivers, elapsedMs } = attempts;
  const all = Array.from({ length }, (_, i) => [attempts.entryTimeOf(i)]);
  for (let step = 1; step < arrivalCounts.length; step++) {
    for (let arrival = 0; arrival < arrivalCounts[step]; arrival++) {
      const times = all[arrivers[step][arrival]];
      times.push(times[0] + elapsedMs[step][arrival]);
    }
  }
  return all;
}

/** Where entries are counted, one person can have several behind a number. They come in order of time. */
function betterOf(earlier: number[], later: number[]): number[] {
  if (later.length !== earlier.length) return later.length > earlier.length ? later : earlier;
  return later[0] === earlier[0] ? earlier.map((time, step) => Math.min(time, later[step])) : earlier;
}
