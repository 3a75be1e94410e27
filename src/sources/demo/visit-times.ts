import { DAY_MS, HOUR_MS } from "../../model/duration.ts";
import type { Country } from "./market.ts";
import type { Random } from "./random.ts";

/** The time that traffic covers, both ends included. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** Traffic as a share of its peak, by local hour and by weekday from Monday. */
const BY_HOUR = [
  0.25, 0.14, 0.08, 0.06, 0.06, 0.1, 0.2, 0.36, 0.5, 0.6, 0.66, 0.72, 0.8, 0.76, 0.68, 0.66, 0.68, 0.74, 0.84, 0.95, 1,
  0.94, 0.72, 0.45,
];
const BY_WEEKDAY = [1, 0.97, 0.93, 0.88, 0.74, 0.55, 0.68];

/** Arrivals at the start of the span, as a share of those at its end. */
const EARLY_ARRIVALS = 0.75;

const ONE_VISIT_SHARE = 0.42;
const LOYAL_SHARE = 0.11;
const MEAN_INTEREST_MS = 12 * DAY_MS;
const MEDIAN_CHANCE_GAP_MS = 6 * DAY_MS;
const MEDIAN_WISH_MS = 13 * DAY_MS;

export function weekdayOf(time: number): number {
  // 1 January 1970 was a Thursday.
  return modulo(Math.floor(time / DAY_MS) + 3, 7);
}

/** When one person comes of their own accord, in order. The first visit is always inside the span. */
export function visitTimes(random: Random, span: Span, country: Country): number[] {
  const arrival = arrivalTime(random, span, country);
  const lastChance = Math.min(span.end, arrival + interestMs(random));
  const meanGapMs = random.logNormal(MEDIAN_CHANCE_GAP_MS, 0.9);
  const times = [arrival];
  // Chances to visit come at a steady rate, and the hour and weekday decide which are taken.
  for (let time = arrival + random.exponential(meanGapMs); time < lastChance; time += random.exponential(meanGapMs)) {
    if (random.chance(busyness(time, country))) times.push(Math.floor(time));
  }
  return times;
}

/** When somebody comes back for what they saved on their first visit. It may be after the span. */
export function wishTime(random: Random, arrival: number, country: Country): number {
  for (;;) {
    const time = Math.floor(arrival + random.logNormal(MEDIAN_WISH_MS, 0.4));
    if (random.chance(busyness(time, country))) return time;
  }
}

function arrivalTime(random: Random, { start, end }: Span, country: Country): number {
  for (;;) {
    const progress = random.fraction();
    const time = Math.floor(start + progress * (end - start));
    const growth = EARLY_ARRIVALS + (1 - EARLY_ARRIVALS) * progress;
    if (random.chance(growth * busyness(time, country))) return time;
  }
}

/** Those who lose interest make retention decay, and those who never do are its plateau. */
function interestMs(random: Random): number {
  const draw = random.fraction();
  if (draw < ONE_VISIT_SHARE) return 0;
  return draw < ONE_VISIT_SHARE + LOYAL_SHARE ? Number.POSITIVE_INFINITY : random.exponential(MEAN_INTEREST_MS);
}

function busyness(time: number, { utcOffsetHours }: Country): number {
  const local = time + utcOffsetHours * HOUR_MS;
  return BY_HOUR[modulo(Math.floor(local / HOUR_MS), 24)] * BY_WEEKDAY[weekdayOf(local)];
}

function modulo(value: number, divisor: number): number {
  return value - Math.floor(value / divisor) * divisor;
}
