import { expect, test } from "vitest";
import { identify, journey } from "../support/calls.ts";
import { button, choose, csvLines, field, figuresOf, HOSTILE, pick, region, rowsOf } from "./builder.ts";
import { eventually, expectAccessibleAtBothSizes, press, textOf, withDashboard } from "./harness.ts";

const STORY = [
  ...journey("ann", "view buy"),
  ...journey("bob", "view buy"),
  ...journey("cy", "view"),
  identify("ann", 0, { plan: "plus" }),
];

const sizeOf = (page) => eventually(() => textOf(region(page, "People").locator(".figure")));

test("a segment is built with its size in view, used, kept from a second editor, and deleted", () =>
  withDashboard({}, async ({ page, visit, project }) => {
    await project.ingest(STORY);
    await visit("segment");
    await sizeOf(page).toBe("3 people");
    await field(page, "Name").fill(HOSTILE);
    await pick(button(page, "Add filter"), "Did or did not do…");
    await pick(button(page, /Choose an event/), "buy");
    await sizeOf(page).toBe("2 people");
    await press(page, "Save segment");
    await page.getByRole("heading", { name: HOSTILE }).waitFor();
    await page.getByText("Made by the secret key").waitFor();
    expect(await csvLines(page)).toHaveLength(3);
    await expectAccessibleAtBothSizes(page);

    const stored = async () => (await project.definitions.get()).definitions.segments?.[HOSTILE];
    await project.definitions.update({ segments: { [HOSTILE]: { ...(await stored()), description: "theirs" } } });
    await field(page, "Description").fill("mine");
    await press(page, "Save segment");
    await page.getByText("Someone else has changed this").waitFor();
    expect((await stored()).description).toBe("theirs");
    await press(page, "Save segment");
    await eventually(async () => (await stored()).description).toBe("mine");
    // Until the reply comes, the page would ask before it is left.
    await page.getByText("Not saved yet").waitFor({ state: "detached" });

    await page.getByRole("link", { name: "Use in a trend" }).click();
    await figuresOf(page).toMatch(/ 2$/);
    const question = { kind: "trend", metrics: ["buy"], filters: [{ segment: HOSTILE }] };
    await project.saved.addQuestion({ name: "Their orders", report: { question } });
    await visit("segments");
    await rowsOf(page, "Segments").toEqual([[`${HOSTILE} mine`, "2 people", ""]]);
    await choose(button(page, `Options for ${HOSTILE}`), "Delete segment");
    await page.getByText("Their orders (saved question)").waitFor();
    await press(page, "Delete");
    await page.getByText("No segments yet").waitFor();
  }));

test("a segment is made from a file of ids, and from the people behind a number", () =>
  withDashboard({}, async ({ page, visit, project }) => {
    await project.ingest(STORY);
    await visit("segments");
    await press(page, "From a list of ids");
    await field(page, "Ids").fill("ann, bob\nann");
    await page.getByText("Found 2 people for 2 ids.").waitFor();
    const buffer = Buffer.from('\ufeffname,user_id\r\n"Smith, Cy",cy\r\nbob,nobody\r\n');
    await page.locator("input[type=file]").setInputFiles({ name: "ids.csv", mimeType: "text/csv", buffer });
    await page.getByText("Found 1 person for 2 ids.").waitFor();
    await field(page, "Name").fill("listed");
    await press(page, "Save segment");
    await sizeOf(page).toBe("1 person");
    await press(page, "Edit the list of ids");
    await field(page, "Ids").fill(`${await field(page, "Ids").inputValue()}\nbob`);
    await press(page, "Use this list");
    await sizeOf(page).toBe("2 people");
    await page.getByText("Not saved yet").waitFor();
    const asked = [];
    page.on("dialog", (dialog) => (asked.push(dialog.message()) === 1 ? dialog.dismiss() : dialog.accept()));
    await page.getByRole("link", { name: "All segments" }).click();
    await eventually(() => asked).toEqual(["Leave without saving this segment?"]);
    await eventually(() => page.url()).toContain("segment?name=listed");
    await sizeOf(page).toBe("2 people");

    await visit();
    await button(region(page, "Top events"), "2").click();
    await press(page, "Save as segment");
    await field(page, "Name").fill("listed");
    await page.getByText("That name is taken.").waitFor();
    await field(page, "Name").fill("buyers");
    await press(page, "Save segment");
    await sizeOf(page).toBe("2 people");
    expect(asked).toHaveLength(2);
    const { segments } = (await project.definitions.get()).definitions;
    expect(segments.listed.filters).toEqual([{ ids: ["cy", "nobody"] }]);
    expect(segments.buyers.filters[0].among.of).toMatchObject({ from: "2024-01-01", to: "2024-01-01" });
  }));

test("a read key sees segments and their people, and is offered no change", () =>
  withDashboard({ key: "read" }, async ({ page, visit, project }) => {
    await project.ingest(STORY);
    const filters = [{ property: "plan", scope: "person", op: "eq", value: "plus" }];
    await project.definitions.update({ segments: { staff: { filters } }, leaveOut: [{ segment: "staff" }] });
    await visit("segments");
    await rowsOf(page, "Segments").toEqual([["staff Left out person:plan = plus", "1 person", ""]]);
    await page.getByRole("link", { name: "staff" }).click();
    await sizeOf(page).toBe("1 person");
    expect(await page.getByRole("main").getByRole("button").allInnerTexts()).toEqual(["Download CSV"]);
  }));
