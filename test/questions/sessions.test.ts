import { expect, test } from "vitest";
import { personIdOf } from "../model/identity.ts";
import { DAY, HOUR, identify, MINUTE, ORIGIN, track } from "../support/calls.ts";
import { withLibraryProject } from "../support/library-project.ts";
import { withTempProject } from "../support/temp-project.ts";
import { chart, firstDay, group, january, measures, series, totals, trend, users, where } from "./shapes.ts";
import { story } from "./story.ts";

const SESSIONS = { event: "$session" };
const ofSession = (property) => ({ property, scope: "session" });
const sessions = (measure, property) => ({ ...SESSIONS, measure, property });
const by = (metric, dimension, all, ...groups) => [
  trend([metric], { breakdown: [dimension] }),
  { ...firstDay(all), groups: groups.map(([key, total]) => group([key], totals(total))) },
];

story(
  "a gap longer than the timeout ends a session, and nothing else does",
  [
    ...[0, 30 * MINUTE, HOUR + 1].map((time) => track("ann", "view", time)),
    ...[track("@phone", "view", DAY - MINUTE), track("bob", "pay", DAY + MINUTE), identify("bob@phone")],
    ...[track("kim", "view"), track("kim", "email_sent", 25 * MINUTE), track("kim", "view", 50 * MINUTE)],
    track("", "view"),
  ],
  [trend([SESSIONS, {}]), chart(january(1, 2), series([5, 0], 5), series([8, 1], 9))],
  [trend([SESSIONS], { sessionTimeout: "1h" }), chart(january(1, 2), series([3, 0], 3))],
  [trend([sessions("sum", "events")], { to: "2024-01-01" }), firstDay(7)],
  [trend([SESSIONS], { from: "2024-01-02" }), chart(january(2), series([0], 0))],
  [{ kind: "people", filters: [{ did: "$session", atLeast: 2 }] }, users("ann", "kim")],
);

story(
  "a session has figures of its own, and the properties of its two ends",
  [
    track("ann", "login", 0),
    track("ann", "page", MINUTE, { path: "/b", country: "DE" }),
    track("ann", "$pageview", MINUTE, { path: ["/a"] }),
    track("ann", "page", 3 * MINUTE, { path: "/end", country: "FR" }),
    track("ann", "email_sent", 3 * MINUTE, { path: "/mail" }),
    track("bob", "page", 0, { path: "/b" }),
    track("", "page", 0, { path: "/b" }),
  ],
  measures(
    [sessions("max", "durationMs"), 3 * MINUTE],
    [sessions("sum", "pages"), 4],
    [{ ...SESSIONS, ...where("bounced", "eq", true) }, 1],
    [{ ...SESSIONS, ...where("country", "eq", "DE") }, 1],
    [{ ...SESSIONS, ...where("exit.country", "eq", "DE") }, 0],
    [{ filters: [{ ...ofSession("exit.path"), op: "eq", value: "/end" }] }, 4],
    [{ filters: [{ ...ofSession("id"), op: "notSet" }] }, 2],
    [{ event: "page", measure: "distinct", property: ofSession("id") }, 2],
    [{ event: ["$session", "login"] }, 3],
  ),
  by(SESSIONS, "path", 2, ["/a", 1], ["/b", 1]),
  by(SESSIONS, "events", 2, ["1", 1], ["4", 1]),
  by({ event: ["$session", "page"] }, "path", 6, ["/b", 4], ["/a", 1], ["/end", 1]),
  by("login", ofSession("id"), 1, [`${personIdOf(["user:ann"])}:${ORIGIN}`, 1]),
);

story(
  "what is left out goes before sessions are cut, and definitions can use sessions",
  async (project) => {
    await project.ingest([
      ...[0, 20, 40].map((minutes) => track("ann", "view", minutes * MINUTE, { isTest: minutes === 20 })),
      ...[0, 1].map((minutes) => track("bob", "Viewed a page", minutes * MINUTE, { url: "/docs" })),
    ]);
    await project.define({
      events: {
        page: { aliases: ["Viewed a page"] },
        bounce: { selector: { ...SESSIONS, ...where("bounced", "eq", true) } },
      },
      properties: { path: { aliases: ["url"] } },
      segments: { bouncers: { filters: [{ did: "bounce", ever: true }] } },
      leaveOut: [{ property: "isTest", op: "eq", value: true }],
    });
    await project.setSessionTimeout("25m");
  },
  measures([SESSIONS, 3], ["bounce", 2], [sessions("sum", "pages"), 2], [{ ...SESSIONS, ...where("path", "set") }, 1]),
  [trend([SESSIONS], { everyone: true }), firstDay(2)],
  [{ kind: "people", filters: [{ segment: "bouncers" }] }, users("ann")],
);

const from = (referrer_domain, utm_source, utm_medium, utm_campaign) => ({
  referrer_domain,
  utm_source,
  utm_medium,
  utm_campaign,
});

