import { expect, test, vi } from "vitest";
import { OPERATIONS } from "../../src/operations/table.ts";
import { bucketTimes, placeAnnotations } from "../../web/app/charts/time-axis.ts";
import { withShell } from "../support/cli.ts";
import { callApi, withServer } from "../support/server.ts";

test("annotations are kept in the project's zone, once each, with who made them", () =>
  withServer(async ({ url, folder }) => {
    await folder.addProject("paris", { timezone: "Europe/Paris" });
    const { secret, read } = folder.keys("paris");
    const as = (by, name, input, access = "analyst") =>
      OPERATIONS[name].perform(input, { folder, projectName: "paris", access, by });
    const add = (body, key = secret) => callApi(`${url}/api/annotations/add`, key, body);
    const texts = async (days) => (await as("vi", "annotations", days, "viewer")).map(({ text }) => text);

    const night = await as("ann", "addAnnotation", { text: " Night ", at: "2026-03-02T00:30" });
    expect(night).toMatchObject({ text: "Night", at: "2026-03-01T23:30:00.000Z", createdBy: "ann", isRepeat: false });
    expect((await add({ text: "Night", at: "2026-03-01T18:30:00-05:00" })).body).toEqual({ ...night, isRepeat: true });
    expect((await add({ text: "Day", at: "2026-03-02" })).body.at).toBe("2026-03-02");
    expect(await texts({ from: "2026-03-02", to: "2026-03-02" })).toEqual(["Day", "Night"]);
    expect(await texts({ to: "2026-03-01" })).toEqual([]);

    const retries = await Promise.all([1, 2, 3].map(() => add({ text: "Deployed" })));
    expect(retries.map(({ body }) => body.isRepeat).sort()).toEqual([false, true, true]);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 61 * 60_000 });
    const later = await as("ann", "addAnnotation", { text: "Deployed" }).finally(() => vi.useRealTimers());
    expect(later.isRepeat).toBe(false);

    const { id } = night;
    expect((await as("bo", "changeAnnotation", { id, text: "Night" })).updatedBy).toBe("ann");
    const edited = await as("bo", "changeAnnotation", { id, text: "Outage" });
    expect(edited).toMatchObject({ text: "Outage", at: night.at, createdBy: "ann", updatedBy: "bo" });
    await as("bo", "removeAnnotation", { id });
    await expect(as("bo", "removeAnnotation", { id })).rejects.toMatchObject({ code: "not_found" });
    expect(await texts({})).toEqual(["Day", "Deployed", "Deployed"]);

    expect((await add({ text: "x" }, read)).status).toBe(403);
    expect((await add({ text: " " })).body.error.path).toBe("text");
    for (const at of ["2026-02-30", "yesterday", "2026-03-02T25:00"])
      expect((await add({ text: "x", at })).body.error.path, at).toBe("at");
  }));

test("the command adds, lists and removes them, and a restore brings them back", () =>
  withShell(async (shell) => {
    expect((await shell.run("annotations add lost")).stderr).toContain("is not a data folder");
    expect(await shell.output("annotations")).toBe("There are no annotations.\n");
    expect(await shell.output("annotations add v2 --at 2026-03-02")).toBe('Added "v2" at 2026-03-02.\n');
    expect(await shell.output("annotations add v2 --at 2026-03-02")).toBe('There is already "v2" at 2026-03-02.\n');
    await shell.output("backup copy");
    const listed = await shell.json("annotations list");
    expect(await shell.output(`annotations remove ${listed[0].id}`)).toBe('Deleted "v2" at 2026-03-02.\n');
    await shell.output("restore copy --data restored");
    expect(await shell.json("annotations list --data restored")).toEqual(listed);
  }));

test.each([
  // The unit, the zone, the buckets, and each annotation with its position.
  ["day", "Asia/Tokyo", ["2026-03-01", "2026-03-02"], { "2026-02-28T14:59:59Z": -1, "2026-03-01T15:00:00Z": 1 }],
  ["day", "America/Los_Angeles", ["2026-03-01", "2026-03-02"], { "2026-03-02": 1, "2026-03-03T08:00:00Z": -1 }],
  ["week", "UTC", ["2026-03-01", "2026-03-08"], { "2026-03-07": 0, "2026-03-14": 1, "2026-03-15": -1 }],
  ["quarter", "UTC", ["2026-01-01", "2026-04-01"], { "2026-03-31": 0, "2026-06-30": 1, "2026-07-01": -1 }],
  [
    "hour",
    "Europe/Paris",
    [
      "2026-10-25T00:00:00+02:00",
      "2026-10-25T01:00:00+02:00",
      "2026-10-25T02:00:00+02:00",
      "2026-10-25T02:00:00+01:00",
    ],
    { "2026-10-25": 0, "2026-10-25T00:30:00Z": 2, "2026-10-25T01:30:00Z": 3, "2026-10-25T02:00:00Z": -1 },
  ],
])("a chart by %s in %s marks the right buckets", (unit, timezone, starts, expected) => {
  const times = bucketTimes(starts, unit, { timezone, weekStart: "sunday" });
  const positionOf = (at) => [...placeAnnotations([{ at }], times).keys()][0] ?? -1;
  expect(Object.fromEntries(Object.keys(expected).map((at) => [at, positionOf(at)]))).toEqual(expected);
});
