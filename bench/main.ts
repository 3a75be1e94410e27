import { availableParallelism } from "node:os";
import { Command, InvalidArgumentError } from "commander";
import { counted } from "../src/model/text.ts";
import { writeDataset } from "./dataset.ts";
import { measure } from "./measure.ts";
import { FULL_SIZE, failures, report } from "./report.ts";
import { withWorkspace } from "./workspace.ts";

const MULTIPLES: Record<string, number> = { "": 1, k: 1e3, m: 1e6, b: 1e9 };

function readCount(text: string): number {
  const [, digits, suffix] = /^(\d+(?:\.\d+)?)([kmb]?)$/.exec(text.toLowerCase()) ?? [];
  const count = Math.round(Number(digits) * MULTIPLES[suffix]);
  if (count >= 1) return count;
  throw new InvalidArgumentError("Expected a positive number, such as 2, 500k or 10M.");
}

function announce(phase: string): void {
  console.error(`${phase}…`);
}

const { events, threads } = new Command("npm run bench --")
  .description("Times Footfall beside DuckDB on generated shop traffic, and checks that their answers are equal.")
  .option("--events <count>", "how many events, such as 1M", readCount, FULL_SIZE)
  .option("--threads <count>", "threads for each side", readCount, availableParallelism())
  .parse()
  .opts<{ events: number; threads: number }>();

await withWorkspace(threads, async (workspace) => {
  announce(`Writing ${counted(events, "event")}`);
  const dataset = await writeDataset(workspace, events);
  const measurements = await measure(workspace, dataset, announce);
  console.log(report(dataset, measurements, threads));
  for (const failure of failures(dataset, measurements.outcomes)) {
    console.error(`Failed: ${failure}`);
    process.exitCode = 1;
  }
});
