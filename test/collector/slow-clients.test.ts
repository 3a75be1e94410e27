import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { afterEach, expect, test, vi } from "vitest";
import { Project } from "../../src/library/project.ts";
import { track } from "../support/calls.ts";
import { callApi, withServer } from "../support/server.ts";
import { eventCounts, post } from "./harness.ts";

const MB = 1 << 20;
const QUICK = { headersMs: 300, bodyMs: 300, pauseMs: 300 };
const sockets = new Set<ReturnType<typeof connect>>();

function hangUp() {
  for (const socket of sockets) socket.destroy();
  sockets.clear();
}
afterEach(hangUp);

const withLimits = (limits, use) => withServer((server) => use(server).finally(hangUp), { limits });

/** A connection that sends only what the test writes. */
async function open(url, text = "") {
  const socket = connect(Number(new URL(url).port), "127.0.0.1").setNoDelay();
  sockets.add(socket);
  const client = {
    socket,
    reply: "",
    closed: new Promise((resolve) => socket.on("error", () => {}).on("close", resolve)),
    write: (bytes) => new Promise((resolve) => socket.write(bytes, resolve)),
    status: () => Number(client.reply.split(" ")[1]),
    trickle() {
      const timer = setInterval(() => socket.write("x"), 20);
      client.closed.then(() => clearInterval(timer));
      return client;
    },
  };
  socket.on("data", (bytes) => {
    client.reply += bytes.toString("latin1");
  });
  await once(socket, "connect");
  await client.write(text);
  return client;
}

function head(path, bytes, key = "") {
  const authorization = key && `authorization: Bearer ${key}\r\n`;
  return `POST ${path} HTTP/1.1\r\nhost: h\r\nfootfall-dashboard: 1\r\ncontent-type: application/json\r\n${authorization}content-length: ${bytes}\r\n\r\n`;
}

const batchOf = (keys, event, bytes = 0) =>
  JSON.stringify({ writeKey: keys.write, batch: [track("u", event)] }).padEnd(bytes);

async function stall(url, bytes, key = "") {
  const client = await open(url, head("/v1/batch", 20 * MB, key));
  await client.write(bytes);
  return client;
}

test("25 senders who stall in mid-body keep out no batch, however large", () =>
  withLimits({ budgetBytes: 84 * MB }, async ({ url, keys }) => {
    const bytes = Buffer.alloc(9 * MB);
    const stalled = await Promise.all(Array.from({ length: 25 }, (_, i) => stall(url, bytes, i % 2 ? keys.write : "")));
    await expect.poll(() => stalled.filter((client) => client.status() === 503).length).toBeGreaterThanOrEqual(16);
    expect(stalled.find((client) => client.reply)?.reply).toContain("retry-after: 1");
    for (const body of [batchOf(keys, "e"), batchOf(keys, "e", 20 * MB), gzipSync(batchOf(keys, "e", 20 * MB))])
      expect(await post(`${url}/v1/batch`, body)).toMatchObject({ status: 200, body: { events: 1 } });
  }));

test("senders who trickle and reconnect give way to batches, and a slow phone does not", () =>
  withLimits({ budgetBytes: 8 * MB }, async ({ url, keys, project }) => {
    const slow = batchOf(keys, "slow", 1_000);
    const phone = await open(url, head("/v1/batch", slow.length));
    const bytes = Buffer.alloc(MB);
    const stalled = [];
    for (let round = 0; round < 5; round++) {
      await phone.write(slow.slice(200 * round, 200 * (round + 1)));
      for (let i = 0; i < 9; i++) stalled.push((await stall(url, bytes)).trickle());
      await sleep(50);
      expect((await post(`${url}/v1/batch`, batchOf(keys, "e", 300_000))).status).toBe(200);
      expect((await callApi(`${url}/api/query`, keys.read, { kind: "trend", metrics: ["e"] })).status).toBe(200);
    }
    await expect.poll(phone.status).toBe(200);
    expect(await eventCounts(project)).toEqual({ e: 5, slow: 1 });
    expect(stalled.filter((client) => client.status() === 503).length).toBeGreaterThan(30);
  }));

test("large bodies are stored in turns, small ones pass them, and a full queue refuses", () =>
  withLimits({ budgetBytes: 16 * MB, largeAtOnce: 1 }, async ({ url, keys, project }) => {
    const { write } = Project.prototype;
    let letGo = (_?) => {};
    const gate = new Promise((resolve) => {
      letGo = resolve;
    });
    let largeWrites = 0;
    vi.spyOn(Project.prototype, "write").mockImplementation(async function (facts, source) {
      if (facts[0].name === "large" && ++largeWrites) await gate;
      return write.call(this, facts, source);
    });
    const body = gzipSync(batchOf(keys, "large", 3 * MB));
    const replies = Array.from({ length: 14 }, () => post(`${url}/v1/batch`, body));
    expect(await Promise.race(replies)).toMatchObject({ status: 503 });
    await expect.poll(() => largeWrites).toBe(1);
    await expect.poll(async () => (await post(`${url}/v1/batch`, batchOf(keys, "small"))).status).toBe(200);
    expect(largeWrites).toBe(1);
    letGo();
    const stored = (await Promise.all(replies)).filter(({ status }) => status === 200).length;
    expect(stored).toBeGreaterThan(1);
    expect(await eventCounts(project)).toEqual({ large: stored, small: 1 });
  }));

