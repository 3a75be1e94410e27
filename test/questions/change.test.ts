import { describe, expect, test } from "vitest";
import { rowsOf } from "../../src/query/ask.ts";
import { DAY, HOUR, identify, MINUTE, track } from "../support/calls.ts";
import { withLibraryProject } from "../support/library-project.ts";
import { roughly } from "../support/roughly.ts";
import { LONG_AFTER } from "./shapes.ts";

let serial = 0;
/** So many new people, who each make the calls. */
const crowd = (people, callsOf) => Array.from({ length: people }, (_, i) => callsOf(`u${serial++}`, i)).flat();
/** `sizes` has how many people do it on the first day, and on the second. */
const onTwoDays = (event, sizes, properties) =>
  sizes.flatMap((people, day) => crowd(people, (who) => track(who, event, day * DAY + HOUR, properties)));
/** Each day has [entrants, buyers]. */
const converting = (name, days, properties) =>
  days.flatMap(([people, buyers], day) =>
    crowd(people, (who, i) => [
      track(who, `${name} view`, day * DAY + HOUR, properties),
      ...(i < buyers ? [track(who, `${name} buy`, day * DAY + 2 * HOUR)] : []),
    ]),
  );

const CALLS = [
  ...onTwoDays("order", [100, 20], { country: "DE", currency: "EUR", email: "a@example.com", usd: 2 }),
  ...onTwoDays("order", [300, 300], { country: "US", currency: "USD", email: "b@example.com", usd: 1 }),
  ...onTwoDays("order", [100, 100], { country: "GB", currency: "GBP", email: "c@example.com", usd: 1 }),
  ...["a", "b", "c"].flatMap((os, i) => onTwoDays("alike", [40 * (i + 1), 80 * (i + 1)], { os })),
  // A new version replaces the old on the day that one country falls.
  ...Object.entries({ DE: [120, 40], US: [150, 150], GB: [130, 130] }).flatMap(([country, [before, after]]) => [
    ...onTwoDays("release", [before, 0], { country, version: "1" }),
    ...onTwoDays("release", [0, after], { country, version: "2" }),
  ]),
  ...onTwoDays("pair", [200, 80], { plan: "free" }),
  ...onTwoDays("pair", [60, 62], { plan: "paid" }),
  ...["a", "b"].flatMap((os) => onTwoDays("unset", [50, 50], { os })),
  ...onTwoDays("unset", [0, 50], {}),
  ...["a", "b"].flatMap((os) => onTwoDays("heavy", [50, 50], { os })),
  ...Array.from({ length: 400 }, (_, i) => track("bot", "heavy", DAY + i, { os: "a", serial: i })),
  ...converting(
    "simpson",
    [
      [100, 10],
      [400, 44],
    ],
    { source: "ads" },
  ),
  ...converting(
    "simpson",
    [
      [200, 100],
      [200, 110],
    ],
    { source: "search" },
  ),
  ...converting(
    "rate",
    [
      [100, 60],
      [100, 10],
    ],
    { os: "a" },
  ),
  ...converting(
    "rate",
    [
      [100, 60],
      [100, 60],
    ],
    { os: "b" },
  ),
  ...crowd(4, (who, i) => [identify(who, 0, { tier: i < 2 ? "gold" : "tin" }), track(who, "profile", DAY)]),
  // At 9:00 on three days, and at 15:00 on the first two.
  ...[9, 15, 33, 39, 57].flatMap((hour, i) => crowd(i + 1, (who) => track(who, "clock", hour * HOUR + MINUTE))),
  ...[0, 1].map((day) => track(`late${day}`, "slow view", day * DAY)),
  ...[0, 1].map((day) => track(`late${day}`, "slow buy", day * DAY + 30 * HOUR)),
];

