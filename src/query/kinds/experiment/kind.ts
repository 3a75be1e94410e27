import { refuseField } from "../../../model/validation.ts";
import { focusFields } from "../../fields.ts";
import type { Grouped } from "../../groups.ts";
import type { Kind, PeopleListing, QuestionContext, SelectorUse } from "../../kind.ts";
import type { TimeframeFields } from "../../timeframe.ts";
import { type ExperimentCounts, type ExperimentPlan, type PlannedExperiment, planExperiment } from "./plan.ts";
import type { ExperimentResult } from "./present.ts";
import { experimentRows } from "./rows.ts";
import { armNameSchema, experimentSchema, type TestQuery } from "./schema.ts";

export const testFocusFields = {
  arm: armNameSchema.optional().describe("An arm's name. Left out: every arm."),
  metric: focusFields.metric,
  outcome: focusFields.outcome,
};

export const testPeople: PeopleListing<TestQuery, ExperimentPlan, typeof testFocusFields> = {
  fields: testFocusFields,
  plan(query, { arm = null, metric = null, outcome = "reached" }, planner) {
    if (metric !== null && metric >= query.metrics.length)
      refuseField("metric", `the metrics are numbered 0 to ${query.metrics.length - 1}.`);
    if (outcome === "dropped" && metric === null) refuseField("outcome", "dropped needs a metric.");
    if (outcome === "mixed" && (arm ?? metric) !== null)
      refuseField("outcome", "mixed people have no arm and no metric.");
    return { plan: planExperiment(query, planner).plan, focus: { arm, metric, outcome } };
  },
};

export const experiment: Kind<typeof experimentSchema, ExperimentPlan, ExperimentResult, typeof testFocusFields> = {
  schema: experimentSchema,
  rows: experimentRows,
  selectors: testSelectors,
  people: testPeople,

  async answer(asked, context) {
    const { query, planned, counts } = await countTest(asked, context);
    // Loaded on use, so that other questions do not wait for the statistics.
    const result = (await import("./present.ts")).presentExperiment(query, planned, counts);
    return { ...result, query: { ...query, control: result.arms[0].name } };
  },
};

/** Also gives the query with its defaults. */
export async function countTest<Query extends TestQuery>(
  asked: Query,
  context: QuestionContext<ExperimentPlan>,
): Promise<{ query: Query & TimeframeFields; planned: PlannedExperiment; counts: Grouped<ExperimentCounts> }> {
  const planner = context.planner(asked);
  const planned = planExperiment(asked, planner);
  const query = {
    ...asked,
    mixedPeople: planned.plan.keepsMixed ? "firstArm" : "leftOut",
    ...planner.timeframe.fields,
  };
  return { query, planned, counts: await context.count(planned.plan) };
}

export function testSelectors(
  { exposure, metrics }: Pick<TestQuery, "exposure" | "metrics">,
  pathOf = (metric: number): string => `metrics[${metric}]`,
): SelectorUse<ExperimentCounts>[] {
  const ofMetrics = metrics.flatMap((metric, i): SelectorUse<ExperimentCounts>[] => {
    const looksEmpty = ({ cells }: ExperimentCounts): boolean => cells.every(({ metrics }) => !metrics[i].sum);
    const use = { isOutcome: true, looksEmpty };
    const steps = metric.steps?.map((selector, j) => ({ path: `${pathOf(i)}.steps[${j}]`, selector, ...use }));
    return steps ?? [{ path: pathOf(i), selector: metric, amount: metric.property, ...use }];
  });
  return [{ path: "exposure", selector: exposure, looksEmpty: ({ cells }) => cells.length === 0 }, ...ofMetrics];
}
