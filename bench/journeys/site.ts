import { START, trafficSql } from "../speed/traffic.ts";

const PAGES = 5_000;
const REFERRERS = ["www.google.com", "www.bing.com", "t.co", "www.facebook.com", "www.youtube.com"];
const OTHER_SITES = 500;

/** The speed benchmark's visits as a site's, in DuckDB's SQL. Seven events in ten are page views. */
export function siteSql(events: number): string {
  const pick = (texts: readonly string[], draw: string): string =>
    `['${texts.join("', '")}'][1 + floor(${texts.length} * ${draw} ** 2)::BIGINT]`;
  const draw = (of: string): string => `(hash(${of}) % 1000003 / 1000003)`;
  const ofVisit = (salt: number): string => draw(`person, time // 3600000, ${salt}`);
  const ofPerson = (salt: number): string => draw(`person, ${salt}`);
  const isTagged = `${ofVisit(1)} < 0.15`;
  return `
    SELECT epoch_ms(time) AS time, 'device-' || person AS anonymous_id,
      if(event IN ('view', 'impression') OR event LIKE 'action%' AND ${draw("person, time, 2")} < 0.8, 'page', event) AS event,
      '/page-' || floor(${PAGES} * ${draw("person, time")} ** 4)::BIGINT AS path,
      CASE WHEN ${ofVisit(2)} < 0.4 THEN ${pick(REFERRERS, ofVisit(3))}
        WHEN ${ofVisit(2)} < 0.5 THEN 'site-' || floor(${OTHER_SITES} * ${ofVisit(3)})::BIGINT || '.example' END AS referrer_domain,
      if(${isTagged}, ${pick(["google", "newsletter", "facebook"], ofVisit(4))}, NULL) AS utm_source,
      if(${isTagged}, ${pick(["cpc", "email", "social"], ofVisit(5))}, NULL) AS utm_medium,
      if(${isTagged}, 'campaign-' || floor(50 * ${ofVisit(6)})::BIGINT, NULL) AS utm_campaign,
      'country-' || country AS country, ${pick(["Chrome", "Safari", "Firefox", "Edge"], ofPerson(1))} AS browser,
      ${pick(["Android", "iOS", "Windows", "macOS"], ofPerson(2))} AS os, ${pick(["mobile", "desktop", "tablet"], ofPerson(3))} AS device
    FROM (${trafficSql({ events, people: Math.ceil(events / 10), names: 40 }, 0, 1)})`;
}

/** One person. Their events come in bursts of a hundred, ten at a time, and each burst is a session. */
export function botSql(events: number): string {
  return `
    SELECT epoch_ms(${START} + i // 100 * 2000000 + i % 100 // 10) AS time, 'bot' AS user_id, i AS serial,
      ['view', 'cart', 'purchase'][1 + (hash(i) % 3)::BIGINT] AS event, '/page-' || hash(i, 1) % 100 AS path
    FROM range(${events}) AS rows(i)`;
}
