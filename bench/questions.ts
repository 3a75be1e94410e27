import type { Project } from "footfall";
import { durationMs } from "../src/model/duration.ts";
import { dailyPeopleSql, type Formulations, funnelSql, retentionSql } from "./peer-sql.ts";
import type { Extent } from "./peer-tables.ts";

/** The numbers in an answer, each under a label such as `step 2`, so that any two engines' answers compare. */
export type Cells = ReadonlyMap<string, number>;

/** One question, as Footfall and as DuckDB are asked it. */
export interface Contest {
  readonly name: string;
  /** How many times faster than the peer Footfall must be. */
  readonly target?: number;
  ask(project: Project): Promise<Cells>;
  sql(extent: Extent): Formulations;
  readRows(rows: readonly number[][]): Cells;
}

const STEPS = ["view", "cart", "checkout", "purchase"];
const WINDOW = "7d";
const WEEKS = 8;

export const CONTESTS: readonly Contest[] = [
  {
    name: "4-step funnel",
    target: 5,
    async ask(project: Project): Promise<Cells> {
      const { steps } = await project.query({ kind: "funnel", steps: STEPS, window: WINDOW });
      return new Map(steps.map(({ people }, step) => [STEPS[step], people ?? 0]));
    },
    sql: (extent) => funnelSql(extent, STEPS, durationMs(WINDOW)),
    readRows: ([row]) => new Map(row.map((people, step) => [STEPS[step], people])),
  },
  {
    name: "weekly retention",
    async ask(project: Project): Promise<Cells> {
      const { cohorts } = await project.query({ kind: "retention", start: "visit", period: "week", periods: WEEKS });
      return new Map(
        cohorts.flatMap(({ start, returned }) => returned.map((people, week) => [`${start} week ${week}`, people])),
      );
    },
    sql: (extent) => retentionSql(extent, "visit", WEEKS),
    readRows: (rows) => new Map(rows.map(([start, week, people]) => [`${dateOf(start)} week ${week}`, people])),
  },
  {
    name: "exact daily uniques",
    async ask(project: Project): Promise<Cells> {
      const { buckets, metrics } = await project.query({
        kind: "trend",
        interval: "day",
        metrics: [{ event: "view", measure: "people" }],
      });
      return new Map(buckets.map((date, day) => [date, metrics[0].values[day] ?? 0]));
    },
    sql: (extent) => dailyPeopleSql(extent, "view"),
    readRows: (rows) => new Map(rows.map(([start, people]) => [dateOf(start), people])),
  },
];

/** Where two answers first differ, or `null`. SQL gives no row for an empty cell, so a missing cell is 0. */
export function firstDifference(ours: Cells, peers: Cells): string | null {
  for (const label of new Set([...ours.keys(), ...peers.keys()])) {
    const [our, peer] = [ours.get(label) ?? 0, peers.get(label) ?? 0];
    if (our !== peer) return `${label} is ${our} in Footfall and ${peer} in DuckDB`;
  }
  return null;
}

function dateOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}
