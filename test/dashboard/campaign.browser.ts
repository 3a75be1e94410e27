import { expect, test } from "vitest";
import { campaignSchema } from "../../src/query/kinds/campaign/schema.ts";
import { DAY, HOUR, track } from "../support/calls.ts";
import {
  address,
  builders,
  button,
  chart,
  choose,
  chooseDates,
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
} from "./builder.ts";
import { cellsOf, eventually, expectAccessible, PHONE, textOf, withDashboard } from "./harness.ts";

const january = (day, hour) => (day - 1) * DAY + hour * HOUR;
const [spring, hostile, winter] = ["spring", HOSTILE, "winter"].map((campaign) => ({ campaign }));

// Ann clicks in two campaigns, and buys. Eve buys within a day of a message that she never clicked, and Dee three days after hers.
const STORY = [
  ...["ann", "bob", "cy", "dee"].map((who) => track(who, "email_sent", january(1, 10), spring)),
  ...["ann", "ann", "bob"].map((who) => track(who, "email_open", january(1, 11), spring)),
  track("cy", "email_machine_open", january(1, 11), spring),
  track("ann", "email_click", january(1, 12), { ...spring, link: "top" }),
  track("ann", "email_click", january(1, 13), { ...spring, link: "top" }),
  track("bob", "email_click", january(1, 13), { ...spring, link: "foot" }),
  track("", "ad_spend", january(1, 10), { ...spring, cost: 20 }),
  ...["ann", "eve"].map((who) => track(who, "email_sent", january(2, 10), hostile)),
  track("ann", "email_click", january(2, 12), { ...hostile, link: "top" }),
  track("", "ad_spend", january(2, 10), { ...hostile, cost: 40 }),
  track("cy", "email_sent", january(3, 10), winter),
  track("bob", "purchase", january(2, 15), { revenue: 30 }),
  track("eve", "purchase", january(2, 20), { revenue: 20 }),
  track("ann", "purchase", january(3, 9), { revenue: 100 }),
  track("dee", "purchase", january(4, 10), { revenue: 7 }),
];
const SPRING = ["spring", "4", "50.0%", "50.0%", "1", "25.0%", "30.00", "20.00", "50.0%"];
const SECOND = [HOSTILE, "2", "0%", "50.0%", "2", "100%", "120.00", "40.00", "200.0%"];
const WINTER = ["winter", "1", "0%", "0%", "0", "0%", "0.00", "0.00", "–"];
// The rates pool the rows: 2, 3 and 3 of the 7 who were reached.
const TOTAL = ["Total", "7", "28.6%", "42.9%", "3", "42.9%", "150.00", "60.00", "150.0%"];
const UNATTRIBUTED = ["Unattributed", "", "", "", "1", "", "7.00", "", ""];
const SALES = {
  by: ["campaign"],
  impression: "email_sent",
  click: "email_click",
  conversion: "purchase",
  revenue: "revenue",
};

const withStory = builders("campaign", STORY);

const row = (page, name) => page.getByRole("row").filter({ has: page.getByRole("rowheader", { name }) });
/** Each row's name, and its cell under a heading. */
const columnOf = (page, heading) =>
  eventually(async () => {
    const [headings, ...rows] = await cellsOf(page, "Campaigns");
    return rows.map((cells) => `${cells[0]}: ${cells[headings.indexOf(heading)]}`);
  });

