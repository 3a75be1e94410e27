import { expect, test, vi } from "vitest";
import { trendSchema } from "../../src/query/kinds/trend/schema.ts";
import { DAY, HOUR, identify, track } from "../support/calls.ts";
import { holdIndexRead } from "../support/index-builds.ts";
import {
  address,
  builders,
  button,
  chart,
  choose,
  chooseDates,
  choosePreset,
  closePicker,
  csvLines,
  dashesIn,
  expectEveryField,
  expectPeople,
  field,
  figuresOf,
  filterBy,
  group,
  HOSTILE,
  pick,
  readChart,
  region,
  rowsOf,
  runCopiedCall,
  select,
  showChart,
  suggestions,
} from "./builder.ts";
import { eventually, expectAccessible, PHONE, textOf } from "./harness.ts";

/** It means something to a spreadsheet, and to a shell. */
const FORMULA = "=1+'$(echo 2)'";
const january = (day, hour) => (day - 1) * DAY + hour * HOUR;
const STORY = [
  identify("ann", 0, { plan: "pro" }),
  track("ann", "view", january(1, 10), { source: "ads" }),
  track("bob", "view", january(1, 23), { source: FORMULA }),
  track("ann", "view", january(2, 10), { source: "ads" }),
  track("ann", "view", january(3, 10), { source: "ads" }),
  track("cy", "view", january(3, 10), { source: HOSTILE }),
  track("ann", "buy", january(3, 11), { source: "ads", price: 10 }),
  track("bob", "buy", january(3, 12), { price: 25 }),
  track("bob", "view", january(8, 10), { source: "ads" }),
];
const VIEWS = { metrics: ["view"] };

const withStory = builders("trend", STORY);

test("while an answer waits for the index, the page says how far that is", () => {
  const release = holdIndexRead();
  return withStory({}, address(VIEWS), async ({ page }) => {
    const progress = page.getByRole("progressbar", { name: "Indexing events" });
    await progress.waitFor().finally(release);
    vi.restoreAllMocks();
    await figuresOf(page).toBe("view 6");
    await progress.waitFor({ state: "detached" });
  });
});

test("the controls reach every field of a trend, and its address brings them all back", () =>
  withStory({}, {}, async ({ page, asked }) => {
    const [a, b] = [group(page, "Metric A"), group(page, "Metric B")];
    await figuresOf(page).toBe("Active people 3");
    await pick(button(a, /^Event/), "view");
    await figuresOf(page).toBe("People with view 3");
    await pick(button(page, "Add metric"), "buy");
    await select(b, "Measure", "Average of");
    await pick(button(b, /^Measured property/), "price");
    await figuresOf(page).toContain("Average price of buy 17.50");
    await select(b, "Measure", "Distinct values of");
    await figuresOf(page).toContain("Distinct price of buy 2");
    await select(b, "Measure", "Sum of");

    await button(page, "Add formula").click();
    await field(page, "Formula 1").fill("B / C");
    await page.getByText('expected a number or a metric from A to B, not "C".').waitFor();
    await field(page, "Formula 1").fill("2 * B / A");
    await figuresOf(page).toContain("B: Total price of buy 35 2 * B / A 23.33");
    await choose(button(b, "Options for Metric B"), "Move up");
    await figuresOf(page).toBe("A: Total price of buy 35 B: People with view 3 2 * A / B 23.33");

    await button(b, "Event: view").click();
    await field(page, "Match any of several").check();
    await suggestions(page).getByText("buy").click();
    await closePicker(page);
    await filterBy(b, "plan", "pro");
    await filterBy(group(page, "Filters"), "source", "ads");
    await pick(button(page, "Add breakdown"), "plan");
    await field(page, "Largest groups to show").fill("1");
    await chooseDates(page, "2024-01-02", "2024-01-05");
    await pick(button(page, /^Time zone/), "Asia/Tokyo");
    await page.getByText("More options").click();
    await field(page, "Rolling window in days").fill("2");
    await page.getByLabel("Estimate unique counts").check();
    await field(page, "As of").fill("2024-01-05T12:00");
    await select(page, "Weeks start on", "Sunday");
    await showChart(page, "Table");

    const plan = { property: "plan", scope: "person" };
    await expectEveryField(asked, trendSchema, {
      kind: "trend",
      metrics: [
        { event: "buy", filters: [], measure: "sum", property: { property: "price", scope: "event" } },
        { event: ["view", "buy"], filters: [{ ...plan, op: "eq", value: "pro" }], measure: "people" },
      ],
      formulas: ["2 * A / B"],
      filters: [{ property: "source", scope: "event", op: "eq", value: "ads" }],
      breakdown: [plan],
      limit: 1,
      interval: "day",
      rolling: 2,
      approximate: true,
      from: "2024-01-02",
      to: "2024-01-05",
      timezone: "Asia/Tokyo",
      now: "2024-01-05T12:00",
      weekStart: "sunday",
    });
    const table = [
      ["Whole range", "10", "1", "20"],
      ["Jan 2, 2024", "0", "1", "0"],
      ["Jan 3, 2024", "10", "1", "20"],
      ["Jan 4, 2024", "10", "1", "20"],
      ["Jan 5, 2024 partial", "0", "0", "–"],
    ];
    await rowsOf(page, "Trend").toEqual(table);
    await expectAccessible(page);

    const controls = await region(page, "Question").ariaSnapshot();
    await page.reload();
    await rowsOf(page, "Trend").toEqual(table);
    expect(await region(page, "Question").ariaSnapshot()).toBe(controls);
  }));

