export const SECOND_MS = 1_000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const UNIT_MS: Record<string, number> = { ms: 1, s: SECOND_MS, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };

export const DURATION = /^(\d{1,9}(?:\.\d{1,9})?)(ms|s|m|h|d|w)$/;

/** Elapsed time in `30s`, `15m`, `2h`, `7d` or `2w`, which must match `DURATION`. */
export function durationMs(text: string): number {
  const [, amount, unit] = DURATION.exec(text) as RegExpExecArray;
  return Math.round(Number(amount) * UNIT_MS[unit]);
}
