import { expect, test } from "vitest";
import { alias, DAY, HOUR, identify, MINUTE, track } from "../support/calls.ts";
import { HOSTILE, region } from "./builder.ts";
import {
  cellsOf,
  downloadedBy,
  eventually,
  expectAccessibleAtBothSizes,
  press,
  textOf,
  withDashboard,
} from "./harness.ts";

const heading = (page) => textOf(page.getByRole("heading", { level: 1 }));
const itemsOf = async (scope) =>
  (await scope.getByRole("listitem").allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim());
const sessionsOf = (scope) => scope.getByRole("heading", { level: 4 }).allInnerTexts();

test("people are searched as one types, paged and downloaded", () =>
  withDashboard({}, async ({ page, visit, project }) => {
    await visit("people");
    await page.getByText("No people yet").waitFor();
    await project.ingest([
      ...Array.from({ length: 30 }, (_, i) => identify(`u${i}`, 0, { plan: i < 2 ? "Plus" : "free" })),
      identify({ userId: HOSTILE }, 0, { note: "=plus()" }),
      track("@tablet", "view"),
    ]);
    await page.reload();
    await page.getByText("32 people").waitFor();
    const first = (await cellsOf(page, "People")).slice(1);
    await expectAccessibleAtBothSizes(page);
    await press(page, "Next");
    await eventually(() => cellsOf(page, "People")).toHaveLength(8);
    await page.getByText("Page 2 of 2").waitFor();
    const names = [...first, ...(await cellsOf(page, "People")).slice(1)].map(([name]) => name);
    expect(new Set(names).size).toBe(32);
    expect(names).toEqual(expect.arrayContaining([HOSTILE, "tablet Anonymous"]));

    const csv = (await downloadedBy(page, () => press(page, "Download CSV"))).trim().split("\n");
    expect(csv).toHaveLength(33);
    expect(csv[0]).toBe("person_id,user_ids,note,plan,anonymous_id");
    expect(csv).toContain(`${(await project.person("tablet")).personId},,,,tablet`);
    expect(csv).toContain(`${(await project.person(HOSTILE)).personId},${HOSTILE},'=plus(),,`);

    const search = page.getByRole("searchbox");
    await search.fill("u2");
    await page.getByText("11 people").waitFor();
    expect((await cellsOf(page, "People"))[1]).toEqual(["u2", "free"]);
    await search.clear();
    await search.pressSequentially("PLUS");
    await page.getByText("3 people").waitFor();
    await page.getByLabel("Where to look").selectOption("note");
    await eventually(() => cellsOf(page, "People")).toEqual([
      ["Person", "note"],
      [HOSTILE, "=plus()"],
    ]);
    expect(page.url()).toContain("people?q=PLUS&property=note");

    await search.fill("tablet");
    await page.getByText("No one has “tablet” in note.").waitFor();
    await page.getByRole("link", { name: "Look everywhere" }).click();
    await page.getByRole("link", { name: "tablet" }).click();
    await eventually(() => heading(page)).toBe("tablet");
  }));

test("a timeline has days in the project's zone, older pages, a filter and properties", () =>
  withDashboard({ key: "read" }, async ({ page, visit, project, folder }) => {
    await folder.setTimezone("default", "America/New_York");
    await project.ingest([
      ...Array.from({ length: 50 }, (_, i) => track("@phone", "view", 2 * HOUR + i * MINUTE)),
      track("ann@phone", HOSTILE, DAY, { price: 30, note: HOSTILE, tags: ["a", "b"] }),
      identify("ann", 0, { plan: "plus" }),
      track("bob", "refund"),
    ]);
    await visit("person", { id: "phone" });
    const timeline = region(page, "Timeline");
    await eventually(() => itemsOf(timeline)).toHaveLength(50);
    expect(await heading(page)).toBe("ann");
    expect(await textOf(region(page, "Properties"))).toBe("Properties plan plus");
    expect(await timeline.getByRole("heading", { level: 3 }).allInnerTexts()).toEqual(["Jan 1, 2024", "Dec 31, 2023"]);
    expect(await sessionsOf(timeline)).toEqual([
      "Session at 19:00 · 1 event",
      "Session from 21:01 or earlier · at least 48m · at least 49 events",
    ]);
    await press(timeline, "Show older events");
    await eventually(async () => (await itemsOf(timeline)).slice(50)).toEqual(["21:00:00 view"]);
    expect((await sessionsOf(timeline))[1]).toBe("Session at 21:00 · 49m · 50 events");
    expect(await page.getByRole("button", { name: /Merge|Erase|Unlink|older/ }).count()).toBe(0);

    await timeline.getByRole("combobox").selectOption(HOSTILE);
    await eventually(() => itemsOf(timeline)).toHaveLength(1);
    expect(await sessionsOf(timeline)).toEqual([]);
    await timeline.getByRole("button", { name: /^19:00:00/ }).press("Enter");
    expect(await textOf(timeline.locator("dl"))).toBe(`note ${HOSTILE} price 30 tags a, b`);
    await timeline.getByText("Came with user id ann and anonymous id phone. Source: library.").waitFor();
    await expectAccessibleAtBothSizes(page);
    await timeline.getByRole("combobox").selectOption("refund");
    await timeline.getByText("This person has never done “refund”.").waitFor();

    await visit("person", { id: HOSTILE });
    await page.getByText("Nobody has this id").waitFor();
  }));

