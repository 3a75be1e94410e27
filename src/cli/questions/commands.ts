import type { Command } from "commander";
import type { KINDS } from "../../query/kinds/registry.ts";
import { addBanditCommand } from "./bandit.ts";
import { addCampaignCommand } from "./campaign.ts";
import { addChangeCommand } from "./change.ts";
import { addDriversCommand } from "./drivers.ts";
import { addExperimentCommand } from "./experiment.ts";
import { addFrequencyCommand } from "./frequency.ts";
import { addFunnelCommand } from "./funnel.ts";
import { addLifecycleCommand } from "./lifecycle.ts";
import { addPathsCommand } from "./paths.ts";
import { addPowerCommand } from "./power.ts";
import { addRetentionCommand } from "./retention.ts";
import { addTrendCommand } from "./trend.ts";

const COMMANDS: Record<keyof typeof KINDS, (program: Command) => void> = {
  funnel: addFunnelCommand,
  retention: addRetentionCommand,
  trend: addTrendCommand,
  paths: addPathsCommand,
  lifecycle: addLifecycleCommand,
  frequency: addFrequencyCommand,
  drivers: addDriversCommand,
  change: addChangeCommand,
  campaign: addCampaignCommand,
  experiment: addExperimentCommand,
  bandit: addBanditCommand,
  power: addPowerCommand,
};

/** The commands that spell a question with flags. Their values are checked as any question's are. */
export function addQuestionCommands(program: Command): void {
  for (const add of Object.values(COMMANDS)) add(program);
}
