import { DAY_MS, durationMs, HOUR_MS } from "../../model/duration.ts";
import { FootfallError } from "../../model/errors.ts";
import { counted } from "../../model/text.ts";
import { formulaLabel, metricLabel, rolls, windowOf } from "../../query/kinds/trend/schema.ts";
import { type NumberFormat, type Report, reportSchema } from "../../query/report.ts";
import { nodesIn } from "../../query/rewrite.ts";
import type { Observation, Scale } from "../../stats/baseline.ts";
import type { CheckContext } from "./documents.ts";
import type { QuestionRule } from "./schema.ts";

/** The fields that put a question on the alert's own calendar and clock. */
export interface Frame {
  readonly from: string;
  readonly to: string;
  readonly now: string;
}

export type ValueFormat = Pick<NumberFormat, "format" | "currency" | "unit">;

/** One number for each period. This is all that judging knows of a question. */
export interface Measure {
  readonly label: string;
  readonly scale: Scale;
  readonly format: ValueFormat;
  /** How long after a period's end its number can still change. */
  readonly lagMs: number;
  /** One for each period that touches the frame's dates, in order. */
  read(frame: Frame, ask: CheckContext["ask"]): Promise<{ numbers: Omit<Observation, "wall">[]; asOf?: string }>;
  /** What to ask the kind `change` about, if it can explain this number. */
  readonly explained?: QuestionOf<"trend" | "funnel">;
}

type QuestionOf<Kind> = Extract<Report["question"], { kind: Kind }>;

const OWN_FIELDS = { metric: "trend", formula: "trend", status: "lifecycle", column: "retention" } as const;
const UNDATED = {
  from: undefined,
  to: undefined,
  last: undefined,
  now: undefined,
  timezone: undefined,
  weekStart: undefined,
};
const PLAIN: ValueFormat = { format: "plain" };
const PERCENT: ValueFormat = { format: "percent" };

function refuse(message: string, field = "questionId"): never {
  throw new FootfallError("not_alertable", message, { path: `rule.${field}` });
}

/** Throws if the rule picks no single number a period from the report. Dates and breakdowns are set aside. */
export function measureOf({ question: saved, display }: Report, rule: QuestionRule): Measure {
  const question = { ...saved, ...UNDATED };
  for (const [field, kind] of Object.entries(OWN_FIELDS))
    if (rule[field as keyof typeof OWN_FIELDS] !== undefined && question.kind !== kind)
      refuse(`Only a ${kind} has a ${field}, and this question is of the kind ${question.kind}.`, field);
  const { filter: filters } = nodesIn(reportSchema.shape.question, saved);
  if (filters.some((one) => "did" in one && !(one.from ?? one.to ?? one.last ?? one.ever ?? one.after)))
    refuse("A filter on what people did looks at the question's dates, and an alert has none. Give it its own period.");

  switch (question.kind) {
    case "trend":
      return ofTrend({ ...question, breakdown: [], interval: rule.interval }, rule, display.formats);
    case "funnel":
      return ofFunnel({ ...question, breakdown: [], interval: undefined }, rule);
    case "retention":
      return ofRetention({ ...question, breakdown: [] }, rule);
    case "lifecycle":
      return ofLifecycle({ ...question, interval: rule.interval }, rule);
    default:
      return refuse(
        `An alert needs one number for each period, and the kind ${question.kind} has none. Use a trend, a funnel, retention or a lifecycle.`,
      );
  }
}

function ofTrend(question: QuestionOf<"trend">, rule: QuestionRule, formats: readonly NumberFormat[] = []): Measure {
  const [of, index] =
    rule.formula === undefined ? (["metric", rule.metric ?? 0] as const) : (["formula", rule.formula] as const);
  const { length } = question[`${of}s`];
  if (index >= length) refuse(`The question has ${counted(length, of)}, and so none with the number ${index}.`, of);
  const asked = of === "metric" ? { ...question, metrics: [question.metrics[index]], formulas: [] } : question;
  if (asked.metrics.some((metric) => windowOf(metric, asked).cumulative))
    refuse("A cumulative value depends on the question's first day, and an alert has none. Use a rolling window.");
  if (rolls(asked) && rule.interval !== "day") refuse("A rolling window can only be judged by day.", "interval");
  const [metric] = asked.metrics;
  return {
    label: of === "metric" ? metricLabel(metric) : formulaLabel(question.formulas[index]),
    scale: of === "metric" && ["count", "people", "distinct"].includes(metric.measure) ? "count" : "amount",
    format: formats.find((one) => one.of === of && one.index === index) ?? PLAIN,
    lagMs: 0,
    async read(frame, ask) {
      const { metrics, formulas, asOf } = await ask({ ...asked, ...frame });
      return { numbers: (of === "metric" ? metrics[0] : formulas[index]).values.map((value) => ({ value })), asOf };
    },
    ...(of === "metric" && !rolls(asked) && { explained: asked }),
  };
}

const shareOf = (part = 0, trials = 0): Omit<Observation, "wall"> => ({ value: trials ? part / trials : null, trials });

function ofFunnel(question: QuestionOf<"funnel">, { interval }: QuestionRule): Measure {
  if (question.steps.length < 2) refuse("A funnel of one step has no conversion. Use a trend.");
  return {
    label: "Conversion",
    scale: "rate",
    format: PERCENT,
    lagMs: durationMs(question.window),
    async read(frame, ask) {
      const { periods = [], asOf } = await ask({ ...question, ...frame, interval });
      const { count } = question;
      return { numbers: periods.map(({ steps }) => shareOf(steps.at(-1)?.[count], steps[0][count])), asOf };
    },
    explained: question,
  };
}

function ofRetention(question: QuestionOf<"retention">, { interval, column = 1 }: QuestionRule): Measure {
  const { period, mode, clock, periods } = question;
  if (period === "month") refuse("An alert judges hours, days or weeks, and these cohorts are months.");
  if (period !== interval) refuse(`Its cohorts are ${period}s, so it can only be judged by ${period}.`, "interval");
  if (mode === "onOrAfter")
    refuse("Where a later return counts too, no cell is ever final. Count returns on the period itself.");
  if (column >= periods) refuse(`Its columns are numbered 0 to ${periods - 1}.`, "column");
  return {
    label: `Retention in ${period} ${column}`,
    scale: "rate",
    format: PERCENT,
    // The hour is for a change of the clock.
    lagMs: (column + Number(clock === "rolling")) * (period === "week" ? 7 : 1) * DAY_MS + HOUR_MS,
    async read(frame, ask) {
      const { cohorts, asOf } = await ask({ ...question, ...frame, periods: column + 1, value: undefined });
      return { numbers: cohorts.map(({ people, returned }) => shareOf(returned[column], people)), asOf };
    },
  };
}

function ofLifecycle(question: QuestionOf<"lifecycle">, { status = "new" }: QuestionRule): Measure {
  return {
    label: `${status[0].toUpperCase()}${status.slice(1)}`,
    scale: "count",
    format: PLAIN,
    lagMs: 0,
    async read(frame, ask) {
      const answer = await ask({ ...question, ...frame, value: undefined });
      return { numbers: answer[status].map((value) => ({ value })), asOf: answer.asOf };
    },
  };
}
