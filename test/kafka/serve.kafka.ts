import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { withShell } from "../support/cli.ts";
import { anyTopic, eventually, mockTopic, numberedCalls } from "./cluster.ts";
import { makeCertificate, startGateway } from "./gateway.ts";

const READ_KEY = "read-key-for-the-kafka-tests";
const headers = { authorization: `Bearer ${READ_KEY}`, "content-type": "application/json" };

const serve = (shell, flags, env = {}) => shell.serve(flags, { FOOTFALL_READ_KEY: READ_KEY, ...env });

/** How many events of this name are stored, and how many different numbers they bear. */
async function stored(server, event) {
  const metrics = [{ event }, { event, measure: "distinct", property: "number" }];
  const body = JSON.stringify({ kind: "trend", interval: "month", metrics });
  const answer = await (await fetch(`${server.url}/api/query`, { method: "POST", headers, body })).json();
  return answer.metrics.map(({ total }) => total);
}

async function metric(server, name) {
  const lines = (await (await fetch(`${server.url}/metrics`, { headers })).text()).split("\n");
  return lines.filter((line) => line.startsWith(name));
}

async function total(server, name) {
  const lines = await metric(server, name);
  return lines.length === 0 ? undefined : lines.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
}

const expectOnce = (server, event, count) =>
  eventually(async () => {
    expect(await stored(server, event)).toEqual([count, count]);
    expect(await total(server, "footfall_kafka_lag")).toBe(0);
  });

const errorsOf = (server) => server.stderr.split("\n").filter((line) => line.includes('"level":"error"'));

test("each codec is read, and an idle topic has no lag", () =>
  withShell(async (shell) => {
    const topic = await anyTopic();
    const codecs = ["none", "gzip", "snappy", "lz4", "zstd"];
    for (const codec of codecs)
      await topic.produce(numberedCalls(0, 4_000, codec), ["-X", `compression.codec=${codec}`]);
    // kcat quietly sends plain batches where it thinks that the broker lacks a codec.
    expect(await topic.codecNumbers()).toEqual([0, 1, 2, 3, 4]);
    const server = await serve(shell, topic.flags);
    for (const codec of codecs) await expectOnce(server, codec, 4_000);
    expect(await metric(server, "footfall_kafka_lag")).toContain(
      `footfall_kafka_lag{topic="${topic.name}",partition="0"} 0`,
    );
    expect(await server.stop()).toBe(0);
    expect(errorsOf(server)).toEqual([]);
  }));

test("each vendor's format is read; poison and late messages are rejected, and tombstones passed over", () =>
  withShell(async (shell) => {
    const topic = await anyTopic();
    const now = Date.now();
    const late = { type: "track", event: "late", userId: "ann", timestamp: new Date(now - 2 * 86_400_000) };
    const calls = {
      segment: { type: "track", event: "segment", userId: "ann", properties: { number: 1 } },
      posthog: { event: "posthog", distinct_id: "ann", properties: { number: 1 } },
      mixpanel: { event: "mixpanel", properties: { distinct_id: "ann", time: now, token: "any", number: 1 } },
      amplitude: { event_type: "amplitude", user_id: "ann", time: now, event_properties: { number: 1 } },
    };
    await topic.produce(["{not json", '{"type":"track"}', late, ...Object.values(calls)], ["-p", "0"]);
    await topic.produce(["deleted:"], ["-p", "0", "-K", ":", "-Z"]);
    const server = await serve(shell, [...topic.flags, "--kafka-max-lateness", "1d"]);
    for (const vendor of Object.keys(calls)) await expectOnce(server, vendor, 1);
    const file = `${topic.name}/0`;
    expect((await shell.json("rejects")).rejects).toMatchObject([
      { source: "kafka", file, line: 0, raw: "{not json" },
      { source: "kafka", file, line: 1, raw: '{"type":"track"}' },
      { source: "kafka", file, line: 2, raw: JSON.stringify(late), reason: expect.stringContaining("lateness") },
    ]);
  }));

