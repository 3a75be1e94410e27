import { expect, test } from "vitest";
import { factsOfMessage } from "../../src/sources/protocols/message.ts";
import { callApi, withServer } from "../support/server.ts";

const post = (url, body) => callApi(url, undefined, body);
const funnel = async (project, steps) =>
  (await project.query({ kind: "funnel", steps })).steps.map(({ people }) => people);
const message = (call, receivedAt) =>
  factsOfMessage(Buffer.from(JSON.stringify(call)), { receivedAt, timezone: "UTC" });

test("a retried call does not undo a newer write of a person's property", () =>
  withServer(async ({ url, project, keys }) => {
    for (const plan of ["free", "pro", "free"]) {
      await post(`${url}/v1/batch`, {
        writeKey: keys.write,
        batch: [{ type: "identify", userId: "ann", messageId: plan, traits: { plan } }],
      });
      await post(`${url}/batch/`, {
        api_key: keys.write,
        batch: [{ event: "e", uuid: `bob-${plan}`, distinct_id: "bob", properties: { $set: { plan } } }],
      });
    }
    for (const id of ["ann", "bob"]) expect((await project.person(id)).properties).toEqual({ plan: "pro" });
  }));

test("writes with no time count in order of arrival, across requests and messages", () =>
  withServer(async ({ url, project, keys }) => {
    const update = (id, n) => ({ $token: keys.write, $distinct_id: id, $set: { n } });
    await post(
      `${url}/engage`,
      Array.from({ length: 2_000 }, (_, n) => update("ann", n + 1)),
    );
    await post(`${url}/engage`, update("ann", 0));
    const now = Date.now();
    await project.write(
      [...message(update("bob", 9), now), ...message(update("bob", 0), now), ...message(update("bob", 5), now - 1_000)],
      "kafka",
    );
    for (const id of ["ann", "bob"]) expect((await project.person(id)).properties).toEqual({ n: 0 });
  }));

test("a zero time is no time, and one before 1970 is rejected", () =>
  withServer(async ({ url, project, keys }) => {
    const before = Date.now();
    const times = ["0001-01-01T00:00:00Z", "1970-01-01T00:00:00Z", new Date().toISOString(), "1901-01-01T00:00:00Z"];
    const batch = times.map((timestamp) => ({ type: "track", event: "e", userId: "ann", timestamp }));
    const { body } = await post(`${url}/v1/batch`, { writeKey: keys.write, sentAt: times[0], batch });
    expect(body).toMatchObject({ events: 3, rejected: [{ index: 3, reason: "The call's time is before 1970." }] });
    expect((await project.vocabulary()).events[0].firstTime).toBeGreaterThanOrEqual(before);
  }));

test("a group call, and Mixpanel's alias and merge of an unprefixed device, join the device to its user", () =>
  withServer(async ({ url, project, keys }) => {
    const call = (event, distinct_id, more = {}) => ({
      event,
      properties: { token: keys.write, distinct_id, ...more },
    });
    await post(`${url}/track`, [
      ...["d1", "d2", "d3"].map((device) => call("view", device, { $device_id: device })),
      call("$create_alias", "d1", { alias: "ann" }),
      call("$merge", "bob", { $distinct_ids: ["d2", "bob"] }),
      ...["ann", "bob", "cat"].map((user) => call("buy", user)),
    ]);
    await post(`${url}/v1/batch`, {
      writeKey: keys.write,
      batch: [{ type: "group", userId: "cat", anonymousId: "d3", groupId: "g" }],
    });
    expect(await funnel(project, ["view", "buy"])).toEqual([3, 3]);
  }));

test("a message's format is not guessed at the cost of its ids, and a nested address is dropped", () => {
  const now = Date.now();
  const properties = { $set: { $ip: "203.0.113.9" }, zip: 1 };
  expect(message({ type: "track", event: "e", userId: "ann", event_type: "click", properties }, now)).toMatchObject([
    { name: "e", userId: "ann", properties: new Map([["zip", 1]]) },
  ]);
  expect(message({ event: "e", user_id: "ann", timestamp: "2024-01-01T00:00:00Z", properties: {} }, now)).toMatchObject(
    [{ type: "reject" }],
  );
});

test("PostHog's property token is kept where it is not the key", () => {
  const tokenOf = ($lib, token) =>
    message({ event: "swap", distinct_id: "ann", properties: { $lib, token } }, Date.now())[0].properties.get("token");
  expect([tokenOf("posthog-node", "ETH"), tokenOf("posthog-node", "phc_1"), tokenOf("web", "my-key")]).toEqual([
    "ETH",
    undefined,
    undefined,
  ]);
});
