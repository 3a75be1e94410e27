import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DAY, identify, track } from "../support/calls.ts";
import { address, button, field, figuresOf, HOSTILE, pick } from "./builder.ts";
import {
  cellsOf,
  downloadedBy,
  eventually,
  expectAccessibleAtBothSizes,
  press,
  textOf,
  withDashboard,
} from "./harness.ts";

const openTab = (page, name) => page.getByRole("navigation", { name: "Data" }).getByRole("link", { name }).click();
const rowsOf = async (page, table) => (await cellsOf(page, table)).slice(1);

test("names are listed with their volumes, and thousands stay usable", () =>
  withDashboard({ key: "read" }, async ({ page, visit, project }) => {
    const many = Array.from({ length: 2000 }, (_, i) => track("bob", `step ${i}`));
    const hostile = [0, DAY].map((when) => track("ann", HOSTILE, when, { [HOSTILE]: ["a"] }));
    await project.ingest([...many, ...hostile, identify("ann", 0, { plan: "plus" })]);
    await visit("data");
    const rows = await rowsOf(page, "Event names");
    expect([rows.length, rows[0]]).toEqual([50, [HOSTILE, "2", "Jan 1, 2024", "Jan 2, 2024"]]);
    await page.getByText("2,002 events under 2,001 names").waitFor();
    await press(page, "Show more");
    await page.getByText("Showing 100 of 2,001").waitFor();

    await page.getByLabel("Filter events").fill("nothing");
    await page.getByText("No name contains “nothing”.").waitFor();
    await page.getByLabel("Filter events").fill("STEP 1999");
    expect((await rowsOf(page, "Event names")).map(([name]) => name)).toEqual(["step 1999"]);
    const trend = decodeURIComponent(await page.getByRole("link", { name: "step 1999" }).getAttribute("href"));
    expect(trend).toContain('#/default/trend?q={"metrics":[{"event":"step 1999"}]}');
    await expectAccessibleAtBothSizes(page);

    await openTab(page, "Properties");
    expect(await rowsOf(page, "Event properties")).toEqual([[`${HOSTILE} List`, "2"]]);
    expect(await rowsOf(page, "Person properties")).toEqual([["plan", "1"]]);
    await expectAccessibleAtBothSizes(page);

    for (const name of ["Left out", "Imports", "Rollups", "Storage", "Projects"]) {
      await openTab(page, name);
      await page.getByRole("region", { name }).waitFor();
      await eventually(() => page.locator("[aria-busy=true]").count()).toBe(0);
      expect(await page.getByRole("main").getByRole("button").count(), name).toBe(0);
    }
    expect(await page.getByRole("link", { name: "Add data" }).count()).toBe(0);
  }));

