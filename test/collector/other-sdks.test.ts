import { brotliCompressSync, constants, gzipSync } from "node:zlib";
import { expect, test, vi } from "vitest";
import { withServer } from "../support/server.ts";
import { eventCounts, funnelPeople, ignoredBy, post } from "./harness.ts";

// Requests as the vendors' SDKs for phones and for other languages make them. They are written from each SDK's source,
// and none of those SDKs runs here.

const [HOUR, DAY] = [3_600_000, 86_400_000];
const TEN = Date.UTC(2024, 0, 31, 10);
const iso = (time) => new Date(time).toISOString();
const basic = (key) => ({ authorization: `Basic ${btoa(`${key}:`)}` });
const gzipped = (body) => gzipSync(typeof body === "string" ? body : JSON.stringify(body));
const GZIP = { "content-encoding": "gzip" };
const FORM = { "content-type": "application/x-www-form-urlencoded" };

/** By name. */
async function stored(project) {
  return Object.fromEntries((await project.events()).events.map((event) => [event.name, event]));
}

test("a slash at the end of a path or of a host never matters", () =>
  withServer(async ({ url, project, keys }) => {
    const key = keys.write;
    const segment = { writeKey: key, batch: [{ type: "track", event: "e" }] };
    const posthog = { api_key: key, batch: [{ event: "e", distinct_id: "u" }] };
    const amplitude = { api_key: key, events: [{ event_type: "e" }] };
    const requests = [
      ...["/v1/import", "/v1/batch", "/v1/b", "/beacon/v1/batch"].map((path) => [path, segment]),
      ["/v1/track", { writeKey: key, event: "e" }],
      ...["/batch", "/e", "/i/v1/analytics/events"].map((path) => [path, posthog]),
      ...["/batch", "/2/httpapi"].map((path) => [path, amplitude]),
      ["/track", { event: "e", properties: { token: key } }],
    ];
    for (const [path, body] of requests)
      for (const spelling of [path, `${path}/`, `/${path}`])
        expect([spelling, (await post(url + spelling, body)).status]).toEqual([spelling, 200]);
    expect(await eventCounts(project)).toEqual({ e: 3 * requests.length });
  }));

test("Segment's Java SDK keeps its context beside the batch, and a call's own fields win", () =>
  withServer(async ({ url, project, keys }) => {
    const call = (event, more) => ({
      type: "track",
      event,
      userId: "ann",
      timestamp: iso(TEN),
      integrations: {},
      ...more,
    });
    const body = {
      batch: [call("plain"), call("own", { context: { locale: "de-DE" }, properties: { library_name: "mine" } })],
      sentAt: iso(Date.now()),
      context: { library: { name: "analytics-java", version: "3.5.2" }, instanceId: "run-1", locale: "en-GB" },
      sequence: 1,
      writeKey: keys.write,
    };
    expect((await post(`${url}/v1/import/`, body)).body).toMatchObject({ success: true, events: 2 });
    const { plain, own } = await stored(project);
    expect(plain.properties).toEqual({ library_name: "analytics-java", library_version: "3.5.2", locale: "en-GB" });
    expect(own.properties).toEqual({ library_name: "mine", library_version: "3.5.2", locale: "de-DE" });

    const swollen = { ...body, batch: Array(300).fill(call("many")), context: { note: "x".repeat(100_000) } };
    expect(await post(`${url}/v1/import/`, swollen)).toMatchObject({ status: 413 });
  }));

test("a phone's context is stored, without its IP address, credentials or traits", () =>
  withServer(async ({ url, project, keys }) => {
    const context = {
      app: { name: "Shop", version: "1.10", build: "77" },
      os: { name: "iOS", version: "18.2" },
      device: { manufacturer: "Apple", model: "iPhone16,1", adTrackingEnabled: false, token: "push-secret" },
      screen: { width: 393 },
      network: { wifi: true, carrier: "", ipAddress: "203.0.113.9", IPv6: "2001:db8::1" },
      location: { country: "Norway", city: "Bodø", latitude: 67.28, zip: "8006", ip: "203.0.113.9" },
      referrer: { url: "https://shop.example/in?token=secret" },
      headers: { "X-Forwarded-For": "203.0.113.9", cookie: "id=7", Authorization: "Bearer 7", "X-API-Key": "7" },
      ...{ locale: "nb-NO", timezone: "Europe/Oslo", ip: "203.0.113.9", traits: { email: "ann@example.com" } },
    };
    const batch = [{ type: "screen", name: "Cart", anonymousId: "d", context }];
    await post(`${url}/v1/b`, gzipped({ batch, writeKey: keys.write }), { ...GZIP, "content-type": "text/plain" });
    expect((await stored(project)).screen.properties).toEqual({
      ...{ name: "Cart", app_name: "Shop", app_version: "1.10", app_build: "77", os_name: "iOS", os_version: "18.2" },
      ...{ device_manufacturer: "Apple", device_model: "iPhone16,1", device_ad_tracking_enabled: false },
      ...{ screen_width: 393, network_wifi: true, locale: "nb-NO", timezone: "Europe/Oslo" },
      ...{ os: "iOS", device: "mobile" },
      ...{ country: "NO", city: "Bodø", location_latitude: 67.28, location_zip: "8006" },
      referrer_url: expect.not.stringContaining("secret"),
    });
  }));

