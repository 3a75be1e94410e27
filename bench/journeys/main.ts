import { join } from "node:path";
import { Command } from "commander";
import type { Question } from "footfall";
import { counted } from "../../src/model/text.ts";
import { firstScreen, type WebFilters } from "../../web/app/pages/web/questions.ts";
import { announce, readCount, threadsOption } from "../command.ts";
import { withDuckDb } from "../duckdb.ts";
import { milliseconds } from "../format.ts";
import { Findings } from "../outcome.ts";
import { conclude } from "../report.ts";
import { Server } from "../server.ts";
import { END } from "../speed/traffic.ts";
import { repeated } from "../timing.ts";
import { type Workspace, withWorkspace } from "../workspace.ts";
import { botSql, siteSql } from "./site.ts";

const FULL_SIZE = 10_000_000;
const LAST_30_DAYS = { from: "2026-03-07", to: "2026-04-05" };
const PAGE_RUNS = 7;
const BOT_RUNS = 5;
/** Four times the events should take about four times as long. Work that is quadratic would take sixteen. */
const BOT = { sizes: [250_000, 1_000_000], mostSlower: 8 };

const SCREENS: Record<string, WebFilters> = {
  "the whole Web page": {},
  "filtered by a channel": { channel: "Organic Search" },
  "filtered by a page": { page: "/page-0" },
};

const SESSION_ID = { property: "id", scope: "session" } as const;
const STEPS = ["view", "cart", "purchase"];
const ABOUT_A_BOT: Record<string, Question> = {
  "sessions by exit": { kind: "trend", metrics: ["$session"], breakdown: ["exit.path"] },
  "a funnel within a session": { kind: "funnel", steps: [...STEPS, "refund"], holdConstant: [SESSION_ID] },
  "a funnel with a limit for a step": { kind: "funnel", steps: [...STEPS, { event: "view", within: "1ms" }, "refund"] },
  "a funnel in any order": { kind: "funnel", steps: [...STEPS, "refund"], order: "any" },
  paths: { kind: "paths", start: "view", window: "52w", label: "path" },
  lifecycle: { kind: "lifecycle", interval: "day", value: { measure: "count" } },
};

const { events, threads } = new Command("npm run bench:journeys --")
  .description("Times the Web page's questions on a generated site, and journeys on one very busy person.")
  .option("--events <count>", "how many events the site has, such as 1M", readCount, FULL_SIZE)
  .addOption(threadsOption())
  .parse()
  .opts<{ events: number; threads: number }>();

const findings = new Findings();
await withWorkspace(threads, async (workspace) => {
  await withEvents(workspace, "site", siteSql(events), measureWebPage);
  const times: number[][] = [];
  for (const size of BOT.sizes) times.push(await withEvents(workspace, `bot-${size}`, botSql(size), timeBot));
  for (const [i, name] of Object.keys(ABOUT_A_BOT).entries()) {
    const against = { value: times[0][i], what: counted(BOT.sizes[0], "event") };
    findings.add({
      name: `a million events of one person: ${name}`,
      value: times[1][i],
      against,
      target: { slower: BOT.mostSlower },
    });
  }
  conclude(findings, { about: counted(events, "event"), threads, hasTargets: events >= FULL_SIZE });
});

async function withEvents<T>(
  workspace: Workspace,
  name: string,
  rows: string,
  work: (server: Server) => Promise<T>,
): Promise<T> {
  announce(`Importing the ${name}`);
  const [data, path] = [name, `${name}.parquet`].map((file) => join(workspace.folder, file));
  await withDuckDb(workspace, (db) => db.run(`COPY (${rows}) TO $path`, { path }));
  return Server.using({ data, threads }, async (server) => {
    await server.command("import", path);
    await server.untilIndexed();
    return work(server);
  });
}

/** All of a screen's questions go at once, as a browser sends them. */
async function measureWebPage(server: Server): Promise<void> {
  for (const [name, filters] of Object.entries(SCREENS)) {
    const view = { pageViews: ["page"], goals: ["purchase"], dates: LAST_30_DAYS, timezone: "UTC", filters };
    const questions = firstScreen(view, END - 3_600_000);
    const askAll = () => Promise.all(questions.map((question) => server.ask(question)));
    const { firstMs, warmMs, results } = await repeated(askAll, PAGE_RUNS);
    const [headline] = results[0];
    findings.check(name, "metrics" in headline && headline.metrics[0].total ? undefined : "it has no visitors");
    const note = `${counted(questions.length, "question")}; first ${milliseconds(firstMs)}`;
    findings.add({ name, value: warmMs, under: 1_000, note });
  }
}

async function timeBot(server: Server): Promise<number[]> {
  const times: number[] = [];
  for (const question of Object.values(ABOUT_A_BOT))
    times.push((await repeated(() => server.ask(question), BOT_RUNS)).warmMs);
  return times;
}
