import { existsSync } from "node:fs";
import { join } from "node:path";
import { version } from "@duckdb/node-api";
import { Command } from "commander";
import { counted } from "../../src/model/text.ts";
import { presentDrivers } from "../../src/query/kinds/drivers/present.ts";
import type { DriversResult } from "../../src/query/kinds/drivers/result.ts";
import { driverLabel } from "../../src/query/kinds/drivers/sentence.ts";
import { announce, readCount, threadsOption } from "../command.ts";
import { numberRows, withDuckDb } from "../duckdb.ts";
import { milliseconds } from "../format.ts";
import { Findings } from "../outcome.ts";
import { conclude } from "../report.ts";
import { Server } from "../server.ts";
import { type Cells, firstDifference } from "../speed/contests.ts";
import { measureImport } from "../speed/import.ts";
import { END, type Shape } from "../speed/traffic.ts";
import { type Repeated, repeated, WARM_RUNS } from "../timing.ts";
import { withWorkspace } from "../workspace.ts";
import { countsOf, formulations, loadDuckDb, QUESTION } from "./duckdb-peer.ts";

const FULL_SIZE = 100_000_000;
const EVENTS_PER_PERSON = 100;
const NAMES = 40;
const PEER_RUNS = 5;

const { events, threads, keep } = new Command("npm run bench:drivers --")
  .description("Times drivers beside DuckDB on the speed benchmark's traffic, and checks that they agree.")
  .option("--events <count>", "how many events, such as 10M", readCount, FULL_SIZE)
  .addOption(threadsOption())
  .option("--keep <folder>", "keep the imported events there, or use those that either benchmark has kept")
  .parse()
  .opts<{ events: number; threads: number; keep?: string }>();

const shape: Shape = { events, people: Math.ceil(events / EVENTS_PER_PERSON), names: NAMES };
const findings = new Findings();

await withWorkspace(threads, async (workspace) => {
  const data = join(keep ?? workspace.folder, Object.values(shape).join("-"));
  const isImported = existsSync(data);
  const ours = await Server.using({ data, threads }, async (server) => {
    await (isImported ? server.untilIndexed() : measureImport(workspace, server, shape, new Findings()));
    return timeFootfall(server);
  });

  const best = await withDuckDb(workspace, async (db) => {
    announce("Loading DuckDB");
    await loadDuckDb(db, shape);
    const times: number[] = [];
    for (const [method, query] of Object.entries(formulations(shape))) {
      const before = process.cpuUsage();
      const { warmMs, results } = await repeated(() => numberRows(db, query), PEER_RUNS);
      const { user, system } = process.cpuUsage(before);
      const processorMs = (user + system) / 1_000 / results.length;
      announce(`DuckDB by ${method}: ${milliseconds(warmMs)}, and ${milliseconds(processorMs)} of processor time`);
      const theirs = cellsOf(presentDrivers(countsOf(results[0], shape), [], NAMES));
      findings.check(`DuckDB by ${method}`, ours.results.map((cells) => firstDifference(cells, theirs)).find(Boolean));
      times.push(warmMs);
    }
    return Math.min(...times);
  });

  findings.add({
    name: `drivers over ${NAMES} names`,
    value: ours.warmMs,
    against: { value: best, what: `DuckDB ${version().slice(1)}` },
    target: { faster: 10 },
    note: `first ${milliseconds(ours.firstMs)}; processor time ${milliseconds(ours.processorMs)}`,
  });
  const about = `${counted(events, "event")}, ${counted(shape.people, "person", "people")}, ${NAMES} event names`;
  conclude(findings, { about, threads, hasTargets: events >= FULL_SIZE });
});

async function timeFootfall(server: Server): Promise<Repeated<Cells> & { processorMs: number }> {
  announce("Asking");
  const { start, goal, observeDays, windowDays } = QUESTION;
  const spans = { observe: `${observeDays}d`, window: `${windowDays}d`, now: new Date(END).toISOString() };
  const ask = async (): Promise<Cells> =>
    cellsOf(await server.ask({ kind: "drivers", start, goal, ...spans, limit: NAMES }));
  const times = await repeated(ask);
  const before = await server.processorMs();
  for (let run = 0; run < WARM_RUNS; run++) await ask();
  return { ...times, processorMs: ((await server.processorMs()) - before) / WARM_RUNS };
}

function cellsOf({ people, reached, candidates, drivers }: DriversResult): Cells {
  return new Map([
    ...Object.entries({ people, reached, candidates }),
    ...drivers.flatMap((driver) =>
      Object.entries(driver.with).map(([figure, count]) => [`${driverLabel(driver)}: ${figure}`, count] as const),
    ),
  ]);
}
