import { expect, test } from "vitest";
import { QUESTION_LIMITS as LIMITS } from "../../src/query/limits.ts";
import { upTo } from "../model/arithmetic.ts";
import { change, track } from "../support/calls.ts";
import { withLibraryProject } from "../support/library-project.ts";
import { withTempProject } from "../support/temp-project.ts";
import { firstDay, trend, where } from "./shapes.ts";

const SET = { property: "os", op: "set" };
const filtered = (...filters) => trend([{ filters }]);
const nested = (depth) => upTo(depth).reduce((filter) => ({ not: filter }), SET);
const dids = (count) => upTo(count).map((atLeast) => ({ did: "view", atLeast, ever: true }));
const matching = (pattern) => trend([where("os", "matches", pattern)]);

const withView = (use) =>
  withTempProject({ threads: 1 }, async (project) => {
    await project.ingest([track("ann", "view", 0, { os: "ios" })]);
    await use(project);
  });

test("a question at each limit of the language is answered, and one past it is refused in its words", () =>
  withView(async (project) => {
    for (const [limit, questionOf, message] of [
      [LIMITS.filterDepth, (depth) => filtered(nested(depth)), "nest at most 8 deep"],
      [LIMITS.passes, (count) => filtered(...dids(count)), "at most 20 filters of did and among"],
      [LIMITS.filters, (count) => filtered({ any: upTo(count).map(() => SET) }), /any.*100/],
      [LIMITS.ids, (count) => filtered({ ids: upTo(count) }), /ids.*10,?000/],
      [LIMITS.patternLength, (length) => matching("a".repeat(length)), "the limit is 1,000 characters"],
      [LIMITS.bins, (count) => trend([{}], { breakdown: [{ property: "os", bins: upTo(count) }] }), /bins.*100/],
      [LIMITS.labelLength, (length) => trend([{ name: "n".repeat(length) }]), /name.*200/],
    ]) {
      await project.query(questionOf(limit));
      await expect(project.query(questionOf(limit + 1))).rejects.toThrow(message);
    }
  }));

test("copies of a did count once against the limit", () =>
  withView(async (project) => {
    const answer = await project.query(
      filtered(...dids(2), { any: dids(LIMITS.passes) }, { any: dids(LIMITS.passes) }),
    );
    expect(answer.metrics[0].total).toBe(1);
  }));

test("a question that cannot be answered is refused by the name of what is wrong", () =>
  withView(async (project) => {
    await project.definitions.apply({ segments: { regulars: { filters: dids(LIMITS.passes) } } });
    const median = { measure: "median", property: "usd" };
    for (const [question, message] of [
      [matching("(ios"), 'Bad pattern "(ios"'],
      [matching("(?=i)"), "RE2's syntax"],
      [matching("(ab?c){900}"), "it repeats too much"],
      [filtered(nested(5_000)), /nest|deep/],
      [filtered({ segment: "regular" }), /no segment "regular".*regulars/],
      [filtered({ segment: "regulars" }, { did: "pay" }), /at most 20 filters of did and among/],
      [filtered({ did: "view", ever: true, last: "7d" }), "just one period"],
      [filtered({ property: "os", op: "before", value: "soon" }), "takes a date or an instant"],
      [{ kind: "people", filters: [SET] }, "is about events, not people"],
      [{ kind: "retention", start: "view", breakdown: [{ property: "os", each: true }] }, "only a trend's breakdown"],
      [trend([{}], { rolling: 7, cumulative: true }), "both cumulative and rolling"],
      [trend([median], { cumulative: true }), "a median cannot be cumulative"],
      [trend([{}], { last: "7d", from: "2024-01-01" }), "not both"],
    ])
      await expect(project.query(question), String(message)).rejects.toThrow(message);
  }));

/** Each segment is made of the next, and the last of a person's property. */
const chain = (length, filtersOf) => ({
  segments: Object.fromEntries(
    upTo(length).map((i) => [
      `s${i}`,
      { filters: i + 1 < length ? filtersOf({ segment: `s${i + 1}` }) : [{ ...SET, scope: "person" }] },
    ]),
  ),
});

test("definitions that cannot be worked out are refused by name, and nothing is stored", () =>
  withView(async ({ definitions }) => {
    const circle = {
      events: { key: { selector: { filters: [{ segment: "fans" }] } } },
      segments: { fans: { filters: [{ did: "key", ever: true }] } },
    };
    const tripled = (next) => [{ not: next }, { any: [next, { ids: [] }] }, { not: { any: [next, { ids: [] }] } }];
    for (const [given, message] of [
      [circle, 'Bad event "key": it refers to itself, through the segment "fans".'],
      [
        { properties: { size: { cases: [{ if: { property: "size", op: "set" }, then: 1 }] } } },
        'Bad property "size": it refers to itself.',
      ],
      [{ segments: { fans: { filters: [{ segment: "gone" }] } } }, 'Bad segment "fans": there is no segment "gone".'],
      [{ leaveOut: [{ segment: "gone" }] }, 'Bad leaveOut: there is no segment "gone".'],
      [{ segments: { fans: { filters: [{ did: "view" }] } } }, /Bad segment "fans": .*must name its period/],
      [{ leaveOut: [{ did: "view" }] }, /Bad leaveOut: .*must name its period/],
      [{ segments: { fans: { filters: [SET] } } }, /Bad segment "fans": .*is about events/],
      [{ events: { key: { selector: where("os", "matches", "[") } } }, 'Bad event "key": bad pattern "["'],
      [{ events: { a: { aliases: ["c"] }, b: { aliases: ["c"] } } }, 'its alias "c" also belongs to "a"'],
      [chain(LIMITS.definitionDepth + 1, (next) => [next]), /Bad segment "s0": .*at most 16 deep/],
      [chain(LIMITS.definitionDepth, tripled), "too large once their definitions are written out"],
    ])
      await expect(definitions.apply(given), String(message)).rejects.toThrow(message);
    expect(await definitions.get()).toEqual({ definitions: {}, revision: 0, authorship: [] });
    expect((await definitions.apply(chain(LIMITS.definitionDepth, (next) => [next]))).revision).toBe(1);
  }));

test.for([["library"], ["SQL", {}]])("a pattern that would backtrack for ever is answered (%s)", ([, lake]) =>
  withLibraryProject({ threads: 1, lake }, async (project) => {
    await project.ingest(["!", ""].map((end) => track("ann", "view", 0, { os: "a".repeat(5_000) + end })));
    expect(await project.query(matching("(a+)+$"))).toEqual(firstDay(1));
  }),
);

test("SQL refuses the history of a property with too many increments in a row", () =>
  withLibraryProject({ threads: 1, lake: {} }, async (project) => {
    const increments = upTo(Math.sqrt(2 * LIMITS.historySteps)).map((time) =>
      change("ann", time, { add: { score: 1 } }),
    );
    await project.ingest([track("ann", "view"), ...increments]);
    const question = trend([{}], { breakdown: [{ property: "score", scope: "person", at: "event" }] });
    await expect(project.query(question)).rejects.toThrow('The property "score" has too many increments');
  }));
