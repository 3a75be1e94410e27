import { refuseField } from "../../../model/validation.ts";
import { focusFields } from "../../fields.ts";
import { indexOfLabel, type Kind } from "../../kind.ts";
import { defaults, type FunnelCounts, type FunnelPlan, planFunnel } from "./plan.ts";
import { type FunnelResult, funnelRows, presentFunnel } from "./present.ts";
import { funnelSchema } from "./schema.ts";

const fields = {
  step: focusFields.step,
  outcome: focusFields.outcome,
  bucket: focusFields.bucket,
};

export const funnel: Kind<typeof funnelSchema, FunnelPlan, FunnelResult, typeof fields> = {
  schema: funnelSchema,
  rows: funnelRows,

  async answer(query, context) {
    const planner = context.planner(query);
    const { plan, buckets } = planFunnel(query, planner);
    const result = presentFunnel(query, buckets, await context.count(plan));
    return { ...result, query: { ...query, ...defaults(query, planner), ...planner.timeframe.fields } };
  },

  selectors: ({ steps, exclude, holdConstant, order }) => [
    ...steps.map((selector, i) => ({
      path: `steps[${i}]`,
      selector,
      isOutcome: order === "any" ? steps.length > 1 : i > 0,
      keys: holdConstant,
      looksEmpty: ([whole]: FunnelCounts) => whole[order === "any" ? steps.length - 1 : i].reached === 0,
    })),
    // No count shows whether an exclusion barred anyone.
    ...exclude.map((selector, i) => ({ path: `exclude[${i}]`, selector, looksEmpty: () => true })),
  ],

  people: {
    fields,
    defaults,
    plan(query, { step = 1, outcome = "reached", bucket }, planner) {
      const { plan, buckets } = planFunnel(query, planner);
      if (outcome === "mixed") return refuseField("outcome", "only an experiment has mixed people.");
      if (step < 1 || step > query.steps.length)
        refuseField("step", `the steps are numbered 1 to ${query.steps.length}.`);
      return { plan, focus: { step, outcome, bucket: indexOfLabel(buckets, bucket, "bucket") } };
    },
  },
};
