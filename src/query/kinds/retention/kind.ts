import * as z from "zod";
import { refuseField } from "../../../model/validation.ts";
import { indexOfLabel, type Kind } from "../../kind.ts";
import { sumLabel, withoutOverflows } from "../../overflow.ts";
import { isComplete, planRetention, type RetentionPlan } from "./plan.ts";
import { presentRetention, type RetentionResult, retentionRows } from "./present.ts";
import { retentionSchema } from "./schema.ts";

const fields = {
  cohort: z.string().optional().describe("A retention cohort's `start`. Left out: every cohort."),
  period: z.int().min(0).optional().describe("A retention column, from 0. Left out: the whole cohort."),
  complete: z.boolean().optional().describe("Only the cohorts that have finished that `period`, as in `overall`."),
};

export const retention: Kind<typeof retentionSchema, RetentionPlan, RetentionResult, typeof fields> = {
  schema: retentionSchema,
  rows: retentionRows,

  async answer(query, context) {
    const planner = context.planner(query);
    const { plan, buckets } = planRetention(query, planner);
    const result = presentRetention(plan, buckets, planner.timeframe.nowMs, await context.count(plan));
    const amount = query.value?.property;
    const sums = amount ? [[sumLabel(query.return ?? query.start, amount), result] as const] : [];
    return { ...withoutOverflows(result, sums), query: { ...query, ...planner.timeframe.fields } };
  },

  selectors: (query) => [
    { path: "start", selector: query.start, looksEmpty: (cohorts) => cohorts.every(({ people }) => people === 0) },
    {
      path: "return",
      selector: query.return ?? query.start,
      isOutcome: true,
      amount: query.value?.property,
      looksEmpty: (cohorts) => cohorts.every(({ returned, values = returned }) => !values.some(Boolean)),
    },
  ],

  people: {
    fields,
    plan(query, { cohort: label, period: column = null, complete }, planner) {
      const { plan, buckets } = planRetention(query, planner);
      if (column !== null && column >= query.periods)
        refuseField("period", `the periods are numbered 0 to ${query.periods - 1}.`);
      if (complete && column === null) refuseField("complete", "it needs a period.");
      const cohort = indexOfLabel(buckets, label, "cohort");
      const counted = buckets.filter((_, i) => !complete || isComplete(plan, i, column ?? 0, planner.timeframe.nowMs));
      const endCohort = Math.min(counted.length, (cohort ?? counted.length) + 1);
      return { plan, focus: { firstCohort: cohort ?? 0, endCohort, column } };
    },
  },
};
