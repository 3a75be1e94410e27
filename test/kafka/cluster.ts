import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import { withTopicClient } from "../../src/sources/kafka/client.ts";

async function kcat(args) {
  const child = spawn("kcat", args);
  await once(child, "spawn").catch((cause) => {
    throw new Error("The Kafka tests need kcat on the PATH. On Debian: apt-get install kcat.", { cause });
  });
  return child;
}

/** A topic of its own, with kcat as its producer. */
class Topic {
  brokers;
  name;

  constructor(brokers, name = `footfall-test-${randomUUID()}`) {
    this.brokers = brokers;
    this.name = name;
  }

  get flags() {
    return ["--kafka", this.brokers, "--topic", this.name];
  }

  /** One message for each item, spread over the partitions. Objects are sent as JSON. */
  async produce(messages, flags = []) {
    const settings = ["-X", "sticky.partitioning.linger.ms=0", "-X", "linger.ms=50"];
    const child = await kcat(["-P", "-b", this.brokers, "-t", this.name, ...settings, ...flags]);
    const lines = messages.map((message) => (typeof message === "string" ? message : JSON.stringify(message)));
    child.stdin.end(`${lines.join("\n")}\n`);
    const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, "close")]);
    if (status !== 0) throw new Error(`kcat exited with ${status}: ${stderr}`);
  }

  /** Kafka's numbers for the codecs of the record batches in partition 0. */
  async codecNumbers() {
    const found = new Set();
    const settings = { brokers: this.brokers.split(","), topic: this.name };
    await withTopicClient(settings, new AbortController().signal, async (client) => {
      const { end } = (await client.extents([0])).get(0);
      for (let next = 0n; next < end; ) {
        const [{ bytes }] = await client.fetch(new Map([[0, next]]), 0)[0];
        found.add(bytes.readInt16BE(21) & 7);
        next = bytes.readBigInt64BE(0) + BigInt(bytes.readInt32BE(23) + 1);
      }
    });
    return [...found].sort();
  }

  /** Reads to the end as a member of a group, which commits its offsets. Resolves to the count of messages. */
  async consumeInGroup(group) {
    const child = await kcat(["-b", this.brokers, "-G", group, "-o", "beginning", "-eq", "-f", ".", this.name]);
    return (await text(child.stdout)).length;
  }
}

/** A topic on a new mock cluster of librdkafka's, which lasts until the test ends. It has 4 partitions of 5 MiB. */
export async function mockTopic({ brokerCount = 1, name = undefined } = {}) {
  const child = await kcat(["-P", "-t", "x", "-b", "127.0.0.1:1", "-X", `test.mock.num.brokers=${brokerCount}`]);
  onTestFinished(() => void child.kill("SIGKILL"));
  let stderr = "";
  const brokers = await new Promise((resolve, reject) => {
    child.stderr.on("data", (chunk) => {
      stderr += chunk;
      const address = /replaced with (\S+)\s/.exec(stderr)?.[1];
      if (address) resolve(address);
    });
    child.on("close", () => reject(new Error(`kcat started no mock cluster: ${stderr}`)));
  });
  return new Topic(brokers, name);
}

/** A topic on the brokers in FOOTFALL_TEST_KAFKA, or else on a mock cluster of three. */
export async function anyTopic() {
  const brokers = process.env.FOOTFALL_TEST_KAFKA;
  return brokers ? new Topic(brokers) : mockTopic({ brokerCount: 3 });
}

/** Calls with no message id, so that only the offsets can keep them from being stored twice. */
export function numberedCalls(from, count, event = "tick", properties = {}) {
  return Array.from({ length: count }, (_, i) => ({
    type: "track",
    event,
    userId: `user-${(from + i) % 100}`,
    properties: { number: from + i, ...properties },
  }));
}

export function eventually(check) {
  return vi.waitFor(check, { timeout: 30_000, interval: 50 });
}
