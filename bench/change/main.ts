import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { Command } from "commander";
import type { ChangeQuestion } from "footfall";
import { counted } from "../../src/model/text.ts";
import { announce, readCount, threadsOption } from "../command.ts";
import { withDuckDb } from "../duckdb.ts";
import { milliseconds } from "../format.ts";
import { Findings } from "../outcome.ts";
import { conclude } from "../report.ts";
import { Server } from "../server.ts";
import { repeated } from "../timing.ts";
import { type Workspace, withWorkspace } from "../workspace.ts";
import { CAUSE, DATES, eventsSql, PROPERTIES } from "./events.ts";

const FULL_SIZE = 100_000_000;
const EVENTS_PER_FILE = 25_000_000;
const RUNS = 11;

type Asked = Pick<ChangeQuestion, "of" | "bucket" | "against">;

const COUNT: Asked["of"] = { kind: "trend", metrics: ["cart"], ...DATES };
const FIRST_DAY = { bucket: DATES.from, against: { from: "2026-03-02", to: "2026-03-02" } };

const QUESTIONS: Record<string, Asked> = {
  "a trend of events": { of: COUNT },
  "one day of that trend": { of: COUNT, ...FIRST_DAY },
  "a trend of people": { of: { kind: "trend", metrics: [{ event: "cart", measure: "people" }], ...DATES } },
  "a funnel": { of: { kind: "funnel", steps: ["view", "cart", "checkout", "purchase"], window: "7d", ...DATES } },
};

const { events, threads, keep } = new Command("npm run bench:change --")
  .description("Times a change over ten properties beside its own question, and checks that it finds what was planted.")
  .option("--events <count>", "how many events, such as 10M", readCount, FULL_SIZE)
  .addOption(threadsOption())
  .option("--keep <folder>", "keep the imported events there, and use them again in the next run")
  .parse()
  .opts<{ events: number; threads: number; keep?: string }>();

const findings = new Findings();
await withWorkspace(threads, async (workspace) => {
  const data = join(keep ?? workspace.folder, `change-${events}`);
  const isImported = existsSync(data);
  await Server.using({ data, threads }, async (server) => {
    if (!isImported) await importEvents(workspace, server);
    announce("Indexing");
    await server.untilIndexed();
    for (const [name, asked] of Object.entries(QUESTIONS)) await measure(name, asked, server);
  });
  conclude(findings, { about: counted(events, "event"), threads, hasTargets: events >= FULL_SIZE });
});

async function importEvents(workspace: Workspace, server: Server): Promise<void> {
  const [files, path] = [Math.ceil(events / EVENTS_PER_FILE), join(workspace.folder, "events.parquet")];
  for (let file = 0; file < files; file++) {
    announce(`Importing ${counted(events, "event")}: file ${file + 1} of ${files}`);
    const rows = eventsSql(events, file / files, (file + 1) / files);
    await withDuckDb(workspace, (db) => db.run(`COPY (${rows}) TO $path`, { path }));
    await server.command("import", path);
    await rm(path);
  }
}

async function measure(name: string, asked: Asked, server: Server): Promise<void> {
  announce(`Asking about ${name}`);
  const askOwn = () => server.ask(asked.of);
  const askChange = () => server.ask({ kind: "change", ...asked, properties: PROPERTIES });
  const [own, change] = [await repeated(askOwn, RUNS), await repeated(askChange, RUNS)];
  const processorMs: string[] = [];
  for (const ask of [askChange, askOwn]) {
    const before = await server.processorMs();
    for (let run = 0; run < RUNS; run++) await ask();
    processorMs.push(milliseconds(((await server.processorMs()) - before) / RUNS));
  }
  const [{ causes, summary }] = change.results;
  findings.check(name, causes[0]?.significant && causes[0].value === CAUSE ? undefined : `it says "${summary}"`);
  findings.add({
    name: `a change of ${name}`,
    value: change.warmMs,
    against: { value: own.warmMs, what: "its own question" },
    target: { slower: 15 },
    note: `first ${milliseconds(change.firstMs)}; processor time ${processorMs.join(" against ")}`,
  });
}
