import { announce } from "../command.ts";
import { withDuckDb } from "../duckdb.ts";
import { milliseconds } from "../format.ts";
import type { Findings } from "../outcome.ts";
import { repeated } from "../timing.ts";
import type { Workspace } from "../workspace.ts";
import { findChdb, withServer } from "./clickhouse.ts";
import { loadClickHouse } from "./clickhouse-peer.ts";
import { CONTEST_NAMES, CONTESTS, type ContestName, firstDifference } from "./contests.ts";
import { loadDuckDb } from "./duckdb-peer.ts";
import type { Peer } from "./peer.ts";
import type { Answers } from "./quiet.ts";
import type { Shape } from "./traffic.ts";

/** For each question, every peer's best time, the fastest first. */
export type PeerTimes = Record<ContestName, { readonly value: number; readonly what: string }[]>;

const PEER_RUNS = 5;

/** Every formulation of every peer must agree with every one of Footfall's runs. */
export async function timePeers(
  workspace: Workspace,
  { shape, hasClickHouse }: { shape: Shape; hasClickHouse: boolean },
  ours: Answers,
  findings: Findings,
): Promise<PeerTimes> {
  const times = Object.fromEntries(CONTEST_NAMES.map((name) => [name, []])) as unknown as PeerTimes;

  async function time(peer: Peer, name: ContestName, [method, query]: [string, string]): Promise<number> {
    const { warmMs, results } = await repeated(() => peer.rows(query), PEER_RUNS);
    const what = `${CONTESTS[name].name}, ${peer.name} by ${method}`;
    announce(`${what}: ${milliseconds(warmMs)}`);
    const cells = CONTESTS[name].readRows(results[0]);
    findings.check(what, ours[name].results.map((answer) => firstDifference(answer, cells)).find(Boolean));
    return warmMs;
  }

  async function challenge(peer: Peer): Promise<void> {
    for (const name of CONTEST_NAMES) {
      let best = Number.POSITIVE_INFINITY;
      for (const way of Object.entries(peer.formulations[name] ?? {}))
        best = Math.min(best, await time(peer, name, way));
      if (Number.isFinite(best)) times[name].push({ value: best, what: peer.name });
      times[name].sort((a, b) => a.value - b.value);
      for (const way of Object.entries(peer.shortcuts?.[name] ?? {})) {
        const against = { value: await time(peer, name, way), what: peer.name };
        findings.add({ name: `${CONTESTS[name].name}, against ${way[0]}`, value: ours[name].warmMs, against });
      }
    }
  }

  await withDuckDb(workspace, async (db) => {
    announce("Loading DuckDB");
    await challenge(await loadDuckDb(db, shape));
    for (const withClickHouse of hasClickHouse ? [withServer, findChdb()] : []) {
      await withClickHouse?.(workspace, async (run) => {
        announce("Loading ClickHouse");
        await challenge(await loadClickHouse(workspace, db, run));
      });
    }
  });
  return times;
}
