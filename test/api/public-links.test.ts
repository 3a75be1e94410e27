import { dirname, join } from "node:path";
import { expect, test, vi } from "vitest";
import { Folder, restore } from "../../src/index.ts";
import { Project } from "../../src/library/project.ts";
import { PUBLIC_LIMITS } from "../../src/server/public/routes.ts";
import { startServer } from "../../src/server/server.ts";
import { DAY, identify, track } from "../support/calls.ts";
import { sendBatch } from "../support/load.ts";
import { Browser, callApi, withServer } from "../support/server.ts";
import { addToken } from "../support/team.ts";

const VIEWS = { kind: "trend", metrics: ["view"] };
const BY_PLAN = { kind: "retention", start: "view", breakdown: ["plan"] };
const ANN = { by: "ann@example.com" };
const is = (property, value, op = "eq") => ({ property, op, value });

/** Calls a public route as a visitor does. */
async function visit(url, secret, path = "board", project = "default") {
  const reply = await fetch(`${url}/api/public/${path}`, {
    headers: { "footfall-project": project, "footfall-link": secret },
  });
  return { status: reply.status, body: await reply.json() };
}

async function publish(project, name, reports) {
  const { id: boardId } = await project.saved.addBoard({ name }, ANN);
  const ids = {};
  for (const [name, report] of Object.entries(reports))
    ids[name] = (await project.saved.addQuestion({ name, report, boardId }, ANN)).id;
  return { boardId, ids, secret: (await project.publicLinks.add({ boardId }, ANN)).secret };
}

