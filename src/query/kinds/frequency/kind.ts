import * as z from "zod";
import { refuseField } from "../../../model/validation.ts";
import type { Kind } from "../../kind.ts";
import { type FrequencyPlan, planFrequency } from "./plan.ts";
import { type FrequencyResult, frequencyRows, presentFrequency } from "./present.ts";
import { frequencySchema } from "./schema.ts";

const fields = {
  times: z.int().min(1).optional().describe("A frequency's `times`. Left out: all who were active."),
  orMore: z.boolean().optional().describe("Also those who were active more often than `times`."),
};

export const frequency: Kind<typeof frequencySchema, FrequencyPlan, FrequencyResult, typeof fields> = {
  schema: frequencySchema,
  rows: frequencyRows,

  async answer(query, context) {
    const planner = context.planner(query);
    const { all } = await context.count(planFrequency(query, planner));
    return { ...presentFrequency(all), query: { ...query, ...planner.timeframe.fields } };
  },

  selectors: ({ activity }) => [{ path: "activity", selector: activity, looksEmpty: (counts) => counts.length === 0 }],

  people: {
    fields,
    plan(query, { times, orMore }, planner) {
      if (orMore && times === undefined) refuseField("orMore", "it needs times.");
      const most = times === undefined || orMore ? Number.POSITIVE_INFINITY : times;
      return { plan: planFrequency(query, planner), focus: { least: times ?? 1, most } };
    },
  },
};
