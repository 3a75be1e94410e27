import { expect, test } from "vitest";
import { SHOP } from "./network.ts";
import { eventually, withVisit } from "./visit.ts";

test("a visit fails if its page tries any other host, by http or https", async () => {
  const visit = withVisit(async ({ page, network }) => {
    network.files["/"] = '<img src="http://plain.test/"><script>navigator.sendBeacon("https://secure.test/")</script>';
    await page.goto(SHOP);
    await eventually(() => new Set(network.strays), new Set(["http://plain.test/", "secure.test:443"]));
  });
  await expect(visit).rejects.toMatchObject({ actual: { strays: expect.arrayContaining(["secure.test:443"]) } });
});
