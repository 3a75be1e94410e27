import { expect, vi } from "vitest";
import { callApi, withServer } from "../support/server.ts";
import { sharedChromium } from "./chromium.ts";
import { Network } from "./network.ts";

/** The SDKs take "HeadlessChrome" for a bot. */
const USER_AGENT =
  "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";

/**
 * Runs `use({ page, context, network, project, writeKey, ask, count, countBy, whoDid })` with a new browser profile and an empty
 * project. Fails if a page threw, or tried to reach any other host.
 */
export function withVisit(use) {
  return withServer(
    async ({ url, project, keys }) => {
      const browser = await sharedChromium();
      const network = new Network(url);
      const context = await browser.newContext({ proxy: { server: await network.listen() }, userAgent: USER_AGENT });
      const errors = [];
      context.on("weberror", (thrown) => errors.push(thrown.error().message));
      try {
        const page = await context.newPage();
        await use({ page, context, network, project, writeKey: keys.write, ...questionsTo(url, keys.secret) });
        expect({ errors, strays: network.strays }).toEqual({ errors: [], strays: [] });
      } finally {
        await context.close();
        network.close();
      }
    },
    { trustedProxies: ["loopback"] },
  );
}

function questionsTo(url, key) {
  async function ask(question) {
    const { status, body } = await callApi(`${url}/api/query`, key, question);
    expect(status, JSON.stringify(body)).toBe(200);
    return body;
  }

  async function count(event, measure = "count") {
    return (await ask({ kind: "trend", metrics: [{ event, measure }] })).metrics[0].total;
  }

  /** Counts by the values of `breakdown`, which are joined by spaces, with "-" for unset. */
  async function countBy(event, ...breakdown) {
    const { groups } = await ask({ kind: "trend", metrics: [{ event }], breakdown });
    const entries = groups.map(({ key, metrics }) => [key.map((value) => value ?? "-").join(" "), metrics[0].total]);
    return Object.fromEntries(entries);
  }

  /** The user ids of each person who did `event`, sorted. */
  async function whoDid(event) {
    const { people } = await ask({ kind: "people", of: { kind: "funnel", steps: [event, event] }, step: 1 });
    return people.map(({ userIds }) => userIds).sort();
  }

  return { ask, count, countBy, whoDid };
}

/** Waits until `read()` gives `expected`. */
export function eventually(read, expected) {
  return vi.waitFor(async () => expect(await read()).toEqual(expected), { timeout: 45_000, interval: 200 });
}
