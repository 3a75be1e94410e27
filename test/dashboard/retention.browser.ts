import { expect, test } from "vitest";
import { retentionSchema } from "../../src/query/kinds/retention/schema.ts";
import { DAY, HOUR, track } from "../support/calls.ts";
import {
  address,
  builders,
  button,
  chooseDates,
  csvLines,
  dashesIn,
  expectEveryField,
  expectPeople,
  field,
  filterBy,
  group,
  HOSTILE,
  pick,
  readChart,
  rowsOf,
  runCopiedCall,
  select,
  showChart,
} from "./builder.ts";
import { eventually, expectAccessible, PHONE } from "./harness.ts";

const WEEK = 7 * DAY;

/** They join in one week, and spend these amounts by week. */
const memberOf = (who, source, joined, spent) => [
  track(who, "join", joined * WEEK + HOUR, { source }),
  ...Object.entries(spent).map(([week, price]) => track(who, "buy", week * WEEK + DAY, { source, price })),
];

// The data ends on the Tuesday of the third week, which is thus unfinished.
const STORY = [
  ...memberOf("ann", "ads", 0, { 0: 10, 1: 20, 2: 30 }),
  ...memberOf("bob", "ads", 0, { 0: 10 }),
  ...memberOf("cy", "ads", 0, { 2: 10 }),
  ...memberOf("di", HOSTILE, 0, {}),
  ...memberOf("ed", HOSTILE, 1, { 1: 40, 2: 5 }),
];
const BUYERS = { start: "join", return: "buy", periods: 3 };
const SHARES = [
  ["Everyone", "5", "60.0%", "25.0%", ""],
  ["Jan 1", "4", "50.0%", "25.0%", "50.0%*"],
  ["Jan 8", "1", "100%", "100%*", ""],
];

const cell = (page, row, column) =>
  page
    .getByRole("row", { name: row })
    .getByRole("cell")
    .nth(column + 1);

const withStory = builders("retention", STORY);

test("the controls reach every field of a retention question, and its address brings them all back", () =>
  withStory({}, {}, async ({ page, asked }) => {
    await pick(button(group(page, "Start"), /^Event/), "join");
    await pick(button(group(page, "Return"), /^Event/), "buy");
    await select(page, "Interval", "By week");
    await field(page, "Number of weeks to follow").fill("0");
    await page.getByText("A whole number from 1 to 1,000.").waitFor();
    await field(page, "Number of weeks to follow").fill("3");
    await rowsOf(page, "Retention").toEqual(SHARES);

    await page.getByText("More options").click();
    await select(page, "Count a return", "In that period or any later");
    await rowsOf(page, "Retention").toContainEqual(["Jan 1", "4", "75.0%", "50.0%", "50.0%*"]);
    await select(page, "People join the cohort", "Of every period with a start");
    await select(page, "Periods run", "From each person's start");
    await field(page, "As of").fill("2024-03-01T00:00");
    await select(page, "Weeks start on", "Sunday");
    await select(page, "Measure", "Number of returns");
    await filterBy(group(page, "Return"), "price", "10");
    await filterBy(group(page, "Filters"), "source", "ads");
    await pick(button(page, "Add breakdown"), "source");
    await field(page, "Largest groups to show").fill("2");
    await chooseDates(page, "2024-01-01", "2024-01-07");
    await pick(button(page, /^Time zone/), "Europe/Paris");

    const source = { property: "source", scope: "event" };
    await expectEveryField(asked, retentionSchema, {
      kind: "retention",
      start: { event: "join", filters: [] },
      return: { event: "buy", filters: [{ property: "price", scope: "event", op: "eq", value: "10" }] },
      period: "week",
      periods: 3,
      cohort: "recurring",
      mode: "onOrAfter",
      clock: "rolling",
      value: { measure: "count" },
      filters: [{ ...source, op: "eq", value: "ads" }],
      breakdown: [source],
      limit: 2,
      from: "2024-01-01",
      to: "2024-01-07",
      timezone: "Europe/Paris",
      now: "2024-03-01T00:00",
      weekStart: "sunday",
    });
    await rowsOf(page, "Retention").toEqual(
      ["Everyone", "ads", "Dec 31"].map((name) => [name, "3", "100%", "33.3%", "33.3%"]),
    );
    await expectAccessible(page);

    const screen = await page.getByRole("main").ariaSnapshot();
    await page.reload();
    await eventually(() => page.getByRole("main").ariaSnapshot()).toBe(screen);
  }));

test("the heat map has one scale, marks unfinished cells, and opens the people of each", () =>
  withStory({}, address(BUYERS), async ({ page, keys }) => {
    await rowsOf(page, "Retention").toEqual(SHARES);
    const shade = (row, column) => cell(page, row, column).evaluate((td) => getComputedStyle(td).backgroundColor);
    expect(await shade("Everyone", 1)).toBe(await shade("Jan 1", 1));
    expect(await shade("Jan 1", 0)).not.toBe(await shade("Jan 8", 0));
    expect(await cell(page, "Jan 1", 2).getByRole("button").getAttribute("title")).toContain("until Jan 21, 2024");

    await cell(page, "Jan 1", 2).getByRole("button").click();
    await expectPeople(page, ["ann", "cy"]);
    // Ed's unfinished week is not in the average, so he is not among its people.
    await cell(page, "Everyone", 1).getByRole("button").click();
    await expectPeople(page, ["ann"]);

    expect((await csvLines(page)).slice(0, 3)).toEqual([
      "Cohort,People,Week 0,Week 1,Week 2,Unfinished from",
      "Everyone,5,0.6,0.25,,",
      "2024-01-01,4,0.5,0.25,0.5,Week 2",
    ]);
    expect((await runCopiedCall(page, keys.read)).overall).toEqual([0.6, 0.25, null]);

    await pick(button(page, "Add breakdown"), "source");
    await select(page, "Cohorts of", HOSTILE);
    await rowsOf(page, "Retention").toEqual([
      SHARES[0],
      ["ads", "3", "66.7%", "33.3%", ""],
      [HOSTILE, "2", "50.0%", "0%", ""],
      ["Jan 1", "1", "0%", "0%", "0%*"],
      SHARES[2],
    ]);
  }));

test("on a phone, retention shows as curves and as revenue per person", () =>
  withStory(PHONE, address(BUYERS), async ({ page }) => {
    await showChart(page, "Curves");
    await dashesIn(page).toBe(2);
    expect(await readChart(page, "Home")).toEqual(["Week 0 Everyone 60.0% Jan 1 50.0% Jan 8 100%"]);
    await expectAccessible(page);

    await showChart(page, "Value per person");
    await page.getByText("Choose what to add up").waitFor();
    await button(page, /Edit$/).click();
    await select(page, "Measure", "Sum of");
    await pick(button(page, /^Measured property/), "price");
    await rowsOf(page, "Cumulative price per person").toEqual([
      ["Everyone", "5", "12.00", "17.00", ""],
      ["Jan 1", "4", "5.00", "10.00", "20.00*"],
      ["Jan 8", "1", "40.00", "45.00*", ""],
    ]);
    await expectAccessible(page);

    await showChart(page, "Heat map");
    await chooseDates(page, "2024-01-08", "2024-01-14");
    await field(page, "Compare with the period before").check();
    await rowsOf(page, "Retention").toContainEqual(["The period before", "4", "50.0%", "25.0%", ""]);
  }));
