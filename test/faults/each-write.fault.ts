import { execFileSync, fork } from "node:child_process";
import { cp, mkdtemp, readFile, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { afterAll, beforeAll, test } from "vitest";
import { open } from "../../src/index.ts";
import { DAY, identify, track, withId } from "../support/calls.ts";
import { filesIn } from "../support/stored-text.ts";
import { writeCalls } from "../support/temp-project.ts";

// These need Linux and a C compiler.

const MODES = { "a full disk": "f", "an I/O error": "i", "a kill": "k" };

const visit = (who, day) => [
  withId(`${who[0]}-${day}`, track(who, "view", day * DAY, { page: day })),
  identify(who, day * DAY, { day }),
];

let root = "";
const pathOf = (name) => join(root, name);

/** Each starts from a project with two small segments and some fresh events. */
const WORK = {
  import: () => ["import", [pathOf("new.jsonl")]],
  "sealing and compaction": () => ["compact", []],
  backfill: () => ["import", [pathOf("new.jsonl"), { source: "shop", replace: "2024-01-02" }]],
  erasure: () => ["erase", [{ userIds: ["Zelda"] }]],
};

beforeAll(async () => {
  root = await realpath(await mkdtemp(join(tmpdir(), "footfall-faults-")));
  execFileSync("cc", [
    "-shared",
    "-fPIC",
    "-o",
    pathOf("failing-disk.so"),
    join(import.meta.dirname, "failing-disk.c"),
  ]);
  await writeCalls(root, "new.jsonl", [...visit("cat@tablet", 1), ...visit("bob", 1)]);
  const project = await open(pathOf("start"), { threads: 1 });
  for (const day of [0, 2]) {
    const calls = [day, 1].flatMap((own) => ["Zelda@Zelda-phone", "bob"].flatMap((who) => visit(who, own)));
    await project.import(await writeCalls(root, "old.jsonl", calls), { source: "shop" });
  }
  await project.ingest([...visit("Zelda", 3), ...visit("dan@Zelda-phone", 3), { type: "track", userId: "Zelda" }]);
  await project.close();
});

afterAll(() => rm(root, { recursive: true }));

/** Runs tasks in `victim.js`, which is started again whenever it has been killed. */
class Victim {
  #child;

  ask(task, input) {
    const env = { ...process.env, LD_PRELOAD: pathOf("failing-disk.so") };
    this.#child ??= fork(join(import.meta.dirname, "victim.js"), { env, execArgv: [] });
    return new Promise((resolve, reject) => {
      this.#child.removeAllListeners("message").removeAllListeners("exit").send({ task, input });
      this.#child.on("message", ({ output, error }) => (error ? reject(new Error(error)) : resolve(output)));
      this.#child.on("exit", (status, signal) => {
        this.#child = undefined;
        if (signal === "SIGKILL") resolve({ error: "killed", hasFailed: true });
        else reject(new Error(`The process ended with ${signal ?? status}.`));
      });
    });
  }

  stop() {
    this.#child?.removeAllListeners("exit").kill();
  }
}

async function hasHerBytes(data) {
  return (await Promise.all((await filesIn(data)).map((path) => readFile(path)))).some((bytes) =>
    bytes.includes("Zelda"),
  );
}

const cases = Object.keys(WORK)
  .flatMap((work) => Object.keys(MODES).map((mode) => [work, mode]))
  .reverse();

test.concurrent.for(cases)(
  "%s leaves the old state or the new after %s at each write, sync and rename",
  async ([work, mode], { expect }) => {
    const [method, args] = WORK[work]();
    const data = pathOf(`${work} with ${MODES[mode]}`);
    const victim = new Victim();
    const afresh = async () => {
      await rm(data, { recursive: true, force: true });
      await cp(pathOf("start"), data, { recursive: true });
    };
    try {
      await afresh();
      const before = await victim.ask("inspect", { data });
      expect((await victim.ask("harm", { data, method, args })).error).toBeNull();
      const after = await victim.ask("inspect", { data });
      expect(isDeepStrictEqual(before, after)).toBe(method === "compact");

      const seen = new Set();
      for (let call = 1, hasFailed = true; hasFailed; call++) {
        await afresh();
        const outcome = await victim.ask("harm", { data, method, args, fault: `${MODES[mode]}/${call}` });
        const state = await victim.ask("inspect", { data });
        const isNew = outcome.error === null || isDeepStrictEqual(state, after);
        expect(state, `call ${call}: ${outcome.error}`).toEqual(isNew ? after : before);
        if (method === "erase") expect(await hasHerBytes(data), `call ${call}`).toBe(!isNew);
        seen.add(outcome.error === null ? "done" : isNew ? "failed late" : "failed early");
        hasFailed = outcome.hasFailed;
      }
      expect(seen).toContain(method === "compact" ? "failed late" : "failed early");
    } finally {
      victim.stop();
    }
  },
);
