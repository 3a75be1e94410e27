import { execFileSync, fork } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { cp, mkdtemp, readFile, realpath, rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { afterAll, beforeAll, test } from "vitest";
import { Folder, open } from "../../src/index.ts";
import { DAY, identify, ORIGIN, track, withId } from "../support/calls.ts";
import { unpackFixture } from "../support/formats.ts";
import { filesIn } from "../support/stored-text.ts";
import { writeCalls } from "../support/temp-project.ts";

// These need Linux and a C compiler.

const visit = (who, day) => [
  withId(`${who[0]}-${day}`, track(who, "view", day * DAY, { page: day })),
  identify(who, day * DAY, { day }),
];

let root = "";
const pathOf = (name) => join(root, name);

/** The ids of what `fill` has left to undo. */
const [BACKFILL, DELETION] = [3, 2];

/**
 * A method of the project, or a task of `victim.js`, and the folder that it starts from. `project` has two small event files
 * and some fresh events. `trash` has a backfill, a deletion and held events too, and a backup from before an erasure.
 */
const WORK = {
  erasure: () => ["project", "erase", [{ userIds: ["Zelda"] }]],
  import: () => ["project", "import", [pathOf("new.jsonl")]],
  "sealing and compaction": () => ["project", "compact", []],
  backfill: () => ["project", "import", [pathOf("new.jsonl"), BACKFILL_OPTIONS]],
  deleting: () => ["project", "deletions.delete", [{ from: "2024-01-02", to: "2024-01-02", confirm: true }]],
  "undoing a backfill": () => ["trash", "undoImport", [BACKFILL]],
  "undoing a deletion": () => ["trash", "deletions.undo", [DELETION]],
  "emptying the trash": () => ["trash", "deletions.emptyTrash", [{ confirm: true }]],
  expiry: () => ["project", "expiry.set", [{ days: Math.floor((Date.now() - ORIGIN) / DAY) - 2, confirm: true }]],
  "taking in what was held": () => ["trash", "quarantine.accept", [{ links: "all" }]],
  "restoring, with an erasure to repeat": () => ["trash", "restore", []],
  "migrating a folder": () => ["format-1", "open", []],
  "backing up onto a backup of format 1": () => ["format-1", "backup", []],
};

const BACKFILL_OPTIONS = { source: "shop", replace: "2024-01-02", confirm: true };

async function fill(data) {
  const project = await open(data, { threads: 1, project: "shop" });
  for (const day of [0, 2]) {
    const calls = [day, 1].flatMap((own) => ["Zelda@Zelda-phone", "bob"].flatMap((who) => visit(who, own)));
    await project.import(await writeCalls(root, "old.jsonl", calls), { source: "shop" });
  }
  await project.ingest([...visit("Zelda", 3), ...visit("dan@Zelda-phone", 3), { type: "track", userId: "Zelda" }]);
  await project.close();
}

async function fillTrash(path) {
  await cp(pathOf("project"), path, { recursive: true });
  const folder = await Folder.open(join(path, "data"), { threads: 1 });
  const project = folder.project("shop");
  await project.import(pathOf("new.jsonl"), BACKFILL_OPTIONS);
  await project.deletions.delete({ from: "2024-01-03", confirm: true });
  const merges = Array.from({ length: 12 }, (_, i) => ({ type: "merge", userIds: ["bob", `${i + 100}`], time: 0 }));
  await project.write(merges, "posthog");
  await folder.backup(join(path, "backup"));
  await project.erase({ userIds: ["Zelda"] });
  await folder.forgetBackup(join(path, "backup"));
  await folder.close();
}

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
  await fill(pathOf("project/data"));
  await fillTrash(pathOf("trash"));
  await unpackFixture(1, pathOf("format-1"));
});

afterAll(() => rm(root, { recursive: true }));

