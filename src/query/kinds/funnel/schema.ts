import * as z from "zod";
import { type Dimension, isSameDimension, orEventName, selectorFields } from "../../expr/schema.ts";
import { commonFields } from "../../fields.ts";
import { breakdownFields, dimensionsSchema } from "../../groups.ts";
import { QUESTION_LIMITS } from "../../limits.ts";
import { durationSchema, intervalSchema } from "../../timeframe.ts";

const stepSchema = orEventName(
  z.strictObject({
    ...selectorFields,
    within: durationSchema.optional().describe("The most time from the step before to this one."),
  }),
);

const exclusionSchema = z.strictObject({
  ...selectorFields,
  afterStep: z.int().min(1).describe("The step, counted from 1, after which it bars the way to the next."),
});

export const funnelSchema = z
  .strictObject({
    kind: z.literal("funnel"),
    steps: z.array(stepSchema).min(1).max(QUESTION_LIMITS.steps).describe("The events to go through."),
    window: durationSchema.default("14d").describe("The most time from the first step to the last."),
    entry: z.enum(["any", "first"]).default("any").describe("Which of a person's step-1 events start an attempt."),
    order: z
      .enum(["sequential", "strict", "any"])
      .default("sequential")
      .describe("`strict` allows no event between steps. `any` counts how many of them are taken, in any order."),
    exclude: z
      .array(exclusionSchema)
      .max(QUESTION_LIMITS.filters)
      .default([])
      .describe("Events that must not come between two steps."),
    holdConstant: dimensionsSchema.describe("Properties that must be equal at every step."),
    count: z.enum(["people", "entries"]).default("people").describe("Count people, or every step-1 event."),
    breakdownBy: z
      .enum(["firstEntry", "eachEntry"])
      .optional()
      .describe("Which entries decide a person's groups. Default: `firstEntry`, but `eachEntry` for a held property."),
    interval: intervalSchema.optional().describe("Adds a funnel for each period of this length."),
    ...commonFields,
    ...breakdownFields,
  })
  .superRefine(({ steps, exclude, order, holdConstant, entry, count }, context) => {
    const refuse = (path: (string | number)[], message: string): void =>
      context.addIssue({ code: "custom", message, path });
    const stray = exclude.findIndex(({ afterStep }) => afterStep >= steps.length);
    if (stray >= 0) refuse(["exclude", stray, "afterStep"], `no step follows it: the funnel has ${steps.length}.`);
    const timed = steps.findIndex(({ within }) => within !== undefined);
    if (timed === 0) refuse(["steps", 0, "within"], "no step comes before the first. To limit them all, use window.");
    if (order !== "any") return;
    const needsOrder = (what: string): string => `${what} needs steps in order, and order is "any".`;
    if (timed > 0) refuse(["steps", timed, "within"], needsOrder("a limit on the time from the step before"));
    if (exclude.length > 0) refuse(["exclude"], needsOrder("an exclusion"));
    if (holdConstant.length > 0) refuse(["holdConstant"], needsOrder("holding a property constant"));
    if (entry === "first") refuse(["entry"], needsOrder('"first"'));
    if (count === "entries") refuse(["count"], needsOrder("counting entries"));
  });

export type FunnelQuestion = z.input<typeof funnelSchema>;
export type FunnelQuery = z.output<typeof funnelSchema>;

/** A held property's groups go by each entry unless told otherwise, so that a viewed hat does not convert by a shoe. */
export function breakdownByOf(query: FunnelQuery): NonNullable<FunnelQuery["breakdownBy"]> {
  const { breakdownBy, breakdown, holdConstant } = query;
  const isHeld = (dimension: Dimension): boolean => holdConstant.some((held) => isSameDimension(held, dimension));
  return breakdownBy ?? (breakdown.some(isHeld) ? "eachEntry" : "firstEntry");
}

/** Whether a person can be in several groups, so that these do not add up to the whole. */
export function groupsOverlap(query: FunnelQuery): boolean {
  return query.breakdown.length > 0 && query.count === "people" && breakdownByOf(query) === "eachEntry";
}