const SECOND_DAY = { from: "2024-01-02", to: "2024-01-02", now: LONG_AFTER };
const ofTrend = (metric, more, own) => ({
  ...{ kind: "change", of: { kind: "trend", metrics: [metric], ...SECOND_DAY, ...own } },
  ...more,
});
const ofFunnel = (name, more) => ({
  ...{ kind: "change", of: { kind: "funnel", steps: [`${name} view`, `${name} buy`], ...SECOND_DAY } },
  ...more,
});
const codes = ({ warnings }) => warnings.map(({ code }) => code);

async function findsCauses(ask) {
  const orders = await ask(ofTrend("order", { properties: ["country", "currency"] }));
  const germany = { property: "country", scope: "event", op: "eq", value: "DE" };
  expect(orders).toMatchObject({
    summary:
      "The count of order fell 16%, from 500 to 420, mostly because of country = DE, which fell 80% while the rest stayed at 400.",
    ...{ finding: "cause", before: 500, after: 420, warnings: [] },
    causes: [
      {
        ...{ property: "country", value: "DE", before: 100, after: 20, contribution: -80, significant: true },
        ...{ filter: germany, mirrors: [{ property: "currency", value: "EUR" }] },
      },
    ],
  });
  expect(rowsOf(orders).slice(1)).toEqual([
    ["(all)", "(all)", 500, 420, -80, null, null, null, null],
    ["country", "DE", 100, 20, -80, null, null, "true", "currency = EUR"],
  ]);
  expect((await ask({ ...orders.query.of, filters: [germany] })).metrics[0].total).toBe(20);

  // Ads and search both convert better than before, and the whole converts worse.
  const simpson = await ask(ofFunnel("simpson", { properties: ["source"] }));
  const [before, after] = [110 / 300, 154 / 600];
  const mix = (1 / 3) * (0.105 - (before + after) / 2);
  expect(simpson).toEqual(
    roughly({
      ...{ before, after, causes: [{ value: "ads", by: "mix", significant: true, mix, rate: 0.005 }] },
      summary:
        "Conversion fell from 36.7% to 25.7%, as the mix changed: source = ads went from 33% to 67% of entrants, and converts at 11% against the rest's 55%.",
    }),
  );
  const parts = simpson.breakdowns[0].values.map(({ contribution }) => contribution);
  expect(parts[0] + parts[1]).toBeCloseTo(after - before, 12);

  expect((await ask(ofFunnel("rate", { properties: ["os"] }))).causes).toEqual(
    roughly([{ value: "a", by: "rate", significant: true, before: 0.6, after: 0.1, mix: 0, rate: -0.25 }]),
  );
}

async function findsDefaults(ask) {
  const { query, causes } = await ask(ofTrend({ event: "order", measure: "sum", property: "usd" }));
  expect(query.properties.map(({ property }) => property)).toEqual(["country", "currency", "tier"]);
  expect(causes).toMatchObject([{ value: "DE", contribution: -160 }]);
}

async function weighsValues(ask) {
  const first = async (event, property) => (await ask(ofTrend(event, { properties: [property] }))).causes;
  expect(await first("pair", "plan")).toMatchObject([{ value: "free", significant: true }]);
  const release = await ask(ofTrend("release", { properties: ["version", "country"] }));
  expect(release.causes.map(({ property }) => property)).toEqual(["country", "version"]);
  expect(await first("unset", "os")).toMatchObject([
    { value: null, significant: true, filter: { property: "os", op: "notSet" } },
  ]);
  expect(await ask(ofTrend("alike", { properties: ["os"] }))).toMatchObject({
    summary: "The count of alike rose 100%, from 240 to 480, and no value stands out from the rest.",
    ...{ finding: "alike", causes: [] },
  });
  // One person's 400 events are one draw, and their serial numbers are no default property.
  expect(await ask(ofTrend("heavy"))).toMatchObject({
    summary: "The count of heavy rose 400%, from 100 to 500, which may be chance, and nothing stands out.",
    ...{ finding: "none", causes: [{ value: "a", significant: false }] },
    breakdowns: [{ property: "os" }, { property: "person:tier at the time" }],
  });
}

