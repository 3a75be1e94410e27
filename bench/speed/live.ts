import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { counted } from "../../src/model/text.ts";
import { total } from "../../src/stats/moments.ts";
import { announce } from "../command.ts";
import { milliseconds } from "../format.ts";
import type { Findings } from "../outcome.ts";
import { mostGigabytes, Server, type ServerOptions } from "../server.ts";
import { median, percentile, timed } from "../timing.ts";
import type { Workspace } from "../workspace.ts";
import { type Cells, CONTEST_NAMES, CONTESTS, firstDifference } from "./contests.ts";
import { writeSmallImport } from "./import.ts";
import { LiveTraffic } from "./live-traffic.ts";
import { type Answers, askAll } from "./quiet.ts";
import type { Shape } from "./traffic.ts";

/** Twenty of these a second make 10,000 events and 100 links. */
const BATCH = { events: 500, links: 5, everyMs: 50 };
const SMALL_WRITES = { count: 1_000, events: 10, everyMs: 10 };
const HEAVY_ASKERS = 4;
/** Long enough for two folds of 100 million events. */
export const FULL_SECONDS = 280;

/** It adds events to the data folder. */
export async function measureLive(
  workspace: Workspace,
  options: ServerOptions,
  { shape, seconds }: { shape: Shape; seconds: number },
  findings: Findings,
): Promise<void> {
  const [traffic, small] = [new LiveTraffic(shape), await writeSmallImport(workspace, shape)];
  const index = join(options.data, "projects/default/index");
  const before = await Server.using(options, async (server) => {
    // The first write reads the stored ids into memory.
    await server.send(traffic.batch(1, 0));
    await server.untilIndexed();
    const quiet = await askAll(server);
    announce(`Asking for ${counted(seconds, "second")} of live traffic`);
    const batches = traffic.batches((1_000 * seconds) / BATCH.everyMs, BATCH.events, BATCH.links);
    const sending = sendOnTime(server, batches, BATCH.everyMs);
    const [folds] = await Promise.all([
      countFolds(index, sending),
      measureQuestions(server, quiet, sending, findings),
      sleep((1_000 * seconds) / 4).then(() => server.command("import", small, "--source", "small")),
    ]);
    findings.check(
      "Live traffic",
      folds < 2 && seconds >= FULL_SECONDS ? `only ${counted(folds, "fold")} ended` : undefined,
    );
    const note = `through ${counted(folds, "fold")}`;
    findings.add({
      name: "live: peak memory",
      value: (await server.peakBytes()) / 1e9,
      unit: "GB",
      under: mostGigabytes(options),
      note,
    });
    return askEach(server);
  });
  const checkAnswers = async (server: Server, when: string): Promise<void> => {
    for (const [i, cells] of (await askEach(server)).entries())
      findings.check(`${CONTESTS[CONTEST_NAMES[i]].name} with live events, ${when}`, firstDifference(before[i], cells));
  };
  await Server.using(options, async (server) => {
    const { ms } = await timed(() => CONTESTS.funnel.ask(server));
    findings.add({ name: "live: first funnel after a restart", value: ms });
    await checkAnswers(server, "after a restart");
  });
  announce("Checking the answers against a new index");
  await rm(index, { recursive: true });
  await Server.using(options, async (server) => {
    await server.untilIndexed();
    await checkAnswers(server, "from a new index");
    await server.command("compact");
    await server.send(traffic.batch(1, 0));
    await measureWrites(server, traffic, findings);
  });
}

/** Each fold gives the first block's files a new name. */
async function countFolds(index: string, ending: Promise<unknown>): Promise<number> {
  const seen = new Set<string>();
  await repeatUntil(ending, async () => {
    const files = (await readdir(join(index, "events"))).filter((file) => file.endsWith("-0.times"));
    if (files.length === 1) seen.add(files[0]);
    await sleep(1_000);
  });
  return seen.size - 1;
}

async function askEach(server: Server): Promise<Cells[]> {
  const answers: Cells[] = [];
  for (const name of CONTEST_NAMES) answers.push(await CONTESTS[name].ask(server));
  return answers;
}

/** One user asks the questions in turn, without a pause, while the server also seals, merges and folds as it sees fit. */
async function measureQuestions(
  server: Server,
  quiet: Answers,
  sending: Promise<number[]>,
  findings: Findings,
): Promise<void> {
  const waits = CONTEST_NAMES.map((): number[] => []);
  await repeatUntil(sending, async () => {
    for (const [i, name] of CONTEST_NAMES.entries()) waits[i].push((await timed(() => CONTESTS[name].ask(server))).ms);
  });
  for (const [i, name] of CONTEST_NAMES.entries()) {
    findings.add({
      name: `live: ${CONTESTS[name].name}`,
      value: median(waits[i]),
      against: { value: quiet[name].warmMs, what: "quiet" },
      target: { slower: 2 },
      note: `mean ${milliseconds(total(waits[i], (ms) => ms) / waits[i].length)}; p99 ${milliseconds(percentile(waits[i], 0.99))}; worst ${milliseconds(Math.max(...waits[i]))}`,
    });
  }
  const all = waits.flat();
  const longest = Math.max(...all);
  const slowest = CONTESTS[CONTEST_NAMES[waits.findIndex((own) => own.includes(longest))]].name;
  findings.add({
    name: "live: the worst question",
    value: longest,
    note: `${slowest}, of ${counted(all.length, "question")}`,
  });
  const acknowledged = await sending;
  const note = `p99 ${milliseconds(percentile(acknowledged, 0.99))}`;
  findings.add({ name: `live: a write of ${BATCH.events} events`, value: median(acknowledged), note });
}

async function measureWrites(server: Server, traffic: LiveTraffic, findings: Findings): Promise<void> {
  announce("Timing writes");
  const { count, events, everyMs } = SMALL_WRITES;
  // None is late. The first late event of a day has its ids read, which would flatter the ratio by slowing the quiet writes.
  const write = (): Promise<number[]> => sendOnTime(server, traffic.batches(count, events, 0, 0), everyMs);
  const quiet = await write();
  const writing = write();
  await Promise.all(
    Array.from({ length: HEAVY_ASKERS }, () => repeatUntil(writing, () => CONTESTS.breakdown.ask(server))),
  );
  findings.add({
    name: `p99 of a write beside ${HEAVY_ASKERS} heavy questions`,
    value: percentile(await writing, 0.99),
    against: { value: percentile(quiet, 0.99), what: "quiet" },
    target: { slower: 4 },
  });
}

/** Keeps to the clock however slow the replies are. Resolves to how long each took. */
async function sendOnTime(server: Server, batches: readonly Buffer[], everyMs: number): Promise<number[]> {
  const began = performance.now();
  const replies: Promise<number>[] = [];
  for (const [sent, batch] of batches.entries()) {
    await sleep(began + sent * everyMs - performance.now());
    const reply = timed(() => server.send(batch)).then(({ ms }) => ms);
    // A refusal is thrown below, when all are awaited.
    reply.catch(() => {});
    replies.push(reply);
  }
  return Promise.all(replies);
}

async function repeatUntil(ending: Promise<unknown>, work: () => Promise<unknown>): Promise<void> {
  let hasEnded = false;
  const end = (): void => {
    hasEnded = true;
  };
  ending.then(end, end);
  while (!hasEnded) await work();
}
