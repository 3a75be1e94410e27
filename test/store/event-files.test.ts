import { readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import sql from "sql-template-tag";
import { expect, test } from "vitest";
import { open } from "../../src/index.ts";
import { Database } from "../../src/store/duckdb/database.ts";
import { DAY, track, withId } from "../support/calls.ts";
import { withTempProject, writeCalls } from "../support/temp-project.ts";

const segmentsIn = (folder) => join(folder, "data/projects/default/segments");
const many = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const total = async (project, metric = {}) =>
  (await project.query({ kind: "trend", interval: "month", metrics: [metric] })).metrics[0].total;

test("compaction merges small neighbours up to the target size", () =>
  withTempProject({ tuning: { segmentRows: 30 } }, async (project, folder) => {
    for (let day = 0; day < 5; day++) {
      await project.import(
        await writeCalls(
          folder,
          `${day}.jsonl`,
          many(10, (i) => track(`u${i}`, "a", day * DAY)),
        ),
      );
    }
    await project.ingest(many(10, (i) => track(`u${i}`, "a", 5 * DAY)));
    expect(await project.compact()).toEqual({ sealedEvents: 10, mergedSegments: 4 });
    expect(await readdir(segmentsIn(folder))).toHaveLength(2);
    expect(await project.compact()).toEqual({ sealedEvents: 0, mergedSegments: 0 });
    expect(await total(project)).toBe(60);
  }));

test("common properties get columns, and unbounded keys share one", () =>
  withTempProject({}, async (project, folder) => {
    await project.ingest(many(500, (i) => track("ann", "a", i, { plan: "pro", Plan: i, [`key${i}`]: i })));
    await project.compact();
    const database = await Database.open(":memory:");
    const columns = await database.using((db) =>
      db.rows(sql`describe from read_parquet(${join(segmentsIn(folder), "*")})`),
    );
    database.close();
    expect(columns.map((column) => column.column_name).join(" ")).toBe(
      "batch seq source name time actor user_id anonymous_id event_id p1_text p1_number p1_kind p2_text p2_number p2_kind overflow",
    );
    expect(await total(project, { measure: "sum", property: "key7" })).toBe(7);
    expect(await total(project, { measure: "distinct", property: "Plan" })).toBe(500);
  }));

test("a file that a crash left unlisted is swept away, and a missing one is an error", () =>
  withTempProject({}, async (project, folder) => {
    await project.ingest([track("ann", "a")]);
    await project.compact();
    await project.close();
    const [segment] = await readdir(segmentsIn(folder));
    await writeFile(join(segmentsIn(folder), "half-written.parquet"), "PAR1");
    const reopened = await open(join(folder, "data"));
    expect(await total(reopened)).toBe(1);
    expect(await readdir(segmentsIn(folder))).toEqual([segment]);
    await rm(join(segmentsIn(folder), segment));
    await expect(total(reopened, { filters: [{ property: "os", op: "set" }] })).rejects.toThrow(segment);
    await reopened.close();
  }));

test("writes, imports, undo, compaction and questions at once count every event once", () =>
  withTempProject({ tuning: { segmentRows: 200, foldRows: 20, blocks: 4 } }, async (project, folder) => {
    const event = (i) => withId(`e${i}`, track(`u${i % 17}@d${i % 23}`, "kept", i));
    const kept = await writeCalls(
      folder,
      "kept.jsonl",
      many(300, (i) => event(i + 150)),
    );
    const undone = await writeCalls(folder, "undone.jsonl", [...many(300, event), track("x", "gone")]);
    const live = async () => {
      for (let sent = 10; sent <= 300; sent += 10) {
        await project.ingest(many(10, (i) => event(sent - 10 + i)));
        expect(await total(project, { event: "kept" })).toBeGreaterThanOrEqual(sent);
      }
    };
    const compacting = async () => {
      for (let i = 0; i < 10; i++) await project.compact();
    };
    await Promise.all([
      live(),
      compacting(),
      project.import(undone).then(({ id }) => project.undoImport(id)),
      project.import(kept),
    ]);
    expect([await total(project), await total(project, { measure: "people" })]).toEqual([450, 17]);
  }));
