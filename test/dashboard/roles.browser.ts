import { expect, test } from "vitest";
import { DAY, group, identify, MINUTE, ORIGIN, track } from "../support/calls.ts";
import { addMember, PASSWORD } from "../support/team.ts";
import { button, suggestions } from "./builder.ts";
import { eventually, expectAccessible, press, textOf, withDashboard } from "./harness.ts";

const ASKING = ["Home", "Web", "Trends", "Funnels", "Paths", "Retention", "Lifecycle", "Frequency", "Campaigns"];
const ADMINS_BUTTONS = /^(Add data|Delete events|Erase|Export$|Merge|Pause|End|New experiment|Compact|Add rollup|Keys)/;

async function fill(project) {
  await project.experiments.add({ name: "banner", arms: [{ name: "a" }, { name: "b" }], metrics: ["buy"] });
  await project.experiments.start("banner");
  const now = Date.now() - ORIGIN;
  await project.ingest(
    ["ann", "bob"].flatMap((who, i) => [
      identify(who, 0, { email: `${who}@zq9.test`, plan: "plus" }),
      group(who, "acme", 0, { tier: "gold" }),
      track(who, "page", now - DAY, { path: "/", url: `https://shop.test/?to=${who}@zq9.test` }),
      track(who, "buy", now - DAY + MINUTE, { phone: "zq9" }),
      track(who, "$exposure", now, { experiment: "banner", variant: "ab"[i] }),
    ]),
  );
  const staff = { property: "email", scope: "person", op: "endsWith", value: "@staff.zq9.test" };
  await project.definitions.apply({ segments: { Staff: { filters: [staff] } }, leaveOut: [staff] });
  const save = (name, breakdown) =>
    project.saved.addQuestion({ name, report: { question: { kind: "trend", metrics: ["buy"], breakdown } } });
  const questionIds = [(await save("Purchases", [])).id, (await save("By phone", ["phone"])).id];
  return project.saved.addBoard({ name: "Sales", questionIds });
}

test("each role is offered its own screens, and no page makes a request that is refused", () =>
  withDashboard({ key: null }, async ({ page, visit, url, folder, project }) => {
    const board = await fill(project);
    const main = page.getByRole("main");
    const refused = [];
    page.on("response", (reply) => reply.status() === 403 && refused.push(`${page.url()}: ${reply.url()}`));
    const menu = () => page.getByRole("navigation", { name: "Main" }).getByRole("link").allInnerTexts();
    const offered = async () => {
      const controls = [...(await main.getByRole("button").all()), ...(await main.getByRole("link").all())];
      return Promise.all(controls.map(async (one) => (await one.getAttribute("aria-label")) ?? textOf(one)));
    };
    async function open(path, params = {}) {
      await visit(path, params);
      await main.getByRole("heading", { level: 1 }).waitFor();
      await eventually(() => page.locator("[aria-busy=true]").count()).toBe(0);
      expect(await textOf(main), path).not.toMatch(/could not be shown|does not show this/);
    }
    async function become(role) {
      await page.goto("about:blank");
      const data = { email: `${role}@example.com`, password: PASSWORD };
      await addMember(folder, data.email, role);
      await page.request.post(`${url}/api/session`, { headers: { "footfall-dashboard": "1" }, data });
      await open("");
    }

    await become("viewer");
    expect(await menu()).toEqual([...ASKING, "Experiments", "Boards", "Alerts"]);
    const pages = ["", "web", "funnel", "paths", "retention", "lifecycle", "frequency", "campaign", "experiments"];
    for (const [path, params] of [
      ...[...pages, "power", "boards"].map((path) => [path]),
      ["web", { q: JSON.stringify({ filters: { page: "/" } }) }],
      ["experiment", { name: "banner" }],
    ]) {
      await open(path, params);
      expect(await textOf(main), path).not.toMatch(/zq9|See who|Live/);
      expect(await main.locator(".people-link").count(), path).toBe(0);
      expect((await offered()).filter((name) => /^(Save|New|Pin|Pause)/.test(name))).toEqual([]);
    }
    await open("analyse");
    await main.getByRole("table", { name: "People by arm" }).waitFor();
    await open("boards", { id: board.id });
    await main.getByText("Purchases").first().waitFor();
    expect(await textOf(main)).not.toContain("By phone");
    await main.getByText("This board has 1 card with personal data").waitFor();

    await open("trend");
    await main.getByText("Left out: a filter on personal data").waitFor();
    await main.getByRole("application").click();
    expect(await page.getByRole("dialog").count()).toBe(0);
    await press(page, "Add breakdown");
    await suggestions(page).getByText("in Staff").waitFor();
    const choices = await textOf(page.getByRole("listbox"));
    expect(choices).toContain("plan");
    expect(choices).not.toMatch(/email|phone|url|e\.g\./);
    await page.keyboard.press("Escape");
    for (const path of ["people", "person", "unit", "key", "segments", "segment", "sql", "data", "team"]) {
      await visit(path, { id: "ann" });
      await main.getByText("This page is for analysts and admins").waitFor();
    }
    await expectAccessible(page);
    expect(refused).toEqual([]);
    await visit("trend", { q: JSON.stringify({ metrics: ["buy"], breakdown: ["phone"] }) });
    await main.getByText('A viewer cannot ask this, because the property "phone" is personal.').waitFor();
    refused.length = 0;

    const tabs = ["events", "units", "imports", "rejects", "quarantine", "sources", "rollups", "storage", "projects"];
    const shared = [
      ...tabs.map((tab) => ["data", { tab }]),
      ["team"],
      ["person", { id: "ann" }],
      ["key", { unit: "group_id", key: "acme" }],
      ["experiment", { name: "banner" }],
    ];
    async function adminsButtons() {
      const found = new Set();
      for (const [path, params] of shared) {
        await open(path, params);
        for (const name of await offered()) found.add(ADMINS_BUTTONS.exec(name)?.[0]);
      }
      return [...found].filter(Boolean);
    }
    const personal = page.getByRole("checkbox", { name: /^Personal/ });
    async function mark(name, isPersonal) {
      await open("data", { tab: "properties" });
      await press(page, `Edit ${name}`);
      await personal.setChecked(isPersonal);
      await press(page.getByRole("dialog"), "Save");
      await page.getByRole("dialog").waitFor({ state: "detached" });
    }

    await become("analyst");
    expect(await menu()).toEqual([
      ...ASKING,
      "Experiments",
      "People",
      "Segments",
      "Boards",
      "Alerts",
      "SQL",
      "Data",
      "Team",
    ]);
    expect(await adminsButtons()).toEqual([]);
    await project.publicLinks.add({ boardId: board.id });
    await open("boards");
    await main.getByRole("list", { name: "Boards" }).getByText("Public", { exact: true }).waitFor();
    await visit("define");
    await main.getByText("This page is for admins").waitFor();
    await open("trend");
    await button(page, "Save").waitFor();
    await mark("plan", true);
    await main.getByRole("cell", { name: "plan Personal" }).waitFor();
    await press(page, "Edit plan");
    expect([await personal.isChecked(), await personal.isDisabled()]).toEqual([true, true]);

    await become("admin");
    expect(await adminsButtons()).toEqual(
      expect.arrayContaining(["Add data", "Delete events", "Keys", "Erase", "Pause"]),
    );
    await mark("url", false);
    const { properties } = (await project.definitions.get()).definitions;
    expect(properties).toEqual({ plan: { personal: true }, url: { personal: false } });
    expect(refused).toEqual([]);
  }));
