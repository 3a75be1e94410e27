import { expect, test } from "vitest";
import { answerFor, drawNewcomers, isPlanted, NAMES } from "../../bench/simulation/driver-studies.ts";
import { driverSegment } from "../../src/query/kinds/drivers/segment.ts";
import { Random } from "../../src/sources/demo/random.ts";
import { upTo } from "../model/arithmetic.ts";
import { DAY, HOUR, identify, instant, track } from "../support/calls.ts";
import { withLibraryProject } from "../support/library-project.ts";
import { roughly } from "../support/roughly.ts";
import { LONG_AFTER, ofPerson, users, where } from "./shapes.ts";
import { story } from "./story.ts";

const PAYING = { kind: "drivers", start: "signup", goal: "pay", now: LONG_AFTER };
const sides = ([people, reached], [others, othersReached]) => ({
  with: { people, reached },
  without: { people: others, reached: othersReached },
});
const listed = (...userIds) =>
  roughly({ people: users(...userIds).people.map(({ userIds }) => ({ userIds })), total: userIds.length });

story(
  "drivers watch from the first start ever, and take the goal only afterwards",
  [
    ...["ann", "bob", "kim", "lee", "max", ""].map((who) => track(who, "signup", DAY)),
    ...[DAY, 8 * DAY].map((when) => track("ann", "invite", when)),
    track("ann", "pay", 8 * DAY + 1),
    ...[DAY - 1, 2 * DAY, 8 * DAY + 1].map((when) => track("bob", "invite", when)),
    track("bob", "pay", 29 * DAY + 1),
    ...[2 * DAY, 3 * DAY].map((when) => track("kim", "invite", when)),
    ...[8 * DAY, 29 * DAY].map((when) => track("kim", "pay", when)),
    track("lee", "pay", 8 * DAY),
    track("lee", "email_sent", 2 * DAY),
    track("max", "signup", -DAY),
    track("ned", "signup", 2 * DAY),
  ],
  [
    { ...PAYING, from: "2024-01-01", now: instant(30 * DAY) },
    roughly({
      ...{ people: 4, reached: 2, pending: 1, candidates: 3 },
      drivers: [
        { event: "invite", atLeast: 2, ...sides([2, 2], [2, 0]), correlation: 1, lift: null, significant: false },
        { event: "pay", atLeast: 1, ...sides([2, 1], [2, 1]), correlation: 0, lift: 1 },
      ],
    }),
  ],
  [
    { ...PAYING, from: "2024-01-01", leaveOutEarly: true },
    roughly({ people: 3, reached: 1, drivers: [{ event: "invite", atLeast: 2, ...sides([1, 1], [2, 0]) }] }),
  ],
  // The anchor is one of a person's events, so their start's name is a candidate from the second on.
  [
    { ...PAYING, goal: "invite", limit: 3 },
    roughly({
      ...{ people: 6, reached: 1 },
      drivers: [
        { event: "invite", atLeast: 1, ...sides([3, 1], [3, 0]) },
        { event: "pay", ...sides([2, 0], [4, 1]), lift: 0 },
        { event: "signup", atLeast: 2, ...sides([1, 0], [5, 1]), correlation: -0.2 },
      ],
    }),
  ],
  [{ ...PAYING, goal: "email_sent" }, roughly({ people: 6, reached: 0, drivers: [] })],
  [{ kind: "people", of: PAYING, driver: { event: "invite" } }, users("ann", "bob", "kim")],
  [{ kind: "people", of: PAYING, driver: { event: "invite" }, reached: false }, users("bob")],
  [
    { kind: "people", of: PAYING, driver: { event: "invite", atLeast: 2 }, with: false },
    users("bob", "lee", "max", "ned"),
  ],
  [{ kind: "people", of: PAYING, reached: true }, users("ann", "kim")],
);

const PLAN = ofPerson("plan");
const DEFINITIONS = {
  events: { share: { aliases: ["Share"] }, ping: { passive: true } },
  leaveOut: [{ ids: ["eve"] }],
};

async function withPlans(project) {
  await project.ingest([
    ...["ann", "bob", "eve"].flatMap((who) => [track(who, "signup", 0, { os: "ios" }), track(who, "pay", 9 * DAY)]),
    track("ann", "signup", 0, { os: ["android"], team: "a" }),
    ...["kim", "lee"].map((who) => track(who, "signup", 0, { team: "b" })),
    ...[identify("ann", 0, { plan: "trial" }), identify("bob", -1, { plan: "trial" })],
    ...["ann", "bob", "kim"].map((who) => identify(who, HOUR, { plan: "paid" })),
    ...[track("ann", "share", HOUR), track("ann", "Share", HOUR), track("bob", "Share", HOUR, { os: "ios" })],
    ...[track("bob", "share", DAY, { team: "a" }), track("kim", "share", HOUR), track("kim", "ping", HOUR)],
  ]);
  await project.define(DEFINITIONS);
}

