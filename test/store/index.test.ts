import { readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { SOURCES } from "../../src/engines/embedded/index/sources.ts";
import { WorkerPool } from "../../src/engines/embedded/worker-pool.ts";
import { open } from "../../src/index.ts";
import { Connection } from "../../src/store/duckdb/database.ts";
import { alias, change, DAY, identify, journey, track } from "../support/calls.ts";
import { holdIndexRead, spyOnIndexReads } from "../support/index-builds.ts";
import { changeFacts } from "../support/library-project.ts";
import { filesWith } from "../support/stored-text.ts";
import { withTempProject, writeCalls } from "../support/temp-project.ts";

/** So that even a few events are written to the index's files. */
const ON_DISK = { tuning: { blocks: 4, foldRows: 0, pageRows: 4 } };
const projectIn = (folder) => join(folder, "data/projects/default");
const indexIn = (folder) => join(projectIn(folder), "index/events");
const timeFiles = async (folder) => (await readdir(indexIn(folder))).filter((name) => name.endsWith(".times")).sort();
const reached = async (project, options = {}) =>
  (await project.query({ kind: "funnel", steps: ["a", "b"], ...options })).steps.map(({ people }) => people);
const people = (first, count) => Array.from({ length: count }, (_, i) => journey(`user-${first + i}`, "a b")).flat();
const where = (property, value, op = "eq") => ({ filters: [{ property, op, value }] });

test("a restart answers from the index files, without reading an event file", () =>
  withTempProject(ON_DISK, async (project, folder) => {
    await project.ingest([track("ann", "a", 0, { os: "ios" }), track("ann", "b", 1, { os: "ios" }), track("bob", "a")]);
    await project.compact();
    expect(await reached(project, where("os", "ios"))).toEqual([1, 1]);
    await project.close();
    await rename(join(projectIn(folder), "segments"), join(folder, "elsewhere"));
    const reopened = await open(join(folder, "data"), ON_DISK);
    expect([await reached(reopened), await reached(reopened, where("os", "ios"))]).toEqual([
      [2, 1],
      [1, 1],
    ]);
    await reopened.close();
  }));

test("live events, joins and splits need no read of the store, and nor does their fold", () =>
  withTempProject({ tuning: { blocks: 4 } }, async (project, folder) => {
    await project.ingest([track("@phone", "a"), track("ann", "b", 1), track("bob", "c")]);
    expect(await reached(project)).toEqual([1, 0]);
    await project.compact();
    const [files, reads] = [await timeFiles(folder), spyOnIndexReads()];
    await project.ingest([identify("ann@phone", DAY), track("cy", "a")]);
    expect(await reached(project)).toEqual([2, 1]);
    // An earlier link takes the phone, and its event, from her.
    await project.ingest([identify("bob@phone", 0)]);
    expect(await reached(project)).toEqual([2, 0]);
    expect(await timeFiles(folder)).toEqual(files);

    await project.compact();
    expect(await timeFiles(folder)).not.toEqual(files);
    expect(await reached(project)).toEqual([2, 0]);
    expect(reads).not.toHaveBeenCalled();
  }));

test("traffic that nobody asks about is folded as it comes", () =>
  withTempProject(ON_DISK, async (project, folder) => {
    await project.ingest(people(0, 10));
    await reached(project);
    const [file] = await timeFiles(folder);
    await project.ingest(people(10, 6));
    await expect.poll(() => timeFiles(folder), { timeout: 20_000 }).not.toContain(file);
    expect(await reached(project)).toEqual([16, 16]);
  }));

test("an erasure rewrites only the person's block, and leaves none of their texts", () =>
  withTempProject(ON_DISK, async (project, folder) => {
    const secrets = { note: "private-value", "private-property": 1 };
    await project.ingest([...people(0, 8), track("user-1", "a", 0, { note: "kept" })]);
    await project.ingest([
      track("user-3", "a", 0, secrets),
      track("user-3", "private-name"),
      identify("user-3", 0, { plan: "private-plan" }),
    ]);
    const breakdown = ["note", { property: "plan", scope: "person" }];
    const ask = () => project.query({ kind: "trend", metrics: [{}], breakdown });
    await Promise.all([ask(), reached(project, where("private-property", 0, "gt"))]);
    await project.compact();
    const index = join(projectIn(folder), "index");
    for (const text of ["value", "property", "name", "plan"])
      expect(await filesWith(index, `private-${text}`)).not.toEqual([]);

    const [before, reads] = [await timeFiles(folder), spyOnIndexReads()];
    await project.erase({ userIds: ["user-3"] });
    expect(await filesWith(index, "private-")).toEqual([]);
    expect((await timeFiles(folder)).filter((file) => before.includes(file))).toHaveLength(3);
    expect((await ask()).groups.map(({ key, metrics }) => [key[0], metrics[0].total])).toEqual([
      [null, 14],
      ["kept", 1],
    ]);
    expect(reads).not.toHaveBeenCalled();
  }));

test("an undone import leaves the index without a read of the store, also across a restart", () =>
  withTempProject(ON_DISK, async (project, folder) => {
    await project.ingest(people(0, 5));
    const { id } = await project.import(await writeCalls(folder, "more.jsonl", people(3, 5)));
    expect(await reached(project)).toEqual([8, 8]);
    const reads = spyOnIndexReads();
    await project.undoImport(id);
    expect(await reached(project)).toEqual([5, 5]);
    await project.close();
    const reopened = await open(join(folder, "data"), ON_DISK);
    expect(await reached(reopened)).toEqual([5, 5]);
    await reopened.close();
    expect(reads).not.toHaveBeenCalled();
  }));

test("an index that has no names yet catches up with an import", () =>
  withTempProject(ON_DISK, async (project, folder) => {
    expect(await reached(project)).toEqual([0, 0]);
    await project.import(await writeCalls(folder, "first.jsonl", people(0, 2)));
    expect(await reached(project)).toEqual([2, 2]);
  }));

test("a property that is being added in passes has all its values after a stop between two of them", () =>
  withTempProject({ ...ON_DISK, cacheBytes: 0 }, async (project, folder) => {
    const load = async (who) =>
      project.import(await writeCalls(folder, `${who}.jsonl`, [track(who, "a", 0, { os: "ios" })]));
    for (const who of ["ann", "bob", "cy"]) await load(who);
    await reached(project);
    const { storedRows } = SOURCES.events;
    spyOnIndexReads().mockImplementationOnce(storedRows).mockRejectedValueOnce(new Error("stopped"));
    await expect(reached(project, where("os", "ios"))).rejects.toThrow("stopped");
    await project.close();
    const reopened = await open(join(folder, "data"), ON_DISK);
    expect(await reached(reopened, where("os", "ios"))).toEqual([3, 0]);
    await reopened.close();
  }));

test("a question indexes only what it reads, and a server's job indexes the rest", () =>
  withTempProject(ON_DISK, async (project, folder) => {
    const others = Array.from({ length: 200 }, (_, i) => track("ann", "other-name", i, { os: "other-value", usd: i }));
    await project.ingest([...people(0, 2), ...others, track("ann", "a", 0, { coupon: "rare-value" })]);
    const indexed = async () => {
      const texts = ["other-name", "other-value", "rare-value"];
      const found = await Promise.all(texts.map((text) => filesWith(indexIn(folder), text)));
      return texts.filter((_, i) => found[i].length > 0);
    };
    expect(await reached(project)).toEqual([3, 2]);
    expect(await indexed()).toEqual([]);

    expect(await project.indexStatus()).toEqual({ building: null, isBehind: true });
    await project.indexAhead();
    expect(await project.indexStatus()).toEqual({ building: null, isBehind: false });
    expect(await indexed()).toEqual(["other-name", "other-value"]);
    const reads = spyOnIndexReads();
    const sum = { event: "other-name", measure: "sum", property: "usd" };
    expect((await project.query({ kind: "trend", metrics: [sum], breakdown: ["os"] })).metrics[0].total).toBe(19_900);
    expect(reads).not.toHaveBeenCalled();
  }));

const howCounted = async (project, event, options = {}) => {
  const { metrics, stats } = await project.query({ kind: "trend", metrics: [event], ...options });
  return `${metrics[0].total} ${stats.ranAsSql ? "in SQL" : "in the index"}`;
};

test("a question about few events does not wait for a large import of other names, which is indexed afterwards", () =>
  withTempProject(ON_DISK, async (project, folder) => {
    await project.ingest([...people(0, 1), track("ann", "rare")]);
    expect(await reached(project)).toEqual([1, 1]);
    await project.import(await writeCalls(folder, "many.jsonl", [...people(1, 30), track("bob", "rare")]));
    await project.close();

    const [reopened, release] = [await open(join(folder, "data"), ON_DISK), holdIndexRead()];
    expect([await howCounted(reopened, "rare"), await howCounted(reopened, "rare")]).toEqual(["2 in SQL", "2 in SQL"]);
    release();
    expect(await howCounted(reopened, "a")).toBe("31 in the index");
    expect(await howCounted(reopened, "rare")).toBe("2 in the index");
    await reopened.close();
  }));

test("nor does it wait for a new property of all other events", () =>
  withTempProject(ON_DISK, async (project) => {
    await project.ingest([...people(0, 30), track("ann", "rare", 0, { os: "ios" })]);
    await reached(project);
    const ask = () => howCounted(project, "rare", where("os", "ios"));
    expect(await ask()).toBe("1 in SQL");
    await expect.poll(ask, { timeout: 20_000 }).toBe("1 in the index");
  }));

test("questions go on while an erasure looks for unused texts, and a text that comes back meanwhile stays", () =>
  withTempProject(ON_DISK, async (project) => {
    await project.ingest([...people(0, 2), track("gone", "a", 0, { os: "ios" })]);
    expect(await reached(project, where("os", "ios"))).toEqual([1, 0]);
    const { runOnAll } = WorkerPool.prototype;
    const answers = [];
    vi.spyOn(WorkerPool.prototype, "runOnAll").mockImplementation(async function (task, ...rest) {
      const outputs = await runOnAll.call(this, task, ...rest);
      if (task !== "markEntries" || answers.length > 0) return outputs;
      await project.ingest([track("ann", "a", 0, { os: "ios" })]);
      answers.push(await reached(project));
      return outputs;
    });
    await project.erase({ userIds: ["gone"] });
    expect([...answers, await reached(project, where("os", "ios"))]).toEqual([
      [3, 2],
      [1, 0],
    ]);
  }));

test("lists that share names, and more lists than one pass fills, each get all their rows", () =>
  withTempProject(ON_DISK, async (project) => {
    const names = Array.from({ length: 18 }, (_, i) => `e${i}`);
    await project.ingest(journey("ann", names.join(" ")));
    const steps = [{ event: ["e0", "e1"] }, ...names.slice(1, -1), {}];
    expect(await reached(project, { steps })).toEqual(names.map(() => 1));
  }));

test("a person property that has to be worked out shows its progress", () =>
  withTempProject(ON_DISK, async (project) => {
    await project.ingest([track("ann", "a")]);
    await project.write(changeFacts(change("ann", 0, { add: { seats: 2 } })), "amplitude");
    const { run } = Connection.prototype;
    let shown = null;
    vi.spyOn(Connection.prototype, "run").mockImplementation(async function (query) {
      if (query.text.includes("table computed")) shown = (await project.indexStatus()).building;
      return run.call(this, query);
    });
    expect(await reached(project, { filters: [{ property: "seats", scope: "person", op: "eq", value: 2 }] })).toEqual([
      1, 0,
    ]);
    expect([shown, (await project.indexStatus()).building]).toEqual([{ property: "seats", share: 0 }, null]);
  }));

test("while the index is being built, a question can be cancelled or run out of time, and the build is kept", () =>
  withTempProject({ ...ON_DISK, questionMs: 2_000 }, async (project) => {
    await project.ingest(people(0, 2));
    const [release, leaving] = [holdIndexRead(), new AbortController()];
    const cancelled = project.query({ kind: "funnel", steps: ["a", "b"] }, { signal: leaving.signal });
    const late = reached(project).catch(({ code }) => code);
    await expect.poll(async () => (await project.indexStatus()).building).toEqual({ property: null, share: 0 });
    leaving.abort("left");
    await expect(cancelled).rejects.toBe("left");
    expect((await project.person("user-1")).userIds).toEqual(["user-1"]);
    expect(await late).toBe("too_slow");

    release();
    await expect.poll(async () => (await project.indexStatus()).building).toBe(null);
    const reads = spyOnIndexReads().mockClear();
    expect(await reached(project)).toEqual([2, 2]);
    expect(reads).not.toHaveBeenCalled();
  }));

test("questions go on while a property is being indexed, and people who move meanwhile get their values", () =>
  withTempProject(ON_DISK, async (project) => {
    await project.ingest([track("ann", "a", 0, { os: "ios" }), track("@phone", "b", 1, { os: "ios" })]);
    await reached(project);
    const release = holdIndexRead();
    const filtered = reached(project, where("os", "ios"));
    await expect.poll(async () => (await project.indexStatus()).building).toEqual({ property: "os", share: 0 });
    await project.ingest([identify("ann@phone"), track("bob", "a", 0, { os: "ios" })]);
    expect(await reached(project)).toEqual([2, 1]);
    release();
    expect(await filtered).toEqual([2, 1]);
  }));

test("the properties that were asked about longest ago leave the index, and come back when needed", () =>
  withTempProject({ tuning: { blocks: 1, foldRows: 0 } }, async (project, folder) => {
    const names = Array.from({ length: 17 }, (_, i) => `p${i}`);
    await project.ingest([track("ann", "a", 0, Object.fromEntries(names.map((name) => [name, 1])))]);
    for (const name of [...names, "p0"]) expect(await reached(project, where(name, 0, "gt"))).toEqual([1, 0]);
    await project.ingest([track("bob", "a")]);
    await project.compact();
    // Each was read as numbers, and as codes for the warning that no `b` has it.
    expect((await readdir(indexIn(folder))).filter((name) => /numbers|codes/.test(name))).toHaveLength(32);

    const both = (a, b) => project.query({ kind: "trend", metrics: ["a"], breakdown: [a, b] });
    const answers = await Promise.all([both("q0", "q1"), both("q2", "q3")]);
    expect(answers.map(({ groups }) => groups.map(({ key }) => key))).toEqual([[[null, null]], [[null, null]]]);
  }));

test.each([
  ["deleted", (path) => rm(path)],
  ["emptied", (path) => writeFile(path, "")],
  ["zeroed", async (path) => writeFile(path, (await readFile(path)).fill(0))],
  ...[0, -1].map((place) => [
    `changed in byte ${place}`,
    async (path) => {
      const bytes = await readFile(path);
      await writeFile(path, bytes.with(place, bytes.at(place) ^ 1));
    },
  ]),
])("an index whose files are %s rebuilds itself", (_, damage) =>
  withTempProject({ ...ON_DISK, cacheBytes: 0 }, async (project, folder) => {
    await project.ingest(journey("ann", "a b"));
    expect(await reached(project)).toEqual([1, 1]);
    const pathOfTimes = async () => join(indexIn(folder), ...(await timeFiles(folder)));
    const sound = await readFile(await pathOfTimes());
    await damage(await pathOfTimes());
    expect(await reached(project)).toEqual([1, 1]);
    expect(await readFile(await pathOfTimes())).toEqual(sound);
  }),
);

test("a value that starts with a byte-order mark is a value of its own", () =>
  withTempProject({}, async (project) => {
    await project.ingest(["x", "\ufeffx", "\ufeffx"].map((tag) => track("ann", "a", 0, { tag })));
    const { groups } = await project.query({ kind: "trend", metrics: ["a"], breakdown: ["tag"] });
    expect(groups.map(({ key }) => key)).toEqual([["\ufeffx"], ["x"]]);
  }));

test("a person's page shows which links joined them and which were refused", () =>
  withTempProject({}, async (project) => {
    await project.ingest([
      identify("ann@tablet", 1, { plan: "pro" }),
      identify("bob@tablet", 2),
      identify("ann@old", 3),
      alias("old", "ann", 4),
    ]);
    await project.unlink("old", "ann");
    const { userIds, anonymousIds, properties, links, personId } = await project.person("tablet");
    expect({ userIds, anonymousIds, properties }).toEqual({
      userIds: ["ann"],
      anonymousIds: ["tablet"],
      properties: { plan: "pro" },
    });
    expect(links.map(({ kind, from, to, status }) => `${kind} ${from} ${to} ${status}`)).toEqual([
      "anonymous tablet ann followed",
      "anonymous tablet bob refused",
      "anonymous old ann removed",
      "user old ann removed",
    ]);
    expect((await project.person(personId)).userIds).toEqual(["ann"]);
  }));