test("opened from a funnel, a timeline goes back to the events that counted, in the project's sessions", () =>
  withDashboard({}, async ({ page, visit, project, folder }) => {
    await folder.setSessionTimeout("default", "10m");
    await project.definitions.update({ events: { heartbeat: { passive: true }, buy: { aliases: ["Bought"] } } });
    const night = DAY - 5 * MINUTE;
    await project.ingest([
      track("ann", "Bought", HOUR),
      // Exactly the timeout apart, and so one session, which passes midnight.
      track("ann", "view", night),
      track("ann", "heartbeat", night + MINUTE),
      track("ann", "search", night + 10 * MINUTE),
      track("ann", "Bought", night + 10 * MINUTE),
      // It would bridge the gap if it were active.
      track("ann", "heartbeat", night + 16 * MINUTE),
      track("ann", "Bought", night + 22 * MINUTE),
      ...Array.from({ length: 60 }, (_, i) => track("ann", "search", 3 * DAY + i * MINUTE)),
    ]);
    await visit("funnel", { q: JSON.stringify({ steps: ["view", "buy"] }) });
    await page.locator(".funnel .people-link").first().click();
    await page.getByRole("dialog").getByRole("link", { name: "ann" }).click();
    const timeline = region(page, "Timeline");
    await eventually(async () => (await itemsOf(timeline)).slice(60).sort()).toEqual([
      "00:05:00 buy Step 2 Jan 2, 2024",
      "00:05:00 search Jan 2, 2024",
      "00:11:00 heartbeat passive",
      "00:17:00 buy",
      "01:00:00 buy",
      "23:55:00 view Step 1",
      "23:56:00 heartbeat passive",
    ]);
    expect(await sessionsOf(timeline)).toEqual([
      "Session at 00:00 · 59m · 60 events",
      "Session at 00:17 · 1 event",
      "Session at 23:55 · 10m · 3 events",
      "Session at 01:00 · 1 event",
    ]);
    await timeline.getByText("entered the funnel on Jan 1, 2024, 23:55:00, and reached step 2.").waitFor();
    await eventually(async () => (await timeline.getByText("Step 1", { exact: true }).boundingBox()).y).toBeLessThan(
      900,
    );
    await expectAccessibleAtBothSizes(page);
  }));

test("links are explained, and the page stays with its user through an unlink and a merge", () =>
  withDashboard({}, async ({ page, visit, project }) => {
    await project.ingest([
      track("@phone", "view", 0),
      identify("ann@phone", 1),
      track("bob@phone", "buy", DAY),
      track("ann", "sign up", MINUTE),
      alias("old", "ann", 2 * DAY),
      identify("ann", 0, { email: "ann@example.com", plan: "free", city: "Oslo" }),
      identify("bob", 1, { email: "robert@example.com", plan: "free" }),
    ]);
    await visit("person", { id: "phone" });
    const links = region(page, "Links");
    const events = async () => (await itemsOf(region(page, "Timeline"))).map((text) => text.slice(9));
    await eventually(() => itemsOf(links)).toEqual([
      "Joined Jan 1, 2024 Unlink phone was seen with ann. They count as one person.",
      expect.stringMatching(/^Refused Jan 2, 2024 Unlink phone was seen with bob\. They stay apart/),
      "Joined Jan 3, 2024 Unlink old was made an alias of ann. They count as one person.",
    ]);
    await eventually(events).toEqual(["sign up", "view"]);

    const dialog = page.getByRole("dialog");
    await press(links, "Unlink phone from ann");
    await dialog.getByText("This cannot be undone.").waitFor();
    await expectAccessibleAtBothSizes(page);
    await press(dialog, "Cancel");

    await press(page, "Merge with another user");
    await dialog.getByRole("textbox").fill("ann@example");
    await dialog.getByText("No other user matches.").waitFor();
    await press(dialog, "Close");

    await press(links, "Unlink phone from ann");
    await press(dialog, "Unlink");
    await eventually(events).toEqual(["sign up"]);
    expect(await heading(page)).toBe("ann");
    await eventually(async () => (await itemsOf(links))[0]).toMatch(/^Removed Jan 1, 2024 phone was seen with ann/);

    await press(page, "Merge with another user");
    await dialog.getByRole("textbox").fill("robert");
    await dialog.getByRole("option", { name: "bob robert@example.com" }).click();
    await eventually(() => cellsOf(dialog, "Properties that differ")).toEqual([
      ["Property", "Will be", "In place of"],
      ["email", "robert@example.com", "ann@example.com"],
    ]);
    await expectAccessibleAtBothSizes(page);
    expect((await project.person("ann")).userIds).not.toContain("bob");
    await press(dialog, "Merge");
    await eventually(events).toEqual(["buy", "sign up", "view"]);
    await region(page, "Ids")
      .getByText((await project.person("bob")).personId)
      .waitFor();
    expect(await heading(page)).toBe("ann");
    expect(await project.searchPeople({ text: "ann@example.com" })).toMatchObject({
      people: [{ userIds: ["ann", "bob", "old"], properties: { email: "robert@example.com" } }],
    });

    await links.getByRole("button", { name: /^Unlink (ann from bob|bob from ann)$/ }).click();
    await press(dialog, "Unlink");
    await eventually(events).toEqual(["sign up"]);
  }));

