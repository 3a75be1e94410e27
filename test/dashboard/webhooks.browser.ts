import { expect, test } from "vitest";
import { expectAccessible, PHONE, press, withDashboard } from "./harness.ts";

test("a webhook's key is set and removed beside its URL", () =>
  withDashboard({ key: "secret" }, async ({ page, visit, project }) => {
    await visit("data", { tab: "sources" });
    await page.getByText(/^http:.*\/webhooks\/mailgun\/ff_write_/).waitFor();
    await press(page, "Set key of Mailgun");
    await page.getByLabel("HTTP webhook signing key").fill("short");
    await press(page, "Save key");
    await page.getByText("at least 16 characters").waitFor();
    await page.getByLabel("HTTP webhook signing key").fill("0123456789abcdef");
    await press(page, "Save key");
    await page.getByText("Key set", { exact: true }).waitFor();
    expect(await project.webhooks.keyOf("mailgun")).toBe("0123456789abcdef");
    await page.setViewportSize(PHONE.viewport);
    await expectAccessible(page);

    await press(page, "Remove key of Mailgun");
    await press(page.getByRole("dialog"), "Remove key");
    await page.getByText("Key set", { exact: true }).waitFor({ state: "detached" });
    expect(await project.webhooks.keyOf("mailgun")).toBeUndefined();
  }));
