import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { alias, DAY, identify, track, withId } from "../support/calls.ts";
import { withShell } from "../support/cli.ts";
import { withLake } from "../support/lake.ts";
import { filesWith } from "../support/stored-text.ts";
import { jsonLines, withTempProject, writeCalls } from "../support/temp-project.ts";

/** Every id and value of the person to erase has this in it, and nobody else's does. */
const MARK = "Zelda";

const count = async (project, metric = {}) =>
  (await project.query({ kind: "trend", metrics: [metric] })).metrics[0].total;

/** Puts her in every place that keeps anything: sealed and fresh, linked, merged, rejected, repeated and undone. */
async function fill(project, folder) {
  const history = [
    track("@Zelda-phone", "view", 0, { note: "Zelda's wish" }),
    withId("Zelda-1", track("Zelda@Zelda-phone", "buy", 1, { usd: 5, Zelda_only: true })),
    withId("Zelda-1", track("@copy", "buy", DAY / 2)),
    track("bob@Zelda-phone", "view", DAY, { note: "plain" }),
    track("Zelda-old", "Zelda's own event", 9 * DAY),
    alias("Zelda-old", "Zelda", 2),
    identify("Zelda", 0, { email: "Zelda@example.com" }),
    identify("bob", 0, { email: "bob@example.com" }),
  ];
  await project.import(await writeCalls(folder, "history.jsonl", history));
  const undone = await project.import(
    await writeCalls(folder, "undone.jsonl", [track("Zelda", "view", 5, { a: MARK })]),
  );
  await project.undoImport(undone.id);
  await writeFile(
    join(folder, "rows.csv"),
    "user_id,time,event\nZelda,never,view\nbob,never,view\ncat,2024-01-02,view\n",
  );
  await project.import(join(folder, "rows.csv"), { skipBadRows: true });
  await project.ingest([track("Zelda-work", "view", 3), track("cat@Zelda-phone", "view", 2 * DAY)]);
  await project.merge("Zelda", "Zelda-work");
  await project.rollups.add({ name: "notes", dimensions: ["note"], people: true });
  await project.compact();
  await project.ingest([
    track("Zelda@Zelda-tablet", "view", 4),
    track("bob@Zelda-tablet", "view", 5),
    { type: "track", userId: "Zelda" },
  ]);
  await project.query({ kind: "trend", metrics: [{}], breakdown: ["note", { property: "email", scope: "person" }] });
}

async function expectOnlyOthers(project) {
  expect([await count(project), await count(project, { measure: "people" })]).toEqual([4, 2]);
  const { events, properties } = await project.vocabulary();
  expect(events).toMatchObject([{ name: "view", events: 4, lastTime: Date.UTC(2024, 0, 3) }]);
  expect(properties.map(({ name }) => name)).toEqual(["note"]);
  expect(await project.person("bob")).toMatchObject({ properties: { email: "bob@example.com" }, links: [] });
  expect((await project.rejects()).rejects.map(({ raw }) => raw)).toEqual(["bob,never,view"]);
  expect((await project.imports()).filter(({ undone }) => !undone)).toMatchObject([
    { events: 1, repeats: 0, links: 0, profiles: 1 },
    { events: 1, rejects: 1 },
  ]);
}

test("erasing leaves no byte of a person in the data folder, and everyone else as they were", () =>
  withTempProject({ threads: 1, tuning: { blocks: 2, foldRows: 0 } }, async (project, folder) => {
    await fill(project, folder);
    const data = join(folder, "data");
    const places = (await filesWith(data, MARK)).join();
    for (const place of ["catalog.duckdb", "segments/", "index/", "rollups.duckdb"]) expect(places).toContain(place);

    expect(await project.erase({ userIds: ["Zelda-work"] })).toEqual({
      ids: 6,
      events: 5,
      profileWrites: 1,
      rejects: 2,
      unknown: [],
    });
    await expectOnlyOthers(project);
    expect(await project.rollups.list()).toMatchObject([{ status: "current" }]);
    expect(await filesWith(data, MARK)).toEqual([]);
    await project.close();
    expect(await filesWith(data, MARK)).toEqual([]);
  }));

test("erasing clears the lake too, of files that this disk no longer has and of those in their grace period", () =>
  withLake({ cacheBytes: 1 }, async (world) => {
    await fill(world.project, world.path);
    await world.project.lake.publish();
    expect(await world.localFiles()).toEqual([]);
    const places = (await filesWith(world.place, MARK)).join();
    for (const place of ["segments/", "ids/", "traits/", "cells/", "manifest.json"]) expect(places).toContain(place);

    await world.project.erase({ anonymousIds: ["Zelda-phone"] });
    await expectOnlyOthers(world.project);
    for (const place of ["lake", "data"]) expect(await filesWith(join(world.path, place), MARK)).toEqual([]);
  }));