story(
  "drivers read properties as they were at the anchor, and follow definitions",
  withPlans,
  [
    { ...PAYING, properties: [PLAN, "os", { ...PLAN, at: "event" }] },
    roughly({
      ...{ people: 4, reached: 2, candidates: 6 },
      drivers: [
        { event: "share", atLeast: 2, ...sides([2, 2], [2, 0]) },
        { dimension: PLAN, value: "trial", ...sides([2, 2], [2, 0]) },
        { event: "signup", atLeast: 2 },
        { value: "android", ...sides([1, 1], [3, 1]), lift: 3 },
        { value: "ios", ...sides([1, 1], [3, 1]) },
      ],
    }),
  ],
  [{ kind: "people", of: PAYING, driver: { property: PLAN, value: "trial" } }, listed("ann", "bob")],
  [{ kind: "people", of: PAYING, driver: { property: PLAN, value: "paid" } }, listed()],
  [{ kind: "people", of: PAYING, driver: { event: "Share", atLeast: 2 } }, listed("ann", "bob")],
);

test("a driver's segment has the people with it, as a did where that is enough", () =>
  withLibraryProject({ threads: 1 }, async (library) => {
    await withPlans(library);
    const questions = [
      [{}, "did"],
      [{ start: "$session" }, "did"],
      [where("os", "neq", "android"), "did"],
      [{ unit: "team", goal: "share", observe: "1h" }, "did"],
      [{ everyone: true }, "among"],
      [{ filters: [{ did: "share" }] }, "among"],
      [{ start: { event: "signup", first: true }, ...where("os", "neq", "android") }, "among"],
    ];
    for (const [more, form] of questions) {
      const { query, drivers } = await library.project.query({ ...PAYING, properties: ["team"], ...more });
      expect(drivers, JSON.stringify(more)).not.toEqual([]);
      for (const driver of drivers) {
        const segment = driverSegment(query, driver);
        expect(segment.filters[0]).toHaveProperty(driver.event ? form : "among");
        await library.define({ ...DEFINITIONS, segments: { with: segment } });
        const { unit, everyone } = query;
        const { total } = await library.project.query({
          kind: "people",
          unit,
          everyone,
          filters: [{ segment: "with" }],
        });
        expect(total, JSON.stringify([more, driver])).toBe(driver.with.people);
      }
    }
  }));

test.for([{}, { lake: {} }])("drivers say why there is no answer, with %j", (options) =>
  withLibraryProject({ threads: 1, ...options }, async (library) => {
    await library.ingest([
      ...Array.from({ length: 10_001 }, (_, i) => track(`u${i}`, "signup", i, { serial: i, most: i % 10_000 })),
      ...Array.from({ length: 40 }, (_, i) => track(`u${i >> 1}`, "pay", i % 2 ? DAY : 9 * DAY)),
    ]);
    expect(await library.query({ ...PAYING, properties: ["most"] })).toMatchObject({ candidates: 10_001 });
    const ask = (more) => library.project.query({ ...PAYING, ...more });
    await expect(ask({ properties: ["most", "serial"] })).rejects.toMatchObject({
      code: "too_large",
      message: expect.stringContaining('"serial" has over 10,000 values'),
    });
    await expect(ask({ window: "7d" })).rejects.toThrow("longer than observe");
    await expect(library.query({ kind: "people", of: PAYING, with: false })).rejects.toThrow("needs a driver");
    const warned = async (more) => (await ask(more)).warnings.map(({ code }) => code);
    expect(await warned({})).toEqual(["goal_is_driver"]);
    expect(await warned({ leaveOutEarly: true })).toEqual([]);
    expect(await warned({ goal: "$active", leaveOutEarly: true })).toEqual(["all_early"]);
    expect(await warned({ now: instant(20 * DAY) })).toEqual(["window_open"]);
  }),
);

test("a project gives the simulations' answer, and finds their planted driver", () =>
  withLibraryProject({ threads: 1 }, async (library) => {
    const audience = { people: 600, rate: 0.2, planted: "event", hasHeavyUsers: true };
    const newcomers = drawNewcomers(audience, new Random(1));
    await library.ingest(
      newcomers.flatMap(({ times, country, hasReached }, i) => [
        track(`u${i}`, "signup", 0, { country }),
        ...times.flatMap((count, name) => upTo(count).map((hour) => track(`u${i}`, NAMES[name].name, hour * HOUR))),
        ...(hasReached ? [track(`u${i}`, "pay", 9 * DAY)] : []),
      ]),
    );
    const answer = await library.query({ ...PAYING, properties: ["country"] });
    expect(answer).toEqual(answerFor(newcomers));
    expect([isPlanted(answer.drivers[0], audience), answer.drivers[0].significant]).toEqual([true, true]);
  }));

story(
  "drivers are significant only if they stand out among all that were tried",
  upTo(40).flatMap((i) => [
    track(`u${i}`, "signup", 0, { serial: i }),
    ...(i < 20 ? [track(`u${i}`, "invite", HOUR)] : []),
    ...(i < 14 || i > 35 ? [track(`u${i}`, "pay", 9 * DAY)] : []),
  ]),
  [PAYING, roughly({ candidates: 1, drivers: [{ ...sides([20, 14], [20, 4]), lift: 3.5, significant: true }] })],
  [
    { ...PAYING, properties: ["serial"], limit: 1 },
    roughly({ candidates: 41, drivers: [{ event: "invite", significant: false }] }),
  ],
);