async function comparesLikeWithLike(ask) {
  const clock = (more, own) => ask(ofTrend("clock", { properties: [], ...more }, own));
  const unfinished = await clock({}, { now: "2024-01-02T12:00:00Z" });
  expect(unfinished).toMatchObject({ before: 1, after: 3, periods: { before: { end: "2024-01-01T12:00:00.000Z" } } });
  expect(codes(unfinished)).toEqual(["unfinished_period"]);
  expect(await ask(unfinished.query)).toMatchObject({ before: 1, after: 3 });

  const [hours, bucket] = [{ interval: "hour", to: "2024-01-03" }, "2024-01-03T09:00:00+00:00"];
  expect(await clock({ bucket }, hours)).toMatchObject({ before: 3, after: 5 });
  const against = { from: "2024-01-01", to: "2024-01-01" };
  expect(await clock({ bucket, against }, hours)).toMatchObject({ before: 1, after: 5 });
  const week = await clock({ bucket: "2024-01-01" }, { interval: "week" });
  expect(week).toMatchObject({ after: 7, query: { against: { from: "2023-12-26", to: "2023-12-26" } } });
  expect(await clock({ bucket: "2024-01-02" }, { rolling: 2 })).toMatchObject({ before: 0, after: 10 });

  const longer = await clock({ against }, { to: "2024-01-03" });
  expect([longer.before, longer.after, codes(longer)]).toEqual([3, 12, ["unequal_periods"]]);

  // Both buy after 30 hours, and the later one has had 26.
  const open = await ask(ofFunnel("slow", { properties: [], now: "2024-01-03T02:00:00Z" }));
  expect([open.before, open.after, codes(open)]).toEqual([0, 0, ["open_window"]]);
  expect(await ask(ofFunnel("slow", { properties: [] }))).toMatchObject({ before: 1, after: 1 });
}

async function refusesAndWarns(ask) {
  const refused = [
    [ofTrend({ event: "order", measure: "median", property: "usd" }), "median does not split into parts"],
    [ofTrend("order", {}, { metrics: ["order", "pair"] }), "a change is of one metric"],
    [ofTrend("order", {}, { breakdown: ["country"] }), "a change is of one number"],
    [ofTrend("order", { bucket: "2024-01-02" }, { cumulative: true }), "a cumulative point"],
    [ofTrend("order", { bucket: "2024-01-09" }), "none starts at"],
    [ofTrend("order", { against: { from: "2024-01-02", to: "2024-01-01" } }), "it is after to"],
  ];
  for (const [question, message] of refused) await expect(ask(question)).rejects.toThrow(message);
  await expect(ask(ofTrend("order", { properties: ["email"] }), { hidesPersonal: true })).rejects.toThrow("personal");
  // It counts twice here, to find the mirror.
  expect(codes(await ask(ofTrend("order", { properties: ["country", "currency", "cuontry"] })))).toEqual([
    "unknown_property",
  ]);
  const filters = [{ property: "plan", op: "eq", value: "free" }];
  const emptied = await ask(ofTrend("order", { properties: [] }, { filters }));
  expect(codes(emptied)).toEqual(["filter_empties_selector"]);
  expect(emptied.summary).toContain("nothing to count in either period");
}

function checksOn(options, checks) {
  return withLibraryProject({ threads: 1, ...options }, async (library) => {
    await library.ingest(CALLS);
    if (options.lake) await library.project.lake.publish();
    for (const check of checks) await check((...asked) => library.project.query(...asked));
  });
}

describe("a change", () => {
  test("library", () =>
    checksOn({ tuning: { blocks: 2 } }, [
      findsCauses,
      findsDefaults,
      weighsValues,
      comparesLikeWithLike,
      refusesAndWarns,
    ]));
  test("SQL", () => checksOn({ lake: {} }, [findsCauses, findsDefaults]));
});
