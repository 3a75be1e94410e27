import { announce } from "../command.ts";
import type { Findings } from "../outcome.ts";
import { Server, type ServerOptions } from "../server.ts";
import { timed } from "../timing.ts";
import { CONTEST_NAMES, CONTESTS, firstDifference } from "./contests.ts";
import { LiveTraffic } from "./live-traffic.ts";
import { type Answers, askAll } from "./quiet.ts";
import type { Shape } from "./traffic.ts";

const WARM_RUNS = 3;

/** Moves the data folder to a lake, asks Trino the same questions, and clears the lake again. */
export async function measureLake(
  options: ServerOptions,
  shape: Shape,
  quiet: Answers,
  findings: Findings,
): Promise<void> {
  announce("Publishing to the lake");
  await Server.using(options, async (server) => {
    const publish = async (): Promise<number> => (await timed(() => server.command("lake", "publish"))).ms;
    findings.add({ name: "lake: the first snapshot", value: await publish() });
    const answers = await askAll(server, WARM_RUNS);
    for (const name of CONTEST_NAMES) {
      const title = `lake: ${CONTESTS[name].name}`;
      findings.check(title, firstDifference(quiet[name].results[0], answers[name].results[0]));
      findings.add({
        name: title,
        value: answers[name].warmMs,
        against: { value: quiet[name].warmMs, what: "embedded" },
      });
    }
    for (const batch of new LiveTraffic(shape).batches(100, 500, 5)) await server.send(batch);
    findings.add({ name: "lake: a snapshot after 50,000 more events", value: await publish() });
    await server.command("lake", "leave");
  });
}