test("the live feed shows events as they arrive, unless it is paused", () =>
  withDashboard({}, async ({ page, visit, project }) => {
    await project.ingest([track("ann", "purchase", "1997-03-04T00:00:00Z", { cds: 2 })]);
    await page.clock.install();
    await visit();
    const feed = region(page, "Live feed");
    await eventually(() => itemsOf(feed)).toEqual(["purchase ann cds: 2 Mar 4, 1997"]);
    await feed.getByText("No events since Mar 4, 1997.").waitFor();

    await press(feed, "Pause");
    await project.ingest([track("", HOSTILE, new Date(Date.now() - 5 * MINUTE).toISOString())]);
    await page.clock.runFor(4_000);
    await expectAccessibleAtBothSizes(page);
    expect(await itemsOf(feed)).toHaveLength(1);
    await press(feed, "Resume");
    await eventually(async () => (await itemsOf(feed))[0]).toBe(`${HOSTILE} No id 5m ago`);

    await project.ingest(Array.from({ length: 9 }, () => track("@phone", "view", new Date().toISOString())));
    await page.clock.runFor(4_000);
    await eventually(() => itemsOf(feed)).toEqual(Array(8).fill(expect.stringMatching(/^view phone /)));
    await feed.getByRole("link").first().click();
    await eventually(() => heading(page)).toBe("phone");
  }));

test("erasing shows first what it will take, and again if others have joined the person since", () =>
  withDashboard({}, async ({ page, visit, project }) => {
    const others = ["bob", "cat", HOSTILE];
    await project.ingest([
      track("ann@phone", "view"),
      ...[...others, "dan"].map((userId) => track({ userId }, "view")),
    ]);
    await visit("person", { id: "phone" });
    await press(page, "Erase");
    const dialog = page.getByRole("dialog");
    await eventually(() => textOf(dialog)).toContain('"ann" Ids 2 Events 1 Property writes 0 Rejects 0');

    for (const other of others) await project.merge("ann", other);
    await press(dialog, "Erase for good");
    await eventually(() => textOf(dialog)).toContain("Ids 5 Events 4");
    await dialog.getByRole("status").getByText("3 signed-in users whom you did not name").waitFor();
    await dialog.getByRole("alert").getByText("More users have joined").waitFor();
    await expectAccessibleAtBothSizes(page);
    expect((await project.searchPeople()).total).toBe(2);

    await press(dialog, "Erase for good");
    await eventually(() => cellsOf(page, "People")).toEqual([["Person"], ["dan"]]);
  }));

test("one button exports a person, and asks first if another user is joined to them", () =>
  withDashboard({}, async ({ page, visit, project }) => {
    await project.ingest([track("ann@phone", "view"), track("bob", "buy")]);
    await visit("person", { id: "phone" });
    const namesAfter = async (name) =>
      JSON.parse(await downloadedBy(page, () => press(page, name))).events.map((event) => event.name);
    expect(await namesAfter("Export")).toEqual(["view"]);

    await project.merge("ann", "bob");
    await press(page, "Export");
    await eventually(() => textOf(page.getByRole("dialog"))).toMatch(
      /did not name: "bob".* Nothing was exported\. Cancel/,
    );
    expect(await namesAfter("Export all")).toEqual(["buy", "view"]);
  }));
