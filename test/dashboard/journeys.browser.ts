import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE, track } from "../support/calls.ts";
import {
  address,
  builders,
  button,
  choose,
  closePicker,
  csvLines,
  dashesIn,
  expectPeople,
  field,
  figuresOf,
  group,
  HOSTILE,
  pick,
  readChart,
  region,
  rowsOf,
  select,
  showChart,
  suggestions,
} from "./builder.ts";
import { eventually, expectAccessible, PHONE, textOf } from "./harness.ts";

const WEEK = 7 * DAY;

/** One page a minute. */
const visitOf = (who, start, ...paths) => paths.map((path, i) => track(who, "page", start + i * MINUTE, { path }));
const buy = (who, when, price) => track(who, "buy", when, { price });

// The data ends on the Monday of the third week, which is thus unfinished.
const STORY = [
  ...visitOf("ann", HOUR, "/", "/pricing", "/join"),
  ...visitOf("bob", HOUR, "/", "/pricing"),
  ...visitOf("cy", HOUR, "/", HOSTILE),
  ...visitOf("di", WEEK + HOUR, "/"),
  ...[buy("ann", DAY, 10), buy("bob", DAY, 20), buy("ann", WEEK + DAY, 25), buy("bob", 2 * WEEK, 5)],
  ...Array.from({ length: 40 }, (_, i) => track("cy", "scroll", 2 * DAY + i * 1_000)),
];
const DEFINITIONS = { segments: { Buyers: { filters: [{ did: "buy", ever: true }] } } };
const SECOND_WEEK = { from: "2024-01-08", to: "2024-01-14" };

const withStory = (kind, params, use) => builders(kind, STORY, DEFINITIONS)({}, params, use);
const nodesOf = (page) =>
  eventually(async () => (await page.locator(".flow-node").allInnerTexts()).map((text) => text.replace(/\s+/g, " ")));

test("paths start from the project's pages, open their people, and move their anchor", () =>
  withStory("paths", {}, async ({ page, visit, asked }) => {
    await nodesOf(page).toEqual([
      "/ 4 · 100% (Start)",
      ...["/pricing 2 · 50%", `${HOSTILE} 1 · 25%`, "Ended 1 · 25%"].map((node) => `${node} (1 step after)`),
      ...["/join 1 · 25% (2 steps after)", "Ended 2 · 50% (2 steps after)", "Ended 1 · 25% (3 steps after)"],
    ]);
    await expectAccessible(page);
    await button(page, /^Ended 2/).click();
    await expectPeople(page, ["bob", "cy"]);
    await choose(button(page, /^\/pricing/), "See the 1 who ended here");
    await expectPeople(page, ["bob"]);

    await choose(button(page, /^\/pricing/), "Show paths to here");
    await nodesOf(page).toEqual([
      ...["/pricing 2 · 100% (End)", "/ 2 · 100% (1 step before)", "Began 2 · 100% (2 steps before)"],
    ]);
    expect(asked().end.filters).toEqual([{ property: "path", scope: "event", op: "eq", value: "/pricing" }]);
    const [end, before] = await Promise.all([0, 1].map((i) => page.locator(".flow-bar").nth(i).boundingBox()));
    expect(before.x).toBeLessThan(end.x);

    const narrowed = { start: "page", label: "path", steps: 2, limit: 1 };
    await visit("paths", address(narrowed));
    await choose(button(page, /^Other/), "See the 1 person");
    await expectPeople(page, ["cy"]);
    await choose(button(page, /^Other/), "Show more of them");
    await nodesOf(page).toContain(`${HOSTILE} 1 · 25% (1 step after)`);

    // An event without the label goes by its name.
    await visit("paths", address({ start: "page", label: "path", window: "2d" }));
    await choose(button(page, /^buy .*2 steps/), "Show paths from here");
    await nodesOf(page).toEqual(["buy 2 · 100% (Start)", "Ended 2 · 100% (1 step after)"]);

    await page.setViewportSize(PHONE.viewport);
    await visit("paths", address({ ...narrowed, ...SECOND_WEEK }, { compare: true }));
    await rowsOf(page, "Steps").toEqual([["Start"], ["/", "1 ↓ 66.7%", "1 new", ""]]);
    expect((await csvLines(page)).slice(0, 3)).toEqual([
      "From,To,Step,Label,Next,People",
      "2024-01-08,2024-01-14,0,/,(ended),1",
      "2024-01-01,2024-01-07,0,/,/pricing,2",
    ]);
    await showChart(page, "Table");
    await nodesOf(page).toEqual([]);
    await expectAccessible(page);
  }));

