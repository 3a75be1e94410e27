import { expect, test } from "vitest";
import { SHOP } from "./network.ts";
import { callsIn, drained, storedCalls, withScript } from "./script-page.ts";
import { eventually } from "./visit.ts";

/** So that only a beacon can deliver. */
const NO_FETCH = "window.fetch = () => new Promise(() => {});";
/** Notes each wait that the script asks for, and cuts it short. */
const QUICK_TIMERS = `window.waitsMs = [];
  const wait = setTimeout;
  window.setTimeout = (action, ms) => { waitsMs.push(ms); return wait(action, 20); };`;

const idsIn = (post) => callsIn(post).map(({ messageId }) => messageId);

test("retries back off, honour Retry-After, and keep their event ids", () =>
  withScript(
    async ({ page, network, count }) => {
      const faults = [
        { status: 503, headers: { "retry-after": "120" } },
        { status: 502, isStored: true },
        ...[500, 408, 429, 429, 429, 429, 429].map((status) => ({ status })),
      ];
      network.interfere = () => faults.shift();
      await page.goto(SHOP);
      await drained(page);

      expect(network.posts.map(({ status }) => status)).toEqual([503, 502, 500, 408, 429, 429, 429, 429, 429, 200]);
      expect(new Set(network.posts.flatMap(idsIn)).size).toBe(1);
      expect(await count("page")).toBe(1);
      const [, asked, second, third] = await page.evaluate(() => waitsMs);
      expect(asked).toBeGreaterThanOrEqual(120_000);
      expect(second).toSatisfy((ms) => ms >= 2_000 && ms <= 3_000);
      expect(third).toSatisfy((ms) => ms >= 4_000 && ms <= 6_000);
    },
    { before: QUICK_TIMERS },
  ));

test("a batch that is refused as bad is given up, and later calls go on", () =>
  withScript(
    async ({ page, network, count }) => {
      network.interfere = (post) => (callsIn(post)[0].type === "page" ? { status: 400 } : undefined);
      await page.goto(SHOP);
      await drained(page);
      await page.evaluate(() => footfall.track("buy"));
      await drained(page);
      expect(network.posts.map((post) => post.status)).toEqual([400, 200]);
      expect([await count("page"), await count("buy")]).toEqual([0, 1]);
    },
    { before: QUICK_TIMERS },
  ));

test("a wrong key is reported on the console, and not tried again", () =>
  withScript(async ({ page, network, writeKey }) => {
    const warnings = [];
    page.on("console", (message) => warnings.push(message.text()));
    network.files["/"] = network.files["/"].replace(writeKey, "mistyped");
    await page.goto(SHOP);
    await drained(page);
    expect(network.posts.map(({ status }) => status)).toEqual([401]);
    expect(warnings).toContain("Footfall: Calls were refused with status 401.");
  }));

test("while the server is away the queue keeps the newest calls, also through a reload", () =>
  withScript(
    async ({ page, network, ask }) => {
      network.interfere = () => ({ status: 0 });
      await page.goto(SHOP);
      await page.evaluate(() => {
        for (let n = 1; n <= 100; n++) footfall.track("note", { n, text: "x".repeat(10_000) });
      });
      await eventually(() => network.posts.length > 0, true);
      await page.reload();
      expect((await storedCalls(page)).join("").length).toBeLessThanOrEqual(500_000);
      network.interfere = () => undefined;
      await drained(page);

      const newest = { event: "note", filters: [{ property: "n", op: "gt", value: 52 }] };
      const { metrics } = await ask({ kind: "trend", metrics: [{ event: "note" }, newest] });
      expect(metrics.map(({ total }) => total)).toEqual([48, 48]);
    },
    { before: `${QUICK_TIMERS} navigator.sendBeacon = () => false;` },
  ));

test("leaving sends a beacon, with calls that the page makes as it goes", () =>
  withScript(
    async ({ page, count }) => {
      await page.goto(SHOP);
      await page.evaluate(() => {
        footfall.track("click");
        addEventListener("pagehide", () => footfall.track("leave"));
      });
      await page.goto(`${SHOP}/untracked`);
      await eventually(() => Promise.all(["page", "click", "leave"].map((event) => count(event))), [1, 1, 1]);
    },
    { before: NO_FETCH },
  ));

test("closing the tab sends what fits in a beacon, and the next visit sends the rest", () =>
  withScript(async ({ page, context, network, count }) => {
    await page.goto(SHOP);
    await drained(page);
    await page.evaluate(() => {
      window.fetch = () => new Promise(() => {});
      footfall.track("big", { text: "x".repeat(70_000) });
      // Three bytes a character, so that two fit.
      for (let n = 0; n < 5; n++) footfall.track("note", { text: "茶".repeat(8_000) });
    });
    await page.close({ runBeforeUnload: true });
    await eventually(() => count("note"), 2);
    expect(Math.max(...network.posts.map(({ body }) => body.length))).toBeLessThan(65_536);

    const next = await context.newPage();
    await next.goto(SHOP);
    await drained(next);
    expect([await count("note"), await count("big")]).toEqual([5, 1]);
  }));

test("a device whose clock is a year fast has its events dated today", () =>
  withScript(async ({ page, ask }) => {
    const today = () => new Date().toISOString().slice(0, 10);
    const dayAtStart = today();
    await page.clock.setSystemTime(Date.now() + 365 * 86_400_000);
    await page.goto(SHOP);
    await drained(page);
    const { buckets, metrics } = await ask({ kind: "trend", metrics: [{ event: "page" }] });
    expect(metrics[0].values).toEqual([1]);
    expect([dayAtStart, today()]).toContain(buckets[0]);
  }));
