import { table } from "../../src/cli/table.ts";
import { ALERT_STUDIES } from "./alert-studies.ts";
import { simulate } from "./study.ts";

const SEED = 2;
/** The arguments: a pattern for the names of the studies to run, and how many times the runs of the tests. */
const [pattern = "", times = "10"] = process.argv.slice(2);
const percent = (share: number): string => `${(100 * share).toFixed(2)}%`;

const rows = ALERT_STUDIES.filter(({ name }) => new RegExp(pattern).test(name)).map((study) => {
  const [[least, most], runs] = [study.target, Number(times) * study.runs];
  console.error(`${study.name}…`);
  const { ours } = simulate(study, runs, SEED);
  const isMet = ours >= least && ours <= most;
  if (!isMet) process.exitCode = 1;
  return [
    study.name,
    runs.toLocaleString("en-US"),
    percent(ours),
    `${percent(least)} to ${percent(most)}${isMet ? "" : ", MISSED"}`,
  ];
});
console.log(table([["", "runs", "Footfall", "target"], ...rows], "lrrl").join("\n"));