test("every route has a deadline for its headers and its body, also after a refusal", () =>
  withLimits(QUICK, async ({ url, keys }) => {
    const starts = [
      "POST /v1/batch HTTP/1.1\r\nx: ",
      ...["/v1/batch", "/v1/assign", "/flags", `/webhooks/mailgun/${keys.write}`].map((path) => head(path, 4_000)),
      ...["/api/query", "/api/session", "/api/uploads?name=a", "/nowhere", "/%zz"].map((path) => head(path, 4_000)),
      head("/api/query", 4_000, keys.read),
      head("/api/uploads?name=a", 4_000, keys.write),
      head("/v1/batch", 21 * MB),
      "GET /health HTTP/1.1\r\nhost: h\r\ncontent-length: 4000\r\n\r\n",
      "POST /v1/batch HTTP/1.1\r\nhost: h\r\ntransfer-encoding: chunked\r\n\r\nffff\r\n",
    ];
    const silent = await Promise.all(["", ...starts].map((text) => open(url, text)));
    const second = "GET /health HTTP/1.1\r\nhost: h\r\n\r\nGET /health HTTP/1.1\r\nx: ";
    const trickling = await Promise.all([...starts, second].map(async (text) => (await open(url, text)).trickle()));
    const stillOpen = () => [...silent, ...trickling].flatMap(({ socket }, i) => (socket.closed ? [] : i));
    await expect.poll(stillOpen, { timeout: 10_000 }).toEqual([]);
  }));

test("an upload may take any time, but may not pause", () =>
  withLimits({ ...QUICK, pauseMs: 1_000 }, async ({ url, keys }) => {
    const start = () => open(url, head("/api/uploads?name=a", 70, keys.secret));
    const [steady, paused] = [await start(), await start()];
    for (let i = 0; i < 70; i++) await Promise.all([steady.write("x"), sleep(20)]);
    await expect.poll(steady.status).toBe(200);
    await paused.closed;
    expect(paused.reply).toBe("");
  }));

test("neither a long answer nor the time between requests counts against a deadline", () =>
  withLimits(QUICK, async ({ url, keys }) => {
    vi.spyOn(Project.prototype, "query").mockImplementation(() => sleep(800, {}));
    const question = JSON.stringify({ kind: "trend", metrics: ["e"] });
    const client = await open(url, head("/api/query", question.length, keys.read) + question);
    await expect.poll(client.status, { timeout: 10_000 }).toBe(200);
    await sleep(600);
    client.reply = "";
    await client.write("GET /health HTTP/1.1\r\nhost: h\r\n\r\n");
    await expect.poll(client.status).toBe(200);
  }));

test("a client that never reads its reply is cut off, and one that reads slowly is not", () =>
  withLimits({ ...QUICK, pauseMs: 1_000 }, async ({ url, keys }) => {
    vi.spyOn(Project.prototype, "query").mockResolvedValue({ text: `${"x".repeat(40 * MB)}end` });
    const question = JSON.stringify({ kind: "trend", metrics: ["e"] });
    const ask = async () => {
      const client = await open(url);
      client.socket.pause().removeAllListeners("data");
      await client.write(head("/api/query", question.length, keys.read) + question);
      return client;
    };
    const [deaf, slow] = [await ask(), await ask()];
    deaf.trickle();
    let [bytes, tail] = [0, ""];
    for await (const chunk of slow.socket) {
      if ((bytes + chunk.length) >> 20 > bytes >> 20) await sleep(40);
      bytes += chunk.length;
      tail = (tail + chunk.subarray(-5)).slice(-5);
      if (tail === 'end"}') break;
    }
    expect(tail).toBe('end"}');
    await deaf.closed;
  }));

test("the replies that strangers leave unread are bounded, and so are their pipelined requests", () =>
  withLimits({ unreadBytes: MB }, async ({ url, keys }) => {
    // This reply repeats the id of each call that was dropped.
    const body = JSON.stringify({ batch: Array.from({ length: 19 }, (_, i) => ({ uuid: String(i).padEnd(MB, "x") })) });
    const deaf = await open(url, head("/i/v1/analytics/events", body.length, keys.write));
    deaf.socket.pause();
    await deaf.write(body);
    const greedy = await open(url, "GET /api/openapi.json HTTP/1.1\r\nhost: h\r\n\r\n".repeat(1_000));
    await expect.poll(() => greedy.socket.closed).toBe(true);
    expect(greedy.reply.split("HTTP/1.1 200").length).toBeLessThan(20);
    // It learns of the reset when it next writes.
    const poke = () => deaf.write("\r\n").then(() => deaf.socket.destroyed);
    await expect.poll(poke, { timeout: 10_000 }).toBe(true);
  }));

test("past the limit on connections the longest stalled gives way, and no upload does", () =>
  withLimits({ connections: 5 }, async ({ url, keys }) => {
    const upload = await open(url, `${head("/api/uploads?name=a", 2, keys.secret)}x`);
    const stalled = [];
    for (let i = 0; i < 10; i++) stalled.push(await open(url, i % 2 ? head("/v1/batch", 100) : "GET /"));
    expect((await post(`${url}/v1/batch`, batchOf(keys, "e"))).status).toBe(200);
    await expect.poll(() => stalled.filter(({ socket }) => !socket.closed).length).toBe(3);
    expect([stalled[0].socket.closed, stalled[9].socket.closed]).toEqual([true, false]);
    await upload.write("x");
    await expect.poll(upload.status).toBe(200);
  }));
