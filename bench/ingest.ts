import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { Agent, type IncomingMessage, request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { DuckDBInstance } from "@duckdb/node-api";
import { shopTraffic } from "../src/sources/demo/shop.ts";
import { SHOP } from "./dataset.ts";
import type { Outcome } from "./measure.ts";
import { timed } from "./timing.ts";
import type { Workspace } from "./workspace.ts";

export const BATCH_SIZE = 500;
export const SENDERS = 8;
const TARGET = 1 / 4;
const KEYS = { FOOTFALL_WRITE_KEY: randomUUID(), FOOTFALL_SECRET_KEY: randomUUID() };

interface SentCall {
  readonly event: string;
  readonly timestamp: string;
  readonly userId: string | null;
  readonly anonymousId: string | null;
  readonly messageId: string;
  readonly properties: object;
}

/** Sends a tenth as many events as are stored in `data` to a server on it, and the same batches to a bare appender. */
export async function measureIngest(workspace: Workspace, data: string, storedEvents: number): Promise<Outcome> {
  const [warmUp, ...bodies] = batchBodies(1 + Math.ceil(storedEvents / 10 / BATCH_SIZE));
  const sent = bodies.length * BATCH_SIZE;
  const ours = await withServer(workspace, data, async (url) => {
    // The first write reads the stored ids into memory, once for the life of the server.
    const coldMs = (await timed(() => sendAll(url, [warmUp]))).ms;
    const { ms } = await timed(() => sendAll(url, bodies));
    return { ms, coldMs, added: (await countEvents(url)) - storedEvents - BATCH_SIZE };
  });
  return {
    name: `ingest of ${sent.toLocaleString("en-US")}`,
    footfallMs: ours.ms,
    coldMs: ours.coldMs,
    peerMs: await appendAll(workspace, bodies),
    peerMethod: "bare appender",
    target: TARGET,
    difference: ours.added === sent ? null : `Footfall stored ${ours.added} of ${sent} events`,
  };
}

/** The day after the stored traffic. Its ids are partly known and partly new, and every call has an event id. */
function batchBodies(count: number): Buffer[] {
  const bodies: Buffer[] = [];
  const batch: (SentCall & { type: "track" })[] = [];
  for (const fact of shopTraffic({ ...SHOP, seed: SHOP.seed + 1, people: Number.POSITIVE_INFINITY })) {
    if (fact.type !== "event") continue;
    const { name: event, userId, anonymousId } = fact;
    const timestamp = new Date(SHOP.end + 1 + 50 * (bodies.length * BATCH_SIZE + batch.length)).toISOString();
    const properties = Object.fromEntries(fact.properties);
    if (
      batch.push({ type: "track", event, timestamp, userId, anonymousId, messageId: randomUUID(), properties }) <
      BATCH_SIZE
    )
      continue;
    if (bodies.push(Buffer.from(JSON.stringify({ batch: batch.splice(0) }))) === count) break;
  }
  return bodies;
}

async function withServer<T>({ threads }: Workspace, data: string, work: (url: string) => Promise<T>): Promise<T> {
  const main = join(import.meta.dirname, "../dist/cli/main.js");
  const options = ["--data", data, "--threads", String(threads), "--port", "0", "--log-level", "warn"];
  const server = spawn(process.execPath, [main, "serve", ...options], {
    env: { ...process.env, ...KEYS },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(server, "exit");
  try {
    for await (const line of createInterface({ input: server.stdout })) {
      const url = /http:\/\/[\d.:]+/.exec(line)?.[0];
      if (url) return await work(url);
    }
    throw new Error("The server did not start.");
  } finally {
    server.kill();
    await exited;
  }
}

async function sendAll(url: string, bodies: readonly Buffer[]): Promise<void> {
  const agent = new Agent({ keepAlive: true });
  const unsent = bodies.values();
  const sender = async (): Promise<void> => {
    for (const body of unsent) {
      const sent = request(`${url}/v1/batch`, { method: "POST", agent, auth: `${KEYS.FOOTFALL_WRITE_KEY}:` }).end(body);
      const [reply] = (await once(sent, "response")) as [IncomingMessage];
      const said = await text(reply);
      if (reply.statusCode !== 200) throw new Error(`The server answered ${reply.statusCode}: ${said}`);
    }
  };
  await Promise.all(Array.from({ length: SENDERS }, sender)).finally(() => agent.destroy());
}

async function countEvents(url: string): Promise<number> {
  const reply = await fetch(`${url}/api/query`, {
    method: "POST",
    headers: { authorization: `Bearer ${KEYS.FOOTFALL_SECRET_KEY}` },
    body: JSON.stringify({ kind: "trend", interval: "month", metrics: [{}] }),
  });
  return ((await reply.json()) as { metrics: { total: number }[] }).metrics[0].total;
}

/** Parses and appends, with no HTTP, checks or ids. As many batches share a commit as Footfall has in flight. */
async function appendAll({ folder, threads }: Workspace, bodies: readonly Buffer[]): Promise<number> {
  const instance = await DuckDBInstance.create(join(folder, "appender.duckdb"), { threads: String(threads) });
  const db = await instance.connect();
  await db.run(
    "CREATE TABLE events (time BIGINT, event TEXT, user_id TEXT, anonymous_id TEXT, event_id TEXT, properties TEXT)",
  );
  const appender = await db.createAppender("events");
  const { ms } = await timed(async () => {
    for (const [i, body] of bodies.entries()) {
      for (const call of JSON.parse(body.toString()).batch as SentCall[]) {
        appender.appendBigInt(BigInt(Date.parse(call.timestamp)));
        for (const cell of [
          call.event,
          call.userId,
          call.anonymousId,
          call.messageId,
          JSON.stringify(call.properties),
        ]) {
          if (cell === null) appender.appendNull();
          else appender.appendVarchar(cell);
        }
        appender.endRow();
      }
      if ((i + 1) % SENDERS === 0) appender.flushSync();
    }
    appender.closeSync();
  });
  db.closeSync();
  instance.closeSync();
  return ms;
}
