import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { startKafkaReader } from "../../src/sources/kafka/reader.ts";
import { anyTopic, eventually, mockTopic, numberedCalls } from "./cluster.ts";
import { startGateway } from "./gateway.ts";

/** A store in memory. `around` stands between a write and its commit, to fail or delay it. */
class Sink {
  timezone = "UTC";
  facts = [];
  largestWrite = 0;
  around = async (commit) => commit();

  write(facts) {
    this.largestWrite = Math.max(this.largestWrite, facts.length);
    return this.around(() => this.facts.push(...facts));
  }

  async offsets() {
    return new Map(this.facts.filter(({ type }) => type === "offset").map(({ partition, next }) => [partition, next]));
  }

  get numbers() {
    const events = this.facts.filter(({ type }) => type === "event");
    return events.map(({ properties }) => properties.get("number")).sort((a, b) => a - b);
  }
}

function read(topic, sink, brokers = topic.brokers) {
  const reader = startKafkaReader({ brokers: brokers.split(","), topic: topic.name }, sink, pino({ enabled: false }));
  onTestFinished(() => reader.stop());
  return reader;
}

const upTo = (count) => Array.from({ length: count }, (_, i) => i);
const lagOf = (reader) => reader.status().partitions.reduce((sum, { lag }) => sum + lag, 0);

async function expectAllOnce(reader, sink, count) {
  await eventually(() => {
    expect(sink.numbers.length).toBeGreaterThanOrEqual(count);
    expect([reader.status().connected, reader.status().error, lagOf(reader)]).toEqual([true, null, 0]);
  });
  expect(sink.numbers).toEqual(upTo(count));
}

test("a refused write is stored once, whether or not it had landed", async () => {
  const topic = await anyTopic();
  await topic.produce(numberedCalls(0, 24_000), ["-z", "gzip", "-X", "linger.ms=500"]);
  const sink = new Sink();
  let writes = 0;
  sink.around = async (commit) => {
    const fate = ["stored", "stored", "landed", "lost"][writes++ % 4];
    if (fate !== "lost") commit();
    if (fate !== "stored") throw new Error("The disk failed.");
  };
  await expectAllOnce(read(topic, sink), sink, 24_000);
  expect(writes).toBeGreaterThan(4);
  expect(sink.largestWrite).toBeLessThan(6_000);
});

test("lag grows while the store refuses or hangs, and ends at zero", async () => {
  const topic = await anyTopic();
  const sink = new Sink();
  await topic.produce(numberedCalls(0, 10));
  const reader = read(topic, sink);
  await expectAllOnce(reader, sink, 10);

  sink.around = () => Promise.reject(new Error("The disk is full."));
  await topic.produce(numberedCalls(10, 20));
  await eventually(() => expect([lagOf(reader), reader.status().error]).toEqual([20, "The disk is full."]));

  const release = await new Promise((hung) => {
    sink.around = (commit) => new Promise(hung).then(commit);
  });
  await topic.produce(numberedCalls(30, 30));
  await eventually(() => expect(lagOf(reader)).toBe(50));
  sink.around = async (commit) => commit();
  release();
  await expectAllOnce(reader, sink, 60);
});

test("two readers each get every message, whatever a consumer group does meanwhile", async () => {
  const topic = await anyTopic();
  await topic.produce(numberedCalls(0, 100));
  const sinks = [new Sink(), new Sink()];
  const first = read(topic, sinks[0]);
  expect(await topic.consumeInGroup("footfall")).toBe(100);
  const second = read(topic, sinks[1]);
  await topic.produce(numberedCalls(100, 100));
  await expectAllOnce(first, sinks[0], 200);
  await expectAllOnce(second, sinks[1], 200);
});

test("it waits for a broker that is down at the start, and again after an outage", async () => {
  const topic = await mockTopic();
  const gateway = await startGateway(topic.brokers);
  const sink = new Sink();
  gateway.cut();
  const reader = read(topic, sink, gateway.address);
  for (const from of [0, 50]) {
    await eventually(() => expect(reader.status()).toMatchObject({ connected: false, error: expect.any(String) }));
    await topic.produce(numberedCalls(from, 50));
    gateway.mode = "open";
    await expectAllOnce(reader, sink, from + 50);
    gateway.cut();
  }
});

test("one dead broker in the list does not matter", async () => {
  const topic = await mockTopic();
  const dead = await startGateway(topic.brokers);
  dead.cut();
  await topic.produce(numberedCalls(0, 10));
  const sink = new Sink();
  await expectAllOnce(read(topic, sink, `${dead.address},${topic.brokers}`), sink, 10);
});

test("stopping hangs up on a broker that never replies", async () => {
  const topic = await mockTopic();
  const gateway = await startGateway(topic.brokers);
  gateway.mode = "silent";
  const reader = read(topic, new Sink(), gateway.address);
  await eventually(() => expect(gateway.clients.size).toBe(2));
  await reader.stop();
  await eventually(() => expect(gateway.clients.size).toBe(0));
});
