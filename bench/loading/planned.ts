import { createWriteStream } from "node:fs";
import { rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { counted } from "../../src/model/text.ts";
import { announce } from "../command.ts";
import { withDuckDb } from "../duckdb.ts";
import type { Findings } from "../outcome.ts";
import { Server } from "../server.ts";
import { timed } from "../timing.ts";
import type { Workspace } from "../workspace.ts";
import { appendAll, BATCH_SIZE, sendAll } from "./ingest.ts";
import { type Batch, plannedBatches } from "./tracking-plan.ts";

/** The server is told that it has this much, and takes the defaults of such a container. */
const CONTAINER_BYTES = 1 << 30;

const COPY = `
  COPY (
    SELECT unnest(call) FROM (SELECT unnest(batch) AS call FROM read_json($file, format = 'newline_delimited', columns = {batch:
      'STRUCT(type TEXT, event TEXT, userId TEXT, anonymousId TEXT, messageId TEXT, timestamp TIMESTAMP,
        properties MAP(TEXT, TEXT), traits MAP(TEXT, TEXT))[]'}))
    ORDER BY call.event, call.timestamp
  ) TO $parquet (FORMAT parquet, COMPRESSION zstd)`;

/** Imports a tracking plan's calls, and then sends a tenth as many live, each to a server of its own. */
export async function measurePlanned(workspace: Workspace, wanted: number, findings: Findings): Promise<void> {
  const { folder, threads } = workspace;
  const [data, file, parquet] = ["planned", "calls.jsonl", "calls.parquet"].map((name) => join(folder, name));
  const label = `plan, ${wanted.toLocaleString("en-US")}`;
  const options = { data, threads, containerBytes: CONTAINER_BYTES };
  const batches = plannedBatches(wanted, BATCH_SIZE);
  const counts = { imported: 0, sent: 0 };
  function* take(events: number, counter: keyof typeof counts): Iterable<Batch> {
    while (counts[counter] < events) {
      const batch = batches.next().value;
      counts[counter] += batch.events;
      yield batch;
    }
  }
  const perSecond = (events: number, ms: number): string =>
    `${counted(Math.round((1_000 * events) / ms), "event")} a second`;
  const addPeak = (name: string, bytes: number): void =>
    findings.add({ name: `${label}: peak of ${name}`, value: bytes / 1e9, unit: "GB", under: CONTAINER_BYTES / 1e9 });

  announce(`Writing ${counted(wanted, "event")} of a tracking plan`);
  await pipeline(function* () {
    for (const { body } of take(wanted, "imported")) yield `${body}\n`;
  }, createWriteStream(file));

  announce("Timing their import");
  const imported = await Server.using(options, async (server) => ({
    ms: (await timed(() => server.command("import", file))).ms,
    peakBytes: await server.peakBytes(),
  }));
  const peerMs = (await withDuckDb(workspace, (db) => timed(() => db.run(COPY, { file, parquet })))).ms;
  findings.add({
    name: `${label}: import`,
    value: imported.ms,
    against: { value: peerMs, what: "DuckDB's COPY to Parquet" },
    note: perSecond(counts.imported, imported.ms),
  });
  addPeak("import", imported.peakBytes);
  const peerBytes = (await stat(parquet)).size / counts.imported;
  await Promise.all([rm(file), rm(parquet)]);

  announce("Timing their live ingest");
  const [warmUp, ...bodies] = [...take(wanted / 10 + BATCH_SIZE, "sent")].map(({ body }) => Buffer.from(body));
  const live = await Server.using(options, async (server) => {
    await server.send(warmUp);
    const { ms } = await timed(() => sendAll(server, bodies));
    await server.command("compact");
    return { ms, peakBytes: await server.peakBytes(), storage: await server.storage() };
  });
  const { freshEvents, sealedEvents, segmentBytes, catalogBytes } = live.storage;
  const [stored, all] = [freshEvents + sealedEvents, counts.imported + counts.sent];
  findings.check(label, stored === all ? undefined : `Footfall stored ${stored} of ${all} events`);
  findings.add({
    name: `${label}: ingest of a tenth`,
    value: live.ms,
    against: { value: await appendAll(workspace, bodies), what: "a bare DuckDB appender" },
    note: perSecond(counts.sent, live.ms),
  });
  addPeak("ingest", live.peakBytes);
  findings.add({
    name: `${label}: on disk, an event`,
    value: (segmentBytes + catalogBytes) / stored,
    unit: "bytes",
    against: { value: peerBytes, what: "DuckDB's Parquet" },
    note: `${Math.round(catalogBytes / stored)} of them in the catalog`,
  });
  await rm(data, { recursive: true });
}
