import { expect, test } from "vitest";
import { DAY, journey, track } from "../support/calls.ts";
import { withTempFolder, writeCalls } from "../support/temp-project.ts";
import {
  button,
  choose,
  chooseDates,
  choosePreset,
  csvLines,
  expectPeople,
  figuresOf,
  HOSTILE,
  readChart,
  region,
  rowsOf,
  runCopiedCall,
} from "./builder.ts";
import { eventually, expectAccessible, PHONE, textOf, withDashboard } from "./harness.ts";

const headlinesOf = (page) => eventually(() => textOf(region(page, "Activity").getByRole("list").first()));

test("home shows the last 30 days against those before, with no set-up", () =>
  withDashboard({}, async ({ page, visit, project, keys }) => {
    await project.ingest([
      track("ann", "view", -40 * DAY, { utm_source: "mail" }),
      track("ann", "view", 0, { utm_source: "ads", debug: 1 }),
      track("bob", "view", DAY, { utm_source: "ads" }),
      track("cy", "view", DAY, { utm_source: HOSTILE }),
      ...journey("ann", "=buy =buy", DAY),
      track("", HOSTILE, DAY),
    ]);
    await project.definitions.update({ properties: { debug: { hidden: true } } });
    await page.clock.setFixedTime("2024-01-03T12:00:00Z");
    await visit();
    await headlinesOf(page).toBe("Active people 3 ↑ 200.0% Events 6 ↑ 500.0% Events per person 1.67 ↑ 66.7%");
    await rowsOf(page, "Top events").toEqual([
      ["view", "3"],
      ["=buy", "2"],
      [HOSTILE, "1"],
    ]);
    await rowsOf(page, "Top sources").toEqual([
      ["ads", "2"],
      [HOSTILE, "1"],
    ]);
    await eventually(() => region(page, "Live feed").getByRole("listitem").count()).toBe(7);
    expect(await textOf(region(page, "Live feed"))).not.toContain("debug");
    await expectAccessible(page);

    await button(page, "Events").click();
    expect((await readChart(page, "End", "ArrowLeft"))[1]).toBe("Jan 2, 2024 Events 5 Dec 3, 2023 0");
    await button(region(page, "Top sources"), "2").click();
    await expectPeople(page, ["ann", "bob"]);
    const menu = button(page, "Options for Top events");
    expect(await csvLines(page, () => choose(menu, "Download CSV"))).toEqual([
      "Event,Events",
      "view,3",
      "'=buy,2",
      `${HOSTILE},1`,
    ]);
    const { metrics } = await runCopiedCall(page, keys.read, () => choose(menu, "Copy as API call"));
    expect(metrics.map(({ total }) => total)).toEqual([3, 2, 1]);

    await choosePreset(page, "Today");
    await page.getByText("No events on these dates").waitFor();
    await choosePreset(page, "Yesterday");
    await page.reload();
    await headlinesOf(page).toContain("Active people 3 ↑ 200.0% Events 5 ↑ 400.0%");
    expect(await button(page, "Events").getAttribute("aria-pressed")).toBe("true");
    await region(page, "Top events").getByRole("link", { name: "view" }).click();
    await figuresOf(page).toBe("view 2");
  }));

test("on a phone, old data with no sources shows whole, and the top events are those of the dates", () =>
  withDashboard(PHONE, async ({ page, visit, project }) => {
    const common = Array.from({ length: 9 }, (_, i) => journey("ann", `old${i} old${i}`));
    await project.ingest([...common.flat(), track("bob", "rare", 5 * DAY)]);
    await visit();
    await headlinesOf(page).toBe("Active people 2 Events 19 Events per person 9.50");
    await rowsOf(page, "Top events").toHaveLength(8);
    await rowsOf(page, "Top sources").toEqual([["Node library", "19"]]);
    await expectAccessible(page);
    await button(region(page, "Activity"), "2").tap();
    await expectPeople(page, ["ann", "bob"]);

    await chooseDates(page, "2024-01-04", "2024-01-06");
    await rowsOf(page, "Top events").toEqual([["rare", "1"]]);
    await headlinesOf(page).toContain("Active people 1 no change Events 1 ↓ 94.4%");
  }));

test("an import is credited to all its files, and a new name is listed without a reload", () =>
  withDashboard({}, async ({ page, visit, project }) => {
    await withTempFolder(async (folder) => {
      for (const name of ["a", "b", "c"]) await writeCalls(folder, `${name}.jsonl`, [track(name, "view")]);
      await project.import([{ path: folder, name: "days" }]);
    });
    await page.clock.install();
    await visit();
    await rowsOf(page, "Top sources").toEqual([["a.jsonl and 2 other files", "3"]]);
    await project.ingest([track("a", "brand new")]);
    await page.clock.runFor(31_000);
    await rowsOf(page, "Top events").toContainEqual(["brand new", "1"]);
  }));
