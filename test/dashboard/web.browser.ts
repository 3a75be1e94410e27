import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE, track } from "../support/calls.ts";
import { HOSTILE, region } from "./builder.ts";
import { cellsOf, eventually, expectAccessibleAtBothSizes, press, textOf, withDashboard } from "./harness.ts";

const WEEK = 7 * DAY;
const SECOND_WEEK = { q: JSON.stringify({ from: "2024-01-08", to: "2024-01-14" }) };

/** A page view each minute. Only the first has the visit's properties. */
const visitOf = (who, name, start, paths, properties) =>
  paths.map((path, i) => track(who, name, start + i * MINUTE, { path, ...(i === 0 && properties) }));

const GERMAN = { country: "DE", browser: "Firefox", os: "Linux", device: "desktop" };
const MAIL = { utm_source: "letter", utm_medium: "email", utm_campaign: "sale" };
const EVENTS = [
  // The week before: two visits of one page and of two.
  ...visitOf("ann", "page", HOUR, ["/"], GERMAN),
  ...visitOf("eve", "page", HOUR, ["/", "/docs"], GERMAN),
  // Five visits, of 2, 0, 1, 0 and 7 minutes.
  ...visitOf("ann", "page", WEEK, ["/", "/pricing", "/docs"], { ...GERMAN, referrer_domain: "google.com" }),
  ...visitOf("ann", "page", WEEK + DAY, ["/pricing"], GERMAN),
  ...visitOf("bob", "$pageview", WEEK, ["/pricing", "/pricing"], { ...MAIL, country: "FR", browser: "Safari" }),
  ...visitOf("@cat", "$pageview", WEEK, ["/"], { country: HOSTILE, referrer_domain: "bing.com" }),
  track("@cat", "$pageleave", WEEK + MINUTE),
  ...visitOf("dan", "Screen", WEEK, ["/"], GERMAN),
  track("dan", "play", WEEK + 7 * MINUTE),
  // From a server, outside any visit. Fay saw no page.
  ...["bob", "bob", "fay"].map((who, i) => track(who, "purchase", WEEK + 3 * DAY + i * HOUR)),
];

test("the Web page adds up any vendor's page views, and each row filters it", () =>
  withDashboard({}, async ({ page, visit, project }) => {
    const link = (name, scope = page) => scope.getByRole("link", { name, exact: true }).click();
    const rowsOf = async (table) => (await cellsOf(page, table)).slice(1).map((cells) => cells.join(" "));
    const figures = () => region(page, "Traffic").locator(".figure").allInnerTexts();

    await visit("web", SECOND_WEEK);
    await page.getByText("No page views yet").waitFor();
    await project.ingest(EVENTS);
    await project.definitions.update({ events: { Screen: { aliases: ["pageview"] } } });
    await page.reload();
    await eventually(() => textOf(page.getByRole("navigation", { name: "Figures" }))).toBe(
      "Visitors 4 ↑ 100% Visits 5 ↑ 150.0% Page views 8 ↑ 166.7% Bounce rate 40.0% ↓ 10.0 pts Visit duration 2m ↑ 300.0%",
    );
    await eventually(() => rowsOf("Channel")).toEqual(["Direct 2 50%", "Organic Search 2 50%", "Email 1 25%"]);
    await eventually(() => rowsOf("Page")).toEqual(["/ 3 75%", "/pricing 2 50%", "/docs 1 25%"]);
    await eventually(() => rowsOf("Country")).toEqual(["Germany 2 50%", `${HOSTILE} 1 25%`, "France 1 25%"]);
    await eventually(() => rowsOf("Goal")).toEqual(["purchase 1 2 25.0%"]);
    await page.getByText("0 on the site now").waitFor();

    await link("Campaigns", region(page, "Sources"));
    await eventually(() => rowsOf("Campaign")).toEqual(["sale 1 25%"]);
    await link("Exits");
    await eventually(() => rowsOf("Exit page")).toEqual(["/ 2 50%", "/pricing 2 50%", "/docs 1 25%"]);
    await link("Top");

    // Three visits saw it. Of the two that entered by it, one bounced.
    await link("/pricing");
    await eventually(figures).toEqual(["2", "3", "4", "50.0%", "30s"]);
    await link("Germany");
    await eventually(figures).toEqual(["1", "2", "2", "100%", "0s"]);
    await eventually(() => rowsOf("Goal")).toEqual(["purchase 0 0 0%"]);
    await expectAccessibleAtBothSizes(page);
    await link("Remove the filter Page is /pricing");
    await page.reload();
    await eventually(figures).toEqual(["2", "3", "5", "33.3%", "3m"]);
    await link("Remove the filter Country is Germany");
    await link("(not set)", region(page, "Devices"));
    await eventually(figures).toEqual(["1", "1", "1", "100%", "0s"]);
    await page.goBack();

    await press(page, "Choose goals");
    await page.getByRole("option", { name: "play" }).click();
    await page.keyboard.press("Escape");
    await eventually(() => rowsOf("Goal")).toEqual(["purchase 1 2 25.0%", "play 1 1 25.0%"]);
    await link("purchase");
    await eventually(figures).toEqual(["1", "1", "2", "0%", "1m"]);
    await eventually(() => rowsOf("Country")).toEqual(["France 1 100%"]);
    expect(await rowsOf("Goal")).toEqual(["purchase 1 2 25.0%", "play 1 1 25.0%"]);

    await link("Open Countries as a question");
    await eventually(() => textOf(page.getByRole("table"))).toMatch(/FR 1/);
    expect(page.url()).toContain("/trend?");

    const ago = (minutes) => new Date(Date.now() - minutes * MINUTE).toISOString();
    await project.ingest([
      ...[0, 2, 9].map((minutes) => track("ann", "page", ago(minutes))),
      track("bob", "$pageview", ago(4)),
      track("dan", "page", ago(6)),
      track("fay", "purchase", ago(1)),
    ]);
    await visit("web", SECOND_WEEK);
    await press(page, "2 on the site now");
    await eventually(async () => (await rowsOf("People")).sort()).toEqual(["ann", "bob"]);
  }));
