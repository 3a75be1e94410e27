import { expect, test } from "vitest";
import { journey, track } from "../support/calls.ts";
import { button, choose, HOSTILE, region } from "./builder.ts";
import { cellsOf, eventually, expectAccessible, PHONE, press, textOf, withDashboard } from "./harness.ts";

const VIEWS = { question: { kind: "trend", metrics: ["view"] } };
const CHECKOUT = { question: { kind: "funnel", steps: ["view", "buy"] } };
const RETURNS = { question: { kind: "retention", start: "view" } };
const STORY = [...journey("ann", "view buy"), ...journey("bob", "view view"), ...journey("cy", "view")];

const link = (page, name) => page.getByRole("main").getByRole("link", { name, exact: true });
const title = (page) => textOf(page.getByRole("heading", { level: 1 }));
const cardTitles = (page) => page.getByRole("main").getByRole("heading", { level: 2 }).allInnerTexts();
const savedRows = async (page) => (await cellsOf(page, "Saved questions")).slice(1).map((row) => row.slice(0, 3));

/** Fills the open dialog's fields, by label, and goes ahead. */
async function submit(page, action, fields = {}) {
  const dialog = page.getByRole("dialog").filter({ has: page.locator("form") });
  for (const [label, value] of Object.entries(fields)) {
    const field = dialog.getByLabel(label, { exact: true });
    await (value.label ? field.selectOption(value) : field.fill(value));
  }
  await button(dialog, action).click();
}

/** Three questions, all on the board "Growth". */
async function fill(project) {
  await project.ingest(STORY);
  const { id: boardId } = await project.saved.addBoard({ name: "Growth" });
  for (const [name, report] of Object.entries({ Views: VIEWS, Checkout: CHECKOUT, [HOSTILE]: RETURNS })) {
    await project.saved.addQuestion({ name, report, boardId });
  }
  return boardId;
}

test("a question is saved to a new board, changed, copied and pinned", () =>
  withDashboard({}, async ({ page, visit, project }) => {
    await project.ingest(STORY);
    const stored = async () =>
      (await project.saved.list()).questions.map(({ name, report }) => [name, report.question.interval]);
    await visit("boards");
    await page.getByText("Nothing is saved yet").waitFor();
    await expectAccessible(page);
    await link(page, "Trend").click();

    await button(page, "Save").click();
    await expectAccessible(page);
    await submit(page, "Save", { Name: HOSTILE, Board: { label: "New board…" }, "Name of the new board": "Growth" });
    await eventually(() => title(page)).toBe(HOSTILE);
    await page.reload();
    await button(page, "Saved").waitFor();

    const more = button(page, "More ways to save");
    await page.getByLabel("Interval").selectOption("month");
    await choose(more, "Discard changes");
    await eventually(() => page.getByLabel("Interval").inputValue()).toBe("hour");
    await page.getByLabel("Interval").selectOption("week");
    await button(page, "Save changes").click();
    await button(page, "Saved").waitFor();
    expect(await stored()).toEqual([[HOSTILE, "week"]]);

    await page.getByLabel("Interval").selectOption("month");
    await choose(more, "Save as new");
    await submit(page, "Save", { Name: "Monthly" });
    await eventually(() => title(page)).toBe("Monthly");
    expect(await stored()).toEqual([
      [HOSTILE, "week"],
      ["Monthly", "month"],
    ]);

    await choose(more, "Pin to a board");
    await submit(page, "Pin", { Board: { label: "Growth" } });
    await page.getByText("Pinned to “Growth”.").waitFor();
    await page.getByRole("link", { name: "Boards" }).click();
    await link(page, "Growth").click();
    await eventually(() => cardTitles(page)).toEqual([HOSTILE, "Monthly"]);
    await link(page, "Monthly").click();
    await button(page, "Saved").waitFor();
  }));

test("a double click saves once, and nobody's change is overwritten without a word", () =>
  withDashboard({}, async ({ page, visit, project }) => {
    await project.ingest(STORY);
    const stored = async () => (await project.saved.list()).questions;
    await visit("trend");
    await button(page, "Save").click();
    await button(page.getByRole("dialog"), "Save").evaluate((save) => [save.click(), save.click()]);
    await button(page, "Saved").waitFor();
    const [{ id }, ...twins] = await stored();
    expect(twins).toEqual([]);
    const oldLink = page.url();

    await page.getByLabel("Interval").selectOption("week");
    await page.getByText("This differs from what is saved.").waitFor();
    await project.saved.setQuestion({ id, report: { question: { ...VIEWS.question, interval: "month" } } });
    await button(page, "Save changes").click();
    await page.getByRole("dialog", { name: "The saved question has changed" }).waitFor();
    await expectAccessible(page);
    expect((await stored())[0].report.question.interval).toBe("month");
    await button(page, "Replace it").click();
    await button(page, "Saved").waitFor();
    expect((await stored())[0].report.question.interval).toBe("week");

    await page.goto(oldLink);
    await page.getByText("this page does not show that version").waitFor();
    await link(page, "Open the saved question").click();
    await eventually(() => page.getByLabel("Interval").inputValue()).toBe("week");
    await page.getByLabel("Interval").selectOption("day");
    await choose(button(page, "More ways to save"), "Rename");
    await submit(page, "Rename", { Name: "Daily" });
    await button(page, "Save changes").click();
    await button(page, "Saved").waitFor();

    const board = await project.saved.addBoard({ name: "Growth" });
    await visit("boards", { id: board.id });
    await page.reload();
    await choose(button(page, "Board actions"), "Rename board");
    await project.saved.renameBoard({ id: board.id, name: "Theirs" });
    await submit(page, "Rename", { Name: "Mine" });
    await page.getByText('The board "Theirs" was changed in the meantime').waitFor();
    await submit(page, "Rename");
    await eventually(() => title(page)).toBe("Mine");
  }));