test("messages without ids are stored once through kill -9 and SIGTERM in mid-stream", () =>
  withShell(async (shell) => {
    const topic = await anyTopic();
    const perRound = 30_000;
    const signals = ["SIGKILL", "SIGKILL", "SIGTERM", "SIGKILL", "SIGKILL"];
    const received = 'footfall_received_total{source="kafka",outcome="events"}';
    let roundsCutShort = 0;
    for (const [round, signal] of signals.entries()) {
      await topic.produce(numberedCalls(round * perRound, perRound), ["-z", "zstd", "-X", "batch.num.messages=200"]);
      const server = await serve(shell, topic.flags);
      const before = (await total(server, received)) ?? 0;
      await eventually(async () => expect(await total(server, received)).toBeGreaterThan(before));
      await server.stop(signal);
      const answer = await shell.json("trend tick");
      if (answer.metrics[0].total < (round + 1) * perRound) roundsCutShort++;
    }
    expect(roundsCutShort).toBeGreaterThan(2);
    await expectOnce(await serve(shell, topic.flags), "tick", signals.length * perRound);
  }));

test("offsets that expired while the server was down are reported, and reading goes on", () =>
  withShell(async (shell) => {
    const topic = await mockTopic();
    await topic.produce(numberedCalls(0, 10), ["-p", "0"]);
    const first = await serve(shell, topic.flags);
    await expectOnce(first, "tick", 10);
    await first.stop();

    // More than the 5 MiB that the mock keeps.
    await topic.produce(numberedCalls(10, 1_000, "tick", { filler: randomBytes(4_000).toString("hex") }), ["-p", "0"]);
    const server = await serve(shell, topic.flags);
    await eventually(async () => expect(await total(server, "footfall_kafka_expired_offsets")).toBeGreaterThan(0));
    const expired = await total(server, "footfall_kafka_expired_offsets");
    await expectOnce(server, "tick", 1_010 - expired);
    const reason = `${expired} offsets, 10 to ${9 + expired}, expired in Kafka before being read.`;
    expect(errorsOf(server)).toEqual([expect.stringContaining(reason)]);
    expect((await shell.json("rejects")).rejects).toMatchObject([{ reason, file: `${topic.name}/0`, line: 10 }]);
  }));

test("a topic that was recreated shorter is reported, and read from its start", () =>
  withShell(async (shell) => {
    const topic = await mockTopic();
    await topic.produce(numberedCalls(0, 10), ["-p", "0"]);
    const first = await serve(shell, topic.flags);
    await expectOnce(first, "tick", 10);
    await first.stop();

    const recreated = await mockTopic({ name: topic.name });
    await recreated.produce(numberedCalls(10, 3), ["-p", "0"]);
    const server = await serve(shell, recreated.flags);
    await expectOnce(server, "tick", 13);
    const report = expect.stringContaining("ends at offset 3, but was read up to 10");
    expect(errorsOf(server)).toEqual([report]);
    expect((await shell.json("rejects")).rejects).toMatchObject([{ reason: report }]);
  }));

test("TLS, client certificates and SASL work; a refusal is logged without secrets, and stops nothing else", () =>
  withShell(async (shell) => {
    const topic = await mockTopic();
    await topic.produce(numberedCalls(0, 10));
    const [broker, client] = ["broker", "client"].map((name) => makeCertificate(shell.folder, name));
    const gateway = await startGateway(topic.brokers, {
      tls: { ...broker, clientCert: client.cert },
      login: { user: "reader", password: "right-password" },
    });
    const start = (ca, password) =>
      serve(
        shell,
        [
          ...["--kafka", gateway.address, "--topic", topic.name, "--log-level", "debug"],
          ...["--kafka-ca", ca, "--kafka-cert", client.cert, "--kafka-key", client.key],
          ...["--kafka-sasl", "plain", "--kafka-user", "reader"],
        ],
        { FOOTFALL_KAFKA_PASSWORD: password },
      );

    for (const [ca, password, reason] of [
      [client.cert, "right-password", /self.signed certificate/],
      [broker.cert, "wrong-password", /authentication failed/],
    ]) {
      const refused = await start(ca, password);
      await eventually(() => expect(errorsOf(refused)).toEqual([expect.stringMatching(reason)]));
      expect(await total(refused, "footfall_kafka_connected")).toBe(0);
      expect((await fetch(`${refused.url}/health`)).status).toBe(200);
      expect(await refused.stop()).toBe(0);
      expect(refused.stderr).not.toMatch(/-password|PRIVATE KEY/);
    }
    const server = await start(broker.cert, "right-password");
    await expectOnce(server, "tick", 10);
    expect(await total(server, "footfall_kafka_connected")).toBe(1);
    expect(server.stderr).not.toMatch(/-password|PRIVATE KEY/);
  }));