/** Runs tasks in `victim.js`. */
class Victim {
  #child = fork(join(import.meta.dirname, "victim.js"), {
    env: { ...process.env, LD_PRELOAD: pathOf("failing-disk.so") },
    execArgv: [],
    stdio: ["ignore", "inherit", "inherit", "ipc", "pipe"],
  });

  /** `whileStopped` is called each time that the process stops itself, which it does with the fault "s/1". */
  ask(task, input, whileStopped = () => {}) {
    return new Promise((resolve, reject) => {
      const child = this.#child.removeAllListeners("message").removeAllListeners("exit");
      child.on("message", ({ output, error }) => (error ? reject(new Error(error)) : resolve(output)));
      child.on("exit", (status, signal) => reject(new Error(`The process ended with ${signal ?? status}.`)));
      child.stdio[4].removeAllListeners("data").on("data", () => this.#resumeAfter(whileStopped).catch(reject));
      child.send({ task, input });
    });
  }

  stop() {
    this.#child.removeAllListeners("exit").kill("SIGKILL");
  }

  async #resumeAfter(work) {
    const threads = `/proc/${this.#child.pid}/task`;
    // A thread that is ending has no file to read.
    const stateOf = (thread) => readFile(`${threads}/${thread}/status`, "utf8").catch(() => "");
    const hasStopped = (state) => /^State:\s+T/m.test(state);
    while (!(await Promise.all(readdirSync(threads).map(stateOf))).every(hasStopped)) await sleep(1);
    work();
    this.#child.kill("SIGCONT");
  }
}

/** Of the names and the bytes of all that is in a folder. */
function digestOf(folder) {
  const digest = createHash("sha1");
  for (const name of readdirSync(folder, { recursive: true }).sort()) {
    const stats = statSync(join(folder, name));
    digest.update(JSON.stringify([name, stats.isFile() && stats.size]));
    if (stats.isFile()) digest.update(readFileSync(join(folder, name)));
  }
  return digest.digest("hex");
}

async function hasHerBytes(data) {
  return (await Promise.all((await filesIn(data)).map((path) => readFile(path)))).some((bytes) =>
    bytes.includes("Zelda"),
  );
}

/** These have many steps of a few kinds, so a full disk and an I/O error each come at only every nth step. */
const EVERY_NTH = {
  deleting: 2,
  expiry: 2,
  "migrating a folder": 2,
  "backing up onto a backup of format 1": 3,
  "restoring, with an erasure to repeat": 3,
};

test.concurrent.for(Object.keys(WORK))(
  "%s leaves the old state or the new after a kill, a full disk or an I/O error at each write, sync and rename",
  async (work, { expect, onTestFinished }) => {
    const [start, method, args] = WORK[work]();
    const path = pathOf(work);
    const changesNothing = ["compact", "open"].includes(method);
    const victim = new Victim();
    onTestFinished(() => victim.stop());

    const afresh = () => {
      rmSync(path, { recursive: true, force: true });
      cpSync(pathOf(start), path, { recursive: true });
    };
    const harm = (fault, whileStopped?) => {
      afresh();
      return victim.ask("harm", { path, method, args, fault }, whileStopped);
    };
    // Many faults leave the very same bytes, which need to be opened only once.
    const states = new Map();
    const inspect = async () => {
      const digest = digestOf(path);
      if (!states.has(digest)) {
        const contents = await victim.ask("inspect", { path, method });
        states.set(digest, method === "erase" ? { contents, hasHer: await hasHerBytes(join(path, "data")) } : contents);
      }
      return states.get(digest);
    };

    afresh();
    const before = await inspect();
    // A kill leaves the files just as they are while the process is stopped. So one run gives what every kill would.
    const killed = [];
    const { error } = await harm("s/1", () => {
      killed.push(`${path}, killed at ${killed.length + 1}`);
      cpSync(path, killed.at(-1), { recursive: true });
    });
    expect(error).toBeNull();
    const after = await inspect();
    expect(isDeepStrictEqual(before, after)).toBe(changesNothing);
    if (method === "erase") expect([before.hasHer, after.hasHer]).toEqual([true, false]);

    const seen = new Set();
    const expectOldOrNew = async (fault, call, error) => {
      const state = await inspect();
      const isNew = error === null || isDeepStrictEqual(state, after);
      expect(state, `${fault} at call ${call}: ${error}`).toEqual(isNew ? after : before);
      if (error !== null) seen.add(`${fault} came ${isNew ? "late" : "early"}`);
    };

    for (const [i, copy] of killed.entries()) {
      await rm(path, { recursive: true });
      await rename(copy, path);
      await expectOldOrNew("a kill", i + 1, "killed");
    }
    const step = EVERY_NTH[work] ?? 1;
    for (const [fault, mode, first] of [
      ["a full disk", "f", step],
      ["an I/O error", "i", 1],
    ])
      for (let call = first, hasFailed = true; hasFailed; call += step) {
        const outcome = await harm(`${mode}/${call}`);
        await expectOldOrNew(fault, call, outcome.error);
        hasFailed = outcome.hasFailed;
      }
    for (const fault of ["a kill", "a full disk", "an I/O error"])
      expect(seen).toContain(`${fault} came ${changesNothing ? "late" : "early"}`);
  },
);