test("an import shows its rejected rows, and can be undone", () =>
  withDashboard({}, async ({ page, visit, project, folder }) => {
    const file = join(folder.path, "../orders.csv");
    const good = Array.from({ length: 200 }, (_, i) => `u${i},buy,2024-01-01T00:00:00Z`);
    await writeFile(file, ["user_id,event,time", ...good, `ann,buy,=${HOSTILE}`].join("\n"));
    await project.import(file, { skipBadRows: true });
    await project.ingest([{ type: "track", userId: "bob" }]);
    await visit("data", { tab: "imports" });
    expect(await rowsOf(page, "Imports")).toEqual([
      [expect.stringMatching(/^orders.csv #1/), "200", "0", "0", "1", "Undo"],
    ]);
    await expectAccessibleAtBothSizes(page);

    await page.getByRole("link", { name: "1", exact: true }).click();
    await page.getByText("1 row rejected.").waitFor();
    await page.getByText("orders.csv · line 202").click();
    expect(await textOf(page.locator("pre"))).toContain(`=${HOSTILE}`);
    await expectAccessibleAtBothSizes(page);
    expect(await downloadedBy(page, () => press(page, "Download CSV"))).toContain(`202,time,'=${HOSTILE},`);
    await page.getByLabel("From").selectOption("All imports and sources");
    await page.getByText("2 rows rejected.").waitFor();

    await openTab(page, "Imports");
    await press(page, "Undo import 1");
    expect(await textOf(page.getByRole("dialog"))).toContain("This removes the 200 events of orders.csv");
    await expectAccessibleAtBothSizes(page);
    await press(page, "Undo import");
    await eventually(async () => (await rowsOf(page, "Imports"))[0].at(-1)).toBe("Undone");
    await openTab(page, "Events");
    await page.getByText("No events yet").waitFor();
  }));

test("sources, Kafka's lag and storage", () =>
  withDashboard({}, async ({ page, visit, project }) => {
    await project.ingest([
      track("ann", "view"),
      track("bob", "view"),
      { type: "alias", userId: "ann", previousId: "null" },
    ]);
    const partitions = [1200, 34].map((lag, partition) => ({ partition, next: "77", lag }));
    const kafka = { topic: "clicks", connected: false, error: HOSTILE, expiredOffsets: 0, lastLoss: null, partitions };
    await page.route("**/api/sources", async (route) =>
      route.fulfill({ json: { sources: await project.sources(), kafka } }),
    );
    await visit("data", { tab: "sources" });
    expect((await rowsOf(page, "Live sources"))[0].slice(0, 5)).toEqual(["Node library", "2", "0", "0", "0"]);
    expect(await rowsOf(page, "Not stored")).toEqual([["Node library", expect.stringContaining("placeholder"), "1"]]);
    expect(await textOf(page.getByRole("region", { name: "Kafka" }))).toContain(`Not connected ${HOSTILE} Lag 1,234`);
    await expectAccessibleAtBothSizes(page);

    await openTab(page, "Storage");
    await page.getByText("and 2 recent events").waitFor();
    await press(page, "Compact now");
    await page.getByText("Compressed 2 events.").waitFor();
    await page.getByText("2 events, compressed in 1 file").waitFor();
    await expectAccessibleAtBothSizes(page);
  }));

test("failing upkeep has a banner that leads to its details, and hides a fault's cause", () =>
  withDashboard({}, async ({ page, visit, folder }) => {
    await folder.upkeep.failed("default", "compaction", new Error("No space left on device"));
    await folder.upkeep.failed("default", "backup", new Error("Cannot write /mnt/private"));
    await visit("people");
    await page.getByText("Upkeep is failing in the project default: compaction, backup.").waitFor();
    await page.getByRole("link", { name: "See the details" }).click();
    const card = page.getByRole("region", { name: "Failing upkeep" });
    expect(await textOf(card)).toMatch(/compaction First failed .* The disk is full.*backup .* "footfall check"/);
    expect(await page.content()).not.toContain("/mnt/private");
    await expectAccessibleAtBothSizes(page);
  }));

test("a secret key shows, copies and replaces keys, and sets its project's zone", () =>
  withDashboard({}, async ({ page, visit, folder, keys }) => {
    await visit("team", { tab: "keys" });
    await press(page, "Copy the read key");
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(keys.read);
    expect(await page.content()).not.toMatch(/ff_(write|read|secret)_/);
    await press(page, "Show the secret key");
    await page.getByText(keys.secret).waitFor();
    await expectAccessibleAtBothSizes(page);

    await press(page, "Replace the secret key");
    await expectAccessibleAtBothSizes(page);
    await press(page, "Replace key");
    await eventually(() => folder.keys("default").secret).not.toBe(keys.secret);
    await page.getByText(folder.keys("default").secret).waitFor();

    await visit("data", { tab: "projects" });
    await page.getByRole("table", { name: "Projects" }).waitFor();
    expect(await page.getByRole("button", { name: /Add project|Remove/ }).count()).toBe(0);
    await press(page, "Change the settings of default");
    await page.getByLabel("Time zone", { exact: true }).selectOption("America/New_York");
    await page.getByLabel("Weeks start on").selectOption("sunday");
    await press(page, "Save");
    await eventually(() => rowsOf(page, "Projects")).toEqual([["default", "America/New York", "Sunday", ""]]);
  }));

test("an owner adds and removes projects, down to none and back", () =>
  withDashboard({ key: null, timezoneId: "Asia/Tokyo" }, async ({ page, url, link, folder }) => {
    const add = async (name) => {
      await page.getByLabel("Name").fill(name);
      await press(page.getByRole("dialog"), "Add project");
    };
    const confirm = async (typed) => {
      await page.getByLabel(/to confirm/).fill(typed);
      await press(page, "Remove project");
    };
    await page.goto(link("default").replace("/?", "/data?tab=projects&"));
    await press(page, "Add project");
    await add("my shop");
    await eventually(() => textOf(page.getByRole("alert"))).toContain("letters, digits, dashes and underscores");
    await expectAccessibleAtBothSizes(page);
    await add("shop");
    await page.getByRole("button", { name: "Project: shop" }).waitFor();
    await page.goto(`${url}/#/shop/data?tab=projects`);
    expect(await rowsOf(page, "Projects")).toEqual([
      ["default", "UTC", "Monday", ""],
      ["shop", "Asia/Tokyo", "Monday", ""],
    ]);
    await expectAccessibleAtBothSizes(page);

    await press(page, "Remove shop");
    await page.getByText(/^It holds 0 events, and takes .* on disk/).waitFor();
    await confirm("default");
    await page.getByText("nothing was removed").waitFor();
    await expectAccessibleAtBothSizes(page);
    expect(folder.projects()).toHaveLength(2);
    await confirm("shop");
    await eventually(() => page.url()).toBe(`${url}/#/default/data?tab=projects`);
    await press(page, "Remove default");
    await confirm("default");
    await press(page, "Add a project");
    await add("fresh");
    await eventually(() => page.url()).toContain("#/fresh/");
    expect(folder.projects().map(({ name }) => name)).toEqual(["fresh"]);
  }));

test("a rollup is added, used by a trend, changed and removed", () =>
  withDashboard({}, async ({ page, visit, project }) => {
    await project.ingest(["ann", "ann", "bob"].map((who) => track(who, "buy", 0, { [HOSTILE]: "a", price: 5 })));
    await visit("data", { tab: "rollups" });
    await page.getByText("No rollups").waitFor();
    await press(page, "Add rollup");
    await field(page, "Name").fill("two words");
    await press(page, "Build");
    await page.getByRole("alert").getByText("Use up to 63 letters").waitFor();
    await expectAccessibleAtBothSizes(page);
    await field(page, "Name").fill("sales");
    // The server gets the first request, and its reply is held back, as during a long build.
    const reached = new Promise((resolve) =>
      page.route("**/api/rollups/add", (route) => route.fetch().then(resolve), { times: 1 }),
    );
    await press(page, "Build");
    await reached;
    await press(page, "Cancel");
    await page.getByText("Cancelled. The rollup sales was not added.").waitFor();
    expect(await project.rollups.list()).toEqual([]);

    await press(page, "Add rollup");
    await field(page, "Name").fill("sales");
    await pick(button(page, /^Event:/), "buy");
    await pick(button(page, "Add dimension"), HOSTILE);
    await field(page, "Also estimate unique people").check();
    await press(page, "Build");
    const first = async () => (await rowsOf(page, "Rollups"))[0].slice(0, 2);
    const described = `sales Count, unique people for buy, by ${HOSTILE} Made by the secret key (`;
    await eventually(first).toEqual([expect.stringContaining(described), "Up to date"]);
    await expectAccessibleAtBothSizes(page);

    await visit("trend", address({ metrics: [{ event: "buy", measure: "people" }] }));
    await figuresOf(page).toBe("People with buy 2");
    expect(await page.getByText(/are estimates|from the rollup/).count()).toBe(0);
    await page.getByText("More options").click();
    await page.getByLabel("Estimate unique counts").check();
    await page.getByText("are estimates here").waitFor();
    await page.getByText("from the rollup sales").waitFor();

    await visit("data", { tab: "rollups" });
    await press(page, "Add rollup");
    await field(page, "Name").fill("sales");
    await page.getByText("Another rollup has this name.").waitFor();
    await press(page, "Cancel");
    await press(page, "Change sales");
    await pick(button(page, "Add sum"), "price");
    await press(page, "Rebuild");
    await page.getByText("Count, sum of price, unique people for buy").waitFor();
    await press(page, "Remove sales");
    await press(page.getByRole("dialog"), "Remove");
    await page.getByText("No rollups").waitFor();
  }));
