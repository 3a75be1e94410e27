import { setTimeout as sleep } from "node:timers/promises";
import { announce } from "../command.ts";
import { milliseconds } from "../format.ts";
import type { Findings } from "../outcome.ts";
import type { Server } from "../server.ts";
import { median, timed } from "../timing.ts";
import { CONTEST_NAMES, CONTESTS, type ContestName, FUNNEL, firstDifference } from "./contests.ts";
import type { Answers } from "./quiet.ts";

const USERS = 20;

/** Each user asks all the questions without a pause, starting from a different one. A fair share is twenty times as slow. */
export async function measureCrowd(server: Server, quiet: Answers, findings: Findings): Promise<void> {
  announce(`Asking as ${USERS} users at once`);
  const waits = new Map<ContestName, number[]>(CONTEST_NAMES.map((name) => [name, []]));
  const user = async (_: unknown, first: number): Promise<void> => {
    for (let turn = 0; turn < CONTEST_NAMES.length; turn++) {
      const name = CONTEST_NAMES[(first + turn) % CONTEST_NAMES.length];
      const { ms, result } = await timed(() => CONTESTS[name].ask(server));
      findings.check(`${CONTESTS[name].name} in a crowd`, firstDifference(quiet[name].results[0], result));
      waits.get(name)?.push(ms);
    }
  };
  await Promise.all(Array.from({ length: USERS }, user));
  const [quickest] = CONTEST_NAMES.toSorted((a, b) => quiet[a].warmMs - quiet[b].warmMs);
  const own = waits.get(quickest) as number[];
  findings.add({
    name: `${USERS} users: the worst ${CONTESTS[quickest].name}`,
    value: Math.max(...own),
    against: { value: quiet[quickest].warmMs, what: "alone" },
    target: { slower: 2 * USERS },
    note: `median ${milliseconds(median(own))}`,
  });
}

/** Compares the processor time that the server spends after the users have left with what their answers would take. */
export async function measureAbandoned(server: Server, quiet: Answers, findings: Findings): Promise<void> {
  const ask = (patienceMs?: number): Promise<unknown> =>
    server.ask({ ...FUNNEL, breakdown: ["country"] }, patienceMs ? AbortSignal.timeout(patienceMs) : undefined);
  const askAsCrowd = (patienceMs?: number): Promise<unknown> =>
    Promise.allSettled(Array.from({ length: USERS }, () => ask(patienceMs)));
  const before = await server.processorMs();
  await askAsCrowd();
  const wholeMs = (await server.processorMs()) - before;
  await askAsCrowd(Math.ceil(quiet.breakdown.warmMs));
  const left = await server.processorMs();
  await sleep(2 * quiet.breakdown.warmMs + 2_000);
  findings.add({
    name: `${USERS} users: work after they hang up`,
    value: (await server.processorMs()) - left,
    against: { value: wholeMs, what: "their answers" },
    target: { slower: 0.05 },
    note: "processor time",
  });
}