test("a board shows its answers, and its cards are moved, unpinned and pinned again", () =>
  withDashboard({}, async ({ page, visit, project }) => {
    await visit("boards", { id: await fill(project) });
    await eventually(() => textOf(region(page, "Checkout"))).toContain("33.3%");
    await expectAccessible(page);
    const menuOf = (name) => button(page, `Options for ${name}`);

    await choose(menuOf("Views"), "Move later");
    await eventually(() => cardTitles(page)).toEqual(["Checkout", "Views", HOSTILE]);
    await choose(menuOf(HOSTILE), "Move earlier");
    await eventually(() => cardTitles(page)).toEqual(["Checkout", HOSTILE, "Views"]);
    await choose(menuOf("Checkout"), "Unpin");
    await eventually(() => cardTitles(page)).toEqual([HOSTILE, "Views"]);
    await button(page, "Pin a question").click();
    await submit(page, "Pin", { "Saved question": { label: "Checkout" } });
    await eventually(() => cardTitles(page)).toEqual([HOSTILE, "Views", "Checkout"]);

    await choose(button(page, "Board actions"), "Rename board");
    await submit(page, "Rename", { Name: "Weekly review" });
    await eventually(() => title(page)).toBe("Weekly review");
    const address = page.url();
    await choose(button(page, "Board actions"), "Delete board");
    await submit(page, "Delete");
    await eventually(() => savedRows(page)).toEqual([
      [HOSTILE, "Retention", "–"],
      ["Checkout", "Funnel", "–"],
      ["Views", "Trend", "–"],
    ]);
    await page.goto(address);
    await page.getByText("There is no such board").waitFor();
  }));

test("on a phone, questions are pinned, renamed and deleted from their list", () =>
  withDashboard(PHONE, async ({ page, visit, project }) => {
    await fill(project);
    await visit("boards");
    await choose(button(page, "Actions for Views"), "Pin to a board");
    await page.getByText("Already on “Growth”.").waitFor();
    await submit(page, "Pin", { "Name of the new board": "growth" });
    await eventually(() => textOf(page.getByRole("alert"))).toBe('There is already a board "Growth".');
    expect(await page.getByLabel("Name of the new board").getAttribute("aria-invalid")).toBe("true");
    await expectAccessible(page);
    await submit(page, "Pin", { "Name of the new board": "x".repeat(200) });

    await choose(button(page, "Actions for Views"), "Rename");
    await submit(page, "Rename", { Name: "Visits" });
    await choose(button(page, "Actions for Checkout"), "Delete");
    await page.getByText("“Checkout” will be deleted for everyone, and taken off “Growth”.").waitFor();
    await submit(page, "Delete");
    await eventually(() => page.getByRole("rowheader").allInnerTexts()).toEqual([HOSTILE, "Visits"]);
    await expectAccessible(page);
    await link(page, "Growth").click();
    await eventually(() => cardTitles(page)).toEqual(["Visits", HOSTILE]);
    await expectAccessible(page);

    await link(page, "All boards").click();
    await button(page, "New board").click();
    await submit(page, "Create", { Name: "Ads" });
    await eventually(() => title(page)).toBe("Ads");
    await page.getByText("Nothing pinned yet").waitFor();
  }));

test("a read key finds and opens questions, and is offered no change", () =>
  withDashboard({ key: "read" }, async ({ page, visit, project }) => {
    await fill(project);
    for (let i = 0; i < 8; i++) await project.saved.addQuestion({ name: `Draft ${i}`, report: VIEWS });
    await visit("boards");
    await page.getByLabel("Search by name").fill("check");
    await eventually(() => savedRows(page)).toEqual([["Checkout", "Funnel", "Growth"]]);
    expect(await page.getByRole("main").getByRole("button").count()).toBe(0);

    await link(page, "Growth").click();
    await button(page, "Options for Views").click();
    await page.getByRole("menuitem").first().waitFor();
    expect(await page.getByRole("menuitem", { name: /Move|Unpin/ }).count()).toBe(0);
    await page.keyboard.press("Escape");
    await link(page, "Checkout").click();
    await eventually(() => title(page)).toBe("Checkout");
    expect(await page.getByRole("button", { name: /save/i }).count()).toBe(0);
  }));

test("a project with no board is offered one, made from its own names", () =>
  withDashboard({}, async ({ page, visit, project }) => {
    await project.ingest([
      track("ann", "Order Completed", 2_000, { revenue: 30 }),
      track("ann", "Signed Up", 1_000),
      ...["ann", "bob"].map((who) => track(who, "$pageview", 0, { $pathname: "/pricing" })),
    ]);
    await visit("boards");
    await press(page, "Create starter board");
    await eventually(() => page.getByRole("main").getByRole("heading", { level: 2 }).allInnerTexts()).toEqual([
      "Active people",
      "Revenue",
      "Top events",
      "Top pages",
      "Conversion",
      "Retention",
    ]);
    const card = (name) => eventually(() => textOf(page.getByRole("region", { name, exact: true })));
    await card("Revenue").toContain("30");
    await card("Top pages").toContain("/pricing");
    await card("Conversion").toMatch(/\$pageview.*Signed Up.*Order Completed/);
  }));
