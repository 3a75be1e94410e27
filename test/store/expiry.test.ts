import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { pino } from "pino";
import { expect, test, vi } from "vitest";
import { SOURCES } from "../../src/engines/embedded/index/sources.ts";
import { Folder, restore } from "../../src/index.ts";
import { JobRunner } from "../../src/library/jobs/job-runner.ts";
import { expiryJob } from "../../src/library/jobs/jobs.ts";
import { LIMITS } from "../../src/model/limits.ts";
import { OPERATIONS } from "../../src/operations/table.ts";
import { Snapshot } from "../../src/store/catalog/snapshot.ts";
import { send, times } from "../collector/direct-writes.ts";
import { DAY, HOUR, identify, instant, ORIGIN, track, withId } from "../support/calls.ts";
import { withShell } from "../support/cli.ts";
import { withLake } from "../support/lake.ts";
import { filesWith } from "../support/stored-text.ts";
import { withTempFolder, withTempProject, writeCalls } from "../support/temp-project.ts";

// Day 0 is 2024-01-01. Most tests stand at noon on day 20 and keep 10 days, so day 10, January 11, is the first that stays.

const MARK = "Zanzibar";
const OPTIONS = { threads: 1, tuning: { blocks: 2, foldRows: 0 } };
const ROLLUP = { name: "pages", dimensions: ["page"], sums: ["price"], people: true };

const setDay = (day) => vi.setSystemTime(ORIGIN + day * DAY + 12 * HOUR);
const keep = (project, days) => project.expiry.set({ days, confirm: true });
const count = async (project) => (await project.query({ kind: "trend", metrics: [{}] })).metrics[0].total;

/** Everyone's calls on some days. Those before day 10 have the mark in a name, a property's name and a value. */
function callsOn(...days) {
  return days.flatMap((day) => {
    const isOld = day < 10;
    const own = { page: isOld ? MARK : `p${day % 3}`, price: day, tags: isOld ? ["a", "b"] : "a" };
    return [
      ...times(20, (i) => track(`u${(i + day) % 7}`, "view", day * DAY + i, { ...own, ...(isOld && { [MARK]: 1 }) })),
      track(`u${day % 7}`, isOld ? `${MARK} event` : "buy", (day + 1) * DAY - 1, own),
      ...(day === 2 || day === 18 ? [track("u1", "rare", day * DAY)] : []),
    ];
  });
}

/** A file that is all old, one that straddles the edge, one that is all new, and fresh events of both ages. */
async function fill(project, path, isKept = (_day) => true) {
  const calls = (...days) => callsOn(...days.filter(isKept));
  await project.rollups.add(ROLLUP);
  await project.ingest(times(7, (i) => identify(`u${i}`, 0, { plan: i % 2 ? "pro" : "free" })));
  for (const days of [[1, 2], [8, 9, 10, 11], [18]])
    if (days.some(isKept)) await project.import(await writeCalls(path, `${days}.jsonl`, calls(...days)));
  await project.ingest(calls(3, 12, 19));
}

const QUESTIONS = [
  { kind: "trend", metrics: [{}, { measure: "sum", property: "price" }], breakdown: ["page"] },
  { kind: "lifecycle", interval: "day" },
  { kind: "funnel", steps: ["view", "buy"], breakdown: [{ property: "plan", scope: "person" }] },
  { kind: "retention", start: "view", period: "day" },
  { kind: "trend", from: "2024-01-01", metrics: [{ event: "view", first: true }], breakdown: ["tags", "page"] },
  { kind: "people", filters: [{ did: "view", ever: true, atLeast: 14 }] },
];

async function answersOf(project) {
  const answers = [];
  for (const question of QUESTIONS) {
    const { warnings, stats, asOf, ...answer } = await project.query(question);
    answers.push({ ...answer, isFromRollup: stats.rollup !== undefined });
  }
  const { rows } = await project.sql("select time, event, page, tags from events order by all");
  return { answers, rows, vocabulary: await project.vocabulary() };
}

function answersWithoutOldEvents() {
  return withTempProject(OPTIONS, async (project, path) => {
    await fill(project, path, (day) => day >= 10);
    await project.compact();
    return answersOf(project);
  });
}

