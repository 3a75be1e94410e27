import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { announce } from "../command.ts";
import { milliseconds } from "../format.ts";
import type { Findings, Outcome } from "../outcome.ts";
import { runFootfall, Server, type ServerOptions } from "../server.ts";
import { timed } from "../timing.ts";
import type { Workspace } from "../workspace.ts";
import { CONTESTS, FUNNEL, firstDifference, isWanted } from "./contests.ts";
import { writeSmallImport } from "./import.ts";
import type { Answers } from "./quiet.ts";
import type { Shape } from "./traffic.ts";

// The times of questions that find little ready. Each of these is to be held against the peer's plain, warm funnel.

export function firstTimes({ funnel, commonFilter, rareFilter }: Answers): Outcome[] {
  return [
    { name: "first funnel on new names", value: funnel.firstMs, target: { slower: 1 } },
    { name: "first filter on a common property", value: commonFilter.firstMs, target: { slower: 2 } },
    { name: "first filter on a rare property", value: rareFilter.firstMs, target: { slower: 3 } },
  ];
}

export async function measureRestart(options: ServerOptions, quiet: Answers, findings: Findings): Promise<Outcome> {
  announce("Restarting");
  const { ms, result } = await Server.using(options, (server) => timed(() => CONTESTS.funnel.ask(server)));
  findings.check("After a restart", firstDifference(quiet.funnel.results[0], result));
  return { name: "first funnel after a restart", value: ms, target: { slower: 1 } };
}

/** It takes a person out of the data folder. */
export async function measureRemovals(
  workspace: Workspace,
  options: ServerOptions,
  shape: Shape,
  findings: Findings,
): Promise<Outcome[]> {
  const small = await writeSmallImport(workspace, shape);
  return Server.using(options, async (server) => {
    const after = async (what: string, ...words: string[]) => {
      announce(`Asking after ${what}`);
      await server.untilIndexed();
      const cells = await CONTESTS.funnel.ask(server);
      const removal = await timed(() => server.command(...words));
      const { ms, result } = await timed(() => CONTESTS.funnel.ask(server));
      findings.check(`After ${what}`, firstDifference(cells, result) ? undefined : "the answer did not change");
      const note = `${what} took ${milliseconds(removal.ms)}`;
      return { result, outcome: { name: `first funnel after ${what}`, value: ms, target: { slower: 1 }, note } };
    };
    const { people } = await server.ask({ kind: "people", of: FUNNEL, step: 2 });
    const [userId] = people.flatMap(({ userIds }) => userIds);
    const erasure = await after("an erasure", "erase", "--user", userId, "--yes");
    const { id } = JSON.parse(await server.command("import", small, "--source", "small", "--json"));
    // The harder case: its rows are in the index's files, and not only in memory.
    await server.command("compact");
    const undo = await after("an undo", "imports", "undo", String(id), "--yes");
    findings.check("After an undo", firstDifference(erasure.result, undo.result));
    return [erasure.outcome, undo.outcome];
  });
}

/** Commands with no server, which start from no index. Each time includes the start of the process. */
export async function measureCommands({ folder }: Workspace, data: string, findings: Findings): Promise<Outcome> {
  announce("Asking with no server");
  await rm(join(data, "projects/default/index"), { recursive: true, force: true });
  const ask = async (question: object): Promise<number> => {
    await writeFile(join(folder, "question.json"), JSON.stringify(question));
    return (await timed(() => runFootfall(data, ["query", join(folder, "question.json")]))).ms;
  };
  findings.add({
    name: "no server: a trend of one rare name",
    value: await ask({ kind: "trend", metrics: ["click"] }),
  });
  findings.add({ name: "no server: then the funnel", value: await ask(FUNNEL) });
  findings.add({ name: "no server: the funnel again", value: await ask(FUNNEL) });
  return { name: "no server: then a common property", value: await ask({ ...FUNNEL, filters: isWanted("country") }) };
}
