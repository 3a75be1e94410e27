import { DAY_MS, HOUR_MS } from "../model/duration.ts";
import { criticalValue } from "./distributions.ts";
import { total } from "./moments.ts";

const WEEK_MS = 7 * DAY_MS;

/** One period's number. */
export interface Observation {
  /** What the local clock showed at its start, as if that were in UTC. So 09:00 stays 09:00 when the clock is changed. */
  readonly wall: number;
  readonly value: number | null;
  /** For a rate: how many it is a share of. */
  readonly trials?: number;
}

/** A `count` has at least Poisson noise, and a `rate` binomial noise. Of an `amount`, only its history tells. */
export type Scale = "count" | "rate" | "amount";
export type Interval = "hour" | "day" | "week";

export interface UsualRange {
  readonly expected: number;
  readonly low: number;
  readonly high: number;
}

/** How many weeks a baseline reads, and how many it needs. */
export const BASELINE_WEEKS: Record<Interval, { readonly most: number; readonly least: number }> = {
  hour: { most: 8, least: 4 },
  day: { most: 8, least: 4 },
  week: { most: 16, least: 8 },
};

/** The chance that a steady period lies outside its range: once in 500 days, which leaves room for heavier tails. */
const ALPHA: Record<Interval, number> = { hour: 1 / 12_000, day: 1 / 500, week: 7 / 500 };
const MOST_GROWTH_A_WEEK = 0.05;
/** However steady a number is, its standard deviation is taken as at least this share of it. */
const LEAST_NOISE = { count: 0.03, amount: 0.02 };
/** Of a squared standard normal. */
const MEDIAN_SQUARE = 0.455;
/** A past period more standard deviations out than this was an incident, and tells nothing of the noise. */
const INCIDENT_DEVIATIONS = 3.2;

/** Each scale is worked on after a transformation that evens out its sampling noise. */
interface Transformation {
  to(value: number): number;
  from(level: number): number;
  samplingVariance(trials: number): number;
  /** What the noise beyond sampling is in proportion to, at this level. */
  weight(level: number): number;
}

const TRANSFORMATIONS: Record<Scale, Transformation> = {
  count: {
    to: (value) => 2 * Math.sqrt(value + 1),
    from: (level) => Math.max(0, (Math.max(0, level) / 2) ** 2 - 1),
    samplingVariance: () => 1,
    weight: (level) => (level / 2) ** 2,
  },
  rate: {
    to: (value) => 2 * Math.asin(Math.sqrt(value)),
    from: (level) => Math.sin(Math.min(Math.PI, Math.max(0, level)) / 2) ** 2,
    samplingVariance: (trials) => 1 / trials,
    weight: () => 1,
  },
  amount: {
    to: (value) => Math.sign(value) * Math.sqrt(Math.abs(value)),
    from: (level) => Math.sign(level) * level ** 2,
    samplingVariance: () => 0,
    weight: () => 1,
  },
};

interface Past {
  readonly weeksAgo: number;
  readonly value: number;
  readonly trials: number;
}

/** Says what is usual for a weekday and hour, from the weeks before. It goes by medians, so past incidents do not count. */
export class Baseline {
  readonly #byWall = new Map<number, Observation>();
  readonly #scale: Scale;
  readonly #interval: Interval;

  constructor(observations: readonly Observation[], scale: Scale, interval: Interval) {
    for (const one of observations) this.#byWall.set(one.wall, one);
    this.#scale = scale;
    this.#interval = interval;
  }