test("a public link gives its board's numbers, and no name or filter that the charts do not show", () =>
  withServer(async ({ url, project }) => {
    // Whatever must stay private has HIDDEN in it.
    const view = (who, day, more) =>
      track(who, "view", day * DAY, { country: "DE", plan: "plus", HIDDEN_flag: "no", ...more });
    await project.ingest([
      identify("ann", 0, { email: "HIDDEN@example.com" }),
      ...[
        view("ann", 8, { shop: "north" }),
        view("bob", 8, { shop: "north" }),
        view("bob", 9, { shop: "HIDDEN shop" }),
      ],
      ...[
        view("cy", 9, { country: "FR" }),
        view("ann", 1, { shop: "HIDDEN before" }),
        view("ann", 2, { shop: "north" }),
      ],
      ...[
        track("ann", "buy", 9 * DAY, { country: "DE" }),
        track("ann", "HIDDEN", 0),
        track("ann", "HIDDEN step", 3 * DAY, { country: "DE" }),
      ],
    ]);
    await project.definitions.update({
      leaveOut: [is("HIDDEN_flag", "yes")],
      segments: { "HIDDEN segment": { filters: [{ did: "view", ever: true }] } },
      units: { shop: { singular: "store", title: "HIDDEN" } },
    });
    const unseen = [is("shop", "HIDDEN value", "neq")];
    const unticked = [{ of: "metric", index: 0, group: ["HIDDEN shop"], drawn: false }];
    const { boardId, ids, secret } = await publish(project, "Growth", {
      views: {
        question: { ...VIEWS, filters: unseen, breakdown: ["shop"] },
        display: { compare: true, series: unticked },
      },
      number: { question: { ...VIEWS, breakdown: ["shop"], unit: "shop" }, display: { chart: "number" } },
      funnel: {
        question: {
          kind: "funnel",
          steps: [{ event: "view", filters: unseen, name: "Looked" }, "buy"],
          exclude: [{ event: "HIDDEN", afterStep: 1 }],
        },
        display: { chart: "time" },
      },
      paths: { question: { kind: "paths", start: "view", until: "HIDDEN" }, display: { compare: true } },
      retention: { question: { kind: "retention", start: { event: "view", filters: unseen } } },
      stale: { question: BY_PLAN, display: { group: ["HIDDEN@example.com"] } },
      chosen: { question: BY_PLAN, display: { group: ["plus"] } },
      misspelt: { question: { ...VIEWS, metrics: ["hidden"] } },
      broken: { question: { ...VIEWS, filters: [{ segment: "gone" }] } },
      "HIDDEN@example.com": {
        question: { ...VIEWS, filters: [{ ...is("email", "HIDDEN@example.com"), scope: "person" }] },
      },
    });
    const settings = {
      dates: { from: "2024-01-08", to: "2024-01-14" },
      filters: [is("country", "DE")],
      segment: "HIDDEN segment",
    };
    await project.saved.setBoard({ id: boardId, settings }, ANN);
    await project.saved.addNote({ boardId, text: "Read me" }, ANN);
    const other = await publish(project, "HIDDEN board", { "HIDDEN card": { question: VIEWS } });

    const board = await visit(url, secret);
    expect(board.body.name).toBe("Growth");
    expect(board.body.cards.slice(-3)).toEqual([
      { id: ids.broken, name: "broken" },
      { id: ids["HIDDEN@example.com"] },
      { id: expect.any(String), text: "Read me" },
    ]);
    const cards = {};
    for (const [name, id] of Object.entries(ids)) cards[name] = await visit(url, secret, `card?id=${id}`);
    expect(JSON.stringify([board, Object.values(cards)])).not.toMatch(/HIDDEN|ann@|country|gone/);

    const [now, before] = cards.views.body.answers;
    expect([now.metrics[0].total, before.metrics[0].total]).toEqual([3, 2]);
    expect(now.groups.map(({ key, metrics }) => [key, metrics[0].total])).toEqual([
      [["north"], 2],
      [["(hidden) 1"], null],
    ]);
    expect(before.groups.map(({ key }) => key)).toEqual([["north"]]);
    expect(cards.number.body.nouns).toEqual({ singular: "store", plural: "stores" });
    expect(cards.funnel.body.completions.at(-1).steps.map(({ people }) => people)).toEqual([2, 1]);
    expect([cards.stale.body.display, cards.chosen.body.display]).toEqual([{}, { group: ["plus"] }]);
    expect(cards.misspelt.body.notices).toEqual(["This question names an event that has never been received."]);
    expect(cards.broken).toMatchObject({ status: 400, body: { error: { code: "cannot_answer" } } });
    expect(cards["HIDDEN@example.com"]).toMatchObject({
      status: 403,
      body: { error: { message: expect.stringContaining("personal data") } },
    });

    // A visitor names a card of this board, and nothing else.
    for (const id of [other.ids["HIDDEN card"], board.body.cards.at(-1).id, "nothing"])
      expect((await visit(url, secret, `card?id=${id}`)).status, id).toBe(404);
    for (const more of ["from=2024-01-01", "filters=[]", `id=${ids.number}`])
      expect((await visit(url, secret, `card?id=${ids.views}&${more}`)).status, more).toBe(400);

    // An edit shows at once, although answers are kept.
    await project.saved.setBoard({ id: boardId, settings: { dates: settings.dates } });
    expect((await visit(url, secret, `card?id=${ids.views}`)).body.answers[0].metrics[0].total).toBe(4);
  }));

