import { expect, test, vi } from "vitest";
import { factsOfKafkaMessage } from "../../src/sources/kafka/message-facts.ts";
import { DAY, HOUR, MINUTE } from "../support/calls.ts";
import { withServer } from "../support/server.ts";
import { post } from "./harness.ts";

const NOW = Date.parse("2026-06-15T12:00:00Z");
const iso = (time) => (time === undefined ? undefined : new Date(time).toISOString());

/** Each vendor's request for events of `[name, time]`, where the name is also the event id. */
const VENDORS = {
  segment: (key, events, sentAt) => [
    "/v1/batch",
    {
      writeKey: key,
      sentAt: iso(sentAt),
      batch: events.map(([event, time]) => ({
        type: "track",
        userId: "u",
        event,
        messageId: event,
        timestamp: iso(time),
      })),
    },
  ],
  posthog: (key, events, sentAt) => [
    "/batch/",
    {
      api_key: key,
      sent_at: iso(sentAt),
      batch: events.map(([event, time]) => ({ distinct_id: "u", event, uuid: event, timestamp: iso(time) })),
    },
  ],
  amplitude: (key, events, sentAt) => [
    "/2/httpapi",
    {
      api_key: key,
      client_upload_time: iso(sentAt),
      events: events.map(([name, time]) => ({ user_id: "u", event_type: name, insert_id: name, time })),
    },
  ],
  mixpanel: (token, events) => ["/track", mixpanelCalls(token, events, { mp_lib: "android" })],
  mixpanelSeconds: (token, events) => ["/track", mixpanelCalls(token, inSeconds(events))],
  mixpanelImport: (token, events) => ["/import", mixpanelCalls(token, inSeconds(events))],
};
const inSeconds = (events) => events.map(([name, time]) => [name, time / 1000]);
const mixpanelCalls = (token, events, more = {}) =>
  events.map(([event, time]) => ({ event, properties: { token, distinct_id: "u", $insert_id: event, time, ...more } }));

/** `send` gives the time at which each event is stored. The same arguments make the same request. */
function withClock(use) {
  return withServer(({ url, keys, project }) => {
    vi.useFakeTimers({ toFake: ["Date"], now: NOW });
    const send = async (vendor, times, sentAt?) => {
      const events = times.map((time) => [`${vendor} ${time} ${sentAt}`, time]);
      const [path, body] = VENDORS[vendor](keys.write, events, sentAt);
      expect((await post(url + path, body)).status).toBe(200);
      const stored = (await project.vocabulary()).events;
      expect(stored.filter((word) => word.events > 1)).toEqual([]);
      return events.map(([name]) => stored.find((word) => word.name === name)?.firstTime);
    };
    return use(send, project);
  });
}

const SINCE_1970 = [0, 5_000, 9 * HOUR, 5 * DAY, 12 * DAY, 30 * DAY, 300 * DAY, -8 * HOUR];
const dates = (...texts) => texts.map((text) => Date.parse(text));

test("a clock that was never set gives the time of arrival, from every vendor, and a retry is a repeat", () =>
  withClock(async (send, project) => {
    const others = dates("1601-01-01", "1899-12-30", "1900-03-01", "1904-01-01", "1980-01-06", "2001-01-01T00:00:05Z");
    const sendAll = async () => {
      for (const vendor of ["segment", "posthog", "amplitude", "mixpanel", "mixpanelSeconds"]) {
        const times = [...SINCE_1970, ...others];
        expect([vendor, await send(vendor, times)]).toEqual([vendor, times.map(() => NOW)]);
      }
      // Seconds, which the sender took for milliseconds.
      expect(await send("segment", [NOW / 1000])).toEqual([NOW]);
    };
    await sendAll();
    vi.setSystemTime(NOW + 20 * HOUR);
    await sendAll();
    const { query } = await project.query({ kind: "trend", metrics: [{}], interval: "hour" });
    expect(query).toMatchObject({ from: "2026-06-15", to: "2026-06-15" });
  }));

test("real history keeps its times", () =>
  withClock(async (send) => {
    const history = dates("1975-05-05", "1997-01-01", "2000-01-01", "2000-01-01T09:30:00Z", "2001-01-01", "2024-01-31");
    for (const vendor of Object.keys(VENDORS)) expect([vendor, await send(vendor, history)]).toEqual([vendor, history]);
    const doubtful = dates("1980-01-06", "2000-01-01T00:00:05Z");
    expect(await send("mixpanelImport", [...doubtful, 5_000])).toEqual([...doubtful, NOW]);
    expect(await send("amplitude", [Date.parse("2024-01-31") / 1000])).toEqual(dates("2024-01-31"));
  }));

test("a request that the same wrong clock stamped keeps its calls' ages", () =>
  withClock(async (send) => {
    const starts = [0, -8 * HOUR, 5 * DAY, 18 * DAY, 200 * DAY, ...dates("1904-01-01", "2000-01-01", "2001-02-01")];
    for (const vendor of ["segment", "posthog", "amplitude"])
      for (const start of starts) {
        const stored = await send(vendor, [start, start + 5_000, start + MINUTE], start + 2 * MINUTE);
        expect([vendor, start, stored]).toEqual([vendor, start, [NOW - 120_000, NOW - 115_000, NOW - 60_000]]);
      }
  }));

test("a clock that was set or reset between a call and its request moves nothing", () =>
  withClock(async (send) => {
    for (const vendor of ["segment", "posthog", "amplitude"]) {
      expect(await send(vendor, [5_000, NOW - HOUR], NOW - 5 * MINUTE)).toEqual([NOW, NOW - 55 * MINUTE]);
      expect(await send(vendor, [NOW - HOUR, 5 * HOUR], 10_000)).toEqual([NOW - HOUR, NOW]);
      expect(await send(vendor, [0], 90 * DAY)).toEqual([NOW]);
    }
  }));

test("in Kafka such a call gets its message's time, unless that was never set either", () => {
  vi.useFakeTimers({ toFake: ["Date"], now: NOW });
  const timeOf = (time, call) => {
    const value = Buffer.from(
      JSON.stringify("event_type" in call ? call : { type: "track", userId: "u", event: "e", ...call }),
    );
    return factsOfKafkaMessage({ offset: 0n, time, value }, { topic: "t", partition: 0, timezone: "UTC" });
  };
  expect(timeOf(NOW - DAY, { timestamp: iso(40 * DAY) })).toMatchObject([{ time: NOW - DAY }]);
  expect(timeOf(NOW - DAY, { event_type: "e", time: 5 * DAY })).toMatchObject([{ time: NOW - DAY }]);
  expect(timeOf(5_000, { timestamp: iso(5_000) })).toMatchObject([{ time: NOW }]);
  expect(timeOf(NOW / 1000, {})).toMatchObject([{ time: NOW }]);
});
