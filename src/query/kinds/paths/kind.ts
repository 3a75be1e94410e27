import * as z from "zod";
import { refuseField } from "../../../model/validation.ts";
import { plainText } from "../../../model/values.ts";
import { scalarSchema } from "../../expr/schema.ts";
import { focusFields } from "../../fields.ts";
import type { Kind } from "../../kind.ts";
import { type PathsCounts, type PathsPlan, planPaths } from "./plan.ts";
import { type PathsResult, pathsRows, presentPaths } from "./present.ts";
import { pathsSchema } from "./schema.ts";

const fields = {
  step: focusFields.step,
  label: scalarSchema
    .nullable()
    .optional()
    .describe("A path's label at that `step`, or `null` for the rest. Left out: any."),
  ended: z.boolean().optional().describe("Only those whose path has nothing after that `step`."),
};

export const paths: Kind<typeof pathsSchema, PathsPlan, PathsResult, typeof fields> = {
  schema: pathsSchema,
  rows: pathsRows,

  async answer(query, context) {
    const planner = context.planner(query);
    const { all } = await context.count(planPaths(query, planner));
    return { ...presentPaths(all), query: { ...query, ...planner.timeframe.fields } };
  },

  selectors: (query) =>
    (["start", "end", "events", "until"] as const).flatMap((path) => {
      const [selector, isAnchor] = [query[path], path === "start" || path === "end"];
      // No count shows whether anything stopped a path.
      const looksEmpty = (moves: PathsCounts): boolean =>
        isAnchor ? moves.length === 0 : path === "until" || moves.every(({ hasEnded }) => hasEnded);
      return selector ? { path, selector, looksEmpty } : [];
    }),

  people: {
    fields,
    needsGroups: true,
    plan(query, { step = 0, label, ended = false, group }, planner) {
      if (group !== undefined) refuseField("group", "paths have labels, and no groups.");
      if (step >= query.steps) refuseField("step", `the steps are numbered 0 to ${query.steps - 1}.`);
      const plan = planPaths(query, planner);
      return {
        plan: { ...plan, breakdown: { ...plan.breakdown, limit: plan.limit }, rankedStep: step },
        focus: { endedOnly: ended },
        group: label === undefined || label === null ? label : [plainText(label)],
      };
    },
  },
};
