import { expect, test } from "vitest";
import { DAY, journey, MINUTE, track } from "../support/calls.ts";
import { withTempProject } from "../support/temp-project.ts";
import { users, where } from "./shapes.ts";
import { story } from "./story.ts";

const paths = (fields) => ({ kind: "paths", ...fields });
const node = ([step, label, people, ended]) => ({ step, label, people, ended });
const link = ([step, from, to, people]) => ({ step, from, to, people });
const flow = (nodes, links) => ({ nodes: nodes.map(node), links: links.map(link) });

/** The answer where one person has this path, and nothing after it. */
function only(names) {
  const labels = names.split(" ");
  return flow(
    labels.map((label, step) => [step, label, 1, +(step === labels.length - 1)]),
    labels.slice(1).map((label, step) => [step, labels[step], label, 1]),
  );
}

const TOP = paths({ start: "signup", steps: 3, limit: 1 });

story(
  "each step keeps its largest labels, and every node opens its people",
  [
    ...journey("ann", "signup view view cart pay"),
    ...journey("bob", "help signup view"),
    ...journey("kim", "signup help cart"),
    ...journey("lou", "signup email_sent"),
    ...journey("", "signup view"),
  ],
  [
    TOP,
    flow(
      [
        [0, "signup", 4, 1],
        [1, "view", 2, 1],
        [1, null, 1, 0],
        [2, "cart", 2, 1],
      ],
      [
        [0, "signup", "view", 2],
        [0, "signup", null, 1],
        [1, "view", "cart", 1],
        [1, null, "cart", 1],
      ],
    ),
  ],
  [{ kind: "people", of: TOP, step: 1, label: "view" }, users("ann", "bob")],
  [{ kind: "people", of: TOP, step: 1, label: null }, users("kim")],
  [{ kind: "people", of: TOP, step: 2, ended: true }, users("kim")],
  [paths({ end: "pay" }), only("pay cart view signup")],
  [paths({ end: "pay", repeats: true }), only("pay cart view view signup")],
  [paths({ end: "pay", window: "2m" }), only("pay cart view")],
  [paths({ end: "pay", events: "signup", until: "view" }), only("pay view")],
);

story(
  "events of one time go by label, in both directions, and the anchor comes once",
  [
    ...["c", "b", "a"].map((name) => track("ann", name, MINUTE)),
    ...["z", "y"].flatMap((name) => [track("ann", name, 0), track("ann", name.toUpperCase(), 2 * MINUTE)]),
    track("ann", "b", 3 * MINUTE),
  ],
  [paths({ start: { event: ["c", "b"] }, steps: 9, repeats: true }), only("b a c Y Z b")],
  [paths({ end: "b", steps: 9, repeats: true }), only("b a c y z")],
  [paths({ start: "b", steps: 9, until: { event: ["a", "Y"] } }), only("b a c Y Z")],
);

story(
  "a label falls back to the name, and the anchor is the first in the range",
  [
    track("ann", "page", 0, { path: "/old" }),
    ...["/", "/docs"].map((path, i) => track("ann", "page", DAY + i, { path })),
    track("ann", "signup", DAY + MINUTE),
  ],
  [paths({ start: "page", label: "path", from: "2024-01-02" }), only("/ /docs signup")],
  [paths({ start: "$session", from: "2024-01-02" }), only("$session page signup")],
  [paths({ start: { event: "page", ...where("path", "eq", "/docs") }, label: "path" }), only("/docs signup")],
);

test("paths that cannot be followed are refused by the field", () =>
  withTempProject({ threads: 1 }, async (project) => {
    for (const [question, message] of [
      [paths({}), "give one of start and end"],
      [paths({ start: "a", end: "b" }), "give one of start and end"],
      [paths({ start: "a", breakdown: ["os"] }), 'unknown field "breakdown"'],
      [{ kind: "people", of: TOP, step: 3 }, "the steps are numbered 0 to 2"],
      [{ kind: "people", of: TOP, group: ["view"] }, "paths have labels"],
      [{ kind: "people", of: { kind: "frequency" }, orMore: true }, "it needs times"],
    ])
      await expect(project.query(question), message).rejects.toThrow(message);
  }));