test("expiry is previewed, and then leaves the answers of a project that never had those events, and none of their bytes", () =>
  withTempFolder(async (path) => {
    setDay(20);
    const [data, backup] = [join(path, "data"), join(path, "backup")];
    const expected = await answersWithoutOldEvents();
    expect(expected.answers[0].isFromRollup).toBe(true);
    let folder = await Folder.open(data, OPTIONS);
    try {
      await folder.addProject("shop");
      let project = folder.project("shop");
      await fill(project, path);
      await project.rollups.add(ROLLUP);
      expect(await answersOf(project)).not.toEqual(expected);
      await folder.backup(backup);
      const places = (await filesWith(data, MARK)).join();
      for (const place of ["segments/", "index/", "rollups.duckdb", "catalog.duckdb"]) expect(places).toContain(place);

      const report = {
        ...{ days: 10, keepsFrom: "2024-01-11", events: 106, ofEvents: 212, trashed: 0, quarantined: 0, rejects: 0 },
        ...{ first: "2024-01-02T00:00:00.000Z", last: "2024-01-10T23:59:59.999Z", warnings: [] },
      };
      expect(await project.expiry.set({ days: 10 })).toEqual({ ...report, dryRun: true });
      expect(await project.expiry.set({ days: 10, confirm: true, dryRun: true })).toEqual({ ...report, dryRun: true });
      expect(await project.expiry.status()).toEqual({ days: null, keepsFrom: null, cutBefore: null, paused: null });
      expect(await count(project)).toBe(212);

      const reads = Object.values(SOURCES).map((source) => vi.spyOn(source, "storedRows"));
      expect(await keep(project, 10)).toEqual({ ...report, dryRun: false });
      expect(await filesWith(data, MARK)).toEqual([]);
      expect(await answersOf(project)).toEqual(expected);
      const readFiles = reads[0].mock.calls.filter(([, isWanted]) => isWanted({ ...NEW_FILE }));
      expect([readFiles, reads[1].mock.calls], "what the indexes read again").toEqual([[], []]);
      expect(await project.deletions.list()).toEqual([]);
      expect((await project.imports()).map(({ events }) => events)).toEqual([0, 42, 22]);

      const status = { days: 10, keepsFrom: "2024-01-11", cutBefore: "2024-01-11", paused: null };
      await folder.close();
      folder = await Folder.open(data, OPTIONS);
      project = folder.project("shop");
      expect([await project.expiry.status(), await answersOf(project)]).toEqual([status, expected]);

      await folder.backup(backup);
      const restored = async (generation, use) => {
        await restore(backup, join(path, `from ${generation}`), { generation, threads: 1 });
        const copy = await Folder.open(join(path, `from ${generation}`), OPTIONS);
        return use(copy.project("shop")).finally(() => copy.close());
      };
      await restored(2, async (copy) => {
        expect([await copy.expiry.status(), await answersOf(copy)]).toEqual([status, expected]);
      });
      await restored(1, async (copy) =>
        expect([(await copy.expiry.status()).days, await count(copy)]).toEqual([null, 212]),
      );
    } finally {
      await folder.close();
    }
  }));

/** An event file of day 18 that the index has. */
const NEW_FILE = { firstTime: ORIGIN + 18 * DAY, lastTime: ORIGIN + 19 * DAY, lastLiveSeq: 0, batches: [3] };

test("expiry reaches the lake, and the events that wait for it", () =>
  withLake({ cacheBytes: 0 }, async ({ project, path }) => {
    setDay(20);
    await fill(project, path);
    await project.compact();
    expect(await project.ingest([withId("late", track("u1", MARK, 2 * DAY))])).toMatchObject({ held: 1 });
    expect(await filesWith(join(path, "lake"), MARK)).not.toEqual([]);

    await keep(project, 10);
    for (const place of ["data", "lake"]) expect(await filesWith(join(path, place), MARK)).toEqual([]);
    await project.lake.publish();
    const { warnings, stats } = await project.query(QUESTIONS[3]);
    expect([stats.engine, warnings]).toMatchObject(["duckdb", [{ code: "history_cut" }]]);
    for (const [i, answer] of (await answersWithoutOldEvents()).answers.entries()) {
      const { isFromRollup, ...expected } = answer;
      expect(await project.query(QUESTIONS[i])).toMatchObject(expected);
    }
  }));