  /**
   * It reads only periods that start before `until`. `rangeAt(1)` is the usual range, and `rangeAt(0.5)` its middle half. With too
   * little history it gives `null`.
   */
  at({ wall, trials = 1 }: Observation, until = wall): { rangeAt(width: number): UsualRange } | null {
    const slots = this.#slotsAround(wall, until);
    const [own] = slots;
    if (own.length < BASELINE_WEEKS[this.#interval].least) return null;
    // A sum that is often 0 has no usual size.
    if (this.#scale === "amount" && own.filter(({ value }) => value === 0).length > own.length / 4) return null;

    const { to, from, samplingVariance, weight } = TRANSFORMATIONS[this.#scale];
    const growth = this.#scale === "rate" ? 0 : growthOf(slots);
    const levels = slots.map((slot) => slot.map(({ value, weeksAgo }) => to(value * Math.exp(growth * weeksAgo))));
    // The centre is itself an estimate, which adds this share to the sampling variance.
    const doubtOf = (count: number): number => 1.3 / count;
    const errors = slots.flatMap((slot, s) =>
      slot.length < 3
        ? []
        : slot.map((past, i) => {
            const level = centre(levels[s].toSpliced(i, 1));
            const sampling = samplingVariance(past.trials) * (1 + doubtOf(slot.length - 1));
            return { square: (levels[s][i] - level) ** 2, sampling, weight: weight(level) };
          }),
    );
    const level = centre(levels[0]);
    const sampling =
      samplingVariance(trials) + doubtOf(own.length) * median(own.map((past) => samplingVariance(past.trials)));
    const least = { count: LEAST_NOISE.count ** 2, rate: 0, amount: ((LEAST_NOISE.amount * level) / 2) ** 2 };
    const extra = Math.max(least[this.#scale], extraVariance(errors));
    // The hours of one day move together, so it is the days that count.
    const days = this.#interval === "hour" ? errors.length / 3 : errors.length;
    const reach = reachOf(this.#interval, days);

    const edge = (deviations: number): number => {
      if (this.#scale !== "count") return from(level + deviations * Math.sqrt(sampling + extra));
      // The negative binomial's transformation: a square root for small counts, and a logarithm for large ones.
      const ratio = Math.sqrt(extra / sampling);
      const moved = Math.asinh((ratio * level) / 2) + (deviations * Math.sqrt(extra)) / 2;
      return Math.max(0, from((2 * Math.sinh(moved)) / ratio) + Math.sign(deviations) / 2);
    };
    // One success more or fewer is never a surprise.
    const step = this.#scale === "rate" ? 1 / trials : 0;
    return {
      rangeAt: (width) => ({
        expected: from(level),
        low: step ? Math.max(0, edge(-width * reach) - step) : edge(-width * reach),
        high: step ? Math.min(1, edge(width * reach) + step) : edge(width * reach),
      }),
    };
  }

  /** The past of this weekday and hour, and then of those whose noise is like its own: every weekday, and nearby hours. */
  #slotsAround(wall: number, until: number): Past[][] {
    const days = this.#interval === "week" ? [0] : [0, 1, 2, 3, 4, 5, 6];
    const hours = this.#interval === "hour" ? [0, -1, 1] : [0];
    const slots = days.flatMap((day) =>
      hours.map((hour) => {
        const slot: Past[] = [];
        for (let week = 1; week <= BASELINE_WEEKS[this.#interval].most; week++) {
          const ago = week * WEEK_MS - day * DAY_MS + hour * HOUR_MS;
          const { value = null, trials = 1 } = this.#byWall.get(wall - ago) ?? {};
          if (value !== null && wall - ago < until) slot.push({ weeksAgo: ago / WEEK_MS, value, trials });
        }
        return slot;
      }),
    );
    if (this.#scale === "rate") return slots;
    // The time before an event was first sent is no history of it.
    const first = Math.max(0, ...slots.flat().map(({ value, weeksAgo }) => (value === 0 ? 0 : weeksAgo)));
    return slots.map((slot) => slot.filter(({ weeksAgo }) => weeksAgo < first + 1));
  }
}

/** A quantile is slow to work out, and few different ones are needed. */
const knownReaches = new Map<string, number>();

/** Half the range's width, in standard deviations that were measured on so many days. */
function reachOf(interval: Interval, days: number): number {
  const key = `${interval} ${days}`;
  // Growth is carried forward, which adds error.
  const reach =
    knownReaches.get(key) ?? criticalValue(ALPHA[interval], Math.max(3, 0.6 * days)) * Math.sqrt(1 + 6 / days);
  knownReaches.set(key, reach);
  return reach;
}

/**
 * A week's growth, as a logarithm: the median slope between values half of the history apart. A long incident spoils many
 * of those, and few steps from one week to the next, so the steps say which to leave out.
 */
function growthOf(slots: readonly (readonly Past[])[]): number {
  const pairs = (apart: (slot: readonly Past[]) => number): { rise: number; weeks: number }[] =>
    slots.flatMap((slot) =>
      slot.slice(apart(slot)).map((old, i) => {
        const rise = Math.log(slot[i].value / old.value);
        return { rise: Number.isFinite(rise) ? rise : 0, weeks: old.weeksAgo - slot[i].weeksAgo };
      }),
    );
  const steps = pairs(() => 1).map(({ rise, weeks }) => rise / weeks);
  const rough = median(steps);
  const limit = 3.5 * median(steps.map((step) => Math.abs(step - rough)));
  const slopes = pairs((slot) => Math.ceil(slot.length / 2))
    .filter(({ rise, weeks }) => Math.abs(rise - rough * weeks) <= limit)
    .map(({ rise, weeks }) => rise / weeks);
  return Math.max(-MOST_GROWTH_A_WEEK, Math.min(MOST_GROWTH_A_WEEK, slopes.length > 0 ? median(slopes) : rough));
}

/** The variance beyond sampling: first by the median error, and then by the mean of the errors that were no incident. */
function extraVariance(errors: readonly { square: number; sampling: number; weight: number }[]): number {
  let extra = median(errors.map(({ square, sampling, weight }) => (square / MEDIAN_SQUARE - sampling) / weight));
  for (let round = 0; round < 2; round++) {
    const limit = Math.max(0, extra);
    const kept = errors.filter((one) => one.square <= INCIDENT_DEVIATIONS ** 2 * (one.sampling + limit * one.weight));
    extra = total(kept, ({ square, sampling }) => square - sampling) / total(kept, ({ weight }) => weight);
  }
  return Math.max(0, extra || 0);
}

/** The mean of the middle half. */
function centre(values: readonly number[]): number {
  const cut = Math.round(values.length / 4 - 0.01);
  const middle = values.toSorted((a, b) => a - b).slice(cut, values.length - cut);
  return total(middle, (value) => value) / middle.length;
}

function median(values: readonly number[]): number {
  const sorted = Float64Array.from(values).sort();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
