import * as z from "zod";
import { refuseField } from "../../../model/validation.ts";
import type { Dimension } from "../../expr/schema.ts";
import { focusFields } from "../../fields.ts";
import { indexOfLabel, type Kind, type SelectorUse } from "../../kind.ts";
import { sumLabel, withoutOverflows } from "../../overflow.ts";
import { type CampaignCounts, type CampaignPlan, PEOPLE_COLUMNS, PEOPLE_ROLES, planCampaign } from "./plan.ts";
import { type CampaignResult, campaignRows, presentCampaign, unmatchedWithin } from "./present.ts";
import { CAMPAIGN_ROLES, type CampaignQuery, type CampaignRole, campaignSchema } from "./schema.ts";

const fields = {
  column: z
    .enum([...PEOPLE_COLUMNS, "unattributed"])
    .optional()
    .describe("A campaign report's column of people. Default: `reach`."),
  bucket: focusFields.bucket,
};

export const campaign: Kind<typeof campaignSchema, CampaignPlan, CampaignResult, typeof fields> = {
  schema: campaignSchema,
  rows: campaignRows,
  selectors,

  async answer(query, context) {
    const planner = context.planner(query);
    const planned = planCampaign(query, planner);
    const raw = presentCampaign(planned, await context.count(planned.plan));
    const sums = selectors(query).flatMap(({ selector, amount }) =>
      amount ? [[sumLabel(selector, amount), raw] as const] : [],
    );
    const result = withoutOverflows(raw, sums);
    const warnings = [...result.warnings, ...unmatchedWithin(query, result)];
    return { ...result, warnings, query: { ...query, ...planner.timeframe.fields } };
  },

  people: {
    fields,
    // The rows decide who is credited.
    needsGroups: true,
    plan(query, { column = "reach", bucket, group }, planner) {
      const { plan, buckets } = planCampaign(query, planner);
      if (column === "unattributed" && group !== undefined)
        refuseField("group", "unattributed conversions are in no row.");
      const role = column === "unattributed" ? column : PEOPLE_ROLES[column];
      return { plan, focus: { role, bucket: indexOfLabel(buckets, bucket, "bucket") } };
    },
  },
};

function selectors(query: CampaignQuery): SelectorUse<CampaignCounts>[] {
  const amounts: Partial<Record<CampaignRole, Dimension>> = { conversion: query.revenue, cost: query.cost?.property };
  const converted = query.revenue ? "revenue" : "conversions";
  const columns = {
    impression: "impressions",
    open: "opens",
    click: "clicks",
    conversion: converted,
    cost: "cost",
  } as const;
  return CAMPAIGN_ROLES.flatMap((role) => {
    const looksEmpty = ({ sums, unattributed }: CampaignCounts): boolean =>
      !sums[0][columns[role]] && !(role === "conversion" && unattributed[converted]);
    return query[role] ? { path: role, selector: query[role], amount: amounts[role], isMoney: true, looksEmpty } : [];
  });
}
