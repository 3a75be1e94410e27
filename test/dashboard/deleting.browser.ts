import { expect, test } from "vitest";
import { DAY, track } from "../support/calls.ts";
import { field, HOSTILE, pick, select } from "./builder.ts";
import { cellsOf, eventually, expectAccessibleAtBothSizes, press, textOf, withDashboard } from "./harness.ts";

test("events are deleted and replaced after a preview, brought back from the trash, and expired", () =>
  withDashboard({}, async ({ page, visit, project }) => {
    const dialog = page.getByRole("dialog");
    const names = async () => (await project.vocabulary()).events.map(({ name }) => name);
    const junk = Array.from({ length: 12 }, (_, i) => track("bot", `${HOSTILE} ${i}`, DAY));
    await project.ingest([...junk, ...Array.from({ length: 20 }, () => track("ann", "view"))]);
    await visit("data");
    await press(page, "Delete events");
    await pick(dialog.getByRole("button", { name: /^Event names/ }), "view");
    await eventually(() => textOf(dialog)).toContain("This deletes 20 of the project’s 32 events");
    await select(dialog, "Names", "With few events");
    await field(dialog, "Events at most").fill("1");
    await eventually(() => textOf(dialog)).toContain("Largest of 12 names");
    await expectAccessibleAtBothSizes(page);
    await press(dialog, "Delete 12 events");
    expect((await cellsOf(page, "Trash"))[1]).toEqual([expect.stringContaining("9 more names"), "12", "Bring back"]);
    expect(await names()).toEqual(["view"]);
    await press(page, "Bring back deletion 1");
    await press(dialog, "Bring back");
    await eventually(names).toHaveLength(13);

    await visit("start");
    const buffer = Buffer.from("user_id,time,event\nann,2024-01-01,fixed\n");
    await page.locator("input[type=file]").first().setInputFiles({ name: "fix.csv", mimeType: "", buffer });
    await page.getByText("More options").click();
    await page.getByLabel("Replace what this source sent").check();
    await field(page, "Source").fill("library");
    for (const day of ["First day", "Last day"]) await field(page, day).fill("2024-01-01");
    await press(page, "See what would be replaced");
    await page.getByText("The files have 1 event, but would replace 20").waitFor();
    await press(page, "Replace 20 events");
    await press(page, "Undo this import");
    await eventually(() => textOf(dialog)).toContain("It brings back 20 events.");
    expect(await names()).not.toContain("view");
    await press(dialog, "Undo import");
    await eventually(names).toContain("view");

    await project.ingest([track("ann", "today", new Date().toISOString())]);
    await visit("data", { tab: "storage" });
    await press(page, "Set a time");
    await field(dialog, "Days to keep").fill("30");
    await eventually(() => textOf(dialog)).toContain("This removes 32 of the project’s 33 events now");
    await expectAccessibleAtBothSizes(page);
    await press(dialog, "Remove 32 events for good");
    await page.getByText(/Events are kept for 30 days.*have expired/).waitFor();
    expect(await names()).toEqual(["today"]);
    await press(page, "Keep for ever");
    await page.getByText("Events are kept for ever").waitFor();
    await project.definitions.apply({ segments: { seen: { filters: [{ did: "today", ever: true }] } } });
    await visit("segment", { name: "seen" });
    await page.reload();
    await page.getByText("History is cut").waitFor();
  }));