/** A visit's first page view, its source and its channel. */
const ORIGINS = [
  [from(), "direct", "Direct"],
  [from("www.google.co.uk"), "www.google.co.uk", "Organic Search"],
  [from("search.brave.com"), "search.brave.com", "Organic Search"],
  [from("google.example.org"), "google.example.org", "Referral"],
  [from("accounts.google.com"), "accounts.google.com", "Referral"],
  [from("mail.google.com"), "mail.google.com", "Email"],
  [from("t.co"), "t.co", "Organic Social"],
  [from("news.ycombinator.com"), "news.ycombinator.com", "Organic Social"],
  [from("m.youtube.com"), "m.youtube.com", "Organic Video"],
  [from("www.amazon.de"), "www.amazon.de", "Organic Shopping"],
  [from("google.com", "Google", "CPC"), "Google", "Paid Search"],
  [from(undefined, "bing", "cpc", "shopping-spring"), "bing", "Paid Shopping"],
  [from(undefined, "fb", "paid_social"), "fb", "Paid Social"],
  [from(undefined, "youtube", "cpv"), "youtube", "Paid Video"],
  [from(undefined, "ads", "cpm"), "ads", "Display"],
  [from(undefined, "podcast", "ppc"), "podcast", "Paid Other"],
  [from(undefined, "weekly", "e-mail", "shop-news"), "weekly", "Email"],
  [from(undefined, "partner", "affiliate"), "partner", "Affiliates"],
  [from(undefined, "app", "push"), "app", "Mobile Push Notifications"],
  [from(undefined, "flyer", "print"), "flyer", "Unassigned"],
];

test.for([["library"], ["SQL", {}]])(
  "a session's source and channel come from its tags and referrer (%s)",
  ([, lake]) =>
    withLibraryProject({ threads: 1, lake }, async (project) => {
      await project.ingest(
        ORIGINS.flatMap(([tags], i) => [
          track("ann", "page", i * HOUR, tags),
          track("ann", "pay", i * HOUR + 1, { i }),
        ]),
      );
      const { groups } = await project.query(
        trend(["pay"], { breakdown: ["i", ofSession("source"), ofSession("channel")], limit: 50 }),
      );
      const found = groups.map(({ key }) => key).sort(([a], [b]) => a - b);
      expect(found).toEqual(ORIGINS.map(([, source, channel], i) => [String(i), source, channel]));
    }),
);

test("a session's names need no warning, a misspelt one gets one, and what cannot work is refused", () =>
  withTempProject({ threads: 1 }, async (project) => {
    await project.ingest([track("ann", "page", 0, { path: "/" })]);
    const breakdown = ["exit.path", "bounced", ofSession("channel")];
    const { warnings, stats, query } = await project.query(trend([sessions("mean", "durationMs")], { breakdown }));
    expect([warnings, stats.ranAsSql, query.sessionTimeout]).toEqual([[], undefined, "30m"]);
    const misspelt = await project.query(trend(["page"], { breakdown: [ofSession("entry.pth")] }));
    expect(misspelt.warnings[0].message).toBe('No event has the property "pth". Did you mean "path"?');

    const apply = (definitions) => project.definitions.apply(definitions);
    const bouncers = {
      filters: [{ did: { filters: [{ ...ofSession("bounced"), op: "eq", value: true }] }, ever: true }],
    };
    await expect(apply({ leaveOut: [{ did: "$session", ever: true }] })).rejects.toThrow("cannot depend on sessions");
    await expect(apply({ segments: { bouncers }, leaveOut: [{ segment: "bouncers" }] })).rejects.toThrow(
      "cannot depend on sessions",
    );
    await expect(apply({ events: { $session: { hidden: true } } })).rejects.toThrow("that name is built in");
    const circle = { kind: { cases: [{ if: { ...ofSession("kind"), op: "set" }, then: 1 }] } };
    await expect(apply({ properties: circle })).rejects.toThrow("it refers to itself");
  }));

test("a rollup is not used for sessions, and SQL's views follow definitions that use them", () =>
  withTempProject({ threads: 1 }, async (project) => {
    await project.ingest([0, MINUTE, HOUR].map((time) => track("ann", "page", time, { path: `/${time}` })));
    await project.rollups.add({ name: "all", dimensions: ["path"] });
    const { metrics, stats } = await project.query(trend([SESSIONS]));
    expect([metrics[0].total, stats.rollup]).toEqual([2, undefined]);

    const isBounce = { ...ofSession("bounced"), op: "eq", value: true };
    await project.definitions.apply({
      properties: { visit: { cases: [{ if: isBounce, then: "short" }], else: "long" } },
    });
    expect((await project.sql("select visit from events order by time")).rows).toEqual([["long"], ["long"], ["short"]]);
  }));
