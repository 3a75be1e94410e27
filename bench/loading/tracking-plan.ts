import { byRank, Random } from "../../src/sources/demo/random.ts";

// What a product with a tracking plan sends: 100 names and 300 properties, of which each event sets 25.

const NAMES = 100;
const OWN_PROPERTIES = 295;
const SET_OF_ITS_OWN = 20;
const CALLS_PER_PERSON = 20;
const IDENTIFY_SHARE = 0.1;
const START = Date.parse("2026-01-01T00:00:00Z");
const CALL_GAP_MS = 500;

export interface Batch {
  readonly body: string;
  readonly events: number;
}

const ranked = (prefix: string, count: number): readonly { text: string; weight: number }[] =>
  byRank(Array.from({ length: count }, (_, i) => ({ text: `${prefix} ${i}` })));

const [COUNTRIES, BROWSERS, VERSIONS, WORDS] = [
  ranked("country", 60),
  ranked("browser", 8),
  ranked("release", 20),
  ranked("choice", 30),
];

/** Each name has its own run of the properties, which overlaps its neighbours'. */
const PLAN = byRank(
  Array.from({ length: NAMES }, (_, name) => ({
    event: `Thing ${name} Done`,
    own: Array.from({ length: SET_OF_ITS_OWN }, (_, i) => (3 * name + i) % OWN_PROPERTIES),
  })),
);

/** Batches of Segment calls in order of time, without end. They come from as many people as that many events would. */
export function* plannedBatches(events: number, batchSize: number): Generator<Batch, never> {
  const random = new Random(1);
  const people = Math.ceil(events / CALLS_PER_PERSON);
  for (let sent = 0; ; ) {
    const batch = Array.from({ length: batchSize }, () => {
      const person = Math.floor(people * random.fraction() ** 2);
      const base = {
        userId: `user-${person}`,
        anonymousId: `device-${person.toString(16).padStart(28, "0")}`,
        messageId: random.uuid(),
        timestamp: new Date(START + CALL_GAP_MS * sent++).toISOString(),
      };
      return random.chance(IDENTIFY_SHARE)
        ? { type: "identify", ...base, traits: traitsOf(person) }
        : { type: "track", ...base, ...eventOf(random) };
    });
    yield { body: JSON.stringify({ batch }), events: batch.filter(({ type }) => type === "track").length };
  }
}

function traitsOf(person: number): object {
  return {
    email: `person${person}@example.com`,
    name: `Person ${person}`,
    plan: `plan ${person % 4}`,
    seats: 1 + (person % 25),
    company: `company ${person % 5_000}`,
  };
}

function eventOf(random: Random): { event: string; properties: object } {
  const { event, own } = random.pick(PLAN);
  const item = Math.floor(random.exponential(20_000));
  const properties: Record<string, string | number | boolean> = {
    url: `https://app.example.com/items/${item}?tab=${item % 7}`,
    path: `/items/${item}`,
    country: random.pick(COUNTRIES).text,
    browser: random.pick(BROWSERS).text,
    release: random.pick(VERSIONS).text,
  };
  for (const number of own) {
    const kind = number % 5;
    properties[`property_${number}`] =
      kind === 0 ? Math.round(random.exponential(300)) : kind === 1 ? random.chance(0.3) : random.pick(WORDS).text;
  }
  return { event, properties };
}