test("a filter suggests values from the data, and has every operator", () =>
  withStory({}, address({ metrics: [{}] }), async ({ page, asked }) => {
    const filters = group(page, "Filters");
    const expectCount = async (op, count) => {
      await eventually(() => asked().filters[0]?.op).toBe(op);
      await figuresOf(page).toBe(`All events ${count}`);
    };
    await pick(button(filters, "Add filter"), "source");
    await button(filters, /^Values/).click();
    await eventually(() => suggestions(page).allTextContents()).toEqual(["ads5", `${HOSTILE}1`, `${FORMULA}1`]);
    await expectAccessible(page);
    await suggestions(page).getByText("ads").click();
    await closePicker(page);
    await expectCount("eq", 5);
    await select(filters, "Comparison", "is not");
    await expectCount("neq", 3);
    await pick(button(filters, /^Values/), HOSTILE, "IMG");
    await closePicker(page);
    await expectCount("notIn", 2);
    await select(filters, "Comparison", "is");
    await expectCount("in", 6);
    await select(filters, "Comparison", "contains");
    await field(filters, "Value").fill("ECHO");
    await expectCount("contains", 1);

    await pick(button(filters, "Property: source"), "price");
    await select(filters, "Comparison", "is over");
    await field(filters, "Value").fill("ten");
    await page.getByText("This is no number, so the filter is off.").waitFor();
    await field(filters, "Value").fill("10");
    await expectCount("gt", 1);
    await select(filters, "Comparison", "is at least");
    await expectCount("gte", 2);
    await select(filters, "Comparison", "is at most");
    await expectCount("lte", 1);
    await select(filters, "Comparison", "is under");
    await page.getByText("Nothing to show for these dates").waitFor();
    expect(asked().filters).toEqual([{ property: "price", scope: "event", op: "lt", value: 10 }]);
    await select(filters, "Comparison", "is set");
    await expectCount("set", 2);
    await select(filters, "Comparison", "is not set");
    await expectCount("notSet", 6);
    await button(filters, "Remove filter").click();
    await figuresOf(page).toBe("All events 8");
  }));

