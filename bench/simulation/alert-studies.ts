import { judge } from "../../src/library/alerts/judge.ts";
import { DAY_MS, HOUR_MS } from "../../src/model/duration.ts";
import type { Random } from "../../src/sources/demo/random.ts";
import type { Observation, Scale } from "../../src/stats/baseline.ts";
import { total } from "../../src/stats/moments.ts";
import { hasStopped, SILENCE_WEEKS } from "../../src/stats/silence.ts";
import type { Study } from "./study.ts";

const WEEKDAYS = [1.15, 1.2, 1.15, 1.1, 1, 0.65, 0.75];
/** The busiest hour has nine times the quietest. */
const hourShare = (hour: number): number => (1 - 0.8 * Math.cos((2 * Math.PI * (hour - 3)) / 24)) / 24;
const GROWTH_A_WEEK = 0.015;
const HISTORY_DAYS = 57;
const JUDGED_DAYS = 50;
const UNUSUAL = { type: "unusual", direction: "either" } as const;

interface Traffic {
  readonly interval: "hour" | "day";
  readonly perDay: number;
  /** The standard deviation of a day's own factor. Each hour has another such factor. */
  readonly noise: number;
  readonly scale?: Scale;
  readonly historyDays?: number;
}

function poisson(random: Random, mean: number): number {
  if (mean > 200) return Math.max(0, Math.round(mean + Math.sqrt(mean) * Math.log(random.logNormal(1, 1))));
  let count = 0;
  for (let time = random.exponential(1); time < mean; time += random.exponential(1)) count++;
  return count;
}

/** A count of arrivals; the share of them that convert, a fifth as a rule; or the sum of their orders. */
function measured(
  random: Random,
  scale: Scale,
  mean: number,
  wobble: number,
  factor: number,
): Omit<Observation, "wall"> {
  if (scale === "rate") {
    const [converted, others] = [0.2 * wobble * factor, 1 - 0.2 * wobble * factor].map((share) =>
      poisson(random, mean * share),
    );
    const trials = converted + others;
    return { value: trials === 0 ? null : converted / trials, trials };
  }
  const count = poisson(random, mean * wobble * factor);
  if (scale === "count") return { value: count };
  let sum = 0;
  for (let i = 0; i < count; i++) sum += random.logNormal(40, 0.8);
  return { value: sum };
}

/** Starts on a random weekday. `factorOn` plants incidents. */
function observe(
  random: Random,
  traffic: Traffic,
  days: number,
  factorOn = (_day: number): number => 1,
): Observation[] {
  const { interval, perDay, noise, scale = "count" } = traffic;
  const weekday = Math.floor(7 * random.fraction());
  return Array.from({ length: days }, (_, day) => {
    const mean = perDay * WEEKDAYS[(day + weekday) % 7] * (1 + GROWTH_A_WEEK) ** ((day - HISTORY_DAYS) / 7);
    const wobble = random.logNormal(1, noise);
    if (interval === "day") return { wall: day * DAY_MS, ...measured(random, scale, mean, wobble, factorOn(day)) };
    return Array.from({ length: 24 }, (_, hour) => ({
      wall: day * DAY_MS + hour * HOUR_MS,
      ...measured(random, scale, mean * hourShare(hour), wobble * random.logNormal(1, noise), factorOn(day)),
    }));
  }).flat();
}

function judgedFrom(
  day: number,
  observations: Observation[],
  { interval, scale = "count" }: Traffic,
): ReturnType<typeof judge> {
  const first = observations.findIndex(({ wall }) => wall >= day * DAY_MS);
  return judge(UNUSUAL, { observations, scale, interval }, first);
}

function describe({ interval, perDay, noise, scale = "count", historyDays }: Traffic): string {
  const what = { count: "events", rate: "entrants", amount: "orders summed" }[scale];
  const history = historyDays ? `, ${historyDays} days of history` : "";
  return `by ${interval}, ${perDay.toLocaleString("en-US")} ${what} a day, ${Math.round(100 * noise)}% noise${history}`;
}

function falseAlerts(traffic: Traffic): Study {
  const { historyDays = HISTORY_DAYS, interval } = traffic;
  const days = traffic.historyDays ? 7 : JUDGED_DAYS;
  return {
    name: `false alerts a day: ${describe(traffic)}`,
    runs: (interval === "day" ? 2_100 : 150) / days,
    target: [0, 0.01],
    run(random) {
      const judged = judgedFrom(historyDays, observe(random, traffic, historyDays + days), traffic);
      return [judged.filter(({ turn }) => turn === "fired").length / days];
    },
  };
}

/** An earlier halving of `earlierDays` ended 5 days before, so one of 3 days or more covers the same weekday. */
function halving(traffic: Traffic, least: number, earlierDays = 0): Study {
  const isHalved = (day: number): boolean =>
    day === HISTORY_DAYS || (day >= HISTORY_DAYS - 4 - earlierDays && day < HISTORY_DAYS - 4);
  return {
    name: `halving caught on its first day: ${describe(traffic)}${earlierDays ? `, after one of ${earlierDays} days` : ""}`,
    runs: traffic.interval === "day" ? 200 : 20,
    target: [least, 1],
    run(random) {
      const observations = observe(random, traffic, HISTORY_DAYS + 1, (day) => (isHalved(day) ? 0.5 : 1));
      return [Number(judgedFrom(HISTORY_DAYS, observations, traffic).some(({ verdict }) => verdict === "low"))];
    },
  };
}

