import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import { open } from "footfall";
import type { Dataset } from "./dataset.ts";
import { numberRows, withDuckDb } from "./duckdb.ts";
import { measureIngest } from "./ingest.ts";
import { copyToParquet, type Extent, loadPeerTables } from "./peer-tables.ts";
import { type Cells, CONTESTS, type Contest, firstDifference } from "./questions.ts";
import { IMPORT_RUNS, median, type Repeated, repeated, timed } from "./timing.ts";
import type { Workspace } from "./workspace.ts";

/** One task, timed on both sides. */
export interface Outcome {
  readonly name: string;
  readonly footfallMs: number;
  /** Footfall's first run, where there were several. */
  readonly coldMs?: number;
  readonly peerMs: number;
  readonly peerMethod: string;
  /** The least that the peer's time over Footfall's may be. */
  readonly target?: number;
  /** How the two results differ, if they do. */
  readonly difference: string | null;
}

export interface Measurements {
  readonly extent: Extent;
  readonly outcomes: readonly Outcome[];
}

interface FootfallRuns {
  readonly importMs: number;
  readonly storedEvents: number;
  /** In the order of `CONTESTS`. */
  readonly answers: readonly Repeated<Cells>[];
}

const IMPORT_TARGET = 1 / 3;

/** The two sides take turns, and each is closed before the other starts, so neither has the other's memory or work. */
export async function measure(
  workspace: Workspace,
  dataset: Dataset,
  announce: (phase: string) => void,
): Promise<Measurements> {
  announce("Timing Footfall");
  const data = join(workspace.folder, "footfall");
  const ours = await runFootfall(workspace, data, dataset);

  announce("Timing live ingest");
  const ingest = await measureIngest(workspace, data, dataset.events);

  announce("Timing DuckDB");
  const copyMs: number[] = [];
  for (let run = 0; run < IMPORT_RUNS; run++) {
    copyMs.push((await withDuckDb(workspace, (db) => timed(() => copyToParquet(db, workspace, dataset.csv)))).ms);
  }
  const isWhole = ours.storedEvents === dataset.events;
  const outcomes: Outcome[] = [
    {
      name: "import",
      footfallMs: ours.importMs,
      peerMs: median(copyMs),
      peerMethod: "COPY to Parquet",
      target: IMPORT_TARGET,
      difference: isWhole ? null : `Footfall stored ${ours.storedEvents} of ${dataset.events} events`,
    },
  ];
  return withDuckDb(workspace, async (db) => {
    const extent = await loadPeerTables(db, dataset.csv);
    for (const [i, contest] of CONTESTS.entries()) outcomes.push(await challenge(db, extent, contest, ours.answers[i]));
    return { extent, outcomes: [...outcomes, ingest] };
  });
}

async function runFootfall({ threads }: Workspace, data: string, { csv }: Dataset): Promise<FootfallRuns> {
  const importMs: number[] = [];
  for (;;) {
    await rm(data, { recursive: true, force: true });
    const project = await open(data, { threads });
    try {
      const imported = await timed(() => project.import([csv]));
      if (importMs.push(imported.ms) < IMPORT_RUNS) continue;
      const answers: Repeated<Cells>[] = [];
      for (const contest of CONTESTS) answers.push(await repeated(() => contest.ask(project)));
      return { importMs: median(importMs), storedEvents: imported.result.events, answers };
    } finally {
      await project.close();
    }
  }
}

/** Sets the peer's fastest formulation against Footfall. Every formulation must agree with every run of Footfall's. */
async function challenge(
  db: DuckDBConnection,
  extent: Extent,
  contest: Contest,
  ours: Repeated<Cells>,
): Promise<Outcome> {
  let best = { peerMs: Number.POSITIVE_INFINITY, peerMethod: "" };
  let difference: string | null = null;
  for (const [peerMethod, query] of Object.entries(contest.sql(extent))) {
    const { warmMs, results } = await repeated(() => numberRows(db, query));
    if (warmMs < best.peerMs) best = { peerMs: warmMs, peerMethod };
    const expected = contest.readRows(results[0]);
    for (const cells of ours.results) difference ??= firstDifference(cells, expected);
  }
  const { name, target } = contest;
  return { name, target, footfallMs: ours.warmMs, coldMs: ours.firstMs, ...best, difference };
}
