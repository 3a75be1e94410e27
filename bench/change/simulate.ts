import { percent, table } from "../../src/cli/table.ts";
import { CHANGE_STUDIES, simulateChange, targetOf } from "../simulation/changes.ts";

const SEED = 2;
/** The arguments: a pattern for the names of the studies to run, and the runs of each. */
const [pattern = "", runs = "280"] = process.argv.slice(2);

const rows: string[][] = [];
for (const study of CHANGE_STUDIES.filter(({ name }) => new RegExp(pattern).test(name))) {
  console.error(`${study.name}…`);
  const [[least, most], share] = [targetOf(study), await simulateChange(study, Number(runs), SEED)];
  const isMet = share >= least && share <= most;
  if (!isMet) process.exitCode = 1;
  const target = `${study.planted ? `first in ${percent(least)}` : `a cause in at most ${percent(most)}`}`;
  rows.push([study.name, runs, percent(share), isMet ? target : `${target}, MISSED`]);
}
console.log(table([["", "runs", "Footfall", "target"], ...rows], "lrrl").join("\n"));
