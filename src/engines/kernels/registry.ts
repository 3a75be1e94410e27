import type { Plan } from "../../query/expr/plan.ts";
import type { PlansByKind } from "../../query/kinds/registry.ts";
import { campaignKernel } from "./campaign/kernel.ts";
import { changeKernel } from "./change/kernel.ts";
import { driversKernel } from "./drivers/kernel.ts";
import { experimentKernel } from "./experiment/kernel.ts";
import { frequencyKernel } from "./frequency/kernel.ts";
import { funnelKernel } from "./funnel/kernel.ts";
import type { Kernel } from "./kernel.ts";
import { lifecycleKernel } from "./lifecycle/kernel.ts";
import { pathsKernel } from "./paths/kernel.ts";
import { retentionKernel } from "./retention/kernel.ts";
import { trendKernel } from "./trend/kernel.ts";

const KERNELS: { [Kind in keyof PlansByKind]: Kernel<PlansByKind[Kind]> } = {
  trend: trendKernel,
  funnel: funnelKernel,
  retention: retentionKernel,
  paths: pathsKernel,
  lifecycle: lifecycleKernel,
  frequency: frequencyKernel,
  drivers: driversKernel,
  change: changeKernel,
  campaign: campaignKernel,
  experiment: experimentKernel,
};

export function kernelFor(plan: Plan): Kernel<Plan> {
  return KERNELS[plan.kind as keyof PlansByKind];
}
