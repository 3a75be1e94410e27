import { DAY, identify, journey, track } from "../support/calls.ts";
import {
  attempts,
  firstDay,
  group,
  LONG_AFTER,
  listOf,
  measures,
  person,
  totals,
  trend,
  users,
  where,
} from "./shapes.ts";
import { story } from "./story.ts";

const defined = (definitions, calls) => async (project) => {
  await project.ingest(calls);
  await project.define(definitions);
};
const groups = (...pairs) => pairs.map(([key, total]) => group([key], totals(total)));
const EVENT = { property: "event", scope: "builtin" };
const reached = (steps, options) => ({
  kind: "people",
  of: { kind: "funnel", steps, now: LONG_AFTER, ...options },
  step: steps.length,
});

story(
  "an event's aliases count as its name, a named event is its selector, and a project says what is passive",
  defined(
    {
      events: {
        signup: { aliases: ["Sign Up"] },
        heartbeat: { passive: true },
        email_sent: { passive: false },
        "big order": { selector: { event: "pay", ...where("usd", "gte", 100) } },
      },
    },
    [
      ...journey("ann", "signup heartbeat email_sent"),
      track("bob", "Sign Up"),
      ...[99, 100].map((usd) => track("bob", "pay", 1, { usd })),
    ],
  ),
  measures(["signup", 2], ["Sign Up", 2], ["big order", 1], [{ event: ["big order", "signup"] }, 3], ["$active", 5]),
  [
    trend([{ filters: [{ ...EVENT, op: "eq", value: "Sign Up" }] }], { breakdown: [EVENT] }),
    { ...firstDay(2), groups: groups(["signup", 2]) },
  ],
  // One event never fills two steps, whatever they call it.
  [reached(["signup", "Sign Up"]), users()],
  [reached(["big order", "pay"]), users()],
);

story(
  "a passive name stays passive under a new one, and an event stored as $active is found by its name",
  defined({ events: { Mailed: { aliases: ["email_sent"] } } }, [
    ...journey("ann", "email_sent view"),
    track("ann", "$active"),
  ]),
  measures(["$active", 2], [{ filters: [{ ...EVENT, op: "eq", value: "$active" }] }, 1]),
);

story(
  "a property is the first of its names that is set, and a computed one its first case that passes",
  defined(
    {
      properties: {
        usd: { aliases: ["price", "cost"] },
        size: {
          cases: [100, 10].map((value) => ({ if: { property: "usd", op: "gte", value }, then: `${value}+` })),
          else: "small",
        },
      },
    },
    [{ usd: 1, price: 500 }, { cost: 7, price: 20 }, { cost: 300 }].map((properties) =>
      track("ann", "pay", 0, properties),
    ),
  ),
  measures(
    [{ measure: "sum", property: "usd" }, 321],
    [{ measure: "sum", property: "cost" }, 321],
    [where("price", "eq", 500), 0],
  ),
  [trend([{}], { breakdown: ["size"] }), { ...firstDay(3), groups: groups(["10+", 1], ["100+", 1], ["small", 1]) }],
);

story(
  "a funnel's groups go by each entry where the breakdown is held constant under another name",
  defined({ properties: { sku: { aliases: ["item"] } } }, [
    track("ann", "view", 0, { sku: "hat" }),
    track("ann", "view", 1, { item: "shoe" }),
    track("ann", "pay", 2, { sku: "shoe" }),
  ]),
  [
    { ...reached(["view", "pay"], { holdConstant: ["sku"], breakdown: ["item"] }), group: ["shoe"] },
    attempts({ ann: [1, 2] }),
  ],
  [{ ...reached(["view", "pay"], { holdConstant: ["sku"], breakdown: ["item"] }), group: ["hat"] }, users()],
);

const STAFF = { filters: [{ property: "email", scope: "person", op: "endsWith", value: "@example.com" }] };
const staff = (id) => person([`user:${id}`], { email: `${id}@example.com` });

story(
  "what is left out is not there for any part of a question, unless it asks for everyone",
  defined({ segments: { staff: STAFF }, leaveOut: [{ segment: "staff" }, { property: "bot", op: "set" }] }, [
    ...["ann", "dee"].map((id) => identify(id, 0, { email: `${id}@example.com` })),
    ...journey("ann", "view pay"),
    ...[track("bob", "view", 0), track("bob", "pay", 1, { bot: true }), track("bob", "pay", 2, { usd: 5 })],
    ...[track("cy", "view", 0, { bot: true }), track("", "view"), identify("eve", 0, { email: null })],
  ]),
  measures([{}, 3], [{ event: "pay", first: true, measure: "sum", property: "usd" }, 5]),
  [trend([{}, { filters: [{ segment: "staff" }] }], { everyone: true }), firstDay(7, 2)],
  [reached(["view", "pay"], { order: "strict" }), attempts({ bob: [0, 2] })],
  [{ kind: "people" }, users("bob", "eve")],
  [{ kind: "people", filters: [{ did: "pay", atLeast: 2 }] }, users()],
  [{ kind: "people", filters: [{ segment: "staff" }], everyone: true }, listOf(staff("ann"), staff("dee"))],
);

story(
  "left-out events still set the default range",
  defined({ leaveOut: [{ ids: ["bob"] }] }, [track("ann", "view", 0), track("bob", "view", DAY)]),
  [trend([{}], { last: "1d" }), { ...firstDay(0), buckets: ["2024-01-02"] }],
);
