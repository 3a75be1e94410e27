import { DAY_MS } from "../../src/model/duration.ts";
import type { Random } from "../../src/sources/demo/random.ts";

// Two weeks of visits, of which the second may differ from the first.

export const WEEKS = { start: Date.parse("2026-03-02"), from: "2026-03-09", to: "2026-03-15" };
const WEEK_MS = 7 * DAY_MS;

/** From percentages. */
const weighted = (weights: Record<string, number>): { value: string; weight: number }[] =>
  Object.entries(weights).map(([value, weight]) => ({ value, weight: weight / 100 }));

const OF_PERSON = {
  country: weighted({ US: 35, DE: 15, GB: 14, FR: 12, IN: 10, BR: 8, JP: 4, NZ: 1.5, IS: 0.5 }),
  os: weighted({ Android: 35, iOS: 30, Windows: 25, macOS: 10 }),
  plan: weighted({ free: 70, paid: 30 }),
  source: weighted({ search: 40, direct: 25, ads: 20, social: 10, mail: 5 }),
  theme: weighted({ light: 50, dark: 50 }),
};
const OF_VISIT = {
  page: weighted({ home: 30, search: 25, product: 20, cart: 12, help: 8, blog: 5 }),
  network: weighted({ wifi: 60, mobile: 38, none: 2 }),
};

export const PROPERTIES = [...Object.keys(OF_PERSON), "currency", "browser", "language", ...Object.keys(OF_VISIT)];

export type Traits = Record<string, string>;

export interface Visit {
  readonly time: number;
  readonly traits: Traits;
  readonly amount: number;
  /** Whether a purchase follows it. */
  readonly buys: boolean;
}

export interface Scenario {
  readonly people: number;
  /** Ten more people, who make about three visits in four, in bursts. */
  readonly hasHeavyUsers?: boolean;
  /** Of the second week: how many times as many visits a person makes, where there are such. */
  volume?(traits: Traits): number;
  /** How many times as many such people come at all. */
  crowd?(traits: Traits): number;
  /** How many times as likely a purchase is, and how many times as large an amount. */
  rate?(traits: Traits): number;
}

/** Each person's visits, in order of time. */
export function trafficOf(scenario: Scenario, random: Random): Visit[][] {
  const { people, hasHeavyUsers, volume = () => 1, crowd = () => 1, rate = () => 1 } = scenario;
  return Array.from({ length: people + (hasHeavyUsers ? 10 : 0) }, (_, i) => {
    const own = personOf(random);
    const isHeavy = i >= people;
    const habit = random.logNormal(isHeavy ? people / 6 : 1.5, 0.7);
    return [0, 1].flatMap((week) => {
      if (!random.chance(isHeavy ? 0.85 : 0.3 * (week ? crowd(own) : 1))) return [];
      // Those who come by an ad buy far less, so that a mix can matter.
      const [chance, amount] = own.source === "ads" ? [0.03, 10] : [0.2, 30];
      const pace = habit * random.logNormal(1, isHeavy ? 0.8 : 0.3);
      const visits: Visit[] = [];
      // Twice as many are drawn as are kept, to leave room for growth.
      for (let at = random.exponential(0.5 / pace); at < 1; at += random.exponential(0.5 / pace)) {
        const traits = { ...own, page: random.pick(OF_VISIT.page).value, network: random.pick(OF_VISIT.network).value };
        const [kept, times] = week ? [volume(traits), rate(traits)] : [1, 1];
        if (!random.chance(kept / 2)) continue;
        const time = WEEKS.start + Math.floor((week + 0.99 * at) * WEEK_MS);
        visits.push({
          time,
          traits,
          amount: times * random.logNormal(amount, 0.8),
          buys: random.chance(times * chance),
        });
      }
      return visits;
    });
  }).filter((visits) => visits.length > 0);
}

/** The currency is wider than the country, the language is nearly the same, and the browser mostly follows the system. */
function personOf(random: Random): Traits {
  const own: Traits = {};
  for (const [name, values] of Object.entries(OF_PERSON)) own[name] = random.pick(values).value;
  own.currency = ["DE", "FR"].includes(own.country) ? "EUR" : own.country;
  own.language = random.chance(0.8) ? own.country.toLowerCase() : "us";
  own.browser = ["iOS", "macOS"].includes(own.os) && random.chance(0.8) ? "Safari" : "Chrome";
  return own;
}
