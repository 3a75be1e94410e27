import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { withShell } from "../support/cli.ts";
import { KEYS, numberedBatch, sendBatch, storedBatches } from "../support/load.ts";

const BATCH_SIZE = 40;
const SENDERS = 4;
const SEED = Number(process.env.FOOTFALL_TEST_SEED ?? 1);
const KILLS = 8 * Number(process.env.FOOTFALL_TEST_SCALE ?? 1);

/** Odd batches have event ids and are sent until acknowledged, as an SDK would. Even ones have none, and are sent once. */
class Senders {
  acknowledged = new Set();
  unanswered = new Set();
  #toResend = [];
  #next = 0;

  /** Ends when the server does. */
  async run(url) {
    const send = async () => {
      while (await this.#send(url, this.#toResend.pop() ?? this.#next++)) await sleep(10);
    };
    await Promise.all(Array.from({ length: SENDERS }, send));
  }

  async finish(url) {
    for (const number of this.#toResend.splice(0)) expect(await this.#send(url, number)).toBe(true);
  }

  async #send(url, number) {
    const withIds = number % 2 === 1;
    const reply = await sendBatch(url, numberedBatch(number, BATCH_SIZE, { withIds }));
    if (reply?.status === 200) this.acknowledged.add(number);
    else if (withIds) this.#toResend.push(number);
    else this.unanswered.add(number);
    return reply?.status === 200;
  }
}

const compactions = (server) =>
  server.stderr
    .split("\n")
    .filter((line) => line.includes('"compacted"'))
    .map((line) => JSON.parse(line));

test(
  "through kills at random, with sealing and merging under way, every acknowledged event is there once",
  { timeout: 40_000 * KILLS },
  () =>
    withShell(async (shell) => {
      const senders = new Senders();
      const compacted = [];
      for (const delayMs of fc.sample(fc.noBias(fc.nat(1_200)), { seed: SEED, numRuns: KILLS })) {
        const server = await shell.serve(["--compact-every", "20ms"], KEYS);
        const sending = senders.run(server.url);
        const asking = (async () => {
          while (await storedBatches(server.url).catch(() => false));
        })();
        await expect.poll(() => compactions(server).length, { timeout: 30_000 }).toBeGreaterThan(1);
        await sleep(delayMs);
        await server.stop("SIGKILL");
        await Promise.all([sending, asking]);
        compacted.push(...compactions(server));
      }
      expect(compacted.some(({ mergedSegments }) => mergedSegments > 0)).toBe(true);

      const { url } = await shell.serve([], KEYS);
      await senders.finish(url);
      const stored = await storedBatches(url);
      expect([...senders.acknowledged].filter((number) => !stored.has(number))).toEqual([]);
      // A batch that got no answer is there whole or not at all.
      expect([...stored].filter(([, events]) => events !== BATCH_SIZE)).toEqual([]);
      expect(
        [...stored.keys()].filter((number) => !senders.acknowledged.has(number) && !senders.unanswered.has(number)),
      ).toEqual([]);
    }),
);

test("SIGTERM finishes the requests in hand, and stores nothing that it did not acknowledge", () =>
  withShell(async (shell) => {
    const senders = new Senders();
    const server = await shell.serve(["--compact-every", "20ms"], KEYS);
    const sending = senders.run(server.url);
    await expect.poll(() => senders.acknowledged.size, { timeout: 30_000 }).toBeGreaterThan(20);
    expect(await server.stop("SIGTERM")).toBe(0);
    await sending;
    expect(server.stderr).not.toContain('"error"');
    const stored = await storedBatches((await shell.serve([], KEYS)).url);
    expect(stored).toEqual(new Map([...senders.acknowledged].map((number) => [number, BATCH_SIZE])));
  }));
