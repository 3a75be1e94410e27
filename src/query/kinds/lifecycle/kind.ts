import * as z from "zod";
import { focusFields } from "../../fields.ts";
import { indexOfLabel, type Kind } from "../../kind.ts";
import { sumLabel, withoutOverflows } from "../../overflow.ts";
import { type LifecyclePlan, planLifecycle } from "./plan.ts";
import { type LifecycleResult, lifecycleRows, presentLifecycle } from "./present.ts";
import { lifecycleSchema, STATUSES } from "./schema.ts";

const fields = {
  bucket: focusFields.bucket,
  status: z.enum(STATUSES).optional().describe("A lifecycle's status. Left out: all who were active."),
};

export const lifecycle: Kind<typeof lifecycleSchema, LifecyclePlan, LifecycleResult, typeof fields> = {
  schema: lifecycleSchema,
  rows: lifecycleRows,

  async answer(query, context) {
    const planner = context.planner(query);
    const planned = planLifecycle(query, planner);
    const result = presentLifecycle(planned, (await context.count(planned.plan)).all);
    const amount = query.value?.property;
    const sums = amount ? [[sumLabel(query.activity, amount), result] as const] : [];
    return { ...withoutOverflows(result, sums), query: { ...query, ...planner.timeframe.fields } };
  },

  selectors: ({ activity, value }) => [
    {
      path: "activity",
      selector: activity,
      amount: value?.property,
      looksEmpty: (buckets) => !buckets.some((own) => Object.values(value ? own.amounts : own.people).some(Boolean)),
    },
  ],

  people: {
    fields,
    plan(query, { bucket, status = null }, planner) {
      const { plan, buckets } = planLifecycle(query, planner);
      // Only these two are told apart by the first event ever.
      const looksBackTo = status === "new" || status === "resurrected" ? plan.looksBackTo : undefined;
      return {
        plan: { ...plan, value: null, looksBackTo },
        focus: { bucket: indexOfLabel(buckets, bucket, "bucket"), status },
      };
    },
  },
};
