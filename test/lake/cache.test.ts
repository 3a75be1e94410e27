import { copyFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { FolderBucket } from "../../src/lake/storage/folder-bucket.ts";
import { DAY, HOUR, identify, track, withId } from "../support/calls.ts";
import { withLake } from "../support/lake.ts";
import { writeCalls } from "../support/temp-project.ts";

const DAYS = [0, 10, 20, 30, 40];

/** Five event files ten days apart, each with a user and a device of its own. */
function withHistory(cacheBytes, use) {
  return withLake({ cacheBytes, tuning: { segmentRows: 2 } }, async (lake) => {
    for (const day of DAYS) {
      await lake.project.ingest([
        withId(`id-${day}`, track(`user-${day}`, "a", day * DAY)),
        track(`@device-${day}`, "a", day * DAY),
      ]);
      await lake.project.compact();
    }
    await lake.reopen();
    return use(lake, vi.spyOn(FolderBucket.prototype, "download"));
  });
}

async function whileDown({ path }, work) {
  await rename(join(path, "lake"), join(path, "away"));
  await work();
  await rename(join(path, "away"), join(path, "lake"));
}

test("the disk keeps the newest event files, up to its budget", () =>
  withHistory(0, async (lake) => {
    const names = await lake.lakeFiles();
    const sizes = await Promise.all(names.map(async (name) => (await stat(join(lake.place, "segments", name))).size));
    await lake.folder.enterLake({ ...lake.folder.lake, cacheBytes: 1e9 });
    expect((await lake.project.sql("select count(*) from events")).rows).toEqual([[10]]);
    await lake.folder.enterLake({ ...lake.folder.lake, cacheBytes: sizes[3] + sizes[4] });
    await lake.project.lake.publish();
    expect((await lake.localFiles()).sort()).toEqual(
      names
        .slice(3)
        .map((name) => name.slice(13))
        .sort(),
    );
    expect(await lake.count()).toBe(10);
  }));

test("with the lake down, collecting goes on, and an event that cannot be checked waits through a restart", () =>
  withHistory(0, async (lake) => {
    await whileDown(lake, async () => {
      const stored = await lake.project.ingest([
        withId("id-10", track("user-10", "a", 10 * DAY + HOUR)),
        withId("late", track("ann", "b", 10 * DAY, { tags: ["x", 1], none: null })),
        withId("late", track("ann", "b", 10 * DAY)),
        withId("today", track("bob", "c", 50 * DAY)),
        track("bob", "c", 10 * DAY),
      ]);
      expect(stored).toEqual({ events: 2, repeats: 0, held: 3, rejected: [] });
      await expect(lake.count()).rejects.toMatchObject({ code: "lake_unavailable" });
      await lake.reopen();
      await expect(lake.project.lake.publish()).rejects.toMatchObject({ code: "lake_unavailable" });
      expect(await lake.project.lake.status()).toMatchObject({
        held: 3,
        error: expect.stringContaining("cannot be used"),
      });
    });
    expect(await lake.project.lake.publish()).toMatchObject({ held: 0, error: null });
    expect([await lake.count("a"), await lake.count("b"), await lake.count("c")]).toEqual([10, 1, 2]);
    expect((await lake.project.events({ event: "b" })).events[0].properties).toEqual({ tags: ["x", 1] });
    expect(await lake.project.sources()).toMatchObject([{ events: 13, repeats: 2 }]);
  }));

test("once a day's ids are in memory, only its repeats wait for the lake", () =>
  withHistory(0, async (lake) => {
    const send = (id) => lake.project.ingest([withId(id, track("ann", "b", 10 * DAY))]);
    await send("first");
    await lake.project.lake.publish();
    await whileDown(lake, async () => {
      expect(await send("second")).toMatchObject({ events: 1 });
      expect(await send("id-10")).toMatchObject({ held: 1 });
    });
    await lake.project.lake.publish();
    expect(await lake.count("b")).toBe(2);
  }));

test("a lost file holds up only the events that have to be checked against it", () =>
  withHistory(0, async (lake) => {
    await rm(join(lake.place, "segments", (await lake.lakeFiles())[0]));
    await lake.project.ingest([
      withId("x", track("ann", "b", 0)),
      withId("y", track("ann", "b", 20 * DAY)),
      track("bob", "b", 30 * DAY),
    ]);
    await expect(lake.project.lake.publish()).rejects.toMatchObject({ code: "lake_file_missing" });
    expect((await lake.project.query({ kind: "trend", metrics: ["b"], from: "2024-01-05" })).metrics[0].total).toBe(2);
    expect(await lake.project.lake.status()).toMatchObject({ held: 1 });
  }));

test("a backfill replaces an event that was held", () =>
  withHistory(0, async ({ project, path, count }) => {
    expect(await project.ingest([withId("late", track("ann", "b", 10 * DAY))])).toMatchObject({ held: 1 });
    const file = await writeCalls(path, "day.jsonl", [track("ann", "b", 10 * DAY)]);
    await project.import(file, { source: "library", replace: "2024-01-11" });
    expect([await count("a"), await count("b")]).toEqual([8, 1]);
  }));

test("no write waits while an undo fetches the rivals of a repeat", () =>
  withHistory(0, async ({ project, path, place, count }, download) => {
    const ids = [];
    for (const name of ["first", "second"]) {
      const file = await writeCalls(path, `${name}.jsonl`, [withId("shared", track("ann", name, 10 * DAY))]);
      ids.push((await project.import(file)).id);
    }
    await project.lake.publish();
    download.mockClear().mockImplementation(async (key, to) => {
      await project.ingest([track("bob", "meanwhile", 50 * DAY)]);
      await copyFile(join(place, key), to);
    });
    await project.undoImport(ids[0]);
    await project.lake.publish();
    expect([await count("second"), (await count("meanwhile")) > 0]).toEqual([1, true]);
  }));

test("a person's page and a search fetch no event file that lacks them", () =>
  withHistory(0, async ({ project }, download) => {
    expect((await project.searchPeople()).total).toBe(10);
    expect(download).not.toHaveBeenCalled();
    expect((await project.events({ person: "user-10" })).events).toMatchObject([{ userId: "user-10" }]);
    expect(download).toHaveBeenCalledTimes(1);
  }));

test("a key's timeline and a search of keys fetch no event file that lacks it", () =>
  withLake({ cacheBytes: 0, tuning: { segmentRows: 2 } }, async (lake) => {
    for (const day of DAYS) {
      await lake.project.ingest([
        track(`user-${day}`, "a", day * DAY, { company: `c${day}` }),
        track(`user-${day}`, "b", day * DAY, { org: [`c${day}`, `o${day}`] }),
      ]);
      await lake.project.compact();
    }
    await lake.project.definitions.update({ properties: { company: { aliases: ["org"] } } });
    await lake.reopen();
    const download = vi.spyOn(FolderBucket.prototype, "download").mockClear();
    const { total, people } = await lake.project.searchKeys({ unit: "company", text: "10" });
    expect([total, people.map(({ key }) => key)]).toEqual([2, ["c10", "o10"]]);
    const table = join(lake.path, "companies.csv");
    await writeFile(table, "id,tier\n1.10,gold\n");
    expect((await lake.project.import(table, { records: "company", dryRun: true })).warnings).toEqual([
      expect.stringContaining('The property "company" has values such as "c0"'),
    ]);
    expect(download).not.toHaveBeenCalled();
    const { events } = await lake.project.events({ unit: "company", key: "c10" });
    expect(events.map(({ name, userId }) => `${userId} ${name}`)).toEqual(["user-10 b", "user-10 a"]);
    expect(download).toHaveBeenCalledTimes(1);
  }));

test("a rollup is built through the cache, and a link fetches only the days that it changes", () =>
  withHistory(0, async (lake, download) => {
    await lake.project.lake.publish();
    let mostOnDisk = 0;
    download.mockImplementation(async (key, path) => {
      mostOnDisk = Math.max(mostOnDisk, (await lake.localFiles()).length);
      await copyFile(join(lake.place, key), path);
    });
    await lake.project.rollups.add({ name: "daily", people: true });
    expect([download.mock.calls.length, mostOnDisk]).toEqual([5, 0]);

    await lake.project.lake.publish();
    download.mockClear();
    await lake.project.ingest([identify("user-10@device-10")]);
    await lake.project.compact();
    expect(download).toHaveBeenCalledTimes(1);

    await lake.project.ingest(DAYS.map((day) => identify(`user-0@device-${day}`)));
    await lake.project.compact();
    expect([download.mock.calls.length, mostOnDisk]).toEqual([1 + 5, 0]);

    await lake.folder.leaveLake();
    const { metrics, stats } = await lake.project.query({
      kind: "trend",
      metrics: ["a", { measure: "people" }],
      approximate: true,
    });
    expect([metrics.map(({ total }) => total), stats.rollup]).toEqual([
      [10, 5],
      { name: "daily", rawDays: 0, addsFresh: false },
    ]);
  }));

test("work that needs more of history than the cache holds is refused", () =>
  withHistory(0, async ({ project, path }) => {
    const refusal = { code: "beyond_cache", message: expect.stringContaining("views in Trino") };
    await expect(project.sql("from events")).rejects.toMatchObject(refusal);
    await expect(project.exportRegisters({ by: ["day"], out: join(path, "registers.csv") })).rejects.toMatchObject(
      refusal,
    );
    expect((await project.sql("select count(*) from identities")).rows).toEqual([[10]]);
  }));
