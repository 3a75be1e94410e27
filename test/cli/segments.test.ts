import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseFilter, parseProperties, parseSelector } from "../../src/cli/expressions.ts";
import { parseFormula, parseStep, parseTrendMetric } from "../../src/cli/shorthand.ts";
import { identify, track } from "../support/calls.ts";
import { withShell } from "../support/cli.ts";
import { jsonLines } from "../support/temp-project.ts";

const of = (property, more) => ({ property, scope: "event", ...more });
const named = (event, ...filters) => ({ event, filters });
const DE = of("country", { op: "eq", value: "DE" });

test.for([
  [
    "not(any(country=DE; all(price>20; coupon=*)))",
    { not: { any: [DE, { all: [of("price", { op: "gt", value: 20 }), of("coupon", { op: "set" })] }] } },
  ],
  ["matches(path; ^/(a|b);[0-9]+$)", of("path", { op: "matches", value: "^/(a|b);[0-9]+$" })],
  ["endsWith(then:email; @x.io)", { property: "email", scope: "person", at: "event", op: "endsWith", value: "@x.io" }],
  ["paid<2026-03-01", of("paid", { op: "before", value: "2026-03-01" })],
  ["paid>=2026-03-01T10:00Z", of("paid", { op: "since", value: "2026-03-01T10:00Z" })],
  ["never(purchase[country=DE]; ever)", { did: named("purchase", DE), atMost: 0, ever: true }],
  ["days(view; last=30d)=2..5", { did: named("view"), measure: "days", atLeast: 2, atMost: 5, last: "30d" }],
  ["sum(buy; usd)>=9.5", { did: named("buy"), measure: "sum", property: of("usd"), atLeast: 9.5 }],
  ["did(invite; after=signup; within=7d)", { did: named("invite"), after: named("signup"), within: "7d" }],
  ["did(invite)>1", { did: named("invite"), atLeast: 2 }],
  ["days(invite) < 3", { did: named("invite"), measure: "days", atMost: 2 }],
  ["did(Saved, then left)", { did: named("Saved, then left") }],
  ["segment(big; spenders)", { segment: "big; spenders" }],
  ["ids(u1; u2)", { ids: ["u1", "u2"] }],
  ['{"segment": "a=b"}', { segment: "a=b" }],
  // Names that only look like the shorthand.
  ["price(usd)>5", of("price(usd)", { op: "gt", value: 5 })],
  ["sum(usd)>5", of("sum(usd)", { op: "gt", value: 5 })],
  ["note=did(x)", of("note", { op: "eq", value: "did(x)" })],
])("the filter %s", ([text, filter]) => expect(parseFilter(text)).toEqual(filter));

test("dimensions, selectors and metrics have a shorthand", () => {
  expect(parseProperties("each(bins(price; 0; 9.5)),if(country=DE),builtin:hour")).toEqual([
    of("price", { bins: [0, 9.5], each: true }),
    { if: DE },
    { property: "hour", scope: "builtin" },
  ]);
  expect(parseSelector("first(buy[did(view[country=DE])]);name=First order")).toEqual({
    ...named("buy", { did: named("view", DE) }),
    ...{ first: true, name: "First order" },
  });
  expect(parseSelector("[Amplitude] Page [new]")).toEqual(named("[Amplitude] Page [new]"));
  expect(parseTrendMetric("buy;measure=percentile;p=90;property=usd;name=Slow")).toEqual({
    ...named("buy"),
    ...{ measure: "percentile", p: 90, property: of("usd"), name: "Slow" },
  });
  for (const text of ["buy;within=1h;name=Quick", "buy;name=Quick; within=1h"])
    expect(parseStep(text)).toEqual({ ...named("buy"), within: "1h", name: "Quick" });
  expect(parseStep("buy[did(view; after=signup; within=7d)]")).not.toHaveProperty("within");
  expect(["A / B", "Share=A / B"].map(parseFormula)).toEqual(["A / B", { formula: "A / B", name: "Share" }]);
  expect(() => parseFilter("sum(buy; usd)>3")).toThrow("Expected a bound such as >=3");
  expect(() => parseFilter("did(invite, last=30d)>=2")).toThrow("Put ; and not a comma before last=30d");
  expect(() => parseFilter("did(invite; after=signup, within=7d)")).toThrow("not a comma before within=7d");
  expect(() => parseFilter("did(invite; within=7d)")).toThrow("add after=EVENT");
  expect(() => parseFilter("did(invite; after=signup)")).toThrow("such as within=7d");
  expect(() => parseFilter("did(view; yesterday)")).toThrow('"yesterday" is not a period');
});

test("definitions go in and out as a file, and the commands follow them", () =>
  withShell(async (shell) => {
    const time = "2026-03-02T10:00:00Z";
    const calls = [track("ann", "Sign Up", time), track("bob", "sign_up", time), track("cat", "sign_up", time)];
    await writeFile(
      join(shell.folder, "calls.jsonl"),
      jsonLines([...calls, identify("cat", time, { email: "c@x.io" })]),
    );
    await shell.output("import calls.jsonl");
    expect(await shell.output("definitions lookalikes")).toBe('events: "sign_up", "Sign Up"\n');

    const definitions = {
      events: { signup: { aliases: ["Sign Up", "sign_up"] } },
      segments: { staff: { filters: [{ property: "email", scope: "person", op: "endsWith", value: "@x.io" }] } },
      leaveOut: [{ segment: "staff" }],
    };
    await writeFile(join(shell.folder, "definitions.json"), `\ufeff${JSON.stringify(definitions, null, 2)}\r\n`);
    expect(await shell.output("definitions apply definitions.json --dry-run")).toMatch(
      /added +segment staff +leaveOut/,
    );
    expect(await shell.json("definitions export")).toEqual({});
    await shell.output("definitions apply definitions.json");
    expect(await shell.json("definitions export")).toEqual(definitions);
    expect(await shell.output("definitions uses property email")).toBe("segment staff\nleaveOut\n");

    expect(await shell.json("people --where did(signup)")).toMatchObject({ total: 2, leftOut: ["in staff"] });
    expect(await shell.output("people --everyone --where segment(staff) --csv")).toMatch(
      /^person_id,user_ids,email\r?\n\w{16},cat,c@x.io\r?\n$/,
    );
    const notes = async (where) => (await shell.run(["trend", "signup", "--where", where])).stderr;
    expect((await shell.run("people --where segment(staff)")).stderr).toBe(
      "Left out: in staff. Add --everyone to count those too.\n",
    );
    expect(await notes("email=c@x.io")).toContain('with scope "person". Write person:email.');
    expect(await notes("country=DE or country=FR")).toMatch(/"DE or country=FR" is read as one value.*country=DE\|FR/);
    expect(await notes("title=this or that")).not.toContain("one value");
    await shell.output("projects set default --week-start sunday");
    expect(await shell.json("trend signup --interval week")).toMatchObject({
      buckets: ["2026-03-01"],
      metrics: [{ total: 2 }],
    });
  }));