test("it opens on the project's e-mails, sorts on the server, and its numbers open their people", () =>
  withStory({ key: "read" }, {}, async ({ page, keys }) => {
    await rowsOf(page, "Campaigns").toEqual([SPRING, SECOND, WINTER, TOTAL, UNATTRIBUTED]);
    await figuresOf(page).toBe("Reach 5 Conversions 3 Revenue 150.00 ROI 150.0%");
    await page
      .getByText("last click in the 7 days before, or else their last impression in the 1 day before")
      .waitFor();
    await expectAccessible(page);
    await button(row(page, "spring"), "25.0%").click();
    await expectPeople(page, ["bob"]);
    await button(row(page, "Unattributed"), "7.00").click();
    await expectPeople(page, ["dee"]);
    expect((await runCopiedCall(page, keys.read)).total).toMatchObject({ revenue: 150, viewRevenue: 20 });
    expect((await csvLines(page))[1]).toMatch(/^spring,4,0\.5,/);

    await page.getByText("More options").click();
    await field(page, "Rows to show").fill("1");
    await button(page, "Cost").click();
    await columnOf(page, "Cost").toEqual([`${HOSTILE}: 40.00`, "All others: 20.00", "Total: 60.00", "Unattributed: "]);
    await button(page, "Cost").click();
    await columnOf(page, "Cost").toEqual(["winter: 0.00", "All others: 60.00", "Total: 60.00", "Unattributed: "]);
    expect(await textOf(page.locator("[aria-sort=ascending]"))).toBe("Cost");
    await field(page, "All columns").check();
    await columnOf(page, "Reach").toEqual(["winter: 1", "All others: 5", "Total: 5", "Unattributed: "]);
    await button(row(page, "All others"), "6").click();
    await expectPeople(page, ["ann", "bob", "cy", "dee", "eve"]);

    await choose(button(page, "Options for Cost event"), "Remove");
    await eventually(() => textOf(page.locator("[aria-sort]"))).toBe("Impressions");
  }));

test("a drill-down keeps each conversion's credit, explains the cost, and leads back", () =>
  withStory(PHONE, {}, async ({ page }) => {
    await pick(button(page, "Drill into spring"), "link");
    // A filter on the campaign would have given Ann's 100 to "top".
    await columnOf(page, "Revenue").toEqual(["(not set): 0.00", "foot: 30.00", "top: 0.00", "Total: 30.00"]);
    await page.getByText("20.00 of the cost has no link, so it stands under “(not set)”.").waitFor();
    const trail = page.getByRole("list", { name: "Drill-down" });
    expect(await textOf(trail)).toBe("All campaign: spring");
    await expectAccessible(page);
    await button(row(page, "foot"), "30.00").click();
    await expectPeople(page, ["bob"]);

    await chooseDates(page, "2024-01-03", "2024-01-04");
    await page.getByText("Nothing to show for these dates").waitFor();
    await button(trail, "All").click();
    await columnOf(page, "Revenue").toEqual([
      "winter: 0.00",
      `${HOSTILE}: 100.00`,
      "Total: 100.00",
      "Unattributed: 7.00",
    ]);
    await page.goBack();
    await trail.waitFor();
  }));

test("the controls reach every field of a campaign report, and its address brings them all back", () =>
  withStory({}, address({ by: ["campaign"], impression: "email_sent" }), async ({ page, asked }) => {
    await pick(button(page, "Add open"), "email_open");
    await pick(button(page, "Add click"), "email_click");
    await pick(button(page, "Add conversion"), "purchase");
    await pick(button(page, /^Revenue:/), "revenue");
    await pick(button(page, "Add cost"), "ad_spend");
    await pick(button(page, /^Amount:/), "cost");
    await page.getByText("More options").click();
    await select(page, "Credit a conversion to", "The first touch");
    await field(page, "A click counts for").fill("3");
    await field(page, "An impression counts for").fill("4");
    await columnOf(page, "Revenue").toEqual([
      "spring: 137.00",
      `${HOSTILE}: 20.00`,
      "winter: 0.00",
      "Total: 157.00",
      "Unattributed: 0.00",
    ]);

    await filterBy(group(page, "Filters"), "campaign", "spring");
    await page.getByText("leaves nothing of purchase").waitFor();
    await pick(button(page, "Drill into spring"), "link");
    await page.getByText("campaign: spring", { exact: true }).waitFor();
    await button(page, "Cost").click();
    await field(page, "Rows to show").fill("2");
    await field(page, "As of").fill("2024-01-05T12:00");
    await select(page, "Weeks start on", "Sunday");
    await chooseDates(page, "2024-01-01", "2024-01-05");
    await pick(button(page, /^Time zone/), "Asia/Tokyo");
    await showChart(page, "Rows over time");

    const of = (property) => ({ property, scope: "event" });
    const question = {
      kind: "campaign",
      by: [of("campaign"), of("link")],
      within: ["spring"],
      impression: { event: "email_sent", filters: [] },
      open: { event: "email_open", filters: [] },
      click: { event: "email_click", filters: [] },
      conversion: { event: "purchase", filters: [] },
      revenue: of("revenue"),
      cost: { event: "ad_spend", filters: [], property: of("cost") },
      attribution: { model: "firstTouch", window: "3d", viewWindow: "4d" },
      sort: "cost",
      ascending: false,
      limit: 2,
      interval: "day",
      filters: [{ ...of("campaign"), op: "eq", value: "spring" }],
      from: "2024-01-01",
      to: "2024-01-05",
      timezone: "Asia/Tokyo",
      now: "2024-01-05T12:00",
      weekStart: "sunday",
    };
    await expectEveryField(asked, campaignSchema, question);
    await page.reload();
    await chart(page).waitFor();
    expect(asked()).toEqual(question);
    await pick(button(page, /^Property of dimension 1/), "link");
    await eventually(() => asked().within).toEqual([]);
  }));