test("on a phone, line, bar and table show the same numbers, and mark a partial bucket", () =>
  withStory(PHONE, address(VIEWS), async ({ page }) => {
    await figuresOf(page).toBe("view 6");
    await dashesIn(page).toBe(0);
    await select(page, "Interval", "By week");
    const weeks = ["Week of Jan 1, 2024 view 5", "Week of Jan 8, 2024 view 1 Not a whole period"];
    for (const name of ["Line", "Bar"]) {
      await showChart(page, name);
      await chart(page).locator(`.${name.toLowerCase()}.partial`).waitFor();
      await dashesIn(page).toBe(1);
      expect(await readChart(page, "Home", "End")).toEqual(weeks);
    }
    await expectAccessible(page);
    await showChart(page, "Table");
    await rowsOf(page, "Trend").toEqual([
      ["Whole range", "6"],
      ["Week of Jan 1, 2024", "5"],
      ["Week of Jan 8, 2024 partial", "1"],
    ]);
    await button(page, "5").tap();
    await expectAccessible(page);
    await expectPeople(page, ["ann", "bob", "cy"]);
    await select(page, "Interval", "By month");
    await rowsOf(page, "Trend").toEqual([
      ["Whole range", "6"],
      ["Jan 2024 partial", "6"],
    ]);
  }));

test("presets follow the zone's calendar, and compare with the period before", () =>
  withStory({}, address(VIEWS), async ({ page, asked }) => {
    await page.clock.setFixedTime("2024-03-15T12:00:00Z");
    const presets = {
      Today: ["2024-03-15", "2024-03-15", "hour"],
      Yesterday: ["2024-03-14", "2024-03-14", "hour"],
      "Last 30 days": ["2024-02-15", "2024-03-15", "day"],
      "Last 90 days": ["2023-12-17", "2024-03-15", "day"],
      "Last 12 months": ["2023-04-01", "2024-03-15", "month"],
      "This month": ["2024-03-01", "2024-03-15", "day"],
      "Last month": ["2024-02-01", "2024-02-29", "day"],
      "This year": ["2024-01-01", "2024-03-15", "day"],
    };
    for (const [name, [from, to, interval]] of Object.entries(presets)) {
      await choosePreset(page, name);
      await eventually(asked).toMatchObject({ from, to, interval });
    }

    await page.clock.setFixedTime("2024-01-09T20:00:00Z");
    await choosePreset(page, "Last 7 days");
    await field(page, "Compare with the period before").check();
    await figuresOf(page).toBe("view 3 no change from 3");

    // It is already the 10th there.
    await pick(button(page, /^Time zone/), "Asia/Tokyo");
    await figuresOf(page).toBe("view 1 ↓ 80.0% from 5");
    await page.getByText("Jan 4 – 10, 2024, against Dec 28, 2023 – Jan 3, 2024 · Asia/Tokyo").waitFor();
    // Bob's late view of the 1st is on the 2nd there.
    expect((await readChart(page, "End", "ArrowLeft"))[1]).toContain("Jan 9, 2024 view 0 Jan 2, 2024 2");
    await button(page, "5").click();
    await expectPeople(page, ["ann", "bob", "cy"]);

    await choosePreset(page, "Last month");
    await button(page, "Show all time").click();
    await figuresOf(page).toBe("view 6");
  }));

test("a breakdown's values stay text on screen, in the CSV and in the copied call", () =>
  withStory({}, address({ ...VIEWS, breakdown: ["source"], interval: "month" }), async ({ page, keys }) => {
    await rowsOf(page, "Series").toEqual([
      ["ads", "4"],
      [HOSTILE, "1"],
      [FORMULA, "1"],
    ]);
    expect(await csvLines(page)).toEqual([`Month,ads,${HOSTILE},'${FORMULA}`, "Whole range,4,1,1", "2024-01-01,4,1,1"]);
    await field(page, HOSTILE).uncheck();
    expect(await readChart(page, "Home")).toEqual([`Jan 2024 ads 4 ${FORMULA} 1 Not a whole period`]);

    await field(page, "Largest groups to show").fill("1");
    await rowsOf(page, "Series").toEqual([
      ["ads", "4"],
      ["All others", "2"],
    ]);
    await button(page, "2").click();
    await expectPeople(page, ["bob", "cy"]);

    await filterBy(group(page, "Filters"), "source", "ads", FORMULA);
    await figuresOf(page).toBe("view 5");
    const { metrics, groups } = await runCopiedCall(page, keys.read);
    expect([metrics, ...groups.map((one) => one.metrics)].map(([{ total }]) => total)).toEqual([5, 4, 1]);
  }));