test("an undo after an erasure brings back everyone but the person", () =>
  withTempProject({ threads: 1 }, async (project, folder) => {
    const views = Array.from({ length: 30 }, (_, i) => track("bob", "view", i, { page: "home" }));
    const history = [
      ...views,
      withId("1", track("Zelda@Zelda-phone", "view", 0, { Zelda_only: true })),
      track("cat@Zelda-phone", "view", 1),
      // Only the trash will say whose these are.
      track("@Zelda-laptop", "view"),
      track("Zelda@Zelda-laptop", "view", 1),
      identify("Zelda", 0, { email: "Zelda@example.com" }),
      identify("bob", 0, { email: "bob@example.com" }),
      alias("Zelda-old", "bob", 0),
    ];
    await project.import(await writeCalls(folder, "history.jsonl", history), { source: "shop" });
    await project.unlink("Zelda-old", "bob");
    await project.ingest([withId("1", track("Zelda", "view")), track("Zelda", "junk", DAY), track("bob", "junk", DAY)]);
    await project.ingest([identify("Zelda@Zelda-phone", -DAY), alias("Zelda-old", "Zelda", 1)]);
    const deletion = await project.deletions.delete({ names: ["junk"], confirm: true });
    const options = { source: "shop", replace: "2024-01-01", allowEmpty: true, confirm: true };
    const backfill = await project.import(await writeCalls(folder, "none.jsonl", []), options);

    await project.erase({ where: { property: "email", value: "zelda@example.com" } });
    expect(await filesWith(join(folder, "data"), MARK)).toEqual([]);
    await project.deletions.undo(deletion.id);
    await project.undoImport(backfill.id);
    expect([await count(project), await count(project, { measure: "people" })]).toEqual([32, 2]);
    expect(await count(project, { filters: [{ property: "page", op: "eq", value: "home" }] })).toBe(30);
    expect((await project.person("bob")).properties).toEqual({ email: "bob@example.com" });
    expect(await filesWith(join(folder, "data"), MARK)).toEqual([]);
  }));

test("a person who is still sending is erased, and what comes later is a new person's", () =>
  withTempProject({ threads: 1 }, async (project) => {
    await project.ingest([track("ann@phone", "view"), identify("ann", 0, { plan: "plus" }), track("bob", "view")]);
    await project.compact();
    let isErasing = true;
    const sending = (async () => {
      for (let i = 0; isErasing; i++) await project.ingest([track("ann", "tick", i), track("bob", "tock", i)]);
    })();
    await project.erase({ userIds: ["ann"] }).finally(() => {
      isErasing = false;
    });
    await sending;
    await project.ingest([track("ann", "tick", new Date().toISOString())]);
    expect(await project.person("ann")).toMatchObject({ userIds: ["ann"], anonymousIds: [], properties: {} });
    expect([await count(project, "view"), await count(project, { measure: "people" })]).toEqual([1, 2]);
    for (const { name, events } of (await project.vocabulary()).events) expect(await count(project, name)).toBe(events);
  }));

test("a reject goes only if it has the whole id, even one that was never stored", () =>
  withTempProject({}, async (project) => {
    await project.ingest(["u1", "u12", "au1", "u1.x", 'a "b"'].map((userId) => ({ type: "track", userId })));
    expect(await project.erase({ userIds: ["u1", "nobody"] })).toMatchObject({
      ids: 0,
      rejects: 1,
      unknown: [{ kind: "user", text: "nobody" }],
    });
    expect(await project.erase({ userIds: ['a "b"'] })).toMatchObject({ rejects: 1, unknown: [] });
    expect((await project.rejects()).total).toBe(3);
  }));

test("a short id takes no reject that has it by chance, and an escaped id is found", () =>
  withTempProject({}, async (project, folder) => {
    await project.ingest([
      { type: "track", userId: "15" },
      { type: "track", userId: "16", properties: { seats: 15 } },
    ]);
    await writeFile(
      join(folder, "cut.jsonl"),
      `${jsonLines([track("bob", "view")])}{"type":"track","userId":"zo\\u00eb\\/1","ev\n`,
    );
    await project.import(join(folder, "cut.jsonl"), { skipBadRows: true });
    expect(await project.erase({ userIds: ["15", "zoë/1"] })).toMatchObject({ rejects: 2, unknown: [] });
    expect((await project.rejects()).rejects).toMatchObject([{ raw: expect.stringContaining('"16"') }]);
  }));

test("the command erases through a running server, and refuses an id that nobody has", () =>
  withShell(async (shell) => {
    await shell.output("import", jsonLines([track("Zelda@Zelda-phone", "view"), track("bob", "view")]));
    await shell.serve();
    expect(await shell.output("erase --user Zelda")).toContain("Erased 2 ids, 1 event");
    expect(await filesWith(shell.data, MARK)).toEqual([]);
    expect((await shell.json("trend")).metrics[0].total).toBe(1);
    expect(await shell.run("erase --user Zelda")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('Nobody has the user id "Zelda"'),
    });
  }));
