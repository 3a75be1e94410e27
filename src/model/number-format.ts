import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "./duration.ts";

// Numbers as the dashboard and messages write them.

const LOCALE = "en-US";
/** Stands for a number that does not exist, such as the mean of nothing. */
export const NONE = "–";

export type Maybe = number | null | undefined;

const whole = new Intl.NumberFormat(LOCALE);
const cents = new Intl.NumberFormat(LOCALE, { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const small = new Intl.NumberFormat(LOCALE, { maximumSignificantDigits: 3 });
const short = new Intl.NumberFormat(LOCALE, { notation: "compact", maximumSignificantDigits: 3 });

export function formatNumber(value: Maybe): string {
  if (value === null || value === undefined) return NONE;
  if (Number.isInteger(value)) return whole.format(value);
  return (Math.abs(value) < 1 ? small : cents).format(value);
}

/** Always to the cent, so that a column of amounts lines up. */
export function formatAmount(value: Maybe): string {
  return value === null || value === undefined ? NONE : cents.format(value);
}

/** `12.3K`, for axes. */
export function formatShort(value: number): string {
  return short.format(value);
}

/** Never rounds to 0% or 100%: it gives "<0.1%" and ">99.9%". */
export function formatPercent(share: Maybe, digits = 1): string {
  if (share === null || share === undefined) return NONE;
  const least = 10 ** -digits;
  const percent = 100 * share;
  if (percent > 0 && percent < least / 2) return `<${least.toFixed(digits)}%`;
  if (percent < 100 && percent >= 100 - least / 2) return `>${(100 - least).toFixed(digits)}%`;
  if (percent === 0 || percent === 100) return `${percent}%`;
  return `${percent.toLocaleString(LOCALE, { minimumFractionDigits: digits, maximumFractionDigits: digits })}%`;
}

export function formatPercentAxis(share: number): string {
  return `${formatShort(100 * share)}%`;
}

const DURATION_UNITS = [
  ["d", DAY_MS],
  ["h", HOUR_MS],
  ["m", MINUTE_MS],
  ["s", SECOND_MS],
] as const;

/** In its two largest units: `2d 4h`. */
export function formatDuration(ms: Maybe): string {
  if (ms === null || ms === undefined) return NONE;
  const largest = DURATION_UNITS.findIndex(([, size]) => ms >= size);
  if (largest < 0) return ms === 0 ? "0s" : `${Math.round(ms)}ms`;
  const [[unit, size], next] = DURATION_UNITS.slice(largest);
  const rest = next ? Math.floor((ms % size) / next[1]) : 0;
  return `${Math.floor(ms / size)}${unit}${rest > 0 ? ` ${rest}${next[0]}` : ""}`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${small.format(bytes / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** `↑ 3.1%`, or for a share `↓ 0.4 pts`. There is none unless both numbers exist. */
export function formatChange(now: Maybe, before: Maybe, inPoints = false): string | undefined {
  if (typeof now !== "number" || typeof before !== "number") return undefined;
  if (now === before) return "no change";
  if (before === 0 && !inPoints) return "new";
  const size = Math.abs(now - before);
  const text = inPoints ? formatPercent(size).replace("%", " pts") : formatPercent(size / Math.abs(before));
  return `${now > before ? "↑" : "↓"} ${text}`;
}
