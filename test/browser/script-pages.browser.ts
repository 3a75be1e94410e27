import { expect, test } from "vitest";
import { SHOP } from "./network.ts";
import { callsIn, drained, withScript } from "./script-page.ts";
import { eventually } from "./visit.ts";

/** Runs each step in the page, with a turn of its event loop after each. */
async function navigate(page, ...steps) {
  for (const step of steps) {
    await page.evaluate(step);
    await page.evaluate(() => new Promise((resolve) => setTimeout(resolve)));
  }
}

const goBack = () =>
  new Promise((resolve) => {
    addEventListener("popstate", () => resolve());
    history.back();
  });

test("a single-page app counts each page once, and the campaign and referrer only on landing", () =>
  withScript(async ({ page, network, countBy }) => {
    await page.goto(`${SHOP}/?utm_source=news&utm_campaign=spring`, { referer: "http://search.test/" });
    await navigate(
      page,
      () => history.replaceState(null, "", "/"),
      () => history.pushState(null, "", "/"),
      () => footfall.track("browse"),
      () => {
        history.pushState(null, "", "/old-tea");
        history.replaceState(null, "", "/tea");
        document.title = "Tea";
      },
      () => history.replaceState(null, "", "/tea?q=gr"),
      () => {
        history.pushState(null, "", "/cart");
        footfall.track("add");
      },
      goBack,
      () => history.replaceState(null, "", "/login"),
    );
    await drained(page);

    expect(await countBy("page", "path", "utm_source")).toEqual({
      "/ news": 1,
      "/tea -": 2,
      "/cart -": 1,
      "/login -": 1,
    });
    expect(await countBy("browse", "utm_campaign", "referrer_domain")).toEqual({ "spring search.test": 1 });
    expect(await countBy("add", "path", "utm_campaign")).toEqual({ "/cart -": 1 });
    expect(await countBy("page", "browser", "os", "device")).toEqual({ "Chrome Linux desktop": 5 });
    expect(await countBy("page", "country")).toEqual({ DE: 5 });
    expect(network.posts.flatMap(callsIn)[2].context.page).toEqual({
      url: `${SHOP}/tea`,
      path: "/tea",
      referrer: `${SHOP}/?utm_source=news&utm_campaign=spring`,
      title: "Tea",
    });
  }));

test("a hash router's pages count, and other fragments are neither counted nor sent", () =>
  withScript(async ({ page, network, countBy }) => {
    await page.goto(`${SHOP}/#access_token=private`);
    await navigate(
      page,
      () => location.assign("#reviews"),
      () => location.assign("#/cart?step=1"),
    );
    await drained(page);
    expect(await countBy("page", "path")).toEqual({ "/": 1, "/cart": 1 });
    expect(network.posts.map(({ body }) => body).join()).not.toContain("private");
  }));

test("a second tag doubles nothing", () =>
  withScript(async ({ page, network, tag, countBy }) => {
    network.files["/"] += tag;
    await page.goto(SHOP);
    await navigate(page, () => history.pushState(null, "", "/tea"));
    await drained(page);
    expect(await countBy("page", "path")).toEqual({ "/": 1, "/tea": 1 });
  }));

test("a page that comes back from the browser's cache is viewed again", () =>
  withScript(async ({ page, count, countBy }) => {
    await page.goto(SHOP);
    await page.evaluate(() => addEventListener("pageshow", ({ persisted }) => footfall.track("shown", { persisted })));
    await drained(page);
    await page.goto(`${SHOP}/untracked`);
    await page.goBack({ waitUntil: "commit" });
    await eventually(() => countBy("shown", "persisted"), { true: 1 });
    expect(await count("page")).toBe(2);
  }));
