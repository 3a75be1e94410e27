import { formatDate, formatDates } from "../../../src/model/date-format.ts";
import { DAY_MS } from "../../../src/model/duration.ts";
import { formatDuration } from "./format.ts";

// A date is `YYYY-MM-DD` and needs no zone. An instant is shown in a zone that the caller names.

export { formatDate, formatDates };

const formats = new Map<string, Intl.DateTimeFormat>();

function formatOf(options: Intl.DateTimeFormatOptions): Intl.DateTimeFormat {
  const key = JSON.stringify(options);
  if (!formats.has(key)) formats.set(key, new Intl.DateTimeFormat("en-US", { timeZone: "UTC", ...options }));
  return formats.get(key) as Intl.DateTimeFormat;
}

const DAY = { month: "short", day: "numeric" } as const;
const DATE = { ...DAY, year: "numeric" } as const;
const CLOCK = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" } as const;

export function dateIn(timeZone: string, time: number | string = Date.now()): string {
  const parts = formatOf({ timeZone, year: "numeric", month: "2-digit", day: "2-digit" }).formatToParts(new Date(time));
  const part = (type: string): string => parts.find((candidate) => candidate.type === type)?.value ?? "";
  return `${part("year").padStart(4, "0")}-${part("month")}-${part("day")}`;
}

/** `14:05:09`. */
export function formatClock(time: number | string, timeZone: string): string {
  return formatOf({ ...CLOCK, timeZone }).format(new Date(time));
}

/** `2026-03-01T14:05`. */
export function wallTime(time: number, timeZone: string): string {
  return `${dateIn(timeZone, time)}T${formatClock(time, timeZone).slice(0, 5)}`;
}

export function formatInstant(time: number | string, timeZone: string): string {
  return formatOf({ ...DATE, ...CLOCK, timeZone }).format(new Date(time));
}

/** `5m ago`; past a week, the date. */
export function formatAgo(time: number | string, timeZone: string): string {
  const elapsed = Date.now() - new Date(time).getTime();
  if (elapsed > 7 * DAY_MS || elapsed < -60_000) return formatDate(dateIn(timeZone, time));
  return elapsed < 5_000 ? "just now" : `${formatDuration(elapsed).split(" ")[0]} ago`;
}

export type BucketSize = "hour" | "day" | "week" | "month" | "quarter" | "year";

/** A bucket of an answer, in full. */
export function formatBucket(label: string, size: BucketSize): string {
  const date = label.slice(0, 10);
  if (size === "year") return date.slice(0, 4);
  if (size === "quarter") return `Q${Math.ceil(Number(date.slice(5, 7)) / 3)} ${date.slice(0, 4)}`;
  if (size === "month") return formatOf({ month: "short", year: "numeric" }).format(new Date(date));
  if (size === "hour") return `${formatDate(date)}, ${label.slice(11, 16)}`;
  return size === "week" ? `Week of ${formatDate(date)}` : formatDate(date);
}

/** Short labels for an axis of these buckets. They have the year only where it is not the same for all. */
export function bucketTicks(labels: readonly string[], size: BucketSize): string[] {
  const differ = (length: number): boolean => labels[0]?.slice(0, length) !== labels.at(-1)?.slice(0, length);
  return labels.map((label) => {
    if (size === "month" || size === "quarter" || size === "year") return formatBucket(label, size);
    const day = formatOf(differ(4) ? DATE : DAY).format(new Date(label.slice(0, 10)));
    if (size !== "hour") return day;
    return differ(10) ? `${day}, ${label.slice(11, 16)}` : label.slice(11, 16);
  });
}
