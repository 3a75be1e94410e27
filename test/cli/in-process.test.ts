import { EventEmitter, once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import { runCli } from "../../src/cli/run.ts";
import { withShell } from "../support/cli.ts";
import { holdIndexRead } from "../support/index-builds.ts";

test("a command takes its streams from its caller, and leaves the process alone", () =>
  withShell(async (shell) => {
    const before = [process.exitCode, process.listenerCount("SIGINT")];
    await writeFile(join(shell.folder, "events.csv"), "user_id,event,time\nann,view,2024-01-01T00:00:00Z\n");
    expect(await shell.run("import events.csv")).toMatchObject({ status: 0, stderr: expect.stringContaining("data") });
    expect(await shell.output("sql --csv", "select count(*) as n from events")).toMatch(/^n\s+1\s*$/);
    await shell.output("export --out copy.csv");
    expect(await readFile(join(shell.folder, "copy.csv"), "utf8")).toContain("ann");
    expect(await shell.output("imports undo --help")).toContain("--dry-run");
    expect([process.exitCode, process.listenerCount("SIGINT")]).toEqual(before);
  }));

test("a question shows how far the index is while it waits, on stderr alone", () =>
  withShell(async (shell) => {
    await writeFile(join(shell.folder, "events.csv"), "user_id,event,time\nann,view,2024-01-01T00:00:00Z\n");
    await shell.output("import events.csv");
    const [stdout, stderr] = [new PassThrough(), Object.assign(new PassThrough(), { isTTY: true })];
    const release = holdIndexRead();
    const words = ["trend", "view", "--json", "--data", shell.data];
    const status = runCli(words, { stdin: Readable.from([]), stdout, stderr });
    expect(String(await once(stderr, "data"))).toBe("\r\x1b[K  0% indexing events");
    release();
    expect(await status).toBe(0);
    expect(JSON.parse(stdout.read()).metrics[0].total).toBe(1);
  }));

test("an option comes from its variable, unless it is typed", () =>
  withShell(async (shell) => {
    vi.stubEnv("FOOTFALL_THREADS", "many");
    expect(await shell.run("events")).toMatchObject({
      status: 2,
      stdout: "",
      stderr: expect.stringContaining("from env 'FOOTFALL_THREADS'"),
    });
    expect(await shell.output("events --threads 1")).toContain("no events yet");
  }));

test("a server runs until a signal, and logs to its caller's stream", () =>
  withShell(async ({ data }) => {
    const [stdout, stderr, signals] = [new PassThrough(), new PassThrough(), new EventEmitter()];
    // The server never removes its listeners, so they must not reach the process that runs the other tests.
    const on = process.on.bind(process);
    vi.spyOn(process, "on").mockImplementation((name, listener) =>
      /^SIG/.test(name) ? signals.on(name, listener) : on(name, listener),
    );
    const log = text(stderr);
    const status = runCli(["serve", "--port", "0", "--data", data], { stdin: Readable.from([]), stdout, stderr });
    try {
      expect(String(await once(stdout, "data"))).toContain("Footfall is at");
    } finally {
      signals.emit("SIGTERM");
    }
    expect(await status).toBe(0);
    stderr.end();
    expect(await log).toContain('"msg":"stopping"');
  }));
