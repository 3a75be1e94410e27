import { SECOND_MS } from "../model/duration.ts";
import { FootfallError } from "../model/errors.ts";
import { counted } from "../model/text.ts";

/** The size of a question. `docs/questions.md` lists these. */
export const QUESTION_LIMITS = {
  steps: 20,
  metrics: 26,
  filters: 100,
  breakdownProperties: 5,
  groups: 10_000,
  buckets: 50_000,
  retentionPeriods: 1_000,
  rollingDays: 366,
  perRequest: 1_000,
  /** The combinations of values that a campaign report ranks. */
  campaignKeys: 10_000_000,
  arms: 50,
  weightPeriods: 5_000,
  experimentBuckets: 1_000,
  peoplePerPage: 100_000,
  /** Groups times the numbers in each. */
  cells: 2_000_000,
} as const;

export function refuseOver(limit: number, size: number, what: string, advice: string): void {
  if (size <= limit) return;
  const message = `The answer would have ${counted(Math.round(size), what)}, and the limit is ${limit.toLocaleString("en-US")}. ${advice}`;
  throw new FootfallError("too_large", message);
}

/** Gives `work` a signal that also stops it when its time is up. */
export async function withinTime<T>(
  limitMs: number,
  signal: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const stop = new AbortController();
  const passOn = (): void => stop.abort(signal?.reason);
  const timer = setTimeout(() => {
    const message = `The question took over ${counted(limitMs / SECOND_MS, "second")}. Narrow it, or raise --question-time. What it has indexed so far is kept.`;
    stop.abort(new FootfallError("too_slow", message));
  }, limitMs);
  signal?.addEventListener("abort", passOn);
  try {
    return await work(stop.signal);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", passOn);
  }
}
