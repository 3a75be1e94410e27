import { expect, test } from "vitest";
import { DAY, track } from "../support/calls.ts";
import { address, field, HOSTILE } from "./builder.ts";
import { eventually, expectAccessibleAtBothSizes, press, textOf, withDashboard } from "./harness.ts";

const RANGE = { from: "2024-01-01", to: "2024-01-14" };

test("annotations are added, read, edited and deleted on a chart, and other charts mark them", () =>
  withDashboard({}, async ({ page, visit, project }) => {
    await project.ingest(Array.from({ length: 14 }, (_, day) => track("ann", "view", day * DAY)));
    await project.annotations.add({ text: "Deployed", at: "2024-01-03T10:20:30Z" }, { by: "ci" });
    const marks = () => page.locator(".annotation-mark").evaluateAll((all) => all.map((mark) => mark.ariaLabel));
    await visit("trend", address({ ...RANGE, metrics: ["view"], interval: "day" }));
    await press(page, "Annotate");
    await field(page, "What happened").fill(HOSTILE);
    await field(page, "Date").fill("2024-01-05");
    await press(page.getByRole("dialog"), "Add");
    await eventually(marks).toEqual(["Jan 3, 2024, 10:20: Deployed", `Jan 5, 2024: ${HOSTILE}`]);
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await expectAccessibleAtBothSizes(page);

    await page.getByRole("application").focus();
    for (const key of ["Home", "ArrowRight", "ArrowRight"]) await page.keyboard.press(key);
    await eventually(() => textOf(page.locator(".tooltip"))).toMatch(/^Jan 3, 2024 .* Deployed$/);
    for (const key of ["Tab", "ArrowRight", "Enter"]) await page.keyboard.press(key);
    await eventually(() => textOf(page.getByRole("dialog"))).toContain("Deployed Jan 3, 2024, 10:20 Made by ci");
    await press(page, "Edit Deployed");
    await field(page, "What happened").fill("Released");
    await press(page.getByRole("dialog"), "Save");
    await eventually(marks).toContain("Jan 3, 2024, 10:20: Released");
    expect((await project.annotations.list())[0].at).toBe("2024-01-03T10:20:30.000Z");

    await visit("lifecycle", address({ ...RANGE, interval: "week" }));
    await eventually(marks).toEqual([`Jan 3, 2024, 10:20: Released; Jan 5, 2024: ${HOSTILE}`]);
    await page.locator(".annotation-mark").click();
    await press(page, "Delete Released");
    await press(page.getByRole("dialog"), "Delete");
    await eventually(marks).toEqual([`Jan 5, 2024: ${HOSTILE}`]);
  }));
