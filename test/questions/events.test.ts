import { expect } from "vitest";
import { alias, DAY, HOUR, identify, track, withId } from "../support/calls.ts";
import { chart, everyone, firstDay, january, measures, ofPerson, person, series, trend, where } from "./shapes.ts";
import { story } from "./story.ts";

const PEOPLE = { measure: "people" };
const REVENUE = { measure: "sum", property: "usd" };

story(
  "nobody's event is in counts and sums, never in people, funnels or retention",
  [track("", "pay", 0, { usd: 4 }), track("ann", "pay", 0, { usd: 3 })],
  measures([{}, 2], [REVENUE, 7], [PEOPLE, 1]),
  [
    { kind: "funnel", steps: ["pay", "ship"], count: "entries" },
    {
      steps: [
        { entries: 1, pending: 0, medianMs: 0 },
        { entries: 0, pending: 1, medianMs: null },
      ],
    },
  ],
  [
    { kind: "retention", start: "pay", period: "day", periods: 1 },
    { cohorts: [{ start: "2024-01-01", people: 1, returned: [1], complete: 1 }], overall: [1] },
  ],
);

story(
  "pages and screens are events; identify and alias are not",
  [
    { ...track("ann"), type: "page" },
    { ...track("ann"), type: "screen" },
    identify("ann", 0, { plan: "team" }),
    alias("old", "ann"),
  ],
  measures([{}, 2], [{ event: "page" }, 1], [{ event: "screen" }, 1]),
);

story(
  "ids are kept whole, without surrounding spaces",
  ["042", "42", " 42 ", "98765432109876543210", "98765432109876543211"].map((id) => track(id, "open")),
  everyone(...["042", "42", "98765432109876543210", "98765432109876543211"].map((id) => person([`user:${id}`]))),
);

story(
  "an event id repeats within 24 hours either way, and no further",
  async (project) => {
    const sent = (when) => project.ingest([withId("m1", track("ann", "pay", when))]);
    expect(await sent(DAY + HOUR)).toEqual({ events: 1, repeats: 0 });
    expect(await sent(HOUR)).toEqual({ events: 0, repeats: 1 });
    expect(await sent(2 * DAY + HOUR)).toEqual({ events: 0, repeats: 1 });
    expect(await sent(2 * DAY + HOUR + 1)).toEqual({ events: 1, repeats: 0 });
  },
  [trend([{}]), chart(january(2, 3), series([1, 1], 2))],
);

story(
  "a repeat is known however late it arrives, and links nothing",
  async (project) => {
    await project.import("log", [withId("m1", track("@phone", "open"))]);
    await project.ingest([track("@phone", "open", 90 * DAY)]);
    await project.ingest([withId("m1", track("ann@phone", "open", HOUR))]);
  },
  [trend([{}], { to: "2024-01-01" }), firstDay(1)],
  everyone(person(["anonymous:phone"])),
);

story(
  "equal rows without an id are separate events, but a file counts once",
  async (project) => {
    const rows = [track("ann", "open"), track("ann", "open")];
    expect(await project.import("log", rows)).toEqual({ events: 2, repeats: 0 });
    expect(await project.import("copy", rows)).toBeNull();
  },
  measures([{}, 2]),
);

story(
  "a late event is in the next answer",
  async (project) => {
    await project.ingest([track("ann", "open", 2 * DAY)]);
    expect(await project.query(trend([{}]))).toEqual(chart(january(3), series([1], 1)));
    await project.ingest([track("ann", "open")]);
  },
  [trend([{}]), chart(january(1, 2, 3), series([1, 0, 1], 2))],
);

story(
  "an undo takes back events, links and profile writes",
  async (project) => {
    await project.ingest([track("@phone", "open"), track("ann", "open"), identify("ann", 0, { plan: "solo" })]);
    await project.import("log", [track("bob", "open", 9 * DAY), identify("ann@phone", HOUR, { plan: "team" })]);
    await project.undoImport("log");
  },
  measures([{}, 2], [{ filters: [{ ...ofPerson("plan"), op: "eq", value: "solo" }] }, 1]),
  everyone(person(["anonymous:phone"]), person(["user:ann"], { plan: "solo" })),
);

story(
  "an undo brings back what was dropped as a repeat of its rows",
  async (project) => {
    await project.import("log", [withId("m1", track("ann", "pay", 0, { usd: 1 }))]);
    await project.ingest([withId("m1", track("ann", "pay", HOUR, { usd: 20 }))]);
    await project.undoImport("log");
  },
  measures([{}, 1], [REVENUE, 20]),
);

story(
  "a file can be imported again after its undo",
  async (project) => {
    const rows = [withId("m1", track("ann", "pay", 0, { usd: 1 }))];
    await project.import("log", rows);
    await project.undoImport("log");
    expect(await project.import("again", rows)).toEqual({ events: 1, repeats: 0 });
  },
  measures([where("usd", "set"), 1]),
);
