import type { DriversCounts } from "../../src/query/kinds/drivers/plan.ts";
import { presentDrivers } from "../../src/query/kinds/drivers/present.ts";
import type { Driver, DriversResult } from "../../src/query/kinds/drivers/result.ts";
import { THRESHOLDS } from "../../src/query/kinds/drivers/schema.ts";
import { byRank, type Random } from "../../src/sources/demo/random.ts";
import { twoSidedP } from "../../src/stats/distributions.ts";
import type { Study } from "./study.ts";

export interface Audience {
  readonly people: number;
  /** The chance of the goal, for those without a planted driver. */
  readonly rate: number;
  /** Whether a twentieth of the people make four fifths of the events. */
  readonly hasHeavyUsers?: boolean;
  readonly planted?: "event" | "value";
}

interface Newcomer {
  /** How often they had each of `NAMES` while they were watched. */
  readonly times: readonly number[];
  readonly country: string;
  readonly hasReached: boolean;
}

export const NAMES = byRank(Array.from({ length: 40 }, (_, i) => ({ name: `event_${i}` })));
const COUNTRIES = byRank(Array.from({ length: 20 }, (_, i) => ({ name: `country_${i}` })));
const PLANTED = { place: 3, atLeast: 2, country: COUNTRIES[1].name, lift: 2.5 };
const HEAVY = { share: 0.05, times: 76 };
const MOST_TIMES = Math.max(...THRESHOLDS);

/** Some are busier than others, so that all the names go together. */
export function drawNewcomers({ people, rate, hasHeavyUsers, planted }: Audience, random: Random): Newcomer[] {
  return Array.from({ length: people }, () => {
    const events = random.logNormal(12, 0.8) * (hasHeavyUsers && random.chance(HEAVY.share) ? HEAVY.times : 1);
    const times = NAMES.map(({ weight }) => drawTimes(events * weight, random));
    const country = random.pick(COUNTRIES).name;
    const has = planted === "event" ? times[PLANTED.place] >= PLANTED.atLeast : planted && country === PLANTED.country;
    return { times, country, hasReached: random.chance(has ? PLANTED.lift * rate : rate) };
  });
}

/** Poisson, up to the last threshold. */
function drawTimes(mean: number, random: Random): number {
  let times = 0;
  for (let left = random.fraction(), chance = Math.exp(-mean); left > chance && times < MOST_TIMES; ) {
    left -= chance;
    chance *= mean / ++times;
  }
  return times;
}

/** What an engine would count. */
function countsOf(newcomers: readonly Newcomer[]): DriversCounts {
  const nobody = (): { people: number; reached: number } => ({ people: 0, reached: 0 });
  const events = NAMES.map(({ name }) => ({ event: name, atLeast: THRESHOLDS.map(nobody) }));
  const [everyone, countries] = [nobody(), new Map(COUNTRIES.map(({ name }) => [name, nobody()]))];
  for (const { times, country, hasReached } of newcomers) {
    const add = (cell: typeof everyone): void => {
      cell.people++;
      cell.reached += +hasReached;
    };
    add(everyone);
    add(countries.get(country) as typeof everyone);
    for (let name = 0; name < times.length; name++)
      for (let i = 0; times[name] >= THRESHOLDS[i]; i++) add(events[name].atLeast[i]);
  }
  const values = [Array.from(countries, ([value, reach]) => ({ value, ...reach }))];
  return { ...everyone, pending: 0, early: 0, events, values };
}

export function answerFor(newcomers: readonly Newcomer[]): DriversResult {
  return presentDrivers(countsOf(newcomers), [{ property: "country", scope: "event" }], 20);
}

export function isPlanted(driver: Driver, { planted }: Audience): boolean {
  if ("event" in driver) return planted === "event" && driver.event === NAMES[PLANTED.place].name;
  return planted === "value" && driver.value === PLANTED.country;
}

function describe({ people, rate, hasHeavyUsers }: Audience): string {
  return `${people.toLocaleString("en-US")} people, ${100 * rate}% reach the goal${hasHeavyUsers ? ", heavy users" : ""}`;
}

/** The naive method calls a driver significant by a chi-squared test of its own table. */
function falseDrivers(audience: Audience): Study {
  return {
    name: `drivers, none planted, any significant: ${describe(audience)}`,
    runs: 100,
    target: [0, 0.05],
    run(random) {
      const { people, drivers } = answerFor(drawNewcomers(audience, random));
      const passesAlone = ({ correlation }: Driver): boolean => twoSidedP(correlation * Math.sqrt(people)) < 0.05;
      return [+drivers.some(({ significant }) => significant), +drivers.some(passesAlone)];
    },
  };
}

function plantedDriver(audience: Audience): Study {
  return {
    name: `drivers, a planted ${audience.planted} ranks first: ${describe(audience)}`,
    runs: 30,
    target: [0.9, 1],
    run: (random) => [+isPlanted(answerFor(drawNewcomers(audience, random)).drivers[0], audience)],
  };
}

export const DRIVER_STUDIES: readonly Study[] = [
  falseDrivers({ people: 100, rate: 0.1 }),
  falseDrivers({ people: 1_000, rate: 0.01 }),
  falseDrivers({ people: 1_000, rate: 0.3 }),
  falseDrivers({ people: 1_000, rate: 0.3, hasHeavyUsers: true }),
  plantedDriver({ people: 2_000, rate: 0.1, planted: "event" }),
  plantedDriver({ people: 2_000, rate: 0.1, planted: "event", hasHeavyUsers: true }),
  plantedDriver({ people: 2_000, rate: 0.1, planted: "value", hasHeavyUsers: true }),
];
