import { copyFile, rm, truncate, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { Folder } from "../../src/index.ts";
import { journey, track } from "../support/calls.ts";
import { withShell } from "../support/cli.ts";
import { flipByte } from "../support/damage.ts";
import { withLake } from "../support/lake.ts";
import { KEYS, numberedBatch, sendBatch } from "../support/load.ts";
import { filesIn } from "../support/stored-text.ts";
import { jsonLines, withTempFolder } from "../support/temp-project.ts";

const total = async (project) => (await project.query({ kind: "trend", metrics: [{}] })).metrics[0].total;

async function withFolder(path, use) {
  const folder = await Folder.open(path, { threads: 1 });
  try {
    await folder.addProject("default");
    return await use(folder, folder.project("default"));
  } finally {
    await folder.close();
  }
}

const sealed = (path) =>
  withFolder(path, async (_, project) => {
    await project.ingest(journey("somebody-long-enough", "view buy"));
    await project.compact();
  });

test.each([
  ["a flipped bit", flipByte, "is damaged: its checksum is wrong"],
  ["a cut", (path) => truncate(path, 100), expect.stringContaining("is damaged: it has 100 bytes")],
  ["deletion", rm, "is missing"],
])("after %s of an event file, whatever reads it fails and names it", (_, harm, problem) =>
  withTempFolder(async (path) => {
    await sealed(path);
    const [file] = await filesIn(join(path, "projects/default/segments"));
    await harm(file);
    await withFolder(path, async (folder, project) => {
      await project.ingest([track("bob", "view")]);
      const reads = [total, (own) => own.events(), (own) => own.sql("from events"), (own) => own.compact()];
      for (const read of reads)
        await expect(read(project)).rejects.toMatchObject({
          code: "segment_damaged",
          message: expect.stringContaining(file),
        });
      expect((await folder.check()).damaged).toEqual([{ file, problem }]);
    });
  }),
);

test.each([
  [
    "a flipped bit",
    (path) => flipByte(path, (bytes) => bytes.lastIndexOf("somebody-long-enough")),
    "is damaged, or its .wal file is",
  ],
  ["a cut", (path) => truncate(path, 20_000), "is damaged, or its .wal file is"],
  ["deletion with its segments", (path) => rm(join(path, ".."), { recursive: true }), "is missing or empty"],
])("after %s of the catalog, check names it", (_, harm, problem) =>
  withTempFolder(async (path) => {
    await sealed(path);
    const file = join(path, "projects/default/catalog.duckdb");
    await harm(file);
    await withFolder(path, async (folder, project) => {
      expect((await folder.check()).damaged).toEqual([{ file, problem }]);
      await expect(project.person("somebody-long-enough")).rejects.toMatchObject({
        message: expect.stringContaining(file),
      });
    });
  }),
);

test("a catalog that has lost its log is an error, until its owner accepts the loss", () =>
  withShell(async (shell) => {
    await shell.output("import", jsonLines([track("ann", "view")]));
    const server = await shell.serve([], KEYS);
    expect((await sendBatch(server.url, numberedBatch(0, 5))).status).toBe(200);
    await server.stop("SIGKILL");
    const project = join(shell.data, "projects/default");
    await writeFile(join(project, "segments/newer.parquet"), "what a lost commit listed");
    await rm(join(project, "catalog.duckdb.wal"));
    expect(await shell.run("trend")).toMatchObject({ status: 1, stderr: expect.stringContaining("lacks its last") });
    await rm(join(project, "last-commit"));
    expect((await shell.json("trend")).metrics[0].total).toBe(1);
    expect(await shell.output("check")).toContain(
      `${join(project, "unlisted-newer.parquet")} is an event file that a lost`,
    );
  }));

test("an event file that is given up takes only its own events with it, and its file is kept aside", () =>
  withTempFolder(async (path) => {
    await sealed(path);
    const [file] = await filesIn(join(path, "projects/default/segments"));
    await withFolder(path, async (folder, project) => {
      await project.ingest([track("bob", "view")]);
      expect(await total(project)).toBe(3);
      await flipByte(file);
      const shown = await folder.giveUpDamaged({ dryRun: true });
      expect(shown).toMatchObject([{ project: "default", events: 2 }]);
      expect(await folder.check()).toMatchObject({ damaged: [{ file }], setAside: [] });
      expect(await folder.giveUpDamaged()).toEqual(shown);
      expect(await total(project)).toBe(1);
      expect((await project.vocabulary()).events).toMatchObject([{ name: "view", events: 1 }]);
      const setAside = [`damaged-${basename(file)}`, "long-values.jsonl"].map((name) => ({
        file: join(path, "projects/default", name),
      }));
      await writeFile(setAside[1].file, "{}\n");
      expect(await folder.check()).toMatchObject({ damaged: [], setAside });
    });
  }));

test("a folder that a failed restore has left without projects is not found whole", () =>
  withShell(async (shell) => {
    await (await Folder.open(shell.data)).close();
    for (const command of ["check", "backup backup", "erase --user ann"])
      expect((await shell.run(command)).stderr).toContain("is not a data folder");
  }));

test("check throws a damaged index away, and the answer stays", () =>
  withTempFolder(async (path) => {
    await sealed(path);
    await withFolder(path, async (folder, project) => {
      await total(project);
      await project.compact();
      const file = (await filesIn(join(path, "projects/default/index"))).find((name) => name.endsWith(".times"));
      await flipByte(file, (bytes) => bytes.length - 1);
      expect(await folder.check()).toEqual({
        files: 2,
        damaged: [],
        discarded: [file],
        setAside: [],
        failed: [],
        failing: [],
      });
      expect(await total(project)).toBe(2);
      expect(await folder.check()).toEqual({
        files: 2,
        damaged: [],
        discarded: [],
        setAside: [],
        failed: [],
        failing: [],
      });
    });
  }));

test("the command names the file, and a copy from a backup mends it under a running server", () =>
  withShell(async (shell) => {
    await shell.output("import", jsonLines(journey("ann", "view buy")));
    await shell.output("backup backup");
    await shell.serve();
    const [file] = await filesIn(join(shell.data, "projects/default/segments"));
    await flipByte(file);
    expect(await shell.run("check")).toMatchObject({
      status: 1,
      stdout: expect.stringContaining(`${file} is damaged`),
    });
    await copyFile(join(shell.folder, "backup/default/segments", basename(file)), file);
    expect(await shell.output("check")).toBe("Checked 2 files, and all are whole.\n");
    expect((await shell.json("trend")).metrics[0].total).toBe(2);
  }));

test("check reads the lake's copy where this disk has none", () =>
  withLake({ cacheBytes: 1 }, async ({ folder, project, place }) => {
    await project.ingest(journey("ann", "view buy"));
    await project.compact();
    expect((await folder.check()).damaged).toEqual([]);
    await flipByte((await filesIn(join(place, "segments")))[0]);
    expect((await folder.check()).damaged).toMatchObject([
      { problem: "in the lake is damaged: its checksum is wrong" },
    ]);
  }));

test("a damaged copy on this disk is not given up, but fetched again from the lake", () =>
  withLake({}, async ({ folder, project, path }) => {
    await project.ingest(journey("ann", "view buy"));
    await project.compact();
    await flipByte((await filesIn(join(path, "data/projects/default/segments")))[0]);
    expect(await folder.giveUpDamaged()).toEqual([]);
    expect((await project.events()).events).toHaveLength(2);
  }));