test("lifecycles and frequencies open their people, compare segments, and go on a board", () =>
  withStory("lifecycle", address({ activity: "buy" }), async ({ page, visit, project }) => {
    await rowsOf(page, "Week").toEqual([
      ["Jan 15*", "0", "1", "0", "–"],
      ["Jan 8", "1", "0", "0", "1"],
      ["Jan 1", "0", "0", "2", "0"],
    ]);
    await dashesIn(page).toBe(1);
    const [unfinished, finished] = await readChart(page, "End", "ArrowLeft");
    expect(unfinished).toContain("Dormant – This week is not over");
    expect(finished).toBe("Week of Jan 8, 2024 Returning 1 Resurrected 0 New 0 Dormant 1");
    await page.getByTitle("See the people: Dormant people · Week of Jan 8, 2024").click();
    await expectPeople(page, ["bob"]);

    await select(page, "Measure", "Sum of");
    await pick(button(page, /^Measured property/), "price");
    await rowsOf(page, "Week").toContainEqual(["Jan 8", "10.00", "15.00", "0.00", "0.00", "0.00", "20.00"]);
    expect((await csvLines(page)).at(-1)).toBe("2024-01-15,0,0,5,0,,,true");
    await expectAccessible(page);

    await visit("frequency", address({ per: "event" }));
    await figuresOf(page).toBe("People 4 Average times 13");
    expect(await readChart(page, "End")).toEqual(["31 or more times People 1"]);
    await page.keyboard.press("Enter");
    await expectPeople(page, ["cy"]);
    await select(page, "Count", "On how many days");
    await pick(button(page, "Add segment"), "Buyers");
    await rowsOf(page, "Frequency").toEqual([
      ["1 day", "1", "25.0%", "0", "0%"],
      ["2 days", "1", "25.0%", "0", "0%"],
      ["3 days", "2", "50.0%", "2", "100%"],
    ]);
    expect((await csvLines(page)).at(-1)).toBe("Buyers,3,2,1");
    await expectAccessible(page);

    const { id: boardId } = await project.saved.addBoard({ name: "Journeys" });
    for (const question of [{ kind: "paths", start: "buy" }, { kind: "lifecycle" }, { kind: "frequency" }]) {
      const report = { question, display: { segments: [null, "Buyers"] } };
      await project.saved.addQuestion({ name: question.kind, report, boardId });
    }
    await visit("boards", { id: boardId });
    await page.reload();
    await eventually(() => textOf(region(page, "paths"))).toMatch(/Everyone Start .*buy 2 .*Buyers Start .*buy 2 /);
    await eventually(() => region(page, "lifecycle").getByRole("application").count()).toBe(2);
    await figuresOf(region(page, "frequency")).toContain("Everyone 4 Buyers 2");
  }));

test("builders offer sessions, their properties and their timeout", () =>
  withStory("trend", address({ metrics: ["page"] }), async ({ page, visit, asked }) => {
    await pick(button(page, "Event: page"), "Session");
    await figuresOf(page).toBe("Sessions 9");
    await pick(button(group(page, "Filters"), "Add filter"), "Exit path", "path");
    await button(page, /^Values/).click();
    await eventually(() => suggestions(page).allTextContents()).toEqual(["/1", "/join1", "/pricing1", `${HOSTILE}1`]);
    await suggestions(page).getByText("/join").click();
    await closePicker(page);
    await select(page, "Measure", "Average of");
    await pick(button(page, /^Measured property/), "Session duration");
    await figuresOf(page).toBe("Average session duration 2m");

    await visit("trend", address({ metrics: ["$session"] }));
    await page.getByText("More options").click();
    await select(page, "Session timeout: unit", "seconds");
    await figuresOf(page).toBe("Sessions 13");
    expect(asked().sessionTimeout).toBe("30s");

    await visit("data", { tab: "projects" });
    await button(page, "Change the settings of default").click();
    await select(page, "Session timeout: unit", "days");
    await button(page, "Save").click();
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await visit("trend", address({ metrics: ["$session"] }));
    await figuresOf(page).toBe("Sessions 4");
    expect(await field(page, "Session timeout: unit").inputValue()).toBe("d");
  }));