test("the trash, repeats, the quarantine and rejects expire too, while links and person properties stay", () =>
  withTempProject({ threads: 1, timezone: "Asia/Tokyo" }, async (project, path) => {
    // In Tokyo, January 11 begins at 15:00 UTC on day 9.
    const edge = 9 * DAY + 15 * HOUR;
    const importing = async (calls, options?) => project.import(await writeCalls(path, "calls.jsonl", calls), options);
    setDay(9); // Three hours before the edge.
    await project.ingest([{ type: "track", userId: MARK }, identify("ann", 0, { plan: "pro" })]);
    await importing([withId("1", track("ann@phone", "view", edge - 1)), { type: "track", userId: MARK }], {
      skipBadRows: true,
    });
    setDay(20);
    await project.ingest([withId("1", track("ann", "view", edge + 1, { copy: MARK })), track("@phone", "view", edge)]);
    await project.ingest([track("bob", "junk", 0, { long: MARK.repeat(4_000) }), track("bob", "junk", edge)]);
    const { id } = await project.deletions.delete({ names: ["junk"], confirm: true });
    await send(
      project,
      times(LIMITS.liveEventNames, (i) => track("eve", `name ${i}`, 0)),
    );
    await send(project, [track("eve", MARK, 0), track("eve", "no room", edge)]);

    const report = await keep(project, 10);
    expect(report).toMatchObject({ keepsFrom: "2024-01-11", trashed: 1, rejects: 2 });
    expect(report.events + report.quarantined).toBe(LIMITS.liveEventNames + 2);
    expect(await filesWith(join(path, "data"), MARK)).toEqual([]);
    expect((await project.quarantine.list()).names).toMatchObject([{ name: "no room" }]);
    expect(await project.imports()).toMatchObject([{ events: 0, rejects: 0, links: 1 }]);
    expect((await project.deletions.undo(id)).restored.events).toBe(1);
    expect(await project.person("ann")).toMatchObject({ anonymousIds: ["phone"], properties: { plan: "pro" } });
    expect((await project.events({ person: "ann" })).events).toMatchObject([{ time: instant(edge) }]);

    const { warnings } = await importing([track("cat", "view", edge - 1), track("cat", "view", edge)]);
    expect(warnings).toEqual([expect.stringMatching(/^This has 1 event from before 2024-01-11, .* for 10 days/)]);
    await project.ingest([track("dan", "view", 0)]);
    expect(await project.compact()).toMatchObject({ expired: { events: 2 } });
    expect(await count(project)).toBe(3);
  }));

