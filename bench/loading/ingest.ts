import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { shopTraffic } from "../../src/sources/demo/shop.ts";
import { milliseconds } from "../format.ts";
import type { Findings } from "../outcome.ts";
import { Server } from "../server.ts";
import { timed } from "../timing.ts";
import type { Workspace } from "../workspace.ts";
import { SHOP } from "./dataset.ts";

export const BATCH_SIZE = 500;
const SENDERS = 8;

interface SentCall {
  readonly event?: string;
  readonly timestamp: string;
  readonly userId: string | null;
  readonly anonymousId: string | null;
  readonly messageId: string;
  readonly properties?: object;
  readonly traits?: object;
}

/** Sends a tenth as many events as are stored in `data` to a server on it, and the same batches to a bare appender. */
export async function measureIngest(
  workspace: Workspace,
  data: string,
  storedEvents: number,
  findings: Findings,
): Promise<void> {
  const [warmUp, ...bodies] = batchBodies(1 + Math.ceil(storedEvents / 10 / BATCH_SIZE));
  const sent = bodies.length * BATCH_SIZE;
  const ours = await Server.using({ data, threads: workspace.threads }, async (server) => {
    // The first write reads the stored ids into memory, once for the life of the server.
    const coldMs = (await timed(() => server.send(warmUp))).ms;
    await server.untilIndexed();
    const { ms } = await timed(() => sendAll(server, bodies));
    const { metrics } = await server.ask({ kind: "trend", interval: "month", metrics: [{}] });
    return { ms, coldMs, added: (metrics[0].total ?? 0) - storedEvents - BATCH_SIZE };
  });
  findings.check("Ingest", ours.added === sent ? undefined : `Footfall stored ${ours.added} of ${sent} events`);
  findings.add({
    name: `ingest of ${sent.toLocaleString("en-US")}`,
    value: ours.ms,
    against: { value: await appendAll(workspace, bodies), what: "a bare DuckDB appender" },
    target: { faster: 0.25 },
    note: `cold ${milliseconds(ours.coldMs)}`,
  });
}

export async function sendAll(server: Server, bodies: readonly Buffer[]): Promise<void> {
  const unsent = bodies.values();
  const sender = async (): Promise<void> => {
    for (const body of unsent) await server.send(body);
  };
  await Promise.all(Array.from({ length: SENDERS }, sender));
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

/** Parses and appends, with no HTTP, checks or ids. As many batches share a commit as Footfall has in flight. */
export async function appendAll({ folder, threads }: Workspace, bodies: readonly Buffer[]): Promise<number> {
  const instance = await DuckDBInstance.create(join(folder, "appender.duckdb"), { threads: String(threads) });
  const db = await instance.connect();
  await db.run(
    "CREATE OR REPLACE TABLE events (time BIGINT, event TEXT, user_id TEXT, anonymous_id TEXT, event_id TEXT, properties TEXT)",
  );
  const appender = await db.createAppender("events");
  const { ms } = await timed(async () => {
    for (const [i, body] of bodies.entries()) {
      for (const call of JSON.parse(body.toString()).batch as SentCall[]) {
        appender.appendBigInt(BigInt(Date.parse(call.timestamp)));
        for (const cell of [
          call.event ?? null,
          call.userId,
          call.anonymousId,
          call.messageId,
          JSON.stringify(call.properties ?? call.traits),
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
