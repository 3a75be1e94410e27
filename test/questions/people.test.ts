import { DAY, identify, journey, MINUTE, track } from "../support/calls.ts";
import { attempts, listOf, person, trend, users } from "./shapes.ts";
import { story } from "./story.ts";

const behind = (of, pick) => ({ kind: "people", of, ...pick });

const FUNNEL = { kind: "funnel", steps: ["view", "cart", "pay"], window: "1d" };
const ann = [0, MINUTE, 2 * MINUTE];
const bob = [0, MINUTE];
const cy = [2 * DAY, 2 * DAY + MINUTE];

story(
  "at a funnel's step people have reached it, dropped or are pending, and those who left earlier are none of these",
  [
    ...journey("ann", "view cart pay"),
    ...journey("bob", "view cart"),
    ...journey("cy", "view cart", 2 * DAY),
    track("di", "view"),
  ],
  [behind(FUNNEL), attempts({ ann, bob, cy, di: [0] })],
  [behind(FUNNEL, { step: 3 }), attempts({ ann })],
  [behind(FUNNEL, { step: 3, outcome: "dropped" }), attempts({ bob })],
  [behind(FUNNEL, { step: 3, outcome: "pending" }), attempts({ cy })],
  [behind({ ...FUNNEL, interval: "day" }, { step: 2, bucket: "2024-01-03" }), attempts({ cy })],
);

story(
  "counting entries, a person is listed once under each outcome that they have, with their best attempt of those",
  journey("ann", "view view view cart"),
  [behind({ ...FUNNEL, count: "entries" }, { step: 2 }), attempts({ ann: [2 * MINUTE, 3 * MINUTE] })],
  [behind({ ...FUNNEL, count: "entries" }), attempts({ ann: [2 * MINUTE, 3 * MINUTE] })],
  [behind({ ...FUNNEL, count: "entries" }, { step: 2, outcome: "pending" }), attempts({ ann: [0] })],
);

const RETENTION = { kind: "retention", start: "open", period: "day" };

story(
  "the people of a cohort, and of one of its cells",
  [track("ann", "open"), track("ann", "open", DAY), track("bob", "open"), track("cy", "open", DAY)],
  [behind(RETENTION), users("ann", "bob", "cy")],
  [behind(RETENTION, { cohort: "2024-01-01" }), users("ann", "bob")],
  [behind(RETENTION, { cohort: "2024-01-01", period: 1 }), users("ann")],
);

const BY_OS = trend([{}], { breakdown: ["os"], limit: 1 });

story(
  "the people of a trend's metric, bucket or group",
  [track("ann", "open", 0, { os: "ios" }), track("bob", "pay", DAY, { os: "ios" }), track("cy", "open", 2 * DAY)],
  [behind(trend([{}, { event: "pay" }]), { metric: 1 }), users("bob")],
  [behind(trend([{}]), { bucket: "2024-01-03" }), users("cy")],
  [behind(trend([{}], { rolling: 2 }), { bucket: "2024-01-03" }), users("bob", "cy")],
  [behind(BY_OS, { group: ["ios"] }), users("ann", "bob")],
  [behind(BY_OS, { group: null }), users("cy")],
);

story(
  "people come with the properties asked for that are set, in their own types",
  [track("ann", "open"), identify("ann", 0, { seats: 3, zip: "0150", paid: false, tags: ["a", 1], plan: "team" })],
  [
    behind(trend([{}]), { properties: ["seats", "zip", "paid", "tags", "city"] }),
    listOf(person(["user:ann"], { seats: 3, zip: "0150", paid: false, tags: ["a", 1] })),
  ],
);

const CROWD = Array.from({ length: 130 }, (_, index) => `u${index}`);

story(
  "pages list everyone once, in order of person id",
  CROWD.map((who, i) => track(who, "open", i)),
  [behind(trend([{}])), users(...CROWD)],
  [behind(trend([{}]), { limit: 65 }), users(...CROWD)],
  [
    behind({ kind: "funnel", steps: ["open"] }, { limit: 65 }),
    attempts(Object.fromEntries(CROWD.map((who, i) => [who, [i]]))),
  ],
);