test("the schedule expires an idle project each night, reads little, and stops for a clock that has jumped", () =>
  withTempFolder(async (path) => {
    setDay(20);
    const folder = await Folder.open(join(path, "data"), OPTIONS);
    try {
      await folder.addProject("shop");
      const project = folder.project("shop");
      for (const days of [[10], [11, 12], [13], [14], [15]])
        await project.import(await writeCalls(path, "calls.jsonl", callsOn(...days)));
      const signal = new AbortController().signal;
      const caller = { folder, projectName: "shop", access: "admin", by: "ann@example.com", signal };
      const set = (input) => OPERATIONS.setExpiry.perform(input, caller);
      await expect(OPERATIONS.setExpiry.perform({ days: 1 }, { ...caller, access: "analyst" })).rejects.toThrow(
        "admin",
      );
      for (const days of [0, 1.5, "10", undefined]) await expect(set({ days })).rejects.toThrow("days");
      await set({ days: 10 });
      await set({ days: 10, confirm: true });

      const runner = new JobRunner(folder, expiryJob(folder, pino({ level: "silent" })));
      const files = () => readdir(join(path, "data/projects/shop/segments"));
      const runOn = async (day) => {
        setDay(day);
        await runner.runDue(Date.now());
        return (await project.size()).sealedEvents;
      };
      const before = await files();
      const reads = vi.spyOn(Snapshot.prototype, "rowsOf");
      expect([await runOn(20), reads.mock.calls, await files()]).toEqual([126, [], before]);
      expect(await runOn(22)).toBe(84);
      expect((await files()).filter((file) => before.includes(file))).toHaveLength(3);
      const read = reads.mock.calls.flatMap(([eventFiles]) => eventFiles);
      expect(Math.max(...read.map(({ lastTime }) => lastTime))).toBe(ORIGIN + 13 * DAY - 1);

      expect(await runOn(400)).toBe(84);
      expect(folder.upkeep.failing()).toMatchObject([{ job: "expiry", cause: /paused.* 378 days later/ }]);
      expect((await project.expiry.status()).paused).toContain("last ran on 2024-01-23");
      await expect(project.compact()).rejects.toThrow("Expiry is paused");
      expect(await set({ days: 10 })).toMatchObject({ dryRun: true, events: 84 });
      expect(await set({ days: 387 })).toMatchObject({ dryRun: true, events: 21 });
      expect(await set({ days: 390 })).toMatchObject({ dryRun: false, events: 0 });
      expect(folder.upkeep.failing()).toEqual([]);
      expect(await set({ days: 389 })).toMatchObject({ dryRun: true, events: 0 });
      await set({ days: 387, confirm: true });
      await set({ days: null });
      expect(await runOn(900)).toBe(63);
      expect(await project.expiry.status()).toMatchObject({ days: null, cutBefore: "2024-01-14" });

      const { entries } = await folder.audit.search("shop", { scope: "project", limit: 10 });
      expect(entries.map(({ by, action, what }) => `${by}, ${action}: ${what}`).reverse()).toEqual([
        "ann@example.com, changed: Set events to be kept for 10 days",
        "the schedule, erased: Removed what had expired, from before 2024-01-13: 42 events",
        "ann@example.com, changed: Set events to be kept for 390 days",
        "ann@example.com, erased: Set events to be kept for 387 days, which removed 21 events from before 2024-01-14",
        "ann@example.com, changed: Set events to be kept for ever",
      ]);
    } finally {
      await folder.close();
    }
  }));

test("just the answers that look past the cut say that history is cut", () =>
  withTempProject(OPTIONS, async (project, path) => {
    setDay(20);
    await fill(project, path);
    const segments = {
      buyers: { filters: [{ did: "buy", ever: true }] },
      lately: { filters: [{ did: "buy", last: "5d" }] },
    };
    const definitions = { segments, events: { "first view": { selector: { event: "view", first: true } } } };
    await project.definitions.apply(definitions);
    const cutOf = async (question) =>
      (await project.query(question)).warnings.find(({ code }) => code === "history_cut");
    const trend = (...filters) => ({ kind: "trend", metrics: ["view"], filters });
    const lifecycle = { kind: "lifecycle", interval: "day", from: "2024-01-13" };
    const campaign = { kind: "campaign", by: ["page"], click: "view", conversion: "buy", from: "2024-01-15" };
    const test = { kind: "experiment", exposure: "view", variant: "page", metrics: ["buy"] };
    const retention = { kind: "retention", start: "view", from: "2024-01-15" };
    const cut = [
      { ...trend(), from: "2024-01-10" },
      { ...trend(), last: "30d" },
      { ...trend(), from: "2024-01-12", rolling: 3 },
      { kind: "funnel", steps: [{ event: "view", first: true }, "buy"] },
      { kind: "trend", metrics: ["first view"] },
      trend({ did: "buy", ever: true }),
      trend({ did: "buy", last: "11d" }),
      trend({ not: { did: "buy", to: "2024-01-15" } }),
      trend({ did: "buy", after: "view", within: "1d" }),
      trend({ among: { of: retention } }),
      { ...trend(), breakdown: [{ if: { segment: "buyers" } }] },
      { kind: "people", filters: [{ segment: "buyers" }] },
      { kind: "people", of: lifecycle, status: "new" },
      { kind: "paths", end: "buy" },
      { kind: "drivers", start: "view", goal: "buy", from: "2024-01-12" },
      { ...campaign, attribution: { model: "firstTouch", window: "5d" } },
      { ...test, startedAt: "2024-01-05T00:00:00Z" },
      { ...test, from: "2024-01-12", metrics: [{ event: "buy", cuped: { lookback: "7d" } }] },
      ...[test, retention, lifecycle],
    ];
    const whole = [
      trend(),
      { ...trend(), from: "2024-01-11" },
      { kind: "funnel", steps: ["view", "buy"], entry: "first" },
      trend({ did: "buy" }, { did: "buy", last: "10d" }, { segment: "lately" }),
      trend({ among: { of: { kind: "funnel", steps: ["view", "buy"] }, step: 2 } }),
      { kind: "people", last: "30d" },
      { kind: "people", of: lifecycle, status: "dormant" },
      { kind: "paths", start: "view" },
      { kind: "frequency" },
      { ...campaign, attribution: { model: "firstTouch", window: "4d" } },
      { ...test, startedAt: "2024-01-12T00:00:00Z", from: "2024-01-01" },
      { ...retention, cohort: "recurring" },
    ];
    await keep(project, 19);
    for (const question of cut) expect(await cutOf(question), "before any event has expired").toBeUndefined();
    await keep(project, 10);
    for (const question of cut) expect(await cutOf(question), JSON.stringify(question)).toBeDefined();
    for (const question of whole) expect(await cutOf(question), JSON.stringify(question)).toBeUndefined();

    await project.expiry.set({ days: null });
    expect((await cutOf(retention)).message).toMatch(/^History is cut: events before 2024-01-11 .* all of the past/);
    expect(await project.query(cut[0])).toMatchObject({
      stats: { rollup: { name: "pages" } },
      warnings: [{ message: expect.stringMatching(/before 2024-01-11 have expired.* back to 2024-01-10/) }],
    });
    await project.definitions.apply({ ...definitions, leaveOut: [{ did: "rare", ever: true }] });
    expect([await cutOf(trend()), await cutOf({ ...trend(), everyone: true })]).toEqual([expect.anything(), undefined]);
  }));

