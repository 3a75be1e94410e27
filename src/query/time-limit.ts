import { SECOND_MS } from "../model/duration.ts";
import { FootfallError } from "../model/errors.ts";
import { counted } from "../model/text.ts";

/** Gives `work` a signal that also stops it when its time is up. */
export async function withinTime<T>(
  limitMs: number,
  refusal: () => FootfallError,
  signal: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const stop = new AbortController();
  const passOn = (): void => stop.abort(signal?.reason);
  const timer = setTimeout(() => stop.abort(refusal()), limitMs);
  signal?.addEventListener("abort", passOn);
  try {
    return await work(stop.signal);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", passOn);
  }
}

export function tooSlow(limitMs: number): FootfallError {
  const message = `The question took over ${counted(limitMs / SECOND_MS, "second")}. Narrow it, or raise --question-time. What it has indexed so far is kept.`;
  return new FootfallError("too_slow", message);
}

/** Stops waiting when the signal aborts. The work goes on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const leave = (): void => reject(signal?.reason);
    if (signal?.aborted) leave();
    signal?.addEventListener("abort", leave);
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", leave));
  });
}
