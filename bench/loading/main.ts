import { join } from "node:path";
import { Command, Option } from "commander";
import { counted } from "../../src/model/text.ts";
import { announce, readCount, threadsOption } from "../command.ts";
import { Findings } from "../outcome.ts";
import { conclude } from "../report.ts";
import { withWorkspace } from "../workspace.ts";
import { writeDataset } from "./dataset.ts";
import { measureImport } from "./import.ts";
import { measureIngest } from "./ingest.ts";
import { measurePlanned } from "./planned.ts";

/** Below this size fixed costs decide the ratios, so the targets do not apply. */
const FULL_SIZE = 10_000_000;

const { events, threads, shape } = new Command("npm run bench:loading --")
  .description("Times import and durable HTTP ingest, each beside DuckDB's nearest equivalent.")
  .option("--events <count>", "how many events, such as 1M", readCount, FULL_SIZE)
  .addOption(new Option("--shape <shape>", "only the shop's log, or only a tracking plan").choices(["shop", "plan"]))
  .addOption(threadsOption())
  .parse()
  .opts<{ events: number; threads: number; shape?: string }>();

await withWorkspace(threads, async (workspace) => {
  const [data, findings] = [join(workspace.folder, "footfall"), new Findings()];
  let about = counted(events, "event");
  if (shape !== "plan") {
    announce(`Writing ${about}`);
    const dataset = await writeDataset(workspace, events);
    announce("Timing imports");
    await measureImport(workspace, data, dataset, findings);
    announce("Timing live ingest");
    await measureIngest(workspace, data, events, findings);
    about += `; the shop's are ${Math.round(dataset.bytes / 1e6)} MB of CSV`;
  }
  if (shape !== "shop")
    for (const size of [Math.ceil(events / 10), events]) await measurePlanned(workspace, size, findings);
  conclude(findings, { about, threads, hasTargets: events >= FULL_SIZE });
});