const LASTING: Traffic = { interval: "day", perDay: 1_000, noise: 0.08 };

const lastingDrop: Study = {
  name: `a lasting halving is still firing after 20 days: ${describe(LASTING)}`,
  runs: 40,
  target: [0.95, 1],
  run(random) {
    const observations = observe(random, LASTING, HISTORY_DAYS + 20, (day) => (day < HISTORY_DAYS ? 1 : 0.5));
    const judged = judgedFrom(HISTORY_DAYS, observations, LASTING);
    return [Number(judged[19].isFiring && judged.every(({ turn }) => turn !== "over"))];
  },
};

const falseWeeklyAlerts: Study = {
  name: "false alerts a day: by week, 300 events a day, 8% noise",
  runs: 30,
  target: [0, 0.01],
  run(random) {
    const [history, weeks] = [16, 20];
    const days = observe(random, { interval: "day", perDay: 300, noise: 0.08 }, 7 * (history + weeks));
    const observations = Array.from({ length: history + weeks }, (_, week) => ({
      wall: days[7 * week].wall,
      value: total(days.slice(7 * week, 7 * week + 7), ({ value }) => value ?? 0),
    }));
    const judged = judge(UNUSUAL, { observations, scale: "count", interval: "week" }, history);
    return [judged.filter(({ turn }) => turn === "fired").length / (7 * weeks)];
  },
};

const SILENCE_HOURS = SILENCE_WEEKS.most * 7 * 24;
const WALLS = Array.from({ length: SILENCE_HOURS }, (_, hour) => hour * HOUR_MS);

/** Visits of `size` events on average, with nobody there from midnight to 6. */
function visits(random: Random, perDay: number, size: number, days: number): number[] {
  const observations = observe(random, { interval: "hour", perDay, noise: 0.1 }, days);
  return observations.map(({ value }, hour) =>
    hour % 24 < 6 || !value ? 0 : value + Math.round((size - 1) * value * random.logNormal(1, 1 / Math.sqrt(value))),
  );
}

function falseSilences(perDay: number, size: number): Study {
  return {
    name: `false silences a day: ${perDay} visits a day of ${size} events, none at night`,
    runs: 10,
    target: [0, 0.01],
    run(random) {
      const counts = visits(random, perDay, size, SILENCE_WEEKS.most * 7 + JUDGED_DAYS);
      // A silence is at its longest just before the next event.
      const ends = counts.flatMap((count, hour) => (hour >= SILENCE_HOURS && count && !counts[hour - 1] ? hour : []));
      return [ends.filter((end) => hasStopped(WALLS, counts.slice(end - SILENCE_HOURS, end))).length / JUDGED_DAYS];
    },
  };
}

function silenceCaught(perDay: number, hours: number): Study {
  return {
    name: `a stop at noon caught in ${hours} hours: ${perDay} visits a day of 5 events`,
    runs: 200,
    target: [0.9, 1],
    run(random) {
      const before = visits(random, perDay, 5, SILENCE_WEEKS.most * 7 + 1).slice(0, -12);
      return [Number(hasStopped(WALLS, [...before, ...new Array(hours).fill(0)].slice(-SILENCE_HOURS)))];
    },
  };
}

export const ALERT_STUDIES: readonly Study[] = [
  ...(
    [
      { interval: "day", perDay: 5, noise: 0.1 },
      { interval: "day", perDay: 300, noise: 0.08 },
      { interval: "day", perDay: 300, noise: 0.08, historyDays: 28 },
      { interval: "day", perDay: 100_000, noise: 0.03 },
      { interval: "day", perDay: 100_000, noise: 0.25 },
      { interval: "day", perDay: 1_000, noise: 0.05, scale: "rate" },
      { interval: "day", perDay: 50, noise: 0.08, scale: "amount" },
      { interval: "hour", perDay: 100, noise: 0.08 },
      { interval: "hour", perDay: 500, noise: 0.05, scale: "rate" },
      { interval: "hour", perDay: 300, noise: 0.08, scale: "amount" },
      { interval: "hour", perDay: 5_000, noise: 0.08 },
      { interval: "hour", perDay: 1_000_000, noise: 0.08 },
    ] as const
  ).map(falseAlerts),
  falseWeeklyAlerts,
  lastingDrop,
  // These two are at the limits of the method, and are here to measure them.
  halving({ interval: "day", perDay: 100, noise: 0.08 }, 0.5),
  halving({ interval: "day", perDay: 1_000, noise: 0.08 }, 0.4, 14),

  halving({ interval: "day", perDay: 500, noise: 0.08 }, 0.95),
  halving({ interval: "day", perDay: 500, noise: 0.08 }, 0.9, 3),
  halving({ interval: "day", perDay: 100_000, noise: 0.08 }, 0.95),
  halving({ interval: "day", perDay: 1_000, noise: 0.05, scale: "rate" }, 0.95),
  halving({ interval: "hour", perDay: 5_000, noise: 0.08 }, 0.9),
  halving({ interval: "hour", perDay: 1_000_000, noise: 0.08 }, 0.95, 3),
  falseSilences(0.3, 1),
  falseSilences(10, 5),
  falseSilences(40, 50),
  falseSilences(1_000, 5),
  silenceCaught(1_000, 2),
  silenceCaught(30, 24),
];
