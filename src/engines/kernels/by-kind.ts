import type { Plan } from "../../query/engine.ts";
import { campaignKernel } from "./campaign.ts";
import { experimentKernel } from "./experiment.ts";
import { funnelKernel } from "./funnel.ts";
import type { Kernel } from "./kernel.ts";
import { retentionKernel } from "./retention.ts";
import { trendKernel } from "./trend.ts";

const KERNELS = {
  trend: trendKernel,
  funnel: funnelKernel,
  retention: retentionKernel,
  campaign: campaignKernel,
  experiment: experimentKernel,
};

export function kernelFor(plan: Plan): Kernel<Plan, unknown, unknown> {
  return KERNELS[plan.kind];
}