test("someone whose exposure has expired is assigned again, as the preview warns", () =>
  withTempProject({ threads: 1 }, async ({ experiments, expiry }) => {
    setDay(0);
    const split = (a, b) => [
      { name: "a", weight: a },
      { name: "b", weight: b },
    ];
    const armsOf = (experiment) =>
      Promise.all(times(20, async (i) => (await experiments.assign({ experiment, userId: `u${i}` })).arm));
    await experiments.add({ name: "steady", arms: split(1, 1), metrics: ["buy"] });
    await experiments.add({ name: "ramped", arms: split(1, 0), metrics: ["buy"] });
    for (const name of ["steady", "ramped"]) await experiments.start(name);
    const [steady] = [await armsOf("steady"), await armsOf("ramped")];
    setDay(20);
    await experiments.set({ name: "ramped", arms: split(0, 1) });
    expect(new Set(await armsOf("ramped"))).toEqual(new Set(["a"]));

    const { events, warnings } = await expiry.set({ days: 10, confirm: true });
    expect([events, warnings.length]).toEqual([40, 2]);
    expect(warnings.join()).toContain('The experiment "ramped" began before 2024-01-11');
    expect(await armsOf("steady")).toEqual(steady);
    expect(new Set(await armsOf("ramped"))).toEqual(new Set(["b"]));
  }));

test("the command shows what would go, and removes it with --yes", () =>
  withShell(async (shell) => {
    setDay(20);
    await shell.output(["import", await writeCalls(shell.folder, "calls.jsonl", callsOn(9, 10))]);
    expect(await shell.output("expiry")).toBe("Events are kept for ever.\n");
    expect(await shell.output("expiry set 10")).toBe(
      "Events would be kept for 10 days: today, those from 2024-01-11 on.\n" +
        "Would remove 21 of the project's 42 events for good, from 2024-01-10 00:00 to 2024-01-10 23:59 UTC.\n\n" +
        "Nothing was changed. Pass --yes to go ahead.\n",
    );
    expect(await shell.output("expiry set 10 --yes")).toContain("Removed 21 of");
    setDay(21);
    expect(await shell.output("compact")).toContain("Removed what had expired, from before 2024-01-12: 21 events.");
    await shell.output("expiry off");
    expect(await shell.output("expiry")).toContain("for ever.\nHistory is cut: events before 2024-01-12");
  }));