test.each(["analytics-swift", "analytics-kotlin", "Analytics-CSharp"])(
  "a batch that %s closed days ago keeps its day",
  (name) =>
    withServer(async ({ url, project, keys }) => {
      const now = Date.now();
      vi.useFakeTimers({ toFake: ["Date"], now });
      // .NET writes seven decimals.
      const stamp = (time) => iso(time).replace("Z", name.endsWith("CSharp") ? "0000Z" : "Z");
      const send = (event, closedAt, library = name) =>
        post(`${url}/v1/b`, {
          batch: [{ type: "track", event, timestamp: stamp(closedAt - HOUR), context: { library: { name: library } } }],
          sentAt: stamp(closedAt),
          writeKey: keys.write,
        });
      await send("offline", now - 3 * DAY);
      await send("fast clock", now + 2 * DAY);
      await send("unset clock", 2 * HOUR);
      await send("slow clock of another SDK", now - 3 * DAY, "com.rudderstack.android.sdk.core");
      const times = Object.values(await stored(project)).map(({ name, time }) => [name, now - Date.parse(time)]);
      expect(Object.fromEntries(times)).toEqual({
        offline: 3 * DAY + HOUR,
        ...{ "fast clock": HOUR, "unset clock": HOUR, "slow clock of another SDK": HOUR },
      });
    }),
);

test("RudderStack's phone and browser SDKs find a source that is enabled, and then send", () =>
  withServer(async ({ url, project, keys }) => {
    for (const path of ["/sourceConfig?p=android&v=1.28.0", `/sourceConfig/?p=npm&writeKey=${keys.write}`]) {
      const reply = await fetch(url + path, { headers: { ...basic(keys.write), origin: "https://shop.example" } });
      expect(reply.headers.get("access-control-allow-origin")).toBe("https://shop.example");
      const texts = ["id", "name", "writeKey", "workspaceId", "updatedAt"].map((field) => [field, expect.any(String)]);
      expect((await reply.json()).source).toMatchObject({
        ...Object.fromEntries(texts),
        ...{ enabled: true, destinations: [], config: { statsCollection: { metrics: { enabled: false } } } },
      });
    }
    const sentAt = iso(Date.now());
    const call = (type, more) => ({
      type,
      anonymousId: "d",
      channel: "mobile",
      originalTimestamp: iso(TEN),
      sentAt,
      ...more,
    });
    const batch = [
      call("screen", { event: "Cart", properties: { name: "Cart" }, context: { sessionId: 1706695200 } }),
      call("identify", { userId: "ann", context: { traits: { plan: "team" } } }),
    ];
    await post(`${url}/v1/batch`, gzipped({ sentAt, batch }), { ...basic(keys.write), ...GZIP });
    await post(`${url}/beacon/v1/batch?writeKey=${keys.write}`, { sentAt, batch: [call("track", { event: "leave" })] });
    expect((await stored(project)).screen.properties).toEqual({ name: "Cart", session_id: 1706695200 });
    expect(await funnelPeople(project, ["screen", "leave"])).toEqual([1, 1]);
    expect((await project.person("d")).properties).toEqual({ plan: "team" });
  }));

/** An event of Mixpanel's Swift or Android SDK. */
const phoneEvent = (token, event, id, properties) => ({
  event,
  properties: { token, mp_lib: "swift", time: TEN, distinct_id: "$device:d", $device_id: "d", ...properties },
  $mp_metadata: { $mp_event_id: id, $mp_session_id: "5e55", $mp_session_seq_id: 0, $mp_session_start_sec: TEN / 1000 },
});

test("Mixpanel's phone SDKs may send an event again, as JSON or as a compressed form", () =>
  withServer(async ({ url, project, keys }) => {
    const events = ["7a1b2c3d4e5f6071", "ffe2"].map((id) => phoneEvent(keys.write, "open", id));
    expect((await post(`${url}/track/?ip=1`, events)).body).toBe("1");
    const form = new URLSearchParams({ data: btoa(JSON.stringify(events)) }).toString();
    expect((await post(`${url}/track/?ip=1`, gzipped(form), { ...FORM, ...GZIP })).body).toBe("1");
    expect(await eventCounts(project)).toEqual({ open: 2 });
  }));

