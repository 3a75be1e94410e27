import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { track } from "../support/calls.ts";
import { withShell } from "../support/cli.ts";
import { post } from "./harness.ts";

/** Gives a process the defaults of a 1 GB container, and has it say its peak size as it ends. */
const IN_CONTAINER = encodeURIComponent(`
  process.constrainedMemory = () => 2 ** 30;
  process.on("exit", () => console.log("peak KB", process.resourceUsage().maxRSS));`);
const ENV = {
  FOOTFALL_WRITE_KEY: "write-key",
  NODE_OPTIONS: `--max-old-space-size=512 --import=data:text/javascript,${IN_CONTAINER}`,
};

test("a crowd of the largest bodies, plain and gzipped, leaves a 1 GB container room for the index cache", () =>
  withShell(async (shell) => {
    const server = await shell.serve([], ENV);
    const send = async (body) => (await post(`${server.url}/v1/batch`, body)).status;
    // One letter past Latin-1 doubles the memory of the whole text.
    const batch = Array(20).fill(track("u", "e", 0, { text: "€".padEnd(1_000_000, "x") }));
    const [good, keyless] = [{ writeKey: "write-key", batch }, { batch }].map((body) =>
      Buffer.from(JSON.stringify(body)),
    );

    const statuses = await Promise.all([...Array(20).fill(keyless), ...Array(8).fill(gzipSync(keyless))].map(send));
    expect(new Set(statuses)).toEqual(new Set([401, 503]));
    expect(await Promise.all([good, gzipSync(good), gzipSync(good)].map(send))).toEqual([200, 200, 200]);

    await server.stop();
    expect(Number(/peak KB (\d+)/.exec(server.stdout)[1]) >> 10).toBeLessThan(768);
  }));
