import { once } from "node:events";
import { mkdir, rename, rm, truncate, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pino } from "pino";
import { expect, test } from "vitest";
import { Folder } from "../../src/index.ts";
import { JobRunner, startJobs } from "../../src/library/jobs/job-runner.ts";
import { compactionJob, serverJobs } from "../../src/library/jobs/jobs.ts";
import { ProjectPoller } from "../../src/library/jobs/project-poller.ts";
import { logUpkeep } from "../../src/server/monitoring/log.ts";
import { DAY, journey, track } from "../support/calls.ts";
import { withShell } from "../support/cli.ts";
import { Browser, callApi, tokenIn, withServer } from "../support/server.ts";
import { withTempFolder } from "../support/temp-project.ts";

const eventually = (read) => expect.poll(read, { timeout: 30_000 });

/** Runs `use(lines)` while the schedule does, with what it logs. */
async function whileTidying(folder, use) {
  const lines = [];
  const log = pino({}, { write: (line) => lines.push(JSON.parse(line)) });
  const stopLogging = logUpkeep(folder, log);
  const stopJobs = startJobs(folder, [compactionJob(folder, 20, log)]);
  try {
    await use(lines);
  } finally {
    await stopJobs();
    stopLogging();
  }
}

test("a project that cannot be sealed shows everywhere until it can, and the others go on", () =>
  withServer(async ({ url, link, folder, project, keys }) => {
    await folder.addProject("other");
    const other = folder.project("other");
    for (const own of [project, other]) await own.ingest(journey("ann", "view buy"));
    const segments = join(folder.path, "projects/default/segments");
    await rename(segments, `${segments}-aside`);
    await writeFile(segments, "not a folder");
    const scrape = async (key?) =>
      (await fetch(`${url}/metrics`, { headers: key ? { authorization: `Bearer ${key}` } : {} })).text();
    const gauge = 'footfall_upkeep_failing{job="compaction"}';

    await whileTidying(folder, async (lines) => {
      await eventually(() => folder.upkeep.failing()).toMatchObject([{ project: "default", job: "compaction" }]);
      await eventually(async () => (await other.size()).sealedEvents).toBe(2);
      const [{ since }] = folder.upkeep.failing();
      expect((await folder.check()).failing).toMatchObject([{ since, cause: expect.stringContaining(segments) }]);
      expect(lines).toContainEqual(expect.objectContaining({ project: "default", msg: "compaction failed" }));
      expect(await callApi(`${url}/health`, undefined)).toEqual({
        status: 200,
        body: { status: "degraded", upkeep: "failing", jobs: ["compaction"] },
      });
      expect(await scrape()).toContain(`${gauge} 1\n`);
      expect(await scrape()).toContain('footfall_quarantined{kind="events"} 0\n');
      expect(await scrape()).not.toContain("project=");
      expect(await scrape(keys.read)).toContain('footfall_upkeep_failing{project="default",job="compaction"} 1\n');
      expect(await scrape(folder.keys("other").read)).not.toContain('project="default"');

      const failuresFor = async (reply) => (await reply).body.filter(({ failure }) => failure);
      const hidden = [{ project: "default", failure: { since, cause: null } }];
      const owner = await Browser.signedIn(url, { link: tokenIn(link("other")) });
      expect(await failuresFor(owner.call("/api/upkeep"))).toMatchObject(hidden);
      expect(await failuresFor(callApi(`${url}/api/upkeep`, keys.secret))).toMatchObject(hidden);
      expect(await failuresFor(callApi(`${url}/api/upkeep`, folder.keys("other").secret))).toEqual([]);

      await rm(segments);
      await rename(`${segments}-aside`, segments);
      await eventually(() => folder.upkeep.failing()).toEqual([]);
      expect(lines).toContainEqual(expect.objectContaining({ msg: "compaction works again" }));
    });
    expect((await callApi(`${url}/health`, undefined)).body).toEqual({ status: "ok" });
    expect(await scrape()).toContain(`${gauge} 0\n`);
    expect(await scrape()).toContain('last_success_timestamp_seconds{job="compaction"} 1');
  }));

test("a broken project stops neither the start nor the metrics, backup or check of another, and is named", () =>
  withShell(async (shell) => {
    const folder = await Folder.open(shell.data, { threads: 1 });
    for (const name of ["default", "shop"]) {
      await folder.addProject(name);
      await folder.project(name).ingest([track("ann", "view")]);
    }
    await folder.close();
    await truncate(join(shell.data, "projects/default/catalog.duckdb"), 5_000);

    const broker = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
    await once(broker.unref(), "listening");
    const server = await shell.serve(["--kafka", `127.0.0.1:${broker.address().port}`, "--topic", "calls"]);
    await eventually(() => server.stdout).toContain("/#/shop/?link=");
    const metrics = await (await fetch(`${server.url}/metrics`)).text();
    expect(metrics).toContain('footfall_events{state="fresh"} 1\n');
    expect(metrics).toContain("footfall_unread_projects 1\n");
    expect(metrics).toContain('footfall_upkeep_failing{job="opening"} 1\n');
    expect(await shell.run("backup backup")).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/shop +1\ndefault +- +failed/),
      stderr: expect.stringContaining('The project "default" could not be backed up'),
    });
    await server.stop("SIGKILL");
    expect(await shell.run("check")).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/In the project "default", backup has been failing since 20.*catalog.duckdb/),
    });
  }));

