import { FootfallError } from "../../../model/errors.ts";
import { quoted } from "../../../model/text.ts";
import { refuseField } from "../../../model/validation.ts";
import { dimensionLabel } from "../../expr/labels.ts";
import { type Dimension, isSameDimension } from "../../expr/schema.ts";
import type { Kind, QuestionContext } from "../../kind.ts";
import { QUESTION_LIMITS } from "../../limits.ts";
import { frameAround } from "../../nested-frame.ts";
import type { Planner } from "../../planner.ts";
import type { Warning } from "../../warning.ts";
import { funnel } from "../funnel/kind.ts";
import { trend } from "../trend/kind.ts";
import { type ComparedPeriods, comparedPeriods, lengthRatio } from "./periods.ts";
import { type ChangeCounts, type ChangePlan, isRatio, planChange, planItems, selectorsOf } from "./plan.ts";
import { presentCauses, presentPeriods } from "./present.ts";
import type { ChangeResult } from "./result.ts";
import { changeRows } from "./rows.ts";
import { changeSchema, type Explained } from "./schema.ts";
import { AMOUNT } from "./scores.ts";
import { findCauses, hasMoved, type Place } from "./search.ts";
import { summaryOf } from "./summary.ts";

export const change: Kind<typeof changeSchema, ChangePlan, ChangeResult> = {
  schema: changeSchema,
  rows: changeRows,
  people: null,

  async answer(query, context) {
    const frame = frameAround(query);
    const planner = context.planner(frame);
    const { fields } = planner.timeframe;
    const { unit, everyone } = frame;
    const of = { ...query.of, ...fields, unit, everyone, filters: [...query.of.filters, ...query.filters] };
    const periods = comparedPeriods(query, planner.timeframe);
    const items = planItems(of, periods.ranges, planner);
    const tried = distinct(
      query.properties ?? (await context.fewValuedProperties(selectorsOf(items), namesMeasured(of, planner))),
      planner,
    );
    const plan = planChange(items, tried, planner);
    const asked = { ...query, of, unit, filters: of.filters };
    const { all: counts } = await context.count(plan, asked);
    refuseUnusable(counts, query.properties ? tried : []);

    const sizes = { isRatio: isRatio(items), lengthRatio: lengthRatio(periods) };
    const found = await findCauses(counts, { ...sizes, recount: (...asked) => recount(plan, ...asked, context) });
    const result = {
      finding: found[0]?.significant ? "cause" : hasMoved(counts, sizes) ? "alike" : "none",
      periods: presentPeriods(periods),
      ...presentCauses(found, tried, counts, sizes.isRatio),
    } as const;
    const properties = result.breakdowns.map(({ dimension }) => dimension);
    return {
      summary: summaryOf(result, of, planner.nouns),
      ...result,
      query: { ...query, ...fields, unit, everyone, of, filters: [], against: periods.dates[0], properties },
      warnings: periodWarnings(periods, plan),
    };
  },

  selectors: ({ of }) =>
    (of.kind === "trend" ? trend.selectors(of) : funnel.selectors(of)).map((use) => ({
      ...use,
      path: `of.${use.path}`,
      looksEmpty: ({ whole }: ChangeCounts) =>
        use.path.startsWith("exclude") || (whole[AMOUNT] === 0 && whole[AMOUNT + 1] === 0),
    })),
};

/** To split a number by what it adds up, or by what it counts, says nothing. */
function namesMeasured(of: Explained, planner: Planner): string[] {
  return [of.unit, of.kind === "trend" ? of.metrics[0].property : undefined]
    .map((one) => one && planner.merged(one))
    .flatMap((one) => (one && "property" in one ? one.property : []));
}

function distinct(properties: readonly Dimension[], planner: Planner): Dimension[] {
  const merged = properties.map((one) => planner.merged(one));
  return properties.filter((_, i) => merged.findIndex((one) => isSameDimension(one, merged[i])) === i);
}

/** A default property that turns out to have many values is just passed over. */
function refuseUnusable({ whole, splits }: ChangeCounts, named: readonly Dimension[]): void {
  if (!whole.every(Number.isFinite))
    throw new FootfallError("too_large", "The amounts are too large to compare: their squares pass 1.8e308.");
  const large = named.find((_, split) => splits[split] === null);
  if (!large) return;
  const most = QUESTION_LIMITS.changeValues.toLocaleString("en-US");
  refuseField("properties", `${quoted(dimensionLabel(large))} has over ${most} values. Use bins, or leave it out.`);
}

async function recount(
  plan: ChangePlan,
  wanted: readonly number[],
  without: readonly Place[],
  context: QuestionContext<ChangePlan>,
): Promise<ChangeCounts> {
  const read = [...new Set([...wanted, ...without.map(({ split }) => split)])];
  const { all } = await context.countAgain({
    ...plan,
    splits: read.map((split) => plan.splits[split]),
    without: without.map(({ split, value }) => ({ split: read.indexOf(split), value })),
  });
  return { ...all, splits: plan.splits.map((_, split) => all.splits[read.indexOf(split)] ?? null) };
}

function periodWarnings(periods: ComparedPeriods, { items }: ChangePlan): Warning[] {
  const warnings: Warning[] = [];
  if (periods.isCut) {
    const message = "The period is not over, so it is compared with just as much of the earlier one.";
    warnings.push({ code: "unfinished_period", message });
  }
  const ratio = lengthRatio(periods);
  if (!isRatio(items) && Math.abs(ratio - 1) > 0.01) {
    const message = `The period is ${ratio.toFixed(2)} times as long as the one that it is compared with, so their totals differ for that reason too. The search for causes allows for it.`;
    warnings.push({ code: "unequal_periods", message });
  }
  if (items.measure === "conversion" && items.funnels[0].endsBy !== undefined) {
    const message =
      "Some entrants still have time to convert. Those of both periods are given the same time, so the earlier conversion may be lower than in its own funnel.";
    warnings.push({ code: "open_window", message });
  }
  return warnings;
}
