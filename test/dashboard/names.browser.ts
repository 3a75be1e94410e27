import { expect, test } from "vitest";
import { identify, journey, track } from "../support/calls.ts";
import { button, field, group, pick, region, rowsOf, select, suggestions } from "./builder.ts";
import { eventually, expectAccessible, press, textOf, withDashboard } from "./harness.ts";

const definitionsOf = (project) => eventually(async () => (await project.definitions.get()).definitions);

async function save(page, label = "Save") {
  await press(page.getByRole("dialog"), label);
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

test("events are merged, renamed and hidden, staff are left out, and Home follows", () =>
  withDashboard({}, async ({ page, visit, project }) => {
    await project.ingest([
      ...journey("ann", "signup ping"),
      ...journey("bob", "signup"),
      track("cy", "Sign Up"),
      track("dee", "email_sent"),
      track("eve", "ping"),
      track("sam", "signup"),
      identify("sam", 0, { email: "sam@Shop.test" }),
      identify("bob", 0, { email: "bob@workshop.test" }),
    ]);
    await project.definitions.update({ events: { "Sign Up": { description: "An account was made" } } });
    await project.saved.addQuestion({ name: "Old", report: { question: { kind: "trend", metrics: ["Sign Up"] } } });
    await visit("data");
    await press(page, "Review");
    await page.getByText("Old (saved question)").waitFor();
    await save(page, "Merge");
    await press(page, "Edit signup");
    await field(page, "Name").fill("joined");
    await page.getByText("Old (saved question)").waitFor();
    await expectAccessible(page);
    await save(page);
    await press(page, "Edit ping");
    await page.getByLabel(/^Passive/).check();
    await page.getByLabel(/^Hidden/).check();
    await save(page);
    await definitionsOf(project).toEqual({
      events: {
        joined: { description: "An account was made", aliases: ["signup", "Sign Up"] },
        ping: { hidden: true, passive: true },
      },
    });

    await press(page, "Delete events");
    await button(page, /^Event names/).click();
    await suggestions(page).getByText("Sign Up", { exact: true }).waitFor();

    await visit("data", { tab: "left-out" });
    await press(page, "Leave out staff");
    await field(page, "E-mail domain").fill("shop.test");
    await page.getByText("The rule covers 1 event of 1 person").waitFor();
    await save(page, "Leave out");
    await rowsOf(page, "Rules").toEqual([["person:email ends with @shop.test", "1", "1", ""]]);

    await visit();
    await eventually(() => textOf(region(page, "Activity"))).toContain("Active people 3 Events 3");
    await rowsOf(page, "Top events").toEqual([
      ["joined", "3"],
      ["email_sent", "1"],
    ]);
  }));

test("a named event and a computed property are made, and a property gets a type", () =>
  withDashboard({}, async ({ page, visit, project }) => {
    await project.ingest([track("ann", "view", 0, { path: "/docs" }), track("bob", "view", 0, { path: "/" })]);
    await visit("data", { tab: "properties" });
    await press(page, "Computed property");
    await field(page, "Name").fill("section");
    await field(page, "Value of the case").fill("docs");
    await press(page, "Save");
    await page.getByText("Case 1 needs a complete filter.").waitFor();
    await pick(button(page, "Add filter"), "path");
    await select(page, "Comparison", "starts with");
    await field(group(page, "Filter on path"), "Value").fill("/d");
    await field(page, "Otherwise").fill("other");
    await expectAccessible(page);
    await save(page);
    await press(page, "Edit path");
    await select(page, "Type in SQL", "Text");
    await page.getByText("section (computed property)").waitFor();
    await save(page);
    await rowsOf(page, "Event properties").toEqual([
      ["section Computed docs if path starts with /d; else other", "–", ""],
      ["path SQL: text", "2", ""],
    ]);

    await visit("data");
    await press(page, "Named event");
    await field(page, "Name").fill("read docs");
    await pick(button(group(page, "Its events"), "Add filter"), "section");
    await select(page, "Comparison", "starts with");
    await field(group(page, "Filter on section"), "Value").fill("doc");
    await save(page);
    expect((await project.query({ kind: "trend", metrics: ["read docs"] })).metrics[0].total).toBe(1);
    await press(page, "Edit read docs");
    await press(page, "Delete");
    await page.getByText("No saved question, experiment or definition uses it.").waitFor();
    await save(page, "Delete");
    await definitionsOf(project).not.toHaveProperty("events");
  }));