test("a column is drawn over time, and compared with the period before", () =>
  withStory(
    {},
    address({ ...SALES, from: "2024-01-03", to: "2024-01-04", now: "2024-01-04T12:00" }, { compare: true }),
    async ({ page }) => {
      await columnOf(page, "Revenue").toEqual([
        "winter: 0.00 –",
        `${HOSTILE}: 100.00 ↑ 400.0%`,
        "Total: 100.00 ↑ 100%",
        "Unattributed: 7.00 new",
      ]);
      await figuresOf(page).toContain("Revenue 100.00 ↑ 100% from 50.00");
      await chooseDates(page, "2024-01-01", "2024-01-04");
      await showChart(page, "Rows over time");
      await select(page, "Column to chart", "Revenue");
      await dashesIn(page).toBe(3);
      const [, second] = await readChart(page, "Home", "ArrowRight");
      expect(second).toMatch(/Jan 2, 2024.*spring.*30\.00/);
      await expectAccessible(page);
      await chart(page).press("Enter");
      await expectPeople(page, ["bob"]);
      await showChart(page, "Total over time");
      expect((await readChart(page, "Home", "ArrowRight"))[1]).toBe("Jan 2, 2024 Total 50.00 Dec 29, 2023 0.00");
    },
  ));

test("a saved report shows on its board", () =>
  withStory({}, {}, async ({ page, project, visit }) => {
    const report = { question: { kind: "campaign", ...SALES } };
    await project.saved.addQuestion({ name: "Mailings", report, newBoard: "Marketing" });
    await visit("boards");
    await page.reload();
    await page.getByRole("main").getByRole("link", { name: "Marketing" }).first().click();
    await figuresOf(region(page, "Mailings")).toBe("Reach 5 Conversions 3 Revenue 150.00");
    await expectAccessible(page);
  }));

test("it explains itself where there are no campaigns, and starts from tagged page views once there are", () =>
  withDashboard({}, async ({ page, visit, project }) => {
    await project.ingest([track("ann", "purchase", HOUR, { revenue: 9 })]);
    await visit("campaign");
    await page.getByText("No campaigns found").waitFor();
    await expectAccessible(page);
    await page.getByRole("link", { name: "Choose the events yourself" }).click();
    await figuresOf(page).toBe("Reach 1");

    await project.ingest([track("ann", "page", 0, { utm_campaign: "launch" }), track("ann", "page", HOUR / 2)]);
    await visit("campaign");
    await page.reload();
    await columnOf(page, "Revenue").toEqual(["launch: 9.00", "Total: 9.00", "Unattributed: 0.00"]);
  }));