test("a record that cannot be saved fails no job, and one that was stopped is no failure", () =>
  withServer(async ({ folder }) => {
    const { upkeep } = folder;
    const fail = () => Promise.reject(new Error("No space left on device"));
    await expect(upkeep.watch("default", "rollups", fail, AbortSignal.abort())).rejects.toThrow("No space");
    expect(upkeep.failing()).toEqual([]);

    await mkdir(join(folder.path, "upkeep.json.draft"));
    const nested = upkeep.watch("default", "compaction", () => upkeep.watch("default", "rollups", fail));
    await expect(nested).rejects.toThrow("No space");
    expect(upkeep.failing()).toMatchObject([{ job: "rollups", cause: expect.stringContaining("The disk is full") }]);
    await folder.removeProject("default");
    await folder.addProject("default");
    expect(upkeep.failing()).toEqual([]);
  }));

test("a closed project is due once after the start, after each use, and daily", () =>
  withServer(async ({ folder }) => {
    const poller = new ProjectPoller(folder);
    const dueAfter = (...times) => times.map((doneAt) => poller.mayHaveChanged("default", doneAt));
    const now = performance.now();
    expect(dueAfter(undefined, now - DAY, now)).toEqual([true, true, false]);
    await folder.project("default").size();
    expect(dueAfter(now)).toEqual([true]);
  }));

test("projects whose visits hang hold up no other", () =>
  withServer(async ({ folder }) => {
    const poller = new ProjectPoller(folder);
    const release = new AbortController();
    const hanging = once(release.signal, "abort");
    const visits = [];
    for (const name of ["a", "b"]) {
      await folder.addProject(name);
      visits.push(poller.visit(name, () => hanging));
    }
    const visited = [];
    await poller.visit("default", async ({ name }) => void visited.push(name));
    expect(visited).toEqual(["default"]);
    release.abort();
    await Promise.all(visits);
  }));

test("the schedule seals a project that was closed at the start, and then lets it close", () =>
  withTempFolder(async (path) => {
    const before = await Folder.open(path, { threads: 1 });
    await before.addProject("shop");
    await before.project("shop").ingest([track("ann", "view")]);
    await before.close();
    const folder = await Folder.open(path, { threads: 1, tuning: { idleMs: 5 } });
    await whileTidying(folder, async (lines) => {
      await eventually(() => lines).toContainEqual(expect.objectContaining({ project: "shop", sealedEvents: 1 }));
      await eventually(() => folder.isOpen("shop")).toBe(false);
      expect(folder.lastUse("shop")).toBe(Number.NEGATIVE_INFINITY);
    }).finally(() => folder.close());
  }));

test("a job's failure is recorded and tried again, and stopping waits for the run that has begun", () =>
  withServer(async ({ folder }) => {
    const seen = [];
    const job = {
      name: "bandits",
      checkEveryMs: 5,
      isDue: ({ sinceRunMs, hasFailed }) => sinceRunMs === Number.POSITIVE_INFINITY || hasFailed,
      async run(_, { signal }) {
        if (seen.push("began") === 1) throw new Error("The first try fails.");
        await once(signal, "abort");
        await sleep(20);
        seen.push("ended");
      },
    };
    const stopJobs = startJobs(folder, [job]);
    await eventually(() => seen).toEqual(["began", "began"]);
    expect(folder.upkeep.failing()).toMatchObject([{ job: "bandits", cause: "The first try fails." }]);
    await stopJobs();
    expect(seen).toEqual(["began", "began", "ended"]);
    expect(folder.upkeep.failing()).toEqual([]);
    expect(folder.isOpen("default")).toBe(false);
  }));

test("a job that is waiting for a time of its own runs when that has come", () =>
  withServer(async ({ folder }) => {
    const runs = [];
    const runner = new JobRunner(folder, {
      name: "bandits",
      isDue: ({ isTime, mayHaveChanged }) => isTime || mayHaveChanged,
      run: async (_, { now }) => runs.push(now) && now + 10,
    });
    for (const now of [0, 9, 10, 19, 25]) await runner.runDue(now);
    expect(runs).toEqual([0, 10, 25]);
  }));

test("a folder with a lake is published at the start, and then on schedule", () =>
  withServer(async ({ folder, project }) => {
    await folder.enterLake({ url: join(folder.path, "../lake"), everyMs: 20 });
    const stopJobs = startJobs(folder, serverJobs(folder, DAY, pino({ level: "silent" })));
    try {
      await eventually(async () => (await project.lake.status()).asOf).not.toBeNull();
      await project.ingest([track("ann", "view")]);
      await eventually(async () => (await project.query({ kind: "trend", metrics: [{}] })).metrics[0].total).toBe(1);
    } finally {
      await stopJobs();
    }
    const statuses = folder.upkeep.statuses();
    expect(statuses.map(({ job }) => job)).toContain("publishing");
    expect(statuses.filter(({ failure }) => failure)).toEqual([]);
  }));