test("after Swift's createAlias, the device's events and properties are the user's", () =>
  withServer(async ({ url, project, keys }) => {
    const after = { $user_id: "$device:d" };
    await post(`${url}/track/`, [
      phoneEvent(keys.write, "view", "1"),
      phoneEvent(keys.write, "$create_alias", "2", { time: TEN + 1, alias: "ann" }),
      phoneEvent(keys.write, "cart", "3", { time: TEN + 2, ...after }),
      { event: "pay", properties: { token: keys.write, distinct_id: "ann", time: TEN + 3, mp_lib: "jdk" } },
    ]);
    const update = { $token: keys.write, $distinct_id: "$device:d", $device_id: "d", ...after, $set: { plan: "team" } };
    await post(`${url}/engage/`, [update]);
    expect(await funnelPeople(project, ["view", "cart", "pay"])).toEqual([1, 1, 1]);
    expect(await project.person("ann")).toMatchObject({ anonymousIds: ["d"], properties: { plan: "team" } });
  }));

test("a phone whose clock is days fast has its calls stored at their arrival, and a server's are rejected", () =>
  withServer(async ({ url, project, keys }) => {
    const now = Date.now();
    vi.useFakeTimers({ toFake: ["Date"], now });
    const [time, key] = [now + 2 * DAY, keys.write];
    const [timestamp, sentAt] = [iso(time), iso(now)];
    await post(`${url}/track/`, [phoneEvent(key, "mixpanel", "1", { time })]);
    await post(`${url}/engage/`, [{ $token: key, $distinct_id: "ann", $time: time, $set: { plan: "team" } }]);
    // These three were put right between the event and its upload.
    await post(`${url}/2/httpapi`, { api_key: key, events: [{ event_type: "amplitude", platform: "iOS", time }] });
    const posthog = { event: "posthog", distinct_id: "u", timestamp, properties: { $lib: "posthog-android" } };
    await post(`${url}/batch`, { api_key: key, sent_at: sentAt, batch: [posthog] });
    const segment = (event, context) => ({ type: "track", event, timestamp, context });
    const batch = [segment("segment", { device: { type: "ios" } }), segment("server")];
    expect((await post(`${url}/v1/b`, { writeKey: key, sentAt, batch })).body.rejected).toMatchObject([{ index: 1 }]);
    expect((await post(`${url}/import?strict=1`, [phoneEvent(key, "import", "2", { time })])).status).toBe(400);

    const times = Object.values(await stored(project)).map(({ name, time }) => [name, time]);
    expect(Object.fromEntries(times)).toEqual({
      mixpanel: sentAt,
      amplitude: sentAt,
      posthog: sentAt,
      segment: sentAt,
    });
    expect((await project.person("ann")).properties).toEqual({ plan: "team" });
  }));

test("Mixpanel's strict import answers 400 for a bad record and stores the rest, and $ignore drops a call", () =>
  withServer(async ({ url, project, keys }) => {
    const record = (event, $insert_id, more) => ({
      event,
      properties: { distinct_id: "u", time: TEN, $insert_id, ...more },
    });
    const send = (query, records) => post(`${url}/import?${query}`, records, basic(keys.write));
    const records = [record("good", "a"), record("bad", "b", { time: "soon" })];
    expect(await send("strict=1", records)).toMatchObject({
      status: 400,
      body: { code: 400, num_records_imported: 1, failed_records: [{ index: 1, $insert_id: "b" }] },
    });
    for (const reply of [await send("strict=0", records), await send("strict=1", records.slice(0, 1))])
      expect(reply).toMatchObject({ status: 200, body: { code: 200, status: "OK" } });

    const marked = [true, "true", false].map(($ignore) => record(`${typeof $ignore} ${$ignore}`, "c", { $ignore }));
    expect((await send("ip=0", [...marked, { $distinct_id: "u", $ignore: true, $set: { a: 1 } }])).body).toBe("1");
    expect(await eventCounts(project)).toEqual({ good: 1, "boolean false": 1 });
    expect(await ignoredBy(project, "mixpanel")).toEqual({ "calls marked $ignore": 3 });
  }));

