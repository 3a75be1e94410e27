import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import { alertJob } from "../../src/library/jobs/alert-job.ts";
import { JobRunner } from "../../src/library/jobs/job-runner.ts";
import { createLog } from "../../src/server/monitoring/log.ts";
import { DAY, HOUR, instant, MINUTE, track } from "../support/calls.ts";
import { times, withWatched } from "./support.ts";

test("a silence is judged by each event's own rhythm", () =>
  withWatched("UTC", async (watched) => {
    const busy = (day, name, hours = 10) => times(hours, (hour) => track("ann", name, day * DAY + (8 + hour) * HOUR));
    const weekly = times(4, (week) => times(100, () => track("bo", "invoice", 7 * week * DAY + 9 * HOUR)));
    await watched.project.ingest([
      ...times(29, (day) => busy(day, "view")),
      ...times(28, (day) => busy(day, "cart")),
      ...weekly,
    ]);
    const { id } = await watched.add({ type: "silence" });
    await expect(watched.add({ type: "silence" })).rejects.toThrow(/already switched on/);
    expect(await watched.texts(28 * DAY + 8 * HOUR + 10 * MINUTE)).toEqual([]);
    expect(await watched.texts(28 * DAY + 20 * HOUR)).toEqual([
      [
        "Alert: Events stop arriving",
        'The event "cart" has stopped arriving. It last came in the hour from 17:00 on Sun 28 Jan.',
      ],
    ]);
    await watched.restart();
    expect(await watched.texts(29 * DAY + 8 * HOUR)).toEqual([]);
    expect(await watched.texts(29 * DAY + 20 * HOUR)).toMatchObject([
      [
        expect.any(String),
        expect.stringMatching(/^The source "library" has stopped/),
        expect.stringMatching(/^The event "view"/),
      ],
    ]);
    await watched.project.ingest(busy(30, "view", 1));
    await watched.project.alerts.set({ id, rule: { type: "silence", except: ["cart"] } });
    expect(await watched.texts(30 * DAY + 10 * HOUR)).toEqual([
      ["Over: Events stop arriving", 'The source "library" is arriving again.', 'The event "view" is arriving again.'],
    ]);
    expect(await watched.project.alerts.list()).toMatchObject([{ status: "ok", firing: [] }]);
  }));

test("rejects fire when their share rises, and quote nothing", () =>
  withWatched("UTC", async (watched) => {
    const hour = async (n, good, bad) => {
      const broken = times(bad, () => ({ ...track("ann", "view"), timestamp: "ann@example.com" }));
      await watched.project.ingest([...times(good, () => track("ann", "view")), ...broken]);
      return watched.texts(n * HOUR);
    };
    await watched.add({ type: "rejects" });
    expect([await hour(0, 190, 10), await hour(1, 285, 15)]).toEqual([[], []]);
    expect(await hour(2, 60, 40)).toEqual([
      ["Alert: Rejects rise", "40 of the last 100 live calls could not be read (40%). Usually it is 5%."],
    ]);
    expect([await hour(3, 50, 50), await hour(4, 2, 0)]).toEqual([[], []]);
    expect(await hour(5, 97, 1)).toEqual([
      ["Over: Rejects rise", "1 of the last 100 live calls could not be read (1%)."],
    ]);
  }));

test("an experiment's verdict is sent once, and its ratio alarm fires", () =>
  withWatched("UTC", async (watched) => {
    const { experiments } = watched.project;
    const exposed = (experiment, variant, people, buyers) =>
      times(people, (i) => [
        track(`${experiment} ${variant} ${i}`, "exposure", new Date().toISOString(), { experiment, variant }),
        ...(i < buyers
          ? [track(`${experiment} ${variant} ${i}`, "order", new Date(Date.now() + 5).toISOString())]
          : []),
      ]);
    for (const name of ["banner", "skewed"]) {
      await experiments.add({ name, arms: [{ name: "a" }, { name: "b" }], metrics: ["order"] });
      await experiments.start(name);
    }
    await watched.project.ingest([
      ...[...exposed("banner", "a", 300, 60), ...exposed("banner", "b", 300, 180)],
      ...[...exposed("skewed", "a", 200, 20), ...exposed("skewed", "b", 20, 20)],
    ]);
    await watched.add({ type: "experiments" });
    const inHours = (hours) => new Date(Date.now() + hours * HOUR).toISOString();
    expect(await watched.texts(inHours(1))).toEqual([
      ["Alert: Experiments", expect.stringMatching(/^The arms of "skewed" are not the sizes/)],
      ["Verdict: banner", '"b" is better than "a" on the first metric, by 200%.'],
    ]);
    await watched.restart();
    await watched.project.experiments.end("skewed");
    expect(await watched.texts(inHours(3))).toEqual([]);
    expect(await watched.project.alerts.list()).toMatchObject([{ status: "ok" }]);
  }));

test("upkeep that keeps failing is told, and so is its end", () =>
  withWatched("UTC", async (watched) => {
    await watched.add({ type: "upkeep" });
    const failing = [{ job: "backup", since: instant(0) }];
    expect(await watched.texts(4 * MINUTE, failing)).toEqual([]);
    expect(await watched.texts(5 * MINUTE, failing)).toEqual([
      ["Alert: Upkeep fails", "The project's backup is failing. The server's log has the cause."],
    ]);
    expect(await watched.texts(HOUR, failing)).toEqual([]);
    expect(await watched.texts(2 * HOUR, [])).toEqual([["Over: Upkeep fails", "The project's backup works again."]]);
  }));

test("the server's job tells of a project that cannot store a message, once and without the cause", () =>
  withWatched("UTC", async (watched) => {
    const { folder, project } = watched;
    const received = [];
    const receiver = createServer(async (request, response) => {
      received.push(await json(request));
      response.end();
    }).listen(0, "127.0.0.1");
    await once(receiver, "listening");
    try {
      folder.setDelivery({ allowedAddresses: ["127.0.0.1"] });
      const url = `http://127.0.0.1:${receiver.address().port}/`;
      const { id } = await project.destinations.add({ name: "Hook", kind: "webhook", url });
      await project.alerts.add({ rule: { type: "upkeep" }, destinationIds: [id] });
      const job = alertJob(folder, createLog("silent"));
      await new JobRunner(folder, job).runDue(Date.now());
      expect(await project.alerts.list()).toMatchObject([{ status: "ok" }]);

      await folder.upkeep.failed("default", "compaction", new Error("cannot write /srv/secret/catalog"));
      const catalog = await project.handle.using(async ({ store }) => store.catalog);
      const spy = vi.spyOn(catalog, "commit").mockRejectedValue(new Error("the disk is full"));
      for (const minutes of [6, 7])
        await expect(job.run(project, { now: Date.now() + minutes * MINUTE })).rejects.toThrow("the disk is full");
      spy.mockRestore();
      await job.run(project, { now: Date.now() + 8 * MINUTE });
      expect(received).toHaveLength(1);
      expect(JSON.stringify(received)).toContain("compaction is failing");
      expect(JSON.stringify(received)).not.toContain("/srv");
      expect(await project.alerts.list()).toMatchObject([{ status: "firing" }]);

      await folder.upkeep.succeeded("default", "compaction");
      await job.run(project, { now: Date.now() + 9 * MINUTE });
      expect(await project.deliveries.list()).toMatchObject([{ type: "alert.over" }]);
    } finally {
      receiver.close();
    }
  }));
