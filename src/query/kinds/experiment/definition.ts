import * as z from "zod";
import type { Authorship } from "../../../model/authorship.ts";
import { DURATION, durationMs, MINUTE_MS } from "../../../model/duration.ts";
import { EXPOSURE } from "../../../model/facts.ts";
import { DEFAULT_PER_ARM } from "../../../stats/sequential.ts";
import { type Dimension, storedPropertySchema } from "../../expr/schema.ts";
import { QUESTION_LIMITS } from "../../limits.ts";
import { durationSchema } from "../../timeframe.ts";
import type { BanditQuestion } from "../bandit/schema.ts";
import { type ExperimentQuestion, metricSchema, testFields } from "./schema.ts";

const nameSchema = z
  .string()
  .regex(
    /^[A-Za-z0-9][\w.-]{0,62}$/,
    "use up to 63 letters, digits, dots, dashes and underscores, with no spaces. Start with a letter or a digit.",
  );

/** An experiment that Footfall runs itself. */
export const definitionSchema = z.strictObject({
  name: nameSchema,
  description: z.string().max(2_000).default(""),
  mode: z.enum(["split", "bandit"]).default("split").describe("Whether you set the weights, or a bandit does."),
  unit: storedPropertySchema
    .refine(
      ({ property }) => property !== EXPOSURE.experiment && property !== EXPOSURE.variant,
      "an exposure has a property of that name already.",
    )
    .nullish()
    .describe("Assigns and counts this property's values, such as companies, in place of people."),
  arms: z
    .array(z.strictObject({ name: nameSchema, weight: z.number().min(0).max(1e9).default(1) }))
    .min(2)
    .max(QUESTION_LIMITS.arms)
    .superRefine((arms, context) => {
      const repeat = arms.findIndex(({ name }, i) => arms.slice(0, i).some((earlier) => earlier.name === name));
      if (repeat >= 0)
        context.addIssue({ code: "custom", path: [repeat, "name"], message: "two arms have the same name." });
    })
    .refine((arms) => arms.some(({ weight }) => weight > 0), "at least one arm needs a weight above 0.")
    .describe("The first is the control. Weights are relative."),
  metrics: z.array(metricSchema).min(1).max(QUESTION_LIMITS.metrics).describe("The first decides, or guides a bandit."),
  ...testFields,
  plannedPerArm: testFields.plannedPerArm.unwrap().default(DEFAULT_PER_ARM).describe("The planned size of an arm."),
  updateEvery: durationSchema
    .refine((text) => !DURATION.test(text) || durationMs(text) >= MINUTE_MS, "the least is 1m.")
    .default("1h")
    .describe("How often a bandit's weights are worked out again. At least `1m`."),
});

export type DefinitionInput = z.input<typeof definitionSchema>;
export type Definition = z.output<typeof definitionSchema>;

/** A change of weights, or of whether anyone is assigned at all. Times are ISO instants. */
export type ExperimentChange =
  | { readonly time: string; readonly what: "started" | "paused" | "resumed" | "ended" }
  | {
      readonly time: string;
      readonly what: "weights";
      readonly by: "user" | "bandit";
      /** Shares that add up to 1, in force from `time` on. */
      readonly weights: Readonly<Record<string, number>>;
    };

/** As listed. Its `arms` have the weights now in force. */
export interface ExperimentSummary extends Definition, Authorship {
  readonly status: "draft" | "running" | "paused" | "ended";
  readonly createdAt: string;
  readonly startedAt: string | null;
  readonly endedAt: string | null;
  /** The arm that everyone gets after the end. */
  readonly winner: string | null;
}

export interface Experiment extends ExperimentSummary {
  /** Oldest first. The start comes with the first weights. */
  readonly changes: readonly ExperimentChange[];
}

/** Somebody who moves to another company must not take their exposure, and so its arm, with them. */
function analysedBy(unit: NonNullable<Definition["unit"]>): Dimension {
  return unit.scope === "person" ? { ...unit, at: "event" } : unit;
}

/** The questions that judge an experiment which has started. `dateOf` gives an instant's date in the project's zone. */
export function questionsAbout(
  experiment: Experiment,
  dateOf: (time: number) => string,
): { experiment: ExperimentQuestion; bandit: BanditQuestion } {
  const { name, arms, metrics, window, alpha, horizon, plannedPerArm, startedAt, endedAt, changes } = experiment;
  const common = {
    exposure: {
      event: EXPOSURE.event,
      filters: [
        { property: EXPOSURE.experiment, op: "eq" as const, value: name },
        // As in assignment, an exposure to no arm of its own is none.
        { property: EXPOSURE.variant, op: "in" as const, value: arms.map((arm) => arm.name) },
      ],
    },
    ...(experiment.unit && { unit: analysedBy(experiment.unit) }),
    mixedPeople: "firstArm" as const,
    startedAt: startedAt ?? undefined,
    // From then on everyone gets the same arm.
    endedAt: endedAt ?? undefined,
    variant: EXPOSURE.variant,
    window,
    weightPeriods: changes.flatMap((change) =>
      change.what === "weights" ? { from: change.time, weights: change.weights } : [],
    ),
    from: dateOf(Date.parse(startedAt ?? experiment.createdAt)),
    to: endedAt === null ? undefined : dateOf(Date.parse(endedAt)),
  };
  // The default size is nobody's plan, so such a test's horizon is its end.
  const isOver = horizon === "fixed" && endedAt !== null && plannedPerArm === DEFAULT_PER_ARM;
  const judging = { alpha, horizon, plannedPerArm: isOver ? undefined : plannedPerArm };
  return {
    experiment: { kind: "experiment", ...common, control: arms[0].name, metrics, ...judging },
    bandit: { kind: "bandit", ...common, metrics: [metrics[0]] },
  };
}