test("only analysts see a link, which is no key, survives a restore, and ends with its board or project", () =>
  withServer(async ({ url, folder, project, keys }) => {
    const { boardId, ids, secret } = await publish(project, "Growth", { views: { question: VIEWS } });
    const [viewer, analyst] = [await addToken(folder, "viewer"), await addToken(folder, "analyst")];
    const call = (key, path, body?) => callApi(`${url}/api/${path}`, key, body);
    const read = `boards/link?boardId=${boardId}`;
    expect((await call(analyst, read)).body.link).toMatchObject({ secret, createdBy: ANN.by });
    expect((await call(analyst, "boards/link/add", { boardId })).body.secret).toBe(secret);
    expect((await call(analyst, "saved")).body.boards[0].isPublic).toBe(true);
    for (const key of [viewer, keys.read]) {
      expect((await call(key, "saved")).body.boards[0].isPublic).toBeUndefined();
      for (const [path, body] of [[read], ["boards/link/add", { boardId }], ["boards/link/revoke", { boardId }]])
        expect((await call(key, path, body)).status, path).toBe(403);
      expect(JSON.stringify(await call(key, "saved"))).not.toContain(secret);
    }
    expect((await call(keys.read, "sql", { query: "from documents" })).status).toBe(400);

    expect((await call(secret, "query", VIEWS)).status).toBe(401);
    expect((await new Browser(url).call("/api/saved", undefined, { "footfall-link": secret })).status).toBe(401);
    expect((await new Browser(url).call("/api/session", { key: secret })).status).toBe(401);
    expect((await sendBatch(url, [], secret)).status).toBe(401);

    await folder.addProject("other");
    const miss = await visit(url, `ff_public_${"0".repeat(40)}`);
    expect(miss.status).toBe(404);
    for (const [key, name] of [
      [secret, "other"],
      [secret, "none"],
      [keys.secret, "default"],
      ["", "default"],
    ])
      expect(await visit(url, key, "board", name)).toEqual(miss);
    const copy = await project.saved.duplicateBoard({ id: boardId, name: "Copy" });
    expect(await project.publicLinks.get({ boardId: copy.id })).toEqual({ link: null });

    const [backup, restoredPath] = ["backup", "restored"].map((name) => join(dirname(folder.path), name));
    await folder.backup(backup);
    await restore(backup, restoredPath);
    const restored = await Folder.open(restoredPath, { threads: 1 });
    const second = await startServer(restored, { host: "127.0.0.1", port: 0 });
    try {
      expect((await visit(second.url, secret)).body.name).toBe("Growth");
      await restored.removeProject("default");
      expect(await visit(second.url, secret)).toEqual(miss);
      await restored.addProject("default");
      expect(await visit(second.url, secret)).toEqual(miss);
    } finally {
      await second.close();
      await restored.close();
    }

    const card = `card?id=${ids.views}`;
    expect((await visit(url, secret, card)).status).toBe(200);
    expect((await call(analyst, "boards/link/revoke", { boardId })).body.revoked).toBe(true);
    expect(await visit(url, secret, card)).toEqual(miss);
    const next = (await call(analyst, "boards/link/add", { boardId })).body.secret;
    expect([(await visit(url, next)).status, await visit(url, secret)]).toEqual([200, miss]);
    await project.saved.removeBoard({ id: boardId });
    expect(await visit(url, next)).toEqual(miss);
  }));

test("a crowd of visitors costs one question for each card, one at a time, and the rest are turned away", () =>
  withServer(async ({ url, project, keys }) => {
    const { ids, secret } = await publish(project, "Growth", { a: { question: VIEWS }, b: { question: VIEWS } });
    let release = () => {};
    const held = new Promise((resolve) => (release = resolve));
    const { query } = Project.prototype;
    const asked = vi.spyOn(Project.prototype, "query").mockImplementation(async function (...args) {
      if (args[1].hidesPersonal) await held;
      return query.apply(this, args);
    });
    try {
      const extra = 5;
      const statuses = [];
      const crowd = Array.from({ length: PUBLIC_LIMITS.requests + extra }, (_, i) =>
        visit(url, secret, `card?id=${i % 2 ? ids.a : ids.b}`).then(({ status }) => statuses.push(status)),
      );
      await expect
        .poll(() => [statuses, asked.mock.calls.length], { timeout: 20_000 })
        .toEqual([Array(extra).fill(503), 1]);
      expect((await callApi(`${url}/api/query`, keys.read, VIEWS)).status).toBe(200);
      release();
      await Promise.all(crowd);
      expect(statuses.slice(extra)).toEqual(Array(PUBLIC_LIMITS.requests).fill(200));
      expect((await visit(url, secret, `card?id=${ids.a}`)).status).toBe(200);
      expect(asked).toHaveBeenCalledTimes(3);
    } finally {
      release();
      asked.mockRestore();
    }
  }));
