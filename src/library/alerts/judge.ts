import { DAY_MS } from "../../model/duration.ts";
import { BASELINE_WEEKS, Baseline, type Interval, type Observation, type Scale } from "../../stats/baseline.ts";
import type { Condition } from "./schema.ts";

// From numbers to firing. Nothing here knows where the numbers came from, and the preview runs the same code.

export interface Judgement {
  readonly value: number | null;
  /** What it is compared with: the earlier period's value, or the usual one. */
  readonly expected: number | null;
  /** The alert fires under `low` and over `high`. */
  readonly low: number | null;
  readonly high: number | null;
  /** `unknown`: there is no value, or too little history. `unclear`: it is firing, and only just within its limit. */
  readonly verdict: "low" | "high" | "normal" | "unclear" | "unknown";
  /** After this period. */
  readonly isFiring: boolean;
  /** Set where this period changed that. */
  readonly turn?: "fired" | "over";
}

interface Numbers {
  readonly observations: readonly Observation[];
  readonly scale: Scale;
  readonly interval: Interval;
}

type Limits = Pick<Judgement, "expected" | "low" | "high">;

/** For this long, the periods of a firing alert stay out of its baseline. Else an outage would soon look usual. */
const INCIDENT_MS = 28 * DAY_MS;
const NO_LIMITS: Limits = { expected: null, low: null, high: null };

/** How many days before a period its judgement reads. */
export function historyDays({ type }: Condition, interval: Interval): number {
  return { threshold: 0, change: 8, unusual: 7 * BASELINE_WEEKS[interval].most + 1 }[type];
}

/** The period that fired an alert, by its `wall`, and which limit it passed. */
export interface Fired {
  readonly wall: number;
  readonly side: "low" | "high";
}

/** Judges the observations from `first` on, in order. Those before it are history. `fired` is set if the alert is firing. */
export function judge(condition: Condition, numbers: Numbers, first: number, fired?: Fired): Judgement[] {
  const limitsAt = limitsOf(condition, numbers);
  let since = fired;
  return numbers.observations.slice(first).map(({ value, wall }, i): Judgement => {
    const wasFiring = since !== undefined;
    const found = value === null ? null : limitsAt(first + i, since?.wall);
    if (value === null || !found) return { value, ...NO_LIMITS, verdict: "unknown", isFiring: wasFiring };
    const [limits, inner = limits] = found;
    const side = sideOf(value, limits);
    const verdict = side ?? (since && sideOf(value, inner) === since.side ? "unclear" : "normal");
    const isFiring = verdict !== "normal";
    since = isFiring ? (since ?? (side && { wall, side })) : undefined;
    return {
      value,
      ...limits,
      verdict,
      isFiring,
      ...(isFiring !== wasFiring && { turn: isFiring ? "fired" : "over" }),
    };
  });
}

function sideOf(value: number, { low, high }: Limits): "low" | "high" | undefined {
  if (low !== null && value < low) return "low";
  return high !== null && value > high ? "high" : undefined;
}

/** The limits that fire it, and those that a value must be back within, if they are narrower. */
function limitsOf(
  condition: Condition,
  numbers: Numbers,
): (index: number, firedAt?: number) => [Limits, Limits?] | null {
  const { observations, scale, interval } = numbers;
  if (condition.type === "threshold")
    return () => [{ expected: null, low: condition.below ?? null, high: condition.above ?? null }];

  const watched = ({ expected, low, high }: Limits): Limits => ({
    expected,
    low: condition.direction === "up" ? null : low,
    high: condition.direction === "down" ? null : high,
  });
  if (condition.type === "unusual") {
    const baseline = new Baseline(observations, scale, interval);
    return (index, firedAt = Number.NEGATIVE_INFINITY) => {
      const observation = observations[index];
      const usual = baseline.at(observation, observation.wall - firedAt < INCIDENT_MS ? firedAt : undefined);
      return usual && [watched(usual.rangeAt(1)), watched(usual.rangeAt(0.5))];
    };
  }
  const byWall = new Map(observations.map((one) => [one.wall, one]));
  return (index) => {
    const earlier =
      condition.against === "previous" ? observations[index - 1] : byWall.get(observations[index].wall - 7 * DAY_MS);
    // A change from 0 is no percentage.
    if (!earlier?.value) return null;
    const reach = (Math.abs(earlier.value) * condition.percent) / 100;
    return [watched({ expected: earlier.value, low: earlier.value - reach, high: earlier.value + reach })];
  };
}