test("a damaged address and a refused question each say what is wrong, and offer a way on", () =>
  withStory({}, { q: '{"metrics":["vi' }, async ({ page, visit }) => {
    await page.getByText("It seems to have been cut short.").waitFor();
    await expectAccessible(page);
    await visit("trend", address({ ...VIEWS, intervall: "day" }));
    await page.getByText('unknown field "intervall". Did you mean "interval"?').waitFor();
    await page.getByRole("link", { name: "Start afresh" }).click();
    await figuresOf(page).toBe("Active people 3");

    await visit("trend", address({ metrics: ["veiw"] }));
    await page.getByText('Did you mean "view"?').waitFor();
    await visit("trend", address({ ...VIEWS, from: "2000-01-01", interval: "hour" }));
    await eventually(() => textOf(page.getByRole("alert"))).toContain("the limit is 50,000");
    await select(page, "Interval", "By month");
    await figuresOf(page).toBe("view 6");
  }));

test("a request that an edit supersedes is hung up on, and the last answer stays meanwhile", () =>
  withStory({}, address(VIEWS), async ({ page }) => {
    await figuresOf(page).toBe("view 6");
    const isSlow = (request) => request.postDataJSON()?.[0]?.interval === "hour";
    await page.route("**/api/query", (route) => isSlow(route.request()) || route.continue());
    await Promise.all([page.waitForRequest(isSlow), select(page, "Interval", "By hour")]);
    await figuresOf(page.locator("[aria-busy=true]")).toBe("view 6");

    const [dropped] = await Promise.all([
      page.waitForEvent("requestfailed", isSlow),
      select(page, "Interval", "By week"),
    ]);
    expect(dropped.failure().errorText).toBe("net::ERR_ABORTED");
    expect(await readChart(page, "Home")).toEqual(["Week of Jan 1, 2024 view 5"]);
  }));

test("a question is built and read by keyboard alone", () =>
  withStory({}, address(VIEWS), async ({ page }) => {
    const { keyboard } = page;
    const hasFocus = (control) => control.evaluate((element) => element === document.activeElement);
    async function tabTo(control) {
      for (let presses = 0; presses < 40 && !(await hasFocus(control)); presses++) await keyboard.press("Tab");
      expect(await hasFocus(control)).toBe(true);
    }
    async function pickByKeys(control, typed, name) {
      await tabTo(control);
      await keyboard.press("Enter");
      await eventually(() => hasFocus(page.getByPlaceholder(/^Search/))).toBe(true);
      await suggestions(page).getByText(name).waitFor();
      await keyboard.type(typed);
      await page.locator("[role=option][data-focused]").getByText(name).waitFor();
      await keyboard.press("Enter");
      await eventually(() => hasFocus(control)).toBe(true);
    }
    await pickByKeys(button(page, /^Event:/), "bu", "buy");
    await pickByKeys(button(page, "Add breakdown"), "pl", "plan");
    await rowsOf(page, "Series").toEqual([
      ["pro", "1"],
      ["(not set)", "1"],
    ]);

    await tabTo(chart(page));
    for (const key of ["Home", "ArrowRight", "ArrowRight", "ArrowDown", "Enter"]) await keyboard.press(key);
    await page.getByRole("dialog", { name: "People with buy · (not set) · Jan 3, 2024" }).getByText("bob").waitFor();
    await keyboard.press("Escape");
    await eventually(() => hasFocus(chart(page))).toBe(true);
  }));

test("a half-made choice goes with its metric, and does not pass to the next", () =>
  withStory({}, address({ metrics: ["buy", "view"] }), async ({ page }) => {
    const first = group(page, "Metric A");
    await select(first, "Measure", "Sum of");
    await pick(button(first, "Add filter"), "price");
    await choose(button(first, "Options for Metric A"), "Remove");
    await figuresOf(page).toBe("view 6");
    const shown = [await field(first, "Measure").inputValue(), await group(first, "Filter on price").count()];
    expect(shown).toEqual(["count", 0]);
  }));
