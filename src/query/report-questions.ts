import { bucketSizeFor, type DateChoice, type Dates, periodBefore, presetDates } from "./date-ranges.ts";
import { rolls } from "./kinds/trend/schema.ts";
import { QUESTION_LIMITS } from "./limits.ts";
import type { Display, Report } from "./report.ts";

// From a report to the questions that answer it, for the dashboard and the server alike.

type ReportQuestion = Report["question"];

const GROUPS_IN_PERIOD_BEFORE = 200;

/** The report's question with its dates filled in, and then that for the period before if it is compared. */
export function questionsOf({ question, display }: Report, projectZone: string, nowMs = Date.now()): ReportQuestion[] {
  const { range, compare } = display;
  const dated = {
    ...question,
    ...(range && { ...presetDates(range, question.timezone ?? projectZone, nowMs), last: undefined }),
  };
  const { from, to } = dated;
  if (!compare || !from || !to) return [dated];
  // A group that is large now may have been small then.
  const many = dated.kind === "paths" ? QUESTION_LIMITS.pathLabels : GROUPS_IN_PERIOD_BEFORE;
  const moreGroups = "limit" in dated && { limit: Math.max(dated.limit, many) };
  return [dated, { ...dated, ...periodBefore({ from, to }, range), ...moreGroups }];
}

export function comparedSegments(segments: Display["segments"] = []): string[] {
  return segments.filter((name) => name !== null);
}

/** The questions, and then the same within each segment. Segments overlap, which the groups of a breakdown cannot. */
export function withinSegments(questions: readonly ReportQuestion[], segments: Display["segments"]): ReportQuestion[] {
  const within = (segment: string): ReportQuestion[] =>
    questions.map((question) => ({ ...question, filters: [...question.filters, { segment }] }));
  return [...questions, ...comparedSegments(segments).flatMap(within)];
}

export function dateChoiceOf({ question: { from, to, last }, display: { range } }: Report): DateChoice {
  return { from, to, last, range };
}

/** The size of buckets follows the dates, unless the user chose it. */
export function withDates(report: Report, choice: DateChoice, datesOf: (choice: DateChoice) => Dates): Report {
  const { question, display } = report;
  const size = freeInterval(question);
  const follows = size === "hour" || (size && size === bucketSizeFor(datesOf(dateChoiceOf(report))));
  const resized = follows && { interval: bucketSizeFor(datesOf(choice)) };
  return {
    question: { ...question, from: choice.from, to: choice.to, last: undefined, ...resized },
    display: { ...display, range: choice.range },
  };
}

/** The size of its buckets, unless that is part of what is asked, as the length of a cohort is. */
function freeInterval(question: ReportQuestion): string | undefined {
  switch (question.kind) {
    case "trend":
      return rolls(question) ? undefined : question.interval;
    case "funnel":
    case "campaign":
      return question.interval;
    case "retention":
    case "lifecycle":
    case "frequency":
    case "paths":
      return undefined;
  }
}