test("Amplitude's SDKs give a purchase and a version in several ways, which all come out alike", () =>
  withServer(async ({ url, project, keys }) => {
    const events = {
      java: { price: 3.99, quantity: 3, revenue: null, productId: "hat", revenueType: "sale", version_name: "3.2.1" },
      swift: { price: 3.99, quantity: 3, product_id: "hat", revenue_type: "sale", version_name: "3.2.1" },
      kotlin: {
        event_properties: { $price: 3.99, $quantity: 3, $productId: "hat", $revenueType: "sale" },
        app_version: "3.2.1",
      },
      "one item": { price: "4" },
      refund: { revenue: -10 },
      "all three": { price: 4, quantity: 2, revenue: 99 },
      browser: { event_properties: { $price: 0, $quantity: 1, $revenue: 7 } },
      "no purchase": { event_properties: { price: 4, quantity: 2 } },
    };
    const body = JSON.stringify({
      api_key: keys.write,
      events: Object.entries(events).map(([event_type, more]) => ({
        event_type,
        user_id: "ann",
        device_id: null,
        ...more,
      })),
    });
    expect((await post(`${url}/2/httpapi`, body)).body).toMatchObject({
      ...{ code: 200, events_ingested: 8, payload_size_bytes: body.length, server_upload_time: expect.any(Number) },
    });
    const { java, swift, kotlin, ...others } = await stored(project);
    const purchase = { revenue: 11.97, price: 3.99, quantity: 3, productId: "hat", revenueType: "sale" };
    const exported = Object.fromEntries(Object.entries(purchase).map(([name, value]) => [`$${name}`, value]));
    for (const { properties } of [java, swift, kotlin])
      expect(properties).toEqual({ ...purchase, ...exported, app_version: "3.2.1" });
    const revenues = Object.values(others).map(({ name, properties }) => [name, properties.revenue]);
    expect(Object.fromEntries(revenues)).toEqual({ "one item": 4, refund: -10, "all three": 8, browser: 7 });
  }));

test("Amplitude's older SDKs for Android and iOS send a form", () =>
  withServer(async ({ url, project, keys }) => {
    const event = {
      ...{
        event_type: "revenue_amount",
        timestamp: TEN,
        user_id: null,
        device_id: "d",
        uuid: "e1",
        version_name: "2 & up",
      },
      ...{ api_properties: { special: "revenue_amount", price: 2, quantity: 3 }, event_properties: {} },
    };
    const send = (client) => {
      const form = new URLSearchParams({ v: "2", client, e: JSON.stringify([event]), upload_time: `${Date.now()}` });
      return post(`${url}/2/httpapi`, form.toString(), FORM);
    };
    for (const _ of ["first", "again"]) expect(await send(keys.write)).toMatchObject({ status: 200, body: "success" });
    expect(await send("wrong")).toMatchObject({ status: 400, body: "invalid_api_key" });
    expect((await project.events()).events).toMatchObject([
      { time: iso(TEN), anonymousId: "d", properties: { revenue: 6, app_version: "2 & up" } },
    ]);
  }));

/** A zstd frame with this window descriptor. A block is its bytes, or a byte and how often it comes. */
function zstd(window, ...blocks) {
  const parts = blocks.map((block, i) => {
    const [bytes, type, size] = Array.isArray(block)
      ? [Buffer.from(block[0]), 1, block[1]]
      : [Buffer.from(block), 0, block.length];
    const header = Buffer.alloc(3);
    header.writeUIntLE(8 * size + 2 * type + Number(i === blocks.length - 1), 0, 3);
    return Buffer.concat([header, bytes]);
  });
  return Buffer.concat([Buffer.of(0x28, 0xb5, 0x2f, 0xfd, 0, window << 3), ...parts]);
}

test("PostHog's bodies may be in zstd or brotli, within the limits of any other", () =>
  withServer(async ({ url, project, keys }) => {
    const json = JSON.stringify({ batch: [{ event: "e", distinct_id: "u" }] });
    const send = async (encoding, body) => {
      const headers = { authorization: `Bearer ${keys.write}`, "content-encoding": encoding };
      return (await post(`${url}/i/v1/analytics/events`, body, headers)).status;
    };
    const [window128KB, window1GB, spaces] = [7, 20, [" ", 128 << 10]];
    const frame = zstd(window128KB, json.slice(0, 9), [" ", 5], json.slice(9));
    expect([await send("zstd", frame), await send("br", brotliCompressSync(json))]).toEqual([200, 200]);
    // A proxy has decompressed it.
    expect(await send("zstd", json)).toBe(200);
    expect(await eventCounts(project)).toEqual({ e: 3 });

    for (const damaged of [
      frame.subarray(0, -4),
      Buffer.concat([frame, zstd(window1GB, " ")]),
      zstd(0, ...Array(2_000).fill(""), json),
    ])
      expect(await send("zstd", damaged)).toBe(400);
    expect(await send("br", json)).toBe(400);
    expect(await send("zstd", zstd(window1GB, json))).toBe(413);
    expect(await send("zstd", zstd(window128KB, json, ...Array(170).fill(spaces)))).toBe(413);
    expect(
      await send(
        "br",
        brotliCompressSync(Buffer.alloc(21 << 20, " "), { params: { [constants.BROTLI_PARAM_QUALITY]: 2 } }),
      ),
    ).toBe(413);
  }));
