import { trafficSql } from "../speed/traffic.ts";

/** The last four weeks of the traffic. */
export const DATES = { from: "2026-03-09", to: "2026-04-05" };

/** How many values each has, by what it stays the same for. */
const VALUES = {
  person: { os: 5, device: 3, plan: 4, language: 12 },
  "person, time // 3600000": { channel: 8, version: 20 },
  "person, time": { section: 12, network: 3 },
};

export const PROPERTIES = ["country", "browser", ...Object.values(VALUES).flatMap(Object.keys)];

/** On those dates, two in three people with this system add nothing to a cart. Most of them have one browser. */
export const CAUSE = "os-1";

/** The speed benchmark's traffic with ten properties of few values, in DuckDB's SQL. */
export function eventsSql(events: number, fromShare: number, toShare: number): string {
  const draw = (of: string, salt: string): string => `(hash(${of}, '${salt}') % 1000003 / 1000003)`;
  const drawn = Object.entries(VALUES).flatMap(([of, sizes]) =>
    Object.entries(sizes).map(
      ([name, size]) => `'${name}-' || floor(${size} * ${draw(of, name)} ** 2)::BIGINT AS ${name}`,
    ),
  );
  const traffic = trafficSql({ events, people: Math.ceil(events / 100), names: 40 }, fromShare, toShare);
  const isBroken = `os = '${CAUSE}' AND time >= ${Date.parse(DATES.from)} AND ${draw("person", "broken")} < 2 / 3`;
  return `
    SELECT epoch_ms(time) AS time, 'user-' || person AS user_id, if(event = 'cart' AND ${isBroken}, 'error', event) AS event,
      'country-' || country AS country, if(${draw("person", "browser")} < 0.8, 'browser-of-' || os, 'other') AS browser,
      ${PROPERTIES.slice(2).join(", ")}
    FROM (SELECT *, ${drawn.join(", ")} FROM (${traffic}))`;
}
