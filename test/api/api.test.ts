import { expect, test } from "vitest";
import { journey, track } from "../support/calls.ts";
import { callApi, withServer } from "../support/server.ts";

const COUNT = { kind: "trend", metrics: [{}] };

test("a question goes in, and its answer comes out with the defaults filled in", () =>
  withServer(async ({ url, project, keys }) => {
    await project.ingest(journey("ann", "view buy"));
    const { status, body } = await callApi(`${url}/api/query`, keys.secret, { kind: "funnel", steps: ["view", "buy"] });
    expect(status).toBe(200);
    expect(body).toMatchObject({
      steps: [{ people: 1 }, { people: 1, pending: 0, medianMs: 60_000 }],
      query: { window: "14d", from: "2024-01-01", to: "2024-01-01", timezone: "UTC", now: "2024-01-02T00:00:00.000Z" },
      warnings: [],
      stats: { engine: "embedded", elapsedMs: expect.any(Number) },
    });
    const again = await callApi(`${url}/api/query`, keys.read, [body.query]);
    expect(again.body[0]).toEqual({ ...body, stats: expect.anything() });
  }));

test("a key reaches its own project, and only as far as its kind allows", () =>
  withServer(async ({ url, folder, project, keys }) => {
    await project.ingest([track("ann", "view")]);
    await folder.addProject("other");
    const statusOf = async (path, key, body?) => (await callApi(url + path, key, body)).status;
    expect(await statusOf("/health", undefined)).toBe(200);
    expect(await statusOf("/api/query", undefined, COUNT)).toBe(401);
    expect(await statusOf("/api/query", "wrong-key", COUNT)).toBe(401);
    expect(await statusOf("/api/query", keys.write, COUNT)).toBe(403);
    expect(await statusOf("/api/keys", keys.read)).toBe(403);
    expect(await statusOf("/api/compact", keys.read, {})).toBe(403);
    expect(await statusOf("/api/projects", keys.secret)).toBe(403);
    expect(await statusOf("/api/imports/files", keys.secret, { inputs: [{ path: "x.csv" }], options: {} })).toBe(403);

    const headers = { authorization: `Bearer ${folder.keys("other").secret}`, "footfall-project": "default" };
    const reply = await fetch(`${url}/api/query`, { method: "POST", headers, body: JSON.stringify(COUNT) });
    expect(reply.status).toBe(403);
    expect((await reply.json()).error.message).toBe('This key is of the project "other", not of "default".');
    expect((await callApi(`${url}/api/query`, folder.keys("other").secret, COUNT)).body.metrics[0].total).toBe(0);
  }));

test("a rotated key stops working at once", () =>
  withServer(async ({ url, keys }) => {
    const { body: rotated } = await callApi(`${url}/api/keys/rotate`, keys.secret, { kind: "secret" });
    expect(rotated).toMatchObject({ read: keys.read, write: keys.write });
    expect((await callApi(`${url}/api/query`, keys.secret, COUNT)).status).toBe(401);
    expect((await callApi(`${url}/api/query`, rotated.secret, COUNT)).status).toBe(200);
  }));

test("errors have a code, a message and the path of the field", () =>
  withServer(async ({ url, keys }) => {
    const ask = (body) => callApi(`${url}/api/query`, keys.secret, body);
    expect(await ask({ kind: "funnel", steps: [{ event: "a", filter: [] }] })).toEqual({
      status: 400,
      body: {
        error: {
          code: "unknown_field",
          message: 'Bad question at steps[0]: unknown field "filter". Did you mean "filters"?',
          path: "steps[0].filter",
        },
      },
    });
    expect(await ask("{oops")).toMatchObject({ status: 400, body: { error: { code: "bad_json" } } });
    expect(await callApi(`${url}/api/nothing`, keys.secret)).toMatchObject({
      status: 404,
      body: { error: { code: "not_found" } },
    });
  }));

test("storage counts the events, and the bytes of each part", () =>
  withServer(async ({ url, project, keys }) => {
    const storage = async () => (await callApi(`${url}/api/storage`, keys.read)).body;
    await project.ingest(journey("ann", "view buy"));
    expect(await storage()).toMatchObject({ freshEvents: 2, sealedEvents: 0, segments: 0, segmentBytes: 0 });
    await project.query({ kind: "funnel", steps: ["view", "buy"] });
    await project.compact();
    const after = await storage();
    expect(after).toMatchObject({ freshEvents: 0, sealedEvents: 2, segments: 1 });
    for (const part of ["segmentBytes", "catalogBytes", "indexBytes"]) expect(after[part], part).toBeGreaterThan(0);
  }));

test("the demo's traffic goes once into an empty project, and can be undone", () =>
  withServer(async ({ url, project, keys }) => {
    const load = () => callApi(`${url}/api/demo/load`, keys.secret, {});
    const [stored, refused] = (await Promise.all([load(), load()])).sort((a, b) => a.status - b.status);
    expect(refused).toMatchObject({ status: 400, body: { error: { code: "project_not_empty" } } });
    expect(stored.body).toMatchObject({ source: "generated", events: (await project.size()).sealedEvents });
    expect(await project.imports()).toEqual([stored.body]);
    await project.undoImport(stored.body.id);
    expect((await project.vocabulary()).events).toEqual([]);
  }));
