import { filterLabel, selectorLabel } from "../../../../src/query/expr/labels.ts";
import type { AmongFilter } from "../../../../src/query/expr/schema.ts";
import { keyLabels } from "../../../../src/query/groups.ts";
import { anyOrderLabel } from "../../../../src/query/kinds/funnel/labels.ts";
import { reportSchema } from "../../../../src/query/report.ts";
import { formatDates } from "../../lib/dates.ts";
import { joinWithDots } from "../../lib/format.ts";

/** Which question's people they are, and which of its numbers they stand behind. */
export function amongText(filter: AmongFilter): string {
  const { of, outcome, step, group, bucket, cohort, period, column, key, metric, arm } = filter.among;
  const question = reportSchema.safeParse({ question: of }).data?.question;
  const selectors =
    question?.kind === "trend"
      ? question.metrics.slice(Number(metric ?? 0)).slice(0, 1)
      : question?.kind === "funnel"
        ? question.steps
        : question?.kind === "retention"
          ? [question.start]
          : [];
  const dates = question?.from && question.to ? formatDates(question.from, question.to) : undefined;
  const keyText = (texts: unknown): string | false =>
    texts === null ? "all others" : Array.isArray(texts) && keyLabels(texts, texts.length).join(", ");
  return joinWithDots(
    filterLabel(filter),
    question?.kind === "funnel" && question.order === "any"
      ? anyOrderLabel(question)
      : selectors.map(selectorLabel).join(" → "),
    [outcome, typeof step === "number" && `step ${step}`].filter(Boolean).join(" at "),
    ...[column, arm, cohort && `cohort of ${cohort}`, period !== undefined && `period ${period}`].map(textOrNone),
    keyText(group),
    keyText(key),
    textOrNone(bucket) ?? dates,
  );
}

function textOrNone(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}
